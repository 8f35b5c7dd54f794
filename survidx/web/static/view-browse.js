// All clips, a page at a time.

import { FILTERS, changed, here, only, params } from "./address.js";
import { get } from "./api.js";
import { card, grid } from "./cards.js";
import { el, emptyState, heading, note } from "./dom.js";
import { clearButton, filterPanel, isFiltered } from "./filters.js";
import { filterBell } from "./lookouts.js";
import { counted, fullDay } from "./text.js";

const PER_PAGE = 56;

export const pageNumber = () => Math.max(1, Math.floor(params().get("page")) || 1);

/** Past the last page it is `{ instead }`, the address that is then drawn. */
export function pager(total, perPage) {
  const [page, last] = [pageNumber(), Math.max(1, Math.ceil(total / perPage))];
  if (page > last) return { instead: here({ page: last > 1 && last }) };
  const to = (label, number) =>
    el("a", { class: "button", href: here({ page: number > 1 && number, play: null }) }, label);
  const place = el("span", { class: "muted" }, `Page ${page.toLocaleString("en")} of ${last.toLocaleString("en")}`);
  const links = [page > 1 && to("Previous", page - 1), place, page < last && to("Next", page + 1)];
  return last > 1 && el("nav", { class: "pager", "aria-label": "Pages" }, links);
}

function whyNone() {
  if (params().has("min_stay")) return "No single clip is of so long a stay. Ask for a shorter one.";
  if (!params().has("area")) return "Nothing moved then, or nothing was recorded. The timeline shows which.";
  return (
    "No clip’s feet were in that area then. Put it on the ground, or on the top edge of whatever hides people’s " +
    "legs. The timeline shows where footage is missing."
  );
}

export function noClips() {
  if (!isFiltered()) return emptyState("No clips", el("p", {}, "Nothing was seen to move in the indexed footage."));
  return emptyState("No clips here", el("p", {}, whyNone()), clearButton());
}

export function byDay(cards) {
  const days = [];
  for (const node of cards) {
    const { start } = node.shown.clip;
    const title = start ? fullDay(start) : "Without a time";
    if (days.at(-1)?.title !== title) days.push({ title, cards: [] });
    days.at(-1).cards.push(node);
  }
  return days.map((day) => [el("h2", {}, day.title), grid(day.cards)]);
}

export async function browseView(overview) {
  const order = params().get("order") ?? (params().has("since") ? "oldest" : "newest");
  const asked = changed(only(params(), FILTERS), { order, count: PER_PAGE, skip: (pageNumber() - 1) * PER_PAGE });
  const [panel, page] = await Promise.all([filterPanel(overview), get("clips", asked).catch((error) => error)]);
  if (page instanceof Error) return [heading("Browse"), panel, note(page.message, "error")];
  const tab = (label, value) =>
    el(
      "a",
      {
        href: here({ order: value, page: null, play: null }),
        "aria-current": order === value && "true",
        "data-key": label,
      },
      label,
    );
  const tabs =
    overview.last_footage && el("div", { class: "tabs" }, tab("Newest first", "newest"), tab("Oldest first", "oldest"));
  return [
    el(
      "div",
      { class: "bar" },
      heading(
        counted(page.total, "clip") + (params().has("area") ? " in this area" : ""),
        "Each is one person, group or thing, from appearing to leaving.",
      ),
      tabs,
      filterBell(overview),
    ),
    panel,
    page.total ? byDay(page.clips.map((clip) => card(clip))) : noClips(),
    pager(page.total, PER_PAGE),
  ];
}
