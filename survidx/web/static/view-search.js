// The matches for one person, by rank or as a route in order of time.

import { FILTERS, changed, go, here, link, only, params } from "./address.js";
import { clipsWithIds, cropUrl, get, pictureUrl } from "./api.js";
import { card, grid, growingGrid, timeOf } from "./cards.js";
import { button, el, emptyState, heading, icon, isPhone, note, svg } from "./dom.js";
import { downloadEvidence } from "./evidence.js";
import { clearButton, filterPanel, isFiltered } from "./filters.js";
import { personBell } from "./lookouts.js";
import { counted, fullDay, length, seconds, sentence, span } from "./text.js";
import { heldPicture, pictureGone } from "./upload.js";
import { verdictActions } from "./verdicts.js";
import { boxInAddress } from "./view-picture.js";
import { wordsForm } from "./view-start.js";

const [TOP, MAX_TOP] = [100, 1000];
const OTHERS_SHOWN = 14;
const STANDINGS = { picked: "Your pick", same: "Confirmed", different: "Ruled out" };

const inTimeOrder = (clips) =>
  clips.toSorted((a, b) => (seconds(a.start) || Infinity) - (seconds(b.start) || Infinity) || 0);

/** The answer, sorted into sightings, possible matches, the rest and those ruled out. */
async function find() {
  const top = Number(params().get("top")) || TOP;
  const answer = await get(
    "query",
    changed(only(params(), [...FILTERS, "picture", "box", "clip", "wearing"]), { top }),
  );
  const differentIds = new Set([...answer.different, ...params().getAll("not")]);
  const [picked, ruledOut] = await Promise.all([params().getAll("clip"), [...differentIds]].map(clipsWithIds));
  const standings = new Map([
    ...answer.same.map((id) => [id, "same"]),
    ...ruledOut.map((clip) => [clip.id, "different"]),
    ...picked.map((clip) => [clip.id, "picked"]),
  ]);
  const sameIds = new Set([...answer.same, ...picked.map((clip) => clip.id)]);
  const open = answer.matches.filter((match) => !differentIds.has(match.id));
  const likely = open.filter((match) => match.likely);
  return {
    known: [...picked, ...open.filter((match) => sameIds.has(match.id))],
    likely,
    ruledOut,
    sightings: [...picked, ...likely],
    possible: open.filter((match) => match.possible),
    others: open.filter((match) => !match.likely && !match.possible),
    isCutShort: answer.matches.length === top && answer.matches.at(-1).likely,
    notes: answer.notes,
    toCard: (clip) =>
      card(clip, {
        badge: badgeFor(clip, standings.get(clip.id)),
        actions: verdictActions(clip, standings.get(clip.id), { picked, sameIds }),
      }),
  };
}

function badgeFor(match, standing) {
  if (standing) return { kind: standing, text: STANDINGS[standing] };
  const isByWords = params().has("wearing");
  const kind = match.likely ? "likely" : match.possible ? "possible" : "other";
  const word = { likely: isByWords ? "Fits" : "Likely", possible: "Possible", other: "Score" }[kind];
  return {
    kind,
    text: `${word} ${match.score.toFixed(2)}`,
    title: isByWords ? "How well the words fit, from 0 to 1" : "The chance that this match is right, from 0 to 1",
  };
}

function portrait(picture) {
  if (picture) {
    const { width, height } = picture;
    const box = boxInAddress() ?? [0, 0, width, height];
    const image = svg("image", { href: pictureUrl(picture.id), width, height, preserveAspectRatio: "none" });
    const cut = svg("svg", { viewBox: box.join(" "), width: box[2], height: box[3] }, image);
    const href = link("/picture", { play: null }, params());
    return el(
      "a",
      { class: "portrait", href },
      svg("svg", { viewBox: `0 0 ${box[2]} ${box[3]}` }, cut),
      el("span", {}, "Adjust"),
    );
  }
  const [first] = params().getAll("clip");
  return (
    first && el("div", { class: "portrait" }, el("img", { src: cropUrl(first), alt: "The person you are looking for" }))
  );
}

function summary({ likely, possible, sightings, isCutShort }) {
  const isByWords = params().has("wearing");
  if (!likely.length) {
    const unsure = isByWords ? "No clip fits those words well" : "No sure match";
    return heading(
      possible.length ? counted(possible.length, "possible match", "possible matches") : unsure,
      `They may still be in the footage. Look through the clips below${isFiltered() ? ", or widen the filters" : ""}.`,
    );
  }
  const count =
    (isCutShort ? "At least " : "") +
    (isByWords
      ? counted(likely.length, "clip fits", "clips fit")
      : counted(likely.length, "likely match", "likely matches"));
  if (isByWords) return heading(count, "Many people dress alike. Press “Same” on the right one to follow them.");
  const timed = inTimeOrder(sightings).filter((clip) => clip.start);
  const cameras = counted(new Set(sightings.map((clip) => clip.camera)).size, "camera");
  return heading(count, `Seen on ${cameras}`, timed.length > 0 && `, ${span(timed[0].start, timed.at(-1).start)}`, ".");
}

function tools({ sightings, known }, isRoute) {
  const unconfirmed = sightings.filter((clip) => !known.includes(clip));
  const tab = (label, order, isOn) =>
    el("a", { href: here({ order, play: null }), "aria-current": isOn && "true", "data-key": label }, label);
  const title = `Video, a report and checksums of these ${counted(sightings.length, "clip")}`;
  return el(
    "div",
    { class: "tools" },
    sightings.some((clip) => clip.start) &&
      el("div", { class: "tabs" }, tab("Best first", null, !isRoute), tab("Route", "time", isRoute)),
    button(
      { class: "primary", title, onclick: () => downloadEvidence(sightings, unconfirmed) },
      icon("download"),
      `${isPhone() ? "Evidence" : "Download evidence"} (${sightings.length})`,
    ),
  );
}

function route({ sightings, toCard }) {
  const stops = inTimeOrder(sightings).map((clip, n, all) => {
    const before = all[n - 1];
    const waitS = before?.start && clip.start ? seconds(clip.start) - seconds(before.start) : null;
    const isNewDay = clip.start && clip.start.slice(0, 10) !== before?.start.slice(0, 10);
    const since = waitS === null ? "" : waitS >= 1 ? `${length(waitS)} later` : "meanwhile";
    const label = [
      el("strong", {}, clip.start ? timeOf(clip) : "No time"),
      el("span", { class: "muted" }, isNewDay ? fullDay(clip.start) : since),
    ];
    return el("li", {}, el("div", { class: "stop-label" }, label), toCard(clip));
  });
  return el("ol", { class: "grid route" }, stops);
}

async function results(found, isRoute) {
  const { sightings, possible, others, ruledOut, toCard, isCutShort } = found;
  const canFetchMore = isCutShort && Number(params().get("top")) < MAX_TOP;
  return [
    found.notes.map((text) => note(sentence(text))),
    sightings.length > 0 && (isRoute ? route(found) : grid(sightings.map(toCard))),
    canFetchMore && button({ class: "more", onclick: () => go(here({ top: MAX_TOP })) }, "Look for more"),
    !sightings.length &&
      !possible.length &&
      !others.length &&
      emptyState("There are no clips to compare with", isFiltered() && clearButton()),
    possible.length > 0 && [el("h2", {}, "Possible: worth a look"), grid(possible.map(toCard))],
    others.length > 0 && [
      el("h2", {}, found.likely.length || possible.length ? "The next nearest" : "The nearest"),
      await growingGrid(others, (some) => some.map(toCard), OTHERS_SHOWN, 2 * OTHERS_SHOWN),
    ],
    ruledOut.length > 0 && [el("h2", {}, "Ruled out"), grid(ruledOut.map(toCard))],
    el(
      "p",
      { class: "muted aside" },
      !params().has("wearing") && "A score is the chance that the match is right. ",
      "Matches go mostly by clothing. Each is a lead, not an identification.",
    ),
  ];
}

export async function searchView(overview) {
  const picture = params().has("picture") && (await heldPicture(params().get("picture")));
  if (picture === null) {
    const byClips =
      params().has("clip") &&
      el("a", { href: here({ picture: null, box: null }) }, "Go on with the confirmed clips alone");
    return [heading("Search"), pictureGone(), el("p", { class: "aside" }, byClips)];
  }
  const isByWords = params().has("wearing");
  const finding = find();
  const marks = finding.then((found) => (isByWords ? [] : inTimeOrder(found.sightings))).catch(() => []);
  const panel = await filterPanel(overview, marks);
  const words = isByWords && wordsForm(params().get("wearing"), (wearing) => go(here({ wearing })));
  try {
    const [found, isRoute] = [await finding, params().get("order") === "time"];
    const bar = el(
      "div",
      { class: "bar" },
      portrait(picture),
      summary(found),
      personBell(found.known, overview),
      found.sightings.length > 0 && tools(found, isRoute),
    );
    return [bar, words, panel, await results(found, isRoute)];
  } catch (error) {
    return [heading("This search did not work"), note(error.message, "error"), words, panel];
  }
}
