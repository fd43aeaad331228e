// Only HTML that the server rendered, and so escaped, is ever parsed. Tokens go in as text.
import { $, call, complain, element, fieldsOf, offerModels, post, showError, showProgress, whileDisabled } from "./actions.js";
import { isFollowing, setLive } from "./following.js";

const transcript = $("#transcript");
const draft = $("#draft");
const run = transcript.dataset.run;
const MOST_CHAT_TURNS = 2000;
let after = Number(transcript.dataset.after);
let status = transcript.dataset.status;
let version;
let source;

// What is typed here is kept in the browser until the server has it.
const draftKey = (field) => `draft ${run} ${field.dataset.draft}`;
function recallDrafts(within) {
  for (const field of within.querySelectorAll("[data-draft]")) field.value = localStorage.getItem(draftKey(field)) ?? field.value;
}
function forgetDrafts(form) {
  for (const field of form.querySelectorAll("[data-draft]")) localStorage.removeItem(draftKey(field));
}
document.addEventListener("input", ({ target }) => "draft" in target.dataset && localStorage.setItem(draftKey(target), target.value));

// A reader's changes to the verdict are in the address, so that they can be reloaded and shared.
const contest = new URLSearchParams(location.search);
document.addEventListener("change", ({ target }) => {
  const { card, clash } = target.dataset;
  if (clash) contest.set(clash, target.value);
  else if (!card) return;
  else if (!target.checked) contest.append("strike", card);
  else if (contest.has("strike", card)) contest.delete("strike", card);
  else {
    target.checked = false;
    return complain({ message: "This verdict was kept without that card. Go back to the original for it." });
  }
  history.replaceState(null, "", `?${contest}`);
  refresh();
});
async function keepVerdict() {
  const weigh = Object.fromEntries([...contest].filter(([key]) => /^C\d+$/.test(key)));
  location.assign(`/runs/${(await post(`/api/runs/${run}/contest`, { strike: contest.getAll("strike"), weigh })).id}`);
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
  quote_found({ side, quote, place }) {
    if ($("#cards") || $("#found").textContent.includes(quote)) return;
    $("#found").hidden = false;
    const item = element("li", "evidence", `“${quote}”`);
    item.prepend(element("b", "", side === "affirmative" ? "For: " : "Against: "));
    item.append(element("cite", "", place));
    $(`#found .${side}`).append(item);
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
    // A notice stays for a turn or two, and is then out of date.
    for (const notice of [...$("#notices").children]) if (n > Number(notice.dataset.n) + 2) notice.remove();
    if ($(".voice", transcript) && transcript.childElementCount > MOST_CHAT_TURNS) transcript.firstElementChild.remove();
    refresh();
  },
  progress: (message) => showProgress($("#tasks"), message),
  notice({ text, level }) {
    const notices = $("#notices");
    if ([...notices.children].some((shown) => shown.textContent === text)) return;
    notices.appendChild(element("p", level === "warning" ? "flag" : "meta", text)).dataset.n = after;
    if (notices.childElementCount > 3) notices.firstElementChild.remove();
  },
  state(state) {
    const unchanged = version === undefined && status === "done" && state.status === "done";
    ({ status, version } = state);
    if (status !== "running") {
      draft.hidden = true;
      $("#tasks").replaceChildren();
    }
    if (status !== "done") setLive(["running", "queued", "waiting"].includes(status) && !$("#best"));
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
    handlers[message.type](message);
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
  const html = await (await call("GET", `/runs/${run}/panels?${contest}`)).text();
  const hadOutcome = $("#verdict, #best, .headline");
  for (const fresh of [...new DOMParser().parseFromString(html, "text/html").body.children]) {
    const old = document.getElementById(fresh.id);
    // What a person is typing stays.
    const same = fresh.dataset.key ? fresh.dataset.key === old.dataset.key : shown[fresh.id] === fresh.innerHTML;
    shown[fresh.id] = fresh.innerHTML;
    if (same) continue;
    const opened = [...old.querySelectorAll("details[open][id]")].map((details) => details.id);
    const focused = old.contains(document.activeElement) && document.activeElement;
    old.replaceWith(fresh);
    for (const id of opened) document.getElementById(id)?.setAttribute("open", "");
    const isAlike = (each) => focused && (focused.id ? each.id === focused.id : each.textContent === focused.textContent);
    [...fresh.querySelectorAll("a, button, summary, input")].find(isAlike)?.focus({ preventScroll: true });
    recallDrafts(fresh);
    $("#answer", fresh)?.focus();
  }
  if ($("#cards")) $("#found").hidden = true;
  const isThere = $("#verdict, #best, .headline");
  if (isThere && !hadOutcome && isFollowing()) scrollTo(0, 0);
  if (isThere || status === "done") setLive(false);
}

const dialog = $("#fork");
const fork = $("form", dialog);

document.addEventListener("click", ({ target }) => {
  if (target.dataset.action) whileDisabled(target, () => post(`/api/runs/${run}/${target.dataset.action}`));
  if (target.id === "fork-cancel") dialog.close();
  if ("keep" in target.dataset) whileDisabled(target, keepVerdict);
  if (target.dataset.fork) {
    $("h2", dialog).textContent = `Fork from turn ${target.dataset.fork}`;
    fork.elements.at.value = target.dataset.fork;
    fork.text.value = fork.text.defaultValue = $(".words", target.closest(".turn")).textContent;
    fork.text.dataset.draft = `fork ${target.dataset.fork}`;
    recallDrafts(fork);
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
      const working = $(".working", form.parentElement) ?? {};
      working.hidden = false;
      await post(`/api/runs/${run}/${form.dataset.send}`, fields).finally(() => (working.hidden = true));
      forgetDrafts(form);
      form.reset();
      refresh();
    });
  }
  if (fork.text.value === fork.text.defaultValue) delete fields.text;
  whileDisabled(
    $(".primary", form),
    async () => {
      const { id } = await post(`/api/runs/${run}/fork`, fields);
      forgetDrafts(form);
      location.assign(`/runs/${id}`);
    },
    showError(form),
  );
});

// A browser allows six connections to a server, so a tab out of sight gives its own up.
document.addEventListener("visibilitychange", listen);
recallDrafts($("main"));
listen();
