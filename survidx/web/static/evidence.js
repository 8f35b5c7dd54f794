// Export clips as one archive to download.

import { post } from "./api.js";
import { el } from "./dom.js";
import { notify, reporting } from "./notices.js";
import { counted } from "./text.js";

const KEPT_MS = 60_000; // until the browser has surely begun to save it
let isBusy = false;

export const downloadEvidence = reporting(async (clips) => {
  if (isBusy) return notify("The last download is still being prepared.");
  isBusy = true;
  notify(`Cutting ${counted(clips.length, "clip")}. This can take a while…`, { stays: true });
  try {
    const archive = await (await post("export", { clips: clips.map((clip) => clip.id) })).blob();
    const [first] = clips.flatMap((clip) => clip.start ?? []).sort();
    const name = first ? `evidence-${first.slice(0, 16).replace("T", "-").replace(":", "")}.zip` : "evidence.zip";
    const href = URL.createObjectURL(archive);
    el("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), KEPT_MS);
    notify(`${name} is in your downloads. Unpack it and open the report.`);
  } finally {
    isBusy = false;
  }
});
