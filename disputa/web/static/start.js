import { $, call, complain, element, fieldsOf, offerModels, post, showProgress, whileDisabled } from "./actions.js";

const form = $("#start");
const drop = $("#drop");
let upload;
let adding = Promise.resolve();

async function add(files) {
  let added = false;
  for (const file of files) {
    const row = $("#files").appendChild(element("li", "", `${file.name}: sending…`));
    try {
      const id = upload ?? (await post("/api/uploads")).id;
      await call("PUT", `/api/uploads/${id}/files/${encodeURIComponent(file.name)}`, file);
      [upload, added, row.textContent] = [id, true, file.name];
    } catch (error) {
      Object.assign(row, { className: "flag unsupported", textContent: error.message });
    }
  }
  if (!added) return;
  form.documents.replaceChildren(new Option("The ones that you dropped in", ""));
  await index();
}

async function index() {
  const shown = $("#indexing");
  shown.replaceChildren();
  const response = await call("POST", `/api/uploads/${upload}/index`);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", chunk; !(chunk = await reader.read()).done; ) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop();
    for (const message of lines.map((line) => JSON.parse(line))) {
      if (message.type === "progress") showProgress(shown, message);
      else if (message.type === "report") shown.append(element("p", "status verified", `Indexed: ${message.passages} passages`));
      else if (message.level !== "detail") shown.append(element("p", "flag", message.text));
    }
  }
}

function queue(files) {
  const chosen = [...files];
  adding = adding.then(() => add(chosen)).catch(complain);
}

$("input", drop).addEventListener("change", ({ target }) => {
  queue(target.files);
  target.value = "";
});
// On the whole page, since a near miss would make the browser leave it for the file.
for (const name of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(name, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    drop.classList.toggle("over", name === "dragover");
    if (name === "drop") queue(event.dataTransfer.files);
  });
}

$("#example")?.addEventListener("click", ({ target }) => {
  form.motion.value = target.dataset.motion;
  if (!upload) form.documents.value = "example";
});

$("#words").addEventListener("keydown", (event) => {
  const oneLine = event.target.name !== "brief";
  if (event.key !== "Enter" || event.isComposing || !(oneLine || event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  form.requestSubmit();
});

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const button = $(".primary", form);
  if (button.disabled) return;
  whileDisabled(button, async () => {
    await adding;
    const { id } = await post("/api/runs", { ...fieldsOf(form), upload });
    location.assign(`/runs/${id}`);
  });
});

offerModels(form).catch(complain);
