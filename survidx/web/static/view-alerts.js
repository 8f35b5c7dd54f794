// What the lookouts have found, newest first, under the list of them.

import { changed, here, link, only, params } from "./address.js";
import { get } from "./api.js";
import { card, findAction, neighbours } from "./cards.js";
import { button, el, emptyState, heading, icon, note } from "./dom.js";
import { askToRemove, filterWords, portraitUrl } from "./lookouts.js";
import { markSeen } from "./news.js";
import { stepping, takeStep } from "./teaching.js";
import { counted, fullDay, sentence } from "./text.js";
import { byDay, pageNumber, pager } from "./view-browse.js";

const PER_PAGE = 56;
const NARROWING = ["lookout", "unjudged"];
const BADGES = { same: { kind: "same", text: "Confirmed" }, not: { kind: "different", text: "Ruled out" } };

let isListOpen = false;

const keyOf = (alert) => `${alert.match.id}~${alert.number}`; // one clip may have alerted several lookouts

const portrait = (lookout) => lookout.photos + lookout.clips.length > 0 && portraitUrl(lookout.name);

function verdictActions(alert) {
  const { number, lookout, verdict: from } = alert;
  function give(pressed, told) {
    const to = pressed === from ? null : pressed;
    const [before, after] = neighbours(keyOf(alert));
    const next = params().has("unjudged") ? (after ?? before) : (to && after) || keyOf(alert); // there its card goes
    return takeStep(to ? told : "The mark is taken back.", {
      verdict: { number, from, to },
      changes: { play: params().has("play") && next },
      focusKey: next,
    });
  }
  const action = (verdict, told) => ({ isOn: from === verdict, run: stepping(() => give(verdict, told)) });
  return [
    { label: "Same", title: "The same person", icon: "check", key: "y", ...action("same", `Marked as “${lookout}”.`) },
    { label: "Not", title: "Not this person", icon: "cross", key: "n", ...action("not", "Marked as someone else.") },
    { ...findAction(alert.match), label: "", title: "Find this person" },
  ];
}

function alertCard(alert, lookout) {
  const { match, verdict, delivery, has_clip: hasClip } = alert;
  const isOfPerson = lookout?.is_of_person;
  const likely = { kind: "likely", text: `${isOfPerson ? "Likely" : "Fits"} ${match.score.toFixed(2)}` };
  const remarks = [
    delivery === "failed" && ["not sent", "Sending it failed, and is tried again. The warnings say why."],
    !hasClip && ["clip gone", "The index no longer holds this clip."],
  ];
  return card(
    { ...match, remarks },
    {
      key: keyOf(alert),
      title: alert.lookout,
      inset: lookout && portrait(lookout),
      badge: BADGES[verdict] ?? (isOfPerson || lookout?.wearing ? likely : undefined),
      actions: !hasClip ? [] : isOfPerson ? verdictActions(alert) : [findAction(match)],
    },
  );
}

function lookoutRow(lookout) {
  const { name, photos, clips, wearing, where, trouble, added } = lookout;
  const shownBy = [photos > 0 && counted(photos, "photo"), clips.length > 0 && counted(clips.length, "clip")];
  const who = shownBy.filter(Boolean).join(" and ") || (wearing && `wearing ${wearing}`);
  const about = [who, filterWords(where), `added ${fullDay(added)}`].filter(Boolean).join(" · ");
  const source = portrait(lookout);
  return el(
    "li",
    {},
    el("div", { class: "portrait" }, source ? el("img", { src: source, alt: "" }) : icon(wearing ? "shirt" : "place")),
    el(
      "div",
      {},
      el("a", { href: link("/alerts", { lookout: name }), "data-key": `lookout ${name}` }, el("bdi", {}, name)),
      el("p", { class: "muted" }, el("bdi", {}, about)),
      trouble && note(sentence(trouble)),
    ),
    button({ class: "quiet", "aria-label": `Remove ${name}`, onclick: () => askToRemove(name) }, "Remove"),
  );
}

function lookoutList(lookouts, isForcedOpen) {
  const ontoggle = (event) => isForcedOpen || (isListOpen = event.target.open);
  return el(
    "details",
    { class: "panel lookouts", open: isListOpen || isForcedOpen, ontoggle },
    el("summary", { "data-key": "lookouts" }, counted(lookouts.length, "lookout")),
    el("ol", {}, lookouts.map(lookoutRow)),
  );
}

const howToAdd = () =>
  el(
    "p",
    { class: "muted aside" },
    el("a", { href: "/" }, "Find"),
    " somebody and press the bell, to be told when they come back. For anybody at a place or an hour, set the filters under ",
    el("a", { href: "/browse" }, "Browse"),
    " and press the bell there.",
  );

function tabs(isToJudge) {
  const tab = (label, unjudged, isOn) =>
    el("a", { href: here({ unjudged, page: null }), "aria-current": isOn && "true", "data-key": label }, label);
  return el("div", { class: "tabs" }, tab("All", null, !isToJudge), tab("To judge", 1, isToJudge));
}

export async function alertsView(overview) {
  const { lookouts } = await get("lookouts");
  if (!lookouts.length) return [heading("Alerts"), emptyState("No lookouts yet", howToAdd())];
  const chosen = params().get("lookout") ?? "";
  if (chosen && !lookouts.some(({ name }) => name === chosen)) return [{ instead: here({ lookout: null }) }];
  const asked = changed(only(params(), NARROWING), { count: PER_PAGE, skip: (pageNumber() - 1) * PER_PAGE });
  const isToJudge = params().has("unjudged");
  const { total, alerts } = await get("alerts", asked);
  if (!chosen && !isToJudge && pageNumber() === 1) markSeen(overview);
  const named = new Map(lookouts.map((lookout) => [lookout.name, lookout]));
  const held = isToJudge ? `${total || "Nothing"} to judge` : total ? counted(total, "alert") : "No alerts yet";
  const title = [held, chosen && [" for ", el("bdi", {}, chosen)]];
  const isMixed = isToJudge || (overview.alerts.unjudged > 0 && overview.alerts.unjudged < total);
  const lead =
    overview.watcher?.state === "watching"
      ? "Each is one visit: a lead, not an identification."
      : "No watcher is running, so new ones wait for the next reindex.";
  return [
    el(
      "div",
      { class: "bar" },
      heading(title, lead),
      chosen && el("a", { href: "/alerts" }, "All lookouts"),
      isMixed && tabs(isToJudge),
    ),
    lookoutList(lookouts, !total && !isToJudge),
    byDay(alerts.map((alert) => alertCard(alert, named.get(alert.lookout)))),
    pager(total, PER_PAGE),
    !total && !isToJudge && howToAdd(),
  ];
}
