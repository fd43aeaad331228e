// Draws the comparison anew whenever either run moves on.
import { $, call } from "./actions.js";

let drawing = Promise.resolve();
async function draw() {
  const html = await (await call("GET", location.pathname)).text();
  const fresh = $("main", new DOMParser().parseFromString(html, "text/html"));
  if (fresh.textContent !== $("main").textContent) $("main").replaceChildren(...fresh.childNodes);
}

for (const run of $(".beside").dataset.live.split(" ").filter(Boolean)) {
  const source = new EventSource(`/api/runs/${run}/events?after=999999`);
  source.onmessage = ({ data }) => {
    const { type, status } = JSON.parse(data);
    if (type === "gone" || status === "done") source.close();
    if (type === "state") drawing = drawing.then(draw).catch(() => {});
  };
}
