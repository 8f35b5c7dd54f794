// The clip that the address names in `play`: its video, or else its stored pictures.

import { go, here, params } from "./address.js";
import { cropUrl, get, request } from "./api.js";
import { actionButton, allCards, badgeOf, findAction, flags, neighbours, timeOf } from "./cards.js";
import { button, el, fill, icon, iconButton, note } from "./dom.js";
import { downloadEvidence } from "./evidence.js";
import { placeNotices } from "./notices.js";
import { fileName, fullDay, length, offset, position } from "./text.js";

const dialog = document.querySelector("#player");
const [header, stage, footer] = [
  el("header"),
  el("div", { class: "stage", tabindex: -1, autofocus: true }),
  el("footer"),
];
dialog.append(header, stage, footer);
let playing = null; // { id, clip, loading }

function close() {
  const without = here({ play: null });
  if (history.state?.from === without) history.back();
  else go(without, { replace: true });
}

dialog.addEventListener("cancel", (event) => {
  event.preventDefault();
  close();
});
dialog.addEventListener("click", (event) => event.target === dialog && close());

export const playInstead = (id) => id && go(here({ play: id }), { replace: true });

export function syncPlayer() {
  const id = params().get("play");
  const left = playing;
  if (id !== left?.id) {
    left?.loading.abort();
    playing = id ? { id, loading: new AbortController() } : null;
    fill(stage, id && el("p", { class: "waiting" }, "Preparing the video…"));
    if (id) load(playing);
  }
  if (id) {
    drawFrame();
    if (!dialog.open) dialog.showModal();
    if (!dialog.contains(document.activeElement)) stage.focus();
    placeNotices();
  } else if (left) {
    dialog.close();
    cardOf(left.id)?.querySelector(".shot").focus();
  }
}

const cardOf = (id) => allCards().find((node) => node.dataset.id === id);

async function load(wanted) {
  const show = (...nodes) => wanted === playing && fill(stage, nodes);
  try {
    wanted.clip = await get(`clips/${encodeURIComponent(wanted.id)}`);
  } catch (error) {
    return show(note(error.message, "error"));
  }
  if (wanted !== playing) return;
  if (!cardOf(wanted.id)) drawFrame();
  const { clip } = wanted;
  const showCrops = (why) => {
    const crops = Array.from({ length: clip.crops }, (_, n) =>
      el("img", { src: cropUrl(clip.id, n), alt: `Picture ${n + 1}` }),
    );
    show(el("div", { class: "crops" }, crops), el("p", {}, `${why} These are its stored pictures.`));
  };
  if (!clip.start) return showCrops("This clip never had a video.");
  try {
    // A video element would not tell why it failed, so ask for a byte first.
    await request(`clips/${clip.id}/video`, { headers: { range: "bytes=0-0" }, signal: wanted.loading.signal });
  } catch (error) {
    return showCrops(error.message);
  }
  if (wanted !== playing) return;
  const onerror = () => showCrops("This browser cannot play H.264 video.");
  const video = el("video", {
    src: `/api/clips/${clip.id}/video`,
    controls: true,
    autoplay: true,
    loop: true,
    playsinline: true,
    onerror,
  });
  const cutShort =
    clip.played_s < clip.duration_s && `This is its first ${length(clip.played_s)}. The download holds all of it.`;
  show(Object.assign(video, { muted: true }), cutShort && el("p", {}, cutShort));
}

function drawFrame() {
  const { clip = playing.clip, badge, actions = [] } = cardOf(playing.id)?.shown ?? {};
  const [before, after] = neighbours(playing.id);
  const when =
    clip?.start && `${fullDay(clip.start)}, ${timeOf(clip)} (${offset(clip.start)}) · ${length(clip.duration_s)}`;
  fill(
    header,
    el(
      "div",
      {},
      el("h2", {}, el("bdi", {}, clip?.camera), badgeOf(badge)),
      el("p", { class: "muted" }, when),
      clip && flags(clip),
    ),
    iconButton("left", "Previous clip", () => playInstead(before), { disabled: !before, "data-press": "arrowleft" }),
    iconButton("right", "Next clip", () => playInstead(after), { disabled: !after, "data-press": "arrowright" }),
    iconButton("cross", "Close", close),
  );
  if (!clip) return fill(footer);
  const source = [
    el("bdi", { title: clip.video }, fileName(clip.video)),
    clip.start && ` at ${position(clip.offset_s)}`,
  ];
  fill(
    footer,
    el("p", { class: "muted source" }, source, ` · clip ${clip.id}`),
    [...actions.filter((action) => action.key !== "f"), findAction(clip)].map(actionButton),
    button({ onclick: () => downloadEvidence([clip]) }, icon("download"), "Download"),
  );
}
