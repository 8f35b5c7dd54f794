// Ticked clips. They stay ticked from view to view, so that evidence can be gathered from several.

import { go, link } from "./address.js";
import { button, el, fill, icon, iconButton } from "./dom.js";
import { downloadEvidence } from "./evidence.js";
import { sortIntoPeople } from "./sorter.js";
import { state } from "./state.js";
import { stepping, teachClips } from "./teaching.js";

const bar = document.querySelector("#selection");
const selected = state.ticked;

export const isSelected = (id) => selected.has(id);

export function select(clip, isOn) {
  if (isOn) selected.set(clip.id, clip);
  else selected.delete(clip.id);
  drawSelection();
}

function clear() {
  selected.clear();
  drawSelection();
}

function find() {
  go(link("/search", { clip: [...selected.keys()] }));
  clear();
}

const markAsOne = stepping(async () => {
  // Ticks from other views may have been gathered for another reason, so show them first.
  const shown = new Set([...document.querySelectorAll("main .card")].map((node) => node.shown.clip.id));
  if ([...selected.keys()].some((id) => !shown.has(id))) return sortIntoPeople([...selected.values()], clear);
  await teachClips([[...selected.values()]], (stored) => `Marked ${stored.flat().length} clips as one person.`);
  clear();
});

/** A view may offer one more thing to do with the clips: its heading's `tickAction` gives { label, run } or nothing. */
export function drawSelection() {
  const clips = [...selected.values()];
  for (const node of document.querySelectorAll(".card"))
    node.querySelector(".tick input").checked = isSelected(node.shown.clip.id);
  const offer = document.querySelector("main .heading")?.tickAction?.(clips);
  const accept = stepping(() => offer.run().then(clear));
  bar.hidden = !clips.length;
  fill(
    bar,
    el("strong", {}, `${clips.length} selected`),
    offer && button({ class: "offered", onclick: accept }, offer.label),
    button({ onclick: find }, icon("search"), "Find"),
    button({ onclick: markAsOne, disabled: clips.length < 2 }, icon("check"), "One person"),
    button({ onclick: () => sortIntoPeople(clips, clear), disabled: clips.length < 2 }, "Sort…"),
    button({ class: "primary", onclick: () => downloadEvidence(clips) }, icon("download"), "Download"),
    iconButton("cross", "Clear the selection", clear),
  );
}
