// What changes while the page is open: how the watcher is doing, and what has come in since the view was drawn.

import { redraw } from "./address.js";
import { get } from "./api.js";
import { button, el, fill } from "./dom.js";
import { counted, length } from "./text.js";

const LIVE_S = 120; // up to this far behind, it is keeping up
const IDLE_MS = 60_000; // after this long, nobody is about to press a card
const CLIP_VIEWS = ["/search", "/browse", "/people", "/moment"];

const sign = document.querySelector("#watcher");
const region = document.querySelector("#news");
const count = document.querySelector("#waiting");
let usedAt = Date.now();

for (const name of ["pointermove", "pointerdown", "keydown", "wheel"])
  addEventListener(name, () => (usedAt = Date.now()), { capture: true, passive: true });

/** Alerts that take no verdict count until this browser has shown them. */
export const getOverview = () => get("overview", `seen=${Number(localStorage.getItem("seen alert")) || 0}`);

export function markSeen({ alerts }) {
  localStorage.setItem("seen alert", alerts.newest);
  showWaiting({ ...alerts, unseen: 0 });
}

export function showWaiting({ unjudged, unseen }) {
  fill(count, unjudged + unseen > 99 ? "99+" : unjudged + unseen > 0 && String(unjudged + unseen));
  showTitle();
}

/** With the count, which a tab in the background can show too. */
export function showTitle() {
  const view = document.querySelector("main h1")?.textContent;
  document.title = `${count.textContent && `(${count.textContent}) `}${view ? `${view} · ` : ""}survidx`;
}

/** A screen that is left on Alerts shows them as they come. */
export const isDueUnasked = (drawn, latest) =>
  location.pathname === "/alerts" && latest.alerts.newest > drawn.alerts.newest && Date.now() - usedAt > IDLE_MS;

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
  const clips = CLIP_VIEWS.includes(location.pathname) ? latest.clips - drawn.clips : 0;
  const alerts = location.pathname === "/alerts" ? latest.alerts.newest - drawn.alerts.newest : 0;
  const news = alerts > 0 ? counted(alerts, "new alert") : clips > 0 && counted(clips, "new clip");
  const text = news ? `${news} · Refresh` : "";
  if (text === region.textContent) return;
  const offer = region.firstChild ?? button({ class: "primary", onclick: () => redraw() });
  fill(offer, el("span", {}, text));
  if (!text || !offer.isConnected) fill(region, text && offer); // one that stays keeps the focus
}
