// Every change to lessons, marks and alerts' verdicts is a step. Steps happen one at a time, whole or not at all, and
// are undone in reverse order.

import { here, redraw } from "./address.js";
import { get, post, request } from "./api.js";
import { notify, reporting } from "./notices.js";
import { currentSearch, enter, isSameSearch, newId, searchIn, settle, state } from "./state.js";
import { sentence } from "./text.js";

let queue = Promise.resolve();

let hasClickStepped = false;

// The second half of a double click would land on whatever the first half's step has moved there.
function dropSecondClick(event) {
  if (event.detail < 2) hasClickStepped = false;
  if (!hasClickStepped) return;
  event.preventDefault();
  event.stopPropagation();
}
addEventListener("click", dropSecondClick, { capture: true });

function inTurn(action) {
  state.writes++;
  hasClickStepped = true;
  return (queue = queue.then(reporting(action)).finally(() => state.writes--));
}

/** A handler for a control that takes a step. While the view lags behind, it does not show what a press would mean. */
export const stepping = (action) => () =>
  state.writes || document.querySelector("main[aria-busy]") ? undefined : inTurn(action);

/** Store a lesson's `groups`, or send its `body` to another `path`. Every step that holds it learns its new number. */
async function store(lesson) {
  const { number: former, groups, path = lesson.moves_out ? "people/move-out" : "lessons", body = { groups } } = lesson;
  const stored = await (await post(path, body)).json();
  const copies = state.steps.flatMap((step) => step.added).filter(({ number }) => number === former);
  for (const copy of [lesson, ...copies]) Object.assign(copy, stored);
}

/** Resolves to the notes of the server on what waits for the next run. */
const remove = async ({ number }) => (await (await request(`lessons/${number}`, { method: "DELETE" })).json()).notes;

const answer = (number, verdict) => post(`alerts/${number}`, { verdict });

/**
 * Take one step: take back the `removed` lessons, store those `added`, and make `changes` to the address.
 * `told` is the notice, or makes it of the stored lessons. `pick` is the clip that stands for the person in them.
 * A `verdict` is an alert's `number`, and what is said of it: `from` before, and `to` now. The server teaches that.
 */
export async function takeStep(told, { added = [], removed = [], verdict, changes = {}, isNewEntry, pick, focusKey }) {
  const [step, before] = [{ id: newId(), search: currentSearch().id, pick, added: [], removed: [] }, searchIn()];
  const notes = new Set();
  try {
    for (const lesson of removed) {
      for (const text of await remove(lesson)) notes.add(text);
      step.removed.push(lesson);
    }
    for (const lesson of added) {
      await store(lesson);
      step.added.push(lesson);
      for (const text of lesson.notes) notes.add(text);
    }
    if (verdict) await answer(verdict.number, verdict.to);
    step.verdict = verdict;
  } catch (error) {
    // What cannot be put right now is left as a step, for Undo.
    if (step.added.length || step.removed.length)
      await reverse(step).catch(() => state.steps.push({ ...step, told: "A step that failed half way." }));
    if (error.status) redraw(focusKey); // the lessons may have been changed elsewhere
    throw error;
  }
  step.told = typeof told === "string" ? told : told(step.added);
  state.steps.push(step);
  if (isSameSearch(before, searchIn())) enter(here(changes), { replace: !isNewEntry, step });
  redraw(focusKey);
  notify([step.told, ...[...notes].map(sentence)].join(" "), { undo, stays: notes.size > 0 });
}

/** It goes by what the server holds and strikes off what is done, so it can be tried again after a failure. */
async function reverse(step) {
  if (step.verdict) await answer(step.verdict.number, step.verdict.from);
  const standing = new Set((await get("lessons")).lessons.map(({ number }) => number));
  const notes = new Set();
  for (const lesson of step.added)
    if (standing.has(lesson.number)) for (const text of await remove(lesson)) notes.add(text);
  while (step.removed.length) {
    await store(step.removed[0]);
    step.removed.shift();
  }
  return [...notes];
}

async function undoLast() {
  const step = state.steps.at(-1);
  if (!step) return notify("There is nothing to undo here. Earlier lessons are listed under Taught.");
  let notes;
  try {
    notes = await reverse(step);
  } catch (error) {
    const isRefused = [400, 422].includes(error.status); // it would be again, and must not bar the way to earlier steps
    if (isRefused) state.steps.pop();
    return notify(`Not undone. ${error.message}`, { isError: true, undo: !isRefused && undo });
  }
  state.undone.add(state.steps.pop().id);
  settle();
  redraw();
  notify([`Undone: “${step.told}”`, ...notes.map(sentence)].join(" "), { stays: notes.length > 0 });
}

export const undo = () => inTurn(undoLast);

/** Teach one lesson from groups of clips. `tell` is given what is stored, which leaves out clips labelled "group". */
export function teachClips(groups, tell) {
  const single = groups.map((group) => group.filter((clip) => clip.label !== "group")).filter((group) => group.length);
  const leftOut = groups.flat().length - single.flat().length;
  const which = leftOut > 1 ? `${leftOut} clips show groups, so they are` : "1 clip shows a group, so it is";
  const told = tell(single) + (leftOut ? ` ${which} left out of the lesson.` : "");
  return takeStep(told, { added: [{ groups: groups.map((group) => group.map((clip) => clip.id)) }] });
}
