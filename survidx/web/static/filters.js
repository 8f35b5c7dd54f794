// Narrow a view by camera, time, kind and label, and on request by area, time of day and length of stay.

import { FILTERS, go, here, only, params, redraw } from "./address.js";
import { get } from "./api.js";
import { button, el, field, icon, isPhone } from "./dom.js";
import { timeline } from "./timeline.js";
import { drawingLink, keptAreas } from "./view-area.js";

const MORE = ["area", "hours", "min_stay"];
const STAY_ADVICE =
  "A stay is measured within one clip. Somebody who was hidden, kept still or joined a group has several.";

let isOpenOnPhone = false; // there it would push the clips off the screen
let wantsMore = false;

export const isFiltered = () => only(params(), FILTERS).size > 0;

export const narrow = (changes) => go(here({ ...changes, page: null }));

export const clearButton = () =>
  button(
    { class: "quiet", onclick: () => narrow(Object.fromEntries(FILTERS.map((name) => [name, null]))) },
    "Clear filters",
  );

const chip = (label, key, isOn, changes) =>
  button(
    { class: "chip", "aria-pressed": String(isOn), "data-key": key, onclick: () => narrow(changes) },
    el("bdi", {}, label),
  );

function timeField(label, name, placeholder) {
  // The timeline writes exact times with their offset; people read and type them without.
  const value = (params().get(name) ?? "").replace(/^([\d-]{10})T(\d\d:\d\d)(?::00|(:\d\d))[-+][\d:]+$/, "$1 $2$3");
  const onchange = (event) => narrow({ [name]: event.target.value.trim() });
  return field(label, el("input", { value, placeholder, onchange, "data-key": name, autocomplete: "off", size: 17 }));
}

export const LABELS = {
  person: "Single people",
  group: "Groups",
  vehicle: "Vehicles",
  bicycle: "Bicycles",
  animal: "Animals",
};

/** Offers the labels that the index holds, where there is more to choose from than single people. */
function labelField(held) {
  const chosen = params().get("label");
  const offered = Object.keys(LABELS).filter((label) => held.includes(label) || label === chosen);
  if (!chosen && offered.every((label) => label === "person")) return null;
  const options = offered.map((value) => el("option", { value, selected: value === chosen }, LABELS[value]));
  const onchange = (event) => narrow({ label: event.target.value, kind: null });
  return field("Show", el("select", { onchange, "data-key": "label" }, el("option", { value: "" }, "All"), options));
}

function moreFields(kept) {
  const chosen = params().get("area");
  const names = [...new Set([...kept.map((area) => area.name), chosen ?? []].flat())];
  const options = names.map((value) =>
    el("option", { value, selected: value === chosen }, /^[\d.]+(,[\d.]+){3}$/.test(value) ? "As drawn" : value),
  );
  const onchange = ({ target: { value } }) => narrow(value ? { area: value, camera: null } : { area: null });
  const select = el("select", { onchange, "data-key": "area" }, el("option", { value: "" }, "Anywhere"), options);
  return el(
    "div",
    { class: "limits further" },
    names.length > 0 && field("Area", select),
    el("a", { class: "button chip", href: drawingLink() }, icon("place"), chosen ? "Change the area" : "Draw an area"),
    timeField("Time of day", "hours", "22:00-06:00"),
    timeField("Stayed at least", "min_stay", "30s"),
    params().has("min_stay") && el("p", { class: "muted" }, STAY_ADVICE),
  );
}

function showMore() {
  wantsMore = true;
  redraw("hours");
}

/** The controls, over the timeline. Clips in `marks` are drawn on it as a route. */
export async function filterPanel(overview, marks = []) {
  const hasMore = wantsMore || MORE.some((name) => params().has(name));
  const kept = hasMore ? await keptAreas().catch(() => []) : [];
  const areaCamera = kept.find((area) => area.name === params().get("area"))?.camera;
  const chosen = areaCamera ? [areaCamera] : params().getAll("camera");
  const peopleOnly = params().get("kind") === "person";
  const cameraChip = (name) => {
    const camera = chosen.includes(name) ? chosen.filter((other) => other !== name) : [...chosen, name];
    return chip(name, `camera ${name}`, chosen.includes(name), { camera, area: null }); // an area is one camera's
  };
  const lastDay = overview.last_footage?.slice(0, 10);
  const controls = el(
    "div",
    { class: "filters" },
    el(
      "div",
      { class: "chips", role: "group", "aria-label": "Cameras" },
      chip("All cameras", "all cameras", !chosen.length, { camera: null, area: null }),
      overview.cameras.map(cameraChip),
    ),
    el(
      "div",
      { class: "limits" },
      lastDay && [timeField("From", "since", `${lastDay} 09:00`), timeField("To", "until", "now")],
      labelField(overview.labels),
      chip("People only", "kind", peopleOnly, { kind: !peopleOnly && "person", label: null }),
      lastDay && !hasMore && button({ class: "quiet", onclick: showMore }, "More filters"),
      isFiltered() && clearButton(),
    ),
    hasMore && moreFields(kept),
  );
  const asked = `${only(params(), FILTERS)}&bins=${isPhone() ? 50 : 140}`;
  // A filter that the timeline refuses is refused by the view's own request too, which says why.
  const [activity, clips] = await Promise.all([lastDay && get("timeline", asked).catch(() => null), marks]);
  const chart = activity?.lanes.length > 0 && timeline(activity, clips, narrow);
  const ontoggle = (event) => isPhone() && (isOpenOnPhone = event.target.open);
  const summary = el("summary", {}, isFiltered() ? "Filters (on) and timeline" : "Filters and timeline");
  return el(
    "details",
    { class: "panel narrowing", open: isOpenOnPhone || !isPhone(), ontoggle },
    summary,
    controls,
    chart,
  );
}
