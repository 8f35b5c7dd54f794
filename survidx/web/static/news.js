// What changes while the page is open: how the watcher is doing, and what has come in since the view was drawn.

import { redraw } from "./address.js";
import { button, el, fill } from "./dom.js";
import { counted, length } from "./text.js";

const LIVE_S = 120; // up to this far behind, it is keeping up
const CLIP_VIEWS = ["/search", "/browse", "/people", "/moment"];

const sign = document.querySelector("#watcher");
const region = document.querySelector("#news");

function standing({ state, behind_s: behindS, trouble }) {
  if (state !== "watching") return ["down", state === "died" ? "Watcher has died" : "Watcher stopped"];
  if (behindS === null) return ["slow", "Catching up"];
  return [trouble || behindS > LIVE_S ? "slow" : "live", `Watching, ${length(behindS)} behind`];
}

export function showWatcher(watcher) {
  sign.hidden = !watcher;
  if (!watcher) return;
  const [kind, text] = standing(watcher);
  sign.className = kind;
  fill(sign, text, watcher.is_learning && ", learning");
}

/** An old "Watching" must not stand when nothing is known. */
export function showNoAnswer() {
  sign.className = "down";
  fill(sign, "No answer from survidx");
}

/** A view is not redrawn under the user's hands for each passer-by. They are offered what is new. */
export function offerNews(drawn, latest) {
  const count = CLIP_VIEWS.includes(location.pathname) ? latest.clips - drawn.clips : 0;
  const text = count > 0 ? `${counted(count, "new clip")} · Refresh` : "";
  if (text === region.textContent) return;
  const offer = region.firstChild ?? button({ class: "primary", onclick: () => redraw() });
  fill(offer, el("span", {}, text));
  if (!text || !offer.isConnected) fill(region, text && offer); // one that stays keeps the focus
}
