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
    const response = await post("export", { clips: clips.map((clip) => clip.id) });
    const [archive, lacking] = [await response.blob(), Number(response.headers.get("survidx-incomplete-clips"))];
    const [first] = clips.flatMap((clip) => clip.start ?? []).sort();
    const name = first ? `evidence-${first.slice(0, 16).replace("T", "-").replace(":", "")}.zip` : "evidence.zip";
    const href = URL.createObjectURL(archive);
    el("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), KEPT_MS);
    const warning = lacking
      ? ` The video of ${counted(lacking, "clip")} is missing, wholly or in part; the report says why.`
      : "";
    notify(`${name} is in your downloads. Unpack it and open report.html.${warning}`, { stays: lacking > 0 });
  } finally {
    isBusy = false;
  }
});
