// Set a lookout from what is on show, put one into words, and remove one.

import { FILTERS, changed, go, link, only, params, redraw } from "./address.js";
import { request } from "./api.js";
import { button, el, field, fill, form, icon, isPhone, note } from "./dom.js";
import { LABELS } from "./filters.js";
import { notify } from "./notices.js";
import { fullDay, length, minute, sentence } from "./text.js";

const MAX_EXAMPLES = 20; // the server's limit
const LASTING = FILTERS.filter((name) => !["since", "until"].includes(name)); // a search's dates lie in the past
const dialog = document.querySelector("#lookout");

export const portraitUrl = (name) => link("/api/lookouts/picture", { name });

/** A filter, as the server gives it, in a few words. */
export function filterWords({ cameras, area, hours, min_stay: stay, kind, label, since, until }) {
  const isDrawn = Array.isArray(area) || /^[\d.]+(,[\d.]+){3}$/.test(area);
  return [
    label ? LABELS[label]?.toLowerCase() : kind && (kind === "person" ? "people" : "all but people"),
    cameras.length > 0 && `on ${cameras.join(" or ")}`,
    area && `in ${isDrawn ? "the drawn area" : area}`,
    hours && `during ${hours}`,
    stay && `staying at least ${typeof stay === "number" ? length(stay) : stay}`,
    since && `from ${fullDay(since)}, ${minute(since)}`,
    until && `until ${fullDay(until)}, ${minute(until)}`,
  ]
    .filter(Boolean)
    .join(", ");
}

/** `act` is given the form's values, and resolves to the notice. */
function ask(title, content, submit, act) {
  const status = el("div");
  async function onSubmit(values) {
    if (submit.disabled) return;
    submit.disabled = true;
    try {
      const told = await act(values);
      dialog.close();
      notify(...told);
    } catch (error) {
      if (dialog.open) fill(status, note(error.message, "error"));
      else notify(error.message, { isError: true });
    }
    submit.disabled = false;
    if (dialog.open) (dialog.querySelector("[autofocus]") ?? submit).focus();
  }
  const footer = el("footer", {}, button({ onclick: () => dialog.close() }, "Cancel"), submit);
  fill(dialog, form(onSubmit, {}, el("h2", {}, title), content, status, footer));
  dialog.showModal();
}

/** `subject` holds the address's words for who is wanted. Without any, the filters are all. */
function askToAdd(title, subject, advice, { watcher }) {
  const filters = only(params(), LASTING);
  const words = filterWords({ ...Object.fromEntries(filters), cameras: filters.getAll("camera") });
  const tick = el("input", { type: "checkbox", checked: true });
  const placeholder = subject.size ? "red jacket" : "back door at night";
  const naming = el("input", { name: "name", required: true, maxlength: 60, placeholder, autofocus: true });
  const content = [
    el("p", {}, advice),
    subject.size > 0 && words && el("label", { class: "choice" }, tick, el("span", {}, "Only ", el("bdi", {}, words))),
    !subject.size && el("p", {}, el("strong", {}, el("bdi", {}, sentence(words)))),
    only(params(), FILTERS).size > filters.size && el("p", { class: "muted" }, "From and To are left out."),
    field("Name", naming),
    watcher?.state !== "watching" &&
      note("No watcher is running, so alerts wait for the next reindex. “survidx schedule --watch” starts one."),
  ];
  ask(title, content, el("button", { class: "primary" }, icon("bell"), "Look out"), async ({ name }) => {
    const asked = new URLSearchParams([["name", name], ...subject, ...(tick.checked ? filters : [])]);
    const added = await (await request(`lookouts?${asked}`, { method: "POST" })).json();
    const told = [`Looking out for “${added.name}”. Visits will appear under Alerts.`, ...added.notes.map(sentence)];
    return [told.join(" "), { stays: added.notes.length > 0 }];
  });
}

const bell = (title, label, onclick) =>
  button({ class: "quiet bell", "aria-label": title, title, "data-key": title, onclick }, icon("bell"), label);

/** For a search. `known` are the clips that were picked or confirmed. */
export function personBell(known, overview) {
  const title = "Tell me when they come back";
  const subject = only(params(), ["picture", "box", "wearing"]);
  const singles = known.filter(({ label }) => label !== "group");
  // Where there are only groups, the server says why they will not do.
  const clips = subject.has("wearing") ? [] : singles.length || subject.size ? singles : known;
  const clip = [...new Set(clips.map(({ id }) => id))].slice(0, MAX_EXAMPLES - subject.getAll("picture").length);
  const advice = subject.has("wearing")
    ? "Everybody whom these words fit raises an alert from now on. Many people dress alike."
    : "Each likely visit from now on raises an alert. It goes mostly by clothing, so other clothes will be missed. " +
      "Their pictures are kept until you remove the lookout.";
  return bell(title, !isPhone() && title, () => askToAdd(title, changed(subject, { clip }), advice, overview));
}

/** For filters alone, once there are any that can hold in future. */
export function filterBell(overview) {
  const title = "Tell me about new ones";
  const advice = "From now on, each visit that passes these filters raises an alert:";
  const onclick = () => askToAdd(title, new URLSearchParams(), advice, overview);
  return only(params(), LASTING).size > 0 && bell(title, !isPhone() && title, onclick);
}

export function askToRemove(name) {
  const content = el("p", {}, "Its pictures and alerts go too, and cannot be brought back. The clips and lessons stay.");
  ask(["Remove ", el("bdi", {}, name), "?"], content, el("button", { class: "primary" }, "Remove"), async () => {
    await request(link("lookouts", { name }), { method: "DELETE" });
    if (params().has("lookout")) go("/alerts", { replace: true });
    else redraw();
    return [`Removed “${name}”.`];
  });
}
