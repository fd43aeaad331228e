// Runs before the first paint, so that a chosen theme never flashes the other.
document.documentElement.style.colorScheme = localStorage.getItem("theme") ?? "";

document.addEventListener("click", (event) => {
  if (event.target.id !== "theme") return;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (localStorage.getItem("theme") ?? system) === "dark" ? "light" : "dark";
  localStorage.setItem("theme", next);
  document.documentElement.style.colorScheme = next;
});
