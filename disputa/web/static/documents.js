// The start form's set of uploaded documents.
import { $, call, complain, element, post, showProgress } from "./actions.js";

const choice = $("[name=documents]");
const PREFIX = "set:";
let work = Promise.resolve();
let isEmpty = false;

const chosen = () => (choice.value.startsWith(PREFIX) ? choice.value.slice(PREFIX.length) : undefined);
const address = (name) => `/api/uploads/${chosen()}/files/${encodeURIComponent(name)}`;
const inTurn = (step) => (work = work.then(step).catch(complain));

function choose(id) {
  const known = [...choice.options].some((option) => option.value === PREFIX + id);
  if (!known) choice.prepend(new Option("The ones that you dropped in", PREFIX + id));
  choice.value = PREFIX + id;
  choice.dispatchEvent(new Event("input", { bubbles: true }));
}

// A set that a run has used goes on under a new id.
async function change(method, name, file) {
  const { id } = await (await call(method, address(name), file)).json();
  choice.selectedOptions[0].value = PREFIX + id;
  choose(id);
}

async function show(problems = []) {
  const set = chosen() ? await (await call("GET", `/api/uploads/${chosen()}`)).json() : { files: [] };
  $("#files").replaceChildren(...set.files.map(row), ...problems.map((text) => element("li", "flag unsupported", text)));
  $("#keeping").hidden = !set.files.length;
  $("#set-name").value = set.name ?? "";
  if (set.name) choice.selectedOptions[0].text = set.name;
  $("#indexing").replaceChildren();
  isEmpty = false;
  if (set.files.length) return index();
  if (!chosen()) return;
  choice.selectedOptions[0].remove();
  choice.value = "none";
  choice.dispatchEvent(new Event("input", { bubbles: true }));
}

function row(name) {
  const remove = Object.assign(element("button", "quiet", "Remove"), { type: "button", ariaLabel: `Remove ${name}` });
  remove.onclick = () =>
    inTurn(async () => {
      await change("DELETE", name);
      await show();
    });
  const item = element("li", "", `${name} `);
  item.append(remove);
  return item;
}

async function index() {
  const shown = $("#indexing");
  const response = await call("POST", `/api/uploads/${chosen()}/index`);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", chunk; !(chunk = await reader.read()).done; ) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop();
    for (const message of lines.map((line) => JSON.parse(line))) {
      if (message.type === "progress") showProgress(shown, message);
      else if (message.type !== "report") message.level === "detail" || shown.append(element("p", "flag", message.text));
      else if (message.passages) shown.append(element("p", "status verified", `Indexed: ${message.passages} passage${message.passages > 1 ? "s" : ""}`));
      else shown.append(element("p", "flag unsupported", "No text was found in these documents."));
      isEmpty = message.type === "report" && !message.passages;
    }
  }
}

export function add(given) {
  const files = [...given];
  inTurn(async () => {
    if (!chosen()) choose((await post("/api/uploads")).id);
    const problems = [];
    for (const file of files) {
      $("#files").append(element("li", "", `${file.name}: sending…`));
      await change("POST", file.name, file).catch((error) => problems.push(error.message));
    }
    await show(problems);
  });
}

export function restore(value) {
  if (value?.startsWith(PREFIX)) choose(value.slice(PREFIX.length));
  inTurn(show);
}

// The fields of a new run that name its documents.
export async function documentFields() {
  await work;
  if (isEmpty) throw new Error("No text was found in these documents. Remove them, or add others.");
  return chosen() ? { documents: undefined, upload: chosen() } : { documents: choice.value };
}

choice.addEventListener("change", () => inTurn(show));
$("#keeping button").onclick = () =>
  inTurn(async () => {
    const { name } = await post(`/api/uploads/${chosen()}/name`, { name: $("#set-name").value });
    choice.selectedOptions[0].text = name ?? "The ones that you dropped in";
    $("#indexing").append(element("p", "", name ? `Kept as ${name}. It is now in the list of documents.` : "The set is no longer kept."));
  });
$("#set-name").onkeydown = (event) => {
  if (event.key !== "Enter") return;
  event.preventDefault();
  $("#keeping button").click();
};
