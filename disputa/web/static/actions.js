// What every page shares: calling the server, reading forms, and showing progress and errors.
export const $ = (selector, within = document) => within.querySelector(selector);

export function element(tag, className, text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

export async function call(method, path, body) {
  const sent = body instanceof Blob || body === undefined ? body : JSON.stringify(body);
  const response = await fetch(path, { method, body: sent }).catch(() => {
    throw new Error("The server does not answer. Is `disputa serve` still running?");
  });
  if (response.ok) return response;
  const answer = await response.json().catch(() => ({}));
  throw new Error(answer.error ?? `The server refused (${response.status}).`);
}

export async function post(path, body) {
  return (await call("POST", path, body)).json();
}

let toastTimer;
export function complain(error) {
  const toast = $("#toast");
  Object.assign(toast, { textContent: error.message, hidden: false });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (toast.hidden = true), 12000);
}

// A second click while the first is under way would start a second run.
export async function whileDisabled(button, work, onError = complain) {
  button.disabled = true;
  try {
    await work();
  } catch (error) {
    onError(error);
  } finally {
    button.disabled = false;
  }
}

export function fieldsOf(form) {
  const fields = {};
  for (const input of form.elements) {
    if (!input.name || input.disabled || (input.type === "radio" && !input.checked)) continue;
    if (input.type === "checkbox") fields[input.name] = input.checked;
    // The first model is the default if none is chosen; the others are then left out.
    else if (input.value.trim() === "" && (input.name !== "models" || fields.models)) continue;
    else if (input.name === "models") (fields.models ??= []).push(input.value);
    else fields[input.name] = input.value;
  }
  return fields;
}

export function showError(form) {
  return (error) => Object.assign($("[role=alert]", form), { textContent: error.message, hidden: false });
}

let models;
export async function offerModels(within) {
  models ??= call("GET", "/api/models").then((response) => response.json());
  const names = await models;
  for (const select of within.querySelectorAll("[data-models]")) {
    // The first option may already name the default.
    const others = names.filter((name) => name !== select.options[0].text);
    if (select.length === 1) select.append(...others.map((name) => new Option(name)));
  }
}

export function showProgress(list, { task, done, total, unit, finished }) {
  let row = [...list.children].find((child) => child.dataset.task === task);
  if (finished || (total && done >= total)) return row?.remove();
  row ??= list.appendChild(element("p", "meta working"));
  row.dataset.task = task;
  row.textContent = task;
  if (!total) return;
  const amount = unit === "bytes" ? `${Math.round(done / 1e6)} of ${Math.round(total / 1e6)} MB` : `${done} of ${total} ${unit}`;
  row.append(Object.assign(document.createElement("progress"), { max: total, value: done }), amount);
}

for (const time of document.querySelectorAll("time")) {
  time.textContent = new Date(time.dateTime).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
}

document.addEventListener("click", ({ target }) => {
  if (target.dataset.delete && confirm("Delete this run for good?")) {
    whileDisabled(target, async () => {
      await call("DELETE", `/api/runs/${target.dataset.delete}`);
      target.closest("li").remove();
    });
  }
  const citation = target.matches("a.marker") && document.getElementById(target.hash.slice(1));
  if (citation) citation.closest("details").open = true;
});

// The document may have been moved since the run.
document.addEventListener(
  "error",
  ({ target }) => target.closest?.(".page")?.replaceWith(element("p", "meta", "The page cannot be shown: its file is gone or has changed.")),
  true,
);
