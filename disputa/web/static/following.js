// Keeps the newest words in view, until the reader scrolls up.
import { $ } from "./actions.js";

const button = $("#newest");
const NEAR = 60;
let isLive = false;
let follows = false;
let lastY = scrollY;

const below = () => $("#edge").getBoundingClientRect().bottom - innerHeight + 16;

function keepUp() {
  if (isLive && follows && below() > 0) scrollBy(0, below());
  lastY = scrollY;
  button.hidden = !isLive || follows;
}

export function setLive(live) {
  if (live && !isLive) follows = !location.hash && scrollY === 0 ? true : below() < NEAR;
  isLive = live;
  keepUp();
}

export const isFollowing = () => follows;

addEventListener("scroll", () => {
  // A page that shrinks scrolls up too, but leaves its end in view.
  if (below() < NEAR && scrollY > lastY) follows = true;
  else if (scrollY < lastY && below() > NEAR / 4) follows = false;
  lastY = scrollY;
  button.hidden = !isLive || follows;
});
// Whoever opens a citation wants to read it.
document.addEventListener("click", ({ target }) => {
  if (target === button) follows = true;
  else if (target.closest("summary, .marker") && !target.closest("#bar")) follows = false;
  keepUp();
});
new ResizeObserver(keepUp).observe($("main"));
