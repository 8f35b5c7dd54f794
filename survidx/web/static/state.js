// All that the page remembers, and the one place that writes the browser's history.
//
// The address says what is on show. The server says what has been taught. Besides those there is only `state`, and in
// each history entry its `search`: which search it belongs to, and the steps that made its marks.

/** Who is wanted, and what the user has said of them. The marks mean nothing about anybody else. */
export const [SUBJECT, MARKS] = [
  ["picture", "box", "wearing"],
  ["clip", "not"],
];

export const state = {
  steps: [], // that can be undone, oldest first: { id, told, search, pick, added, removed, verdict }
  undone: new Set(), // ids of steps
  ticked: new Map(), // clips by id
  writes: 0, // changes to the lessons that are under way or waiting
};

let count = 0;

/** History entries outlive a reload, so counting alone would give an id twice. */
export const newId = () => `${performance.timeOrigin} ${++count}`;

export const addressOf = (path, query) =>
  query.size ? `${path}?${String(query).replaceAll("%2C", ",").replaceAll("%3A", ":")}` : path;

/** The part of an address that makes a search what it is, whatever its order, filters and player. */
export function searchIn(address = location.href) {
  const asked = new URL(address, location.href).searchParams;
  return Object.fromEntries([...SUBJECT, ...MARKS].map((name) => [name, asked.getAll(name)]));
}

export const isSameSearch = (one, other) => JSON.stringify(one) === JSON.stringify(other);

export const currentSearch = () => history.state.search;

/** Move to `address`. If a `step` leads there, the search goes on, and the entry keeps the way back. */
export function enter(address, { replace, step }) {
  const [from, before, { id, trail }] = [
    addressOf(location.pathname, new URLSearchParams(location.search)),
    searchIn(),
    currentSearch(),
  ];
  let search = { id, trail };
  if (!isSameSearch(before, searchIn(address)))
    search = step ? { id, trail: [...trail, { step: step.id, before }] } : { id: newId(), trail: [] };
  if (replace) return history.replaceState({ ...history.state, search }, "", address);
  if (address === from) return;
  history.replaceState({ ...history.state, scrollY }, "");
  history.pushState({ from, search }, "", address);
}

/** Rid the present entry of undone marks. Back and Forward lead to entries that still hold them. */
export function settle() {
  const { id = newId(), trail = [] } = history.state?.search ?? {};
  const first = trail.findIndex(({ step }) => state.undone.has(step));
  const query = new URLSearchParams(location.search);
  for (const [name, values] of Object.entries(trail[first]?.before ?? {})) {
    query.delete(name);
    for (const value of values) query.append(name, value);
  }
  const search = { id, trail: first < 0 ? trail : trail.slice(0, first) };
  history.replaceState({ ...history.state, search }, "", addressOf(location.pathname, query));
}

addEventListener("popstate", settle);
settle();
