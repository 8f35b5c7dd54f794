// The clip or the moment that the address names in `play`: its video, or else a clip's stored pictures.

import { go, here, link, params } from "./address.js";
import { cropUrl, get, request } from "./api.js";
import { doubtsOf, gapsOf, momentId, momentIn, period } from "./cameras.js";
import { actionButton, allCards, badgeOf, findAction, flags, neighbours, timeOf } from "./cards.js";
import { button, el, fill, icon, iconButton, note } from "./dom.js";
import { downloadEvidence, downloadSpan } from "./evidence.js";
import { placeNotices } from "./notices.js";
import { splitButton } from "./split.js";
import { fileName, fullDay, isoLike, length, offset, position, seconds, sentence } from "./text.js";

const dialog = document.querySelector("#player");
const [header, stage, footer] = [
  el("header"),
  el("div", { class: "stage", tabindex: -1, autofocus: true }),
  el("footer"),
];
dialog.append(header, stage, footer);
let playing = null; // { id, loading, and once known its clip and split button, or a moment's view }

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
    [...document.querySelectorAll("main [data-key]")].find((node) => node.dataset.key === left.id)?.focus();
  }
}

const cardOf = (id) => allCards().find((node) => node.dataset.id === id);

async function load(wanted) {
  const loading = momentIn(wanted.id) ? loadMoment(wanted) : loadClip(wanted);
  const nodes = await loading.catch((error) => note(error.message, "error"));
  if (wanted === playing) fill(stage, nodes);
}

/** A video element would not tell why it failed, so ask for a byte first. */
async function videoAt(path, wanted, instead) {
  await request(path, { headers: { range: "bytes=0-0" }, signal: wanted.loading.signal });
  const onerror = () => wanted === playing && fill(stage, instead("This browser cannot play H.264 video."));
  const attributes = { src: `/api/${path}`, controls: true, autoplay: true, loop: true, playsinline: true, onerror };
  return wanted === playing && Object.assign(el("video", attributes), { muted: true });
}

async function loadClip(wanted) {
  const clip = (wanted.clip = await get(`clips/${encodeURIComponent(wanted.id.split("~")[0])}`));
  if (wanted === playing && !cardOf(wanted.id)) drawFrame();
  const crops = (why) => [
    el(
      "div",
      { class: "crops" },
      Array.from({ length: clip.crops }, (_, n) => el("img", { src: cropUrl(clip.id, n), alt: `Picture ${n + 1}` })),
    ),
    el("p", {}, `${why} These are its stored pictures.`),
  ];
  if (!clip.start) return crops("This clip never had a video.");
  const isLong = clip.played_s < clip.duration_s;
  const remarks = [
    clip.missing.length > 0 && note(`Part of this clip is missing. ${clip.missing.map(sentence).join(" ")}`),
    isLong && el("p", {}, `This is its first ${length(clip.played_s)}. The download holds the rest too.`),
  ];
  return videoAt(`clips/${clip.id}/video`, wanted, crops).then(
    (video) => {
      wanted.split = splitButton(clip, video);
      if (wanted.split) footer.querySelector(".source")?.after(wanted.split);
      return [video, remarks];
    },
    (error) => crops(error.message),
  );
}

async function loadMoment(wanted) {
  const asked = new URLSearchParams(momentIn(wanted.id));
  const [view] = (await get("cameras", asked)).cameras;
  wanted.view = view;
  if (wanted === playing) drawFrame();
  const remarks = [gapsOf(view), ...doubtsOf(view)].filter(Boolean).join(" ");
  const video = view.footage !== "none" && (await videoAt(`video?${asked}`, wanted, (why) => note(why, "error")));
  return [video, remarks && note(remarks)];
}

const otherCameras = (changes) => ({
  label: "Other cameras",
  icon: "camera",
  key: "o",
  run: () => go(link("/moment", changes)),
});

const drawFrame = () => (momentIn(playing.id) ? drawMoment() : drawClip());

function drawMoment() {
  const { view } = playing;
  const step = (name, label, startS) =>
    iconButton(name, label, () => playInstead(momentId(view.camera, isoLike(view.start, Math.floor(startS())))), {
      disabled: !view,
      "data-press": `arrow${name}`,
    });
  fill(
    header,
    el(
      "div",
      {},
      el("h2", {}, el("bdi", {}, momentIn(playing.id).camera)),
      el("p", { class: "muted" }, view && `${period(view)} (${offset(view.start)})`),
    ),
    step("left", "Earlier", () => 2 * seconds(view.start) - seconds(view.end)),
    step("right", "Later", () => seconds(view.end)),
    iconButton("cross", "Close", close),
  );
  if (!view) return fill(footer);
  fill(
    footer,
    el("p", { class: "source" }),
    actionButton(otherCameras({ camera: view.camera, at: view.start.replace("T", " ") })),
    button({ onclick: () => downloadSpan(view) }, icon("download"), "Download"),
  );
}

function drawClip() {
  const { clip = playing.clip, badge, actions = [], title } = cardOf(playing.id)?.shown ?? {};
  const [before, after] = neighbours(playing.id);
  const when =
    clip?.start && `${fullDay(clip.start)}, ${timeOf(clip)} (${offset(clip.start)}) · ${length(clip.duration_s)}`;
  fill(
    header,
    el(
      "div",
      {},
      el("h2", {}, title && [el("bdi", {}, title), " · "], el("bdi", {}, clip?.camera), badgeOf(badge)),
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
    playing.split,
    [...actions.filter((action) => action.key !== "f"), findAction(clip)].map(actionButton),
    clip.start && actionButton(otherCameras({ of: clip.id })),
    button({ onclick: () => downloadEvidence([clip]) }, icon("download"), "Download"),
  );
}
