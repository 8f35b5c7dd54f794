// Export clips, or a span of one camera's time, as one archive to download.

import { post } from "./api.js";
import { button, el, field, fill, form, icon, note } from "./dom.js";
import { notify } from "./notices.js";
import { counted, typedTime } from "./text.js";

const KEPT_MS = 60_000; // until the browser has surely begun to save it
const dialog = document.querySelector("#export");
const typed = { case: "", note: "" }; // one case often takes several downloads
let isBusy = false;

/** The `unconfirmed` ones are among `clips` only because a search calls them likely. */
export function downloadEvidence(clips, unconfirmed = []) {
  const [outline, guesses] = ["outline", "guesses"].map((name) => el("input", { type: "checkbox", name, checked: true }));
  const guessed = counted(unconfirmed.length, "likely match", "likely matches");
  const choices = [
    el("label", { class: "choice" }, outline, "Outline the person in the videos"),
    unconfirmed.length > 0 && el("label", { class: "choice" }, guesses, `Include ${guessed} that you have not confirmed`),
  ];
  guesses.disabled = unconfirmed.length === clips.length;
  ask(counted(clips.length, "clip"), choices, () => {
    const chosen = clips.filter((clip) => guesses.checked || !unconfirmed.includes(clip));
    const scores = Object.fromEntries(guesses.checked ? unconfirmed.map((clip) => [clip.id, clip.score]) : []);
    return {
      body: { clips: chosen.map((clip) => clip.id), outline: outline.checked, unconfirmed: scores },
      start: chosen.flatMap((clip) => clip.start ?? []).sort()[0],
    };
  });
}

/** A `view` is what one camera has of a time. */
export function downloadSpan(view) {
  const [since, until] = [view.start, view.end].map((iso) => el("input", { value: typedTime(iso), required: true }));
  // An hour that daylight saving repeats is told apart only by the offset.
  const meant = (input, iso) => (input.value === input.defaultValue ? iso : input.value);
  const fields = [
    el("div", { class: "row" }, field("From", since), field("To", until)),
    el("p", { class: "muted" }, "Up to 4 hours. It shows everybody who was in view."),
  ];
  ask(["footage of ", el("bdi", {}, view.camera)], fields, () => ({
    body: { camera: view.camera, since: meant(since, view.start), until: meant(until, view.end) },
    start: /^\d{4}-\d\d-\d\d \d\d:\d\d/.test(since.value) && since.value,
  }));
}

function ask(what, fields, chosen) {
  if (isBusy) return notify("The last download is still being prepared.");
  const status = el("div", { role: "status" });
  const submit = el("button", { class: "primary", autofocus: true }, icon("download"), "Download");
  async function onSubmit(values) {
    if (isBusy) return;
    Object.assign(typed, { case: values.case, note: values.note });
    fill(status, el("p", { class: "muted" }, "Cutting the video. This can take a while…"));
    isBusy = true;
    try {
      const told = await download(chosen());
      dialog.close();
      notify(...told);
    } catch (error) {
      if (dialog.open) fill(status, note(error.message, "error"));
      else notify(error.message, { isError: true });
    } finally {
      isBusy = false;
    }
  }
  fill(
    dialog,
    form(
      onSubmit,
      {},
      el("h2", {}, "Download ", what),
      fields,
      field("Case reference (optional)", el("input", { name: "case", value: typed.case, maxlength: 200 })),
      field("Note for the report (optional)", el("textarea", { name: "note", rows: 3, maxlength: 5000 }, typed.note)),
      status,
      el("footer", {}, button({ onclick: () => dialog.close() }, "Close"), submit),
    ),
  );
  dialog.showModal();
}

/** Save the archive. Returns the notice to give. */
async function download({ body, start }) {
  const response = await post("export", { ...body, ...typed });
  const href = URL.createObjectURL(await response.blob());
  const name = start ? `evidence-${start.slice(0, 16).replace(/[T ]/, "-").replace(":", "")}.zip` : "evidence.zip";
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEPT_MS);
  const [lacking, unknown] = ["incomplete", "unknown"].map((kind) => +response.headers.get(`survidx-${kind}-clips`));
  const warnings = [
    lacking && !body.clips && "Some of that time has no footage; the report lists the gaps.",
    lacking && body.clips && `The video of ${counted(lacking, "clip")} is missing, wholly or in part; see the report.`,
    unknown && `It lacks ${counted(unknown, "clip")} that the index no longer holds: forgotten, or indexed anew.`,
  ].filter(Boolean);
  const told = [`${name} is in your downloads. Unpack it and open report.html.`, ...warnings];
  return [told.join(" "), { stays: warnings.length > 0 }];
}
