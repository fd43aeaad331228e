import { $, complain, fieldsOf, offerModels, post, showError, whileDisabled } from "./actions.js";
import { add, documentFields, restore } from "./documents.js";

const form = $("#start");
const drop = $("#drop");
const textBox = $("#text-box");
const inputs = [...form.elements].filter((input) => input.name);
const isTicked = (input) => ["radio", "checkbox"].includes(input.type);

// In this entry of the history, so that a reload and Back find the form as it was, and New does not.
function remember() {
  history.replaceState(inputs.map((input) => (isTicked(input) ? input.checked : input.value)), "");
}
const remembered = history.state ?? [];
function recall(within) {
  for (const [n, input] of inputs.entries()) {
    if (n in remembered && within(input)) input[isTicked(input) ? "checked" : "value"] = remembered[n];
  }
}
const isModel = (input) => "models" in input.dataset;
recall((input) => !isModel(input));
restore(remembered[inputs.indexOf(form.documents)]);
form.addEventListener("input", remember);
offerModels(form).then(() => recall(isModel), complain);

async function takeText([file]) {
  const { text, notices } = await post(`/api/text/${encodeURIComponent(file.name)}`, file);
  $("textarea", textBox).value = text;
  remember();
  for (const notice of notices) complain({ message: notice.text });
}

form.addEventListener("change", ({ target }) => {
  if (target.type !== "file" || !target.files.length) return;
  if (drop.contains(target)) add(target.files);
  else takeText([...target.files]).catch(complain);
  target.value = "";
});
// On the whole page, since a near miss would make the browser leave it for the file.
for (const name of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(name, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    const isText = textBox?.contains(event.target);
    drop.classList.toggle("over", name === "dragover" && !isText);
    if (name !== "drop") return;
    if (isText) takeText([...event.dataTransfer.files]).catch(complain);
    else add(event.dataTransfer.files);
  });
}

$("#example")?.addEventListener("click", ({ target }) => {
  form.motion.value = target.dataset.motion;
  if (!$("#files li")) form.documents.value = "example";
  remember();
});

$("#words").addEventListener("keydown", (event) => {
  const oneLine = ["motion", "topic"].includes(event.target.name);
  if (event.key !== "Enter" || event.isComposing || !(oneLine || event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  form.requestSubmit();
});

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const button = $(".primary", form);
  if (button.disabled) return;
  const start = async () => {
    const documents = await documentFields();
    const { id } = await post("/api/runs", { ...fieldsOf(form), ...documents });
    location.assign(`/runs/${id}`);
  };
  whileDisabled(button, start, (error) => showError(form)(error).scrollIntoView({ block: "center" }));
});
