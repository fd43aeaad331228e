// Only HTML that the server rendered, and so escaped, is ever parsed. Tokens go in as text.
import { $, call, complain, element, fieldsOf, offerModels, post, showProgress, whileDisabled } from "./actions.js";

const transcript = $("#transcript");
const draft = $("#draft");
const run = transcript.dataset.run;
const MOST_CHAT_TURNS = 2000;
let after = Number(transcript.dataset.after);
let status = transcript.dataset.status;
let version;
let source;

function following(change) {
  const edge = $("#tasks").getBoundingClientRect().bottom;
  const wasInView = edge > 0 && edge < innerHeight + 40;
  change();
  const over = $("#tasks").getBoundingClientRect().bottom - innerHeight + 24;
  if (wasInView && over > 0) scrollBy(0, over);
}

const handlers = {
  draft({ n, speaker, side, heading, total, text, reason }) {
    draft.className = `turn ${side ?? "voice"}`;
    $("h3", draft).textContent = speaker;
    $("header .meta", draft).textContent = `${heading} · turn ${n}${total ? ` of ${total}` : ""}`;
    $(".words", draft).textContent = text;
    const waiting = reason ? `Trying again: ${reason}` : "The model is loading, or reading its prompt";
    Object.assign($(".working", draft), { textContent: waiting, hidden: Boolean(text) });
    draft.hidden = n <= after;
  },
  token({ text }) {
    $(".words", draft).append(text);
    $(".working", draft).hidden = true;
  },
  alive() {},
  abandoned() {
    draft.hidden = true;
  },
  turn({ n, html }) {
    if (n <= after) return;
    after = n;
    draft.hidden = true;
    transcript.insertAdjacentHTML("beforeend", html);
    if ($(".voice", transcript) && transcript.childElementCount > MOST_CHAT_TURNS) transcript.firstElementChild.remove();
    refresh();
  },
  progress: (message) => showProgress($("#tasks"), message),
  notice({ text, level }) {
    const notices = $("#notices");
    if ([...notices.children].some((shown) => shown.textContent === text)) return;
    notices.append(element("p", level === "warning" ? "flag" : "meta", text));
    if (notices.childElementCount > 5) notices.firstElementChild.remove();
  },
  state(state) {
    const unchanged = version === undefined && status === "done" && state.status === "done";
    ({ status, version } = state);
    if (status !== "running") {
      draft.hidden = true;
      $("#tasks").replaceChildren();
    }
    if (status === "done") source.close();
    if (!unchanged) refresh();
  },
  gone({ text }) {
    status = "done";
    source.close();
    $("#tasks").replaceChildren();
    $("#bar").replaceChildren(element("p", "flag unsupported", text));
  },
};

function listen() {
  source?.close();
  if (status === "done" || document.hidden) return;
  source = new EventSource(`/api/runs/${run}/events?after=${after}`);
  source.onopen = () => $("#tasks").replaceChildren();
  source.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    following(() => handlers[message.type](message));
  };
  source.onerror = () => {
    source.close();
    draft.hidden = true;
    $("#tasks").replaceChildren(element("p", "meta working", "The server does not answer. Trying again"));
    setTimeout(listen, 1500);
  };
}

let refreshing = false;
let stale = false;
async function refresh() {
  stale = true;
  if (refreshing) return;
  refreshing = true;
  while (stale) {
    stale = false;
    await swapPanels().catch(() => {});
    await new Promise((resolve) => setTimeout(resolve, 250));
  }
  refreshing = false;
}

const shown = {};
async function swapPanels() {
  const html = await (await call("GET", `/runs/${run}/panels`)).text();
  for (const fresh of [...new DOMParser().parseFromString(html, "text/html").body.children]) {
    const old = document.getElementById(fresh.id);
    // What a person is typing stays.
    const same = fresh.dataset.key ? fresh.dataset.key === old.dataset.key : shown[fresh.id] === fresh.innerHTML;
    shown[fresh.id] = fresh.innerHTML;
    if (same) continue;
    const opened = [...old.querySelectorAll("details[open][id]")].map((details) => details.id);
    const focused = old.contains(document.activeElement) && document.activeElement.textContent;
    old.replaceWith(fresh);
    for (const id of opened) document.getElementById(id)?.setAttribute("open", "");
    const again = [...fresh.querySelectorAll("a, button, summary")].find((each) => each.textContent === focused);
    again?.focus({ preventScroll: true });
    $("#answer", fresh)?.focus();
  }
}

const dialog = $("#fork");
const fork = $("form", dialog);

document.addEventListener("click", ({ target }) => {
  if (target.dataset.action) whileDisabled(target, () => post(`/api/runs/${run}/${target.dataset.action}`));
  if (target.id === "fork-cancel") dialog.close();
  if (target.dataset.fork) {
    $("h2", dialog).textContent = `Fork from turn ${target.dataset.fork}`;
    fork.elements.at.value = target.dataset.fork;
    fork.text.value = fork.text.defaultValue = $(".words", target.closest(".turn")).textContent;
    dialog.showModal();
    offerModels(dialog).catch(complain);
  }
});

document.addEventListener("submit", (event) => {
  event.preventDefault();
  const form = event.target;
  const fields = fieldsOf(form);
  if (form !== fork) {
    return whileDisabled($(".primary", form), async () => {
      await post(`/api/runs/${run}/${form.dataset.send}`, fields);
      form.reset();
    });
  }
  if (fork.text.value === fork.text.defaultValue) delete fields.text;
  whileDisabled(
    $(".primary", form),
    async () => location.assign(`/runs/${(await post(`/api/runs/${run}/fork`, fields)).id}`),
    (error) => Object.assign($("[role=alert]", form), { textContent: error.message, hidden: false }),
  );
});

// A browser allows six connections to a server, so a tab out of sight gives its own up.
document.addEventListener("visibilitychange", listen);
listen();
