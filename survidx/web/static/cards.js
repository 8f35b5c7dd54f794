// A clip as a picture to click, with what can be done to it.

import { go, here, link } from "./address.js";
import { cropUrl } from "./api.js";
import { button, el, icon } from "./dom.js";
import { reporting } from "./notices.js";
import { isSelected, select } from "./selection.js";
import { clock, day, fileName, length } from "./text.js";

export const isGuess = (clip) => clip.time_source === "file-date";

export const timeOf = (clip) => (isGuess(clip) ? "~" : "") + clock(clip.start);

export const findPerson = (clips) => go(link("/search", { clip: clips.map((clip) => clip.id) }));

export function flags(clip) {
  const remarks = [
    isGuess(clip) && ["time guessed", "Its time is only a guess from its file's date."],
    !clip.has_colour && ["no colour", "Filmed in grey, so colour cannot match it to clips by day."],
    clip.start && !clip.has_video && ["no video", "The video is gone; its stored pictures remain."],
    clip.label === "group" && ["group", "People who could not be told apart. It is never a likely match."],
    clip.kind !== "person" && [clip.label ?? "not a person", "It does not look like a person."],
    ...(clip.remarks ?? []),
  ].filter(Boolean);
  return (
    remarks.length > 0 &&
    el(
      "p",
      { class: "flags" },
      remarks.map(([text, title]) => el("span", { title }, text)),
    )
  );
}

export const badgeOf = (badge) => badge && el("span", { class: `badge ${badge.kind}`, title: badge.title }, badge.text);

/** An action is { label, title, icon, key, run, isOn }; its `key` on the keyboard does the same. */
export function actionButton({ label, title = label, key, run, isOn, ...action }) {
  const attributes = { class: `action-${key}`, "aria-label": title, title: `${title} (${key.toUpperCase()})` };
  const pressed = isOn === undefined ? null : String(isOn);
  return button({ ...attributes, "aria-pressed": pressed, "data-press": key, onclick: run }, icon(action.icon), label);
}

export const findAction = (clip) => ({
  label: clip.label === "group" ? "Find similar" : "Find this person",
  icon: "search",
  key: "f",
  run: () => findPerson([clip]),
});

/**
 * The player reads `shown` off the element, and steps through the cards in the page's order. Where a clip may have
 * several cards, each has a `key`: the clip's id, a ~ and more. `inset` is the address of a picture to compare with.
 */
export function card(clip, { badge, actions = [findAction(clip)], key = clip.id, title, inset } = {}) {
  const when = clip.start ? `${day(clip.start)} ${timeOf(clip)}` : fileName(clip.video);
  const name = `${title ? `${title}, ` : ""}${clip.camera}, ${when}`;
  const onchange = (event) => select(clip, event.target.checked);
  const tick = el("input", {
    type: "checkbox",
    "aria-label": `Select ${name}`,
    checked: isSelected(clip.id),
    onchange,
  });
  tick.dataset.press = "x";
  const node = el(
    "article",
    { class: `card ${badge?.kind ?? ""}`, "data-id": key },
    button(
      { class: "shot", "aria-label": `Play ${name}`, "data-key": key, onclick: () => go(here({ play: key })) },
      el("img", { src: cropUrl(clip.id), alt: "", loading: "lazy" }),
      inset && el("img", { class: "inset", src: inset, alt: "", title: "Who is looked out for" }),
      clip.has_video && el("span", { class: "length" }, icon("play"), length(clip.duration_s)),
    ),
    el("label", { class: "tick" }, tick),
    el(
      "div",
      { class: "caption" },
      badgeOf(badge),
      title && el("bdi", { class: "title", title }, title),
      el("bdi", { class: "camera", title: clip.camera }, clip.camera),
      el("span", { class: "when" }, when),
      flags(clip),
    ),
    el("div", { class: "actions" }, actions.map(actionButton)),
  );
  return Object.assign(node, { shown: { clip, badge, actions, title } });
}

export const grid = (cards) => el("div", { class: "grid" }, cards);

export const allCards = () => [...document.querySelectorAll("main .card")];

/** The ids before and after this clip on the page. */
export function neighbours(id) {
  const ids = allCards().map((node) => node.dataset.id);
  const place = ids.indexOf(id);
  return place < 0 ? [] : [ids[place - 1], ids[place + 1]];
}

/** A grid that draws `step` more of its `items` each time it is asked. `toCards` may fetch them. */
export async function growingGrid(items, toCards, first, step) {
  const cards = grid(await toCards(items.slice(0, first)));
  let count = first;
  const more = button({ class: "more", hidden: count >= items.length, onclick: reporting(grow) }, "Show more");
  async function grow() {
    const added = await toCards(items.slice(count, (count += step)));
    cards.append(...added);
    more.hidden = count >= items.length;
    added[0]?.querySelector(".shot").focus();
  }
  return [cards, more];
}
