// Draw the view that the address names, and keep up with the index.

import { go, here } from "./address.js";
import { button, fill, heading, note } from "./dom.js";
import "./keys.js";
import { getOverview, isDueUnasked, offerNews, showNoAnswer, showTitle, showWaiting, showWatcher } from "./news.js";
import { notify, placeNotices } from "./notices.js";
import { syncPlayer } from "./player.js";
import { drawSelection } from "./selection.js";
import { state } from "./state.js";
import { counted, fullDay, minute } from "./text.js";
import { alertsView } from "./view-alerts.js";
import { areaView } from "./view-area.js";
import { browseView } from "./view-browse.js";
import { lessonsView } from "./view-lessons.js";
import { momentView } from "./view-moment.js";
import { peopleView } from "./view-people.js";
import { pictureView } from "./view-picture.js";
import { searchView } from "./view-search.js";
import { noIndexView, startView } from "./view-start.js";
import { showWarnings } from "./warnings.js";

const VIEWS = {
  "/": startView,
  "/area": areaView,
  "/picture": pictureView,
  "/moment": momentView,
  "/search": searchView,
  "/browse": browseView,
  "/people": peopleView,
  "/lessons": lessonsView,
  "/alerts": alertsView,
};
const WATCH_MS = 4000;
const IN_USE = "dialog[open], main[aria-busy], main .frame";

const main = document.querySelector("main");
let shown; // the overview of the index that is on show
let drawn = { address: null, path: null, page: null };
let turn = 0;

async function draw(focusKey) {
  const ownTurn = ++turn;
  const next = {
    address: here({ play: null }),
    path: location.pathname,
    page: new URLSearchParams(location.search).get("page"),
  };
  const isNewView = next.path !== drawn.path || next.page !== drawn.page || subjectOf(next) !== subjectOf(drawn);
  drawn.address = next.address;
  main.setAttribute("aria-busy", "true");
  const nodes = await nodesOfView().catch((error) => [
    heading("Something went wrong"),
    note(error.message, "error"),
    button({ onclick: () => draw() }, "Try again"),
  ]);
  if (ownTurn !== turn) return;
  const instead = nodes.flat(Infinity).find((node) => node?.instead)?.instead;
  if (instead) return go(instead, { replace: true });

  const [focused, isFirst] = [document.activeElement, drawn.path === null];
  const key = focusKey ?? focused.dataset.key ?? focused.closest(".card")?.dataset.id;
  const typing = focused.matches("main input[data-key]") && focused.value !== focused.defaultValue && focused.value;
  drawn = next;
  fill(main, nodes);
  main.removeAttribute("aria-busy");
  showTitle();
  markCurrentView();
  drawSelection();
  const again =
    (focusKey || !isNewView) && [...main.querySelectorAll("[data-key]")].find((node) => node.dataset.key === key);
  if (again) {
    if (typing) again.value = typing;
    again.focus({ preventScroll: !focusKey });
  } else if (isNewView) {
    if (!isFirst) main.querySelector("h1").focus({ preventScroll: true });
    scrollTo(0, history.state?.scrollY ?? 0);
  } else if (focused !== document.body && document.activeElement === document.body) {
    main.querySelector("h1").focus({ preventScroll: true }); // what had the focus is gone
  }
  syncPlayer();
}

function subjectOf({ address }) {
  const asked = new URLSearchParams(address?.split("?")[1]);
  return asked.get("picture") ?? asked.get("clip");
}

async function nodesOfView() {
  const overview = await getOverview();
  shown = overview;
  showHoldings(overview);
  return overview.edition === null ? noIndexView(overview) : VIEWS[location.pathname](overview);
}

function showHoldings(overview) {
  const { edition, clips, cameras, last_footage: last, warnings, watcher } = overview;
  const holdings = `${counted(clips, "clip")} · ${counted(cameras.length, "camera")}${last ? ` · up to ${fullDay(last)}, ${minute(last)}` : ""}`;
  fill(document.querySelector("#holdings"), edition !== null && holdings);
  showWarnings(warnings);
  showWatcher(watcher);
  showWaiting(overview.alerts);
  offerNews(shown ?? overview, overview);
}

function markCurrentView() {
  const links = [...document.querySelectorAll(".top nav a")];
  const current = links.find((anchor) => anchor.pathname === location.pathname) ?? links[0];
  for (const anchor of links) anchor.setAttribute("aria-current", anchor === current ? "page" : "false");
}

async function watchIndex() {
  const overview = await getOverview().catch(showNoAnswer);
  if (overview) {
    showHoldings(overview);
    const isBarred = document.hidden || state.writes || document.querySelector(IN_USE);
    // A watcher publishes all day. Only where clips have gone must the view follow at once.
    const isRoutine = overview.watcher && shown?.edition && overview.clips >= shown.clips;
    if (overview.edition !== shown?.edition && !isRoutine && !isBarred) {
      if (shown?.edition) notify("The index has been updated.");
      draw();
    } else if (shown && isDueUnasked(shown, overview) && !isBarred) draw();
  }
  setTimeout(watchIndex, WATCH_MS);
}

function onAddress() {
  if (here({ play: null }) !== drawn.address) draw();
  if (!main.hasAttribute("aria-busy") || !new URLSearchParams(location.search).has("play")) syncPlayer();
}

addEventListener("click", (event) => {
  const anchor = event.target.closest("a[href^='/']");
  if (!anchor || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  go(anchor.getAttribute("href"));
});
addEventListener("address", onAddress);
addEventListener("popstate", onAddress);
addEventListener("redraw", (event) => draw(event.detail.focusKey));
for (const dialog of document.querySelectorAll("dialog")) dialog.addEventListener("close", placeNotices);
history.scrollRestoration = "manual"; // the browser's own comes before the view is drawn
draw();
setTimeout(watchIndex, WATCH_MS);
