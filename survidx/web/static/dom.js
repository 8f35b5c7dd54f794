// Build elements. Strings only ever become text nodes, so no name can turn into markup.

const ICONS = {
  check: "M5 12.5l4.5 4.5L19 7.5",
  cross: "M6 6l12 12M18 6L6 18",
  search: "M10.5 4a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13zM15.5 15.5L20 20",
  play: "M8 5.5v13l11-6.5z",
  download: "M12 4v11M7 10.5l5 5 5-5M5 20h14",
  left: "M14.5 6l-6 6 6 6",
  right: "M9.5 6l6 6-6 6",
  plus: "M12 5v14M5 12h14",
  minus: "M5 12h14",
  picture: "M4 5h16v14H4zM4 16l5-5 4 4 2.5-2.5L20 17M15.5 9h.01",
  place: "M12 21s6.5-6.2 6.5-11a6.5 6.5 0 0 0-13 0c0 4.8 6.5 11 6.5 11zM12 8a2 2 0 1 0 0 4 2 2 0 0 0 0-4z",
  clock: "M12 3.5a8.5 8.5 0 1 0 0 17 8.5 8.5 0 0 0 0-17zM12 7.5V12l3 2",
  camera: "M3 7h12v10H3zM15 10.5l6-3v9l-6-3",
  shirt: "M9 4L3 7.5l2 4 2-1V20h10v-9.5l2 1 2-4L15 4a3 3 0 0 1-6 0z",
  scissors: "M6 4a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5zM6 15a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5zM8 8l12 10M8 16L20 6",
  bell: "M6 17v-6a6 6 0 0 1 12 0v6l1.5 1.5h-15zM10.5 21h3",
  alert: "M12 4L2.5 20h19zM12 10v4.5M12 17.3v.01",
};

export const isPhone = () => matchMedia("(max-width: 560px)").matches; // as the style sheets have it

/** Lists are flattened, and what is absent is left out, so that `condition && child` works. */
const present = (children) => children.flat(Infinity).filter((child) => child);

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value === true) node.setAttribute(name, "");
    else if (value !== false && value != null) node.setAttribute(name, value);
  }
  node.append(...present(children));
  return node;
}

export const el = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const fill = (node, ...children) => node.replaceChildren(...present(children));

export const icon = (name) =>
  svg("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: ICONS[name] }));

export const button = (attributes, ...children) => el("button", { type: "button", ...attributes }, children);

/** `data-key` lets the focus find its way back after the view is drawn again. */
export const iconButton = (name, label, onclick, attributes = {}) =>
  button({ class: "quiet", title: label, "aria-label": label, "data-key": label, onclick, ...attributes }, icon(name));

export const field = (label, input) => el("label", { class: "field" }, el("span", {}, label), input);

export function form(onSubmit, attributes, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    onSubmit(Object.fromEntries(new FormData(event.target)));
  };
  return el("form", { onsubmit, ...attributes }, children);
}

export const heading = (title, ...lead) =>
  el(
    "div",
    { class: "heading" },
    el("h1", { tabindex: -1 }, title),
    lead.length > 0 && el("p", { class: "muted" }, lead),
  );

export const emptyState = (title, ...advice) => el("div", { class: "empty" }, el("h2", {}, title), advice);

export const note = (text, kind = "note") =>
  el("p", { class: kind, role: kind === "error" && "alert" }, icon("alert"), el("span", {}, text));
