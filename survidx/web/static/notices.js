// Word of what has just happened, at the foot of the window.

import { button, el, fill, iconButton } from "./dom.js";

const SHOWN_MS = 10_000;
const region = document.querySelector("#notices");
let timer;

/** An open dialog makes all else inert, so the notices move into it. */
export const placeNotices = () => (document.querySelector("dialog[open]") ?? document.body).append(region);

export function notify(text, { undo, isError = false, stays = isError } = {}) {
  clearTimeout(timer);
  const parts = [
    el("span", {}, text),
    undo && button({ onclick: undo }, "Undo"),
    iconButton("cross", "Dismiss", dismiss),
  ];
  fill(region, el("div", { class: isError ? "notice failed" : "notice" }, parts));
  if (!stays) timer = setTimeout(dismiss, SHOWN_MS);
}

export const dismiss = () => fill(region);

/** For event handlers, whose failures nobody else would see. */
export const reporting =
  (action) =>
  async (...values) => {
    try {
      await action(...values);
    } catch (error) {
      notify(error.message, { isError: true });
    }
  };
