// Times and messages in words. A time is read off its ISO text, so it stays in its camera's offset.

const DAY = new Intl.DateTimeFormat("en-GB", { weekday: "short", day: "numeric", month: "short", timeZone: "UTC" });
const OPTION_NAMES = {
  "--since": "From",
  "--until": "To",
  "--camera": "a camera",
  "--min-stay": "Stayed at least",
  "--kind person": "“People only”",
  "--kind": "People only",
  "--label": "Show",
  "--at ": "",
  "--wearing: ": "",
  "--wearing": "the description",
  "the next `survidx reindex`": "the next reindex",
  "with `survidx teach --undo`": "under Taught",
  "; `survidx clips` lists them": "; it may have been forgotten since",
  "; `survidx alerts` lists them": "; its lookout may have been removed",
  "`survidx status` shows the gaps": "the timeline shows the gaps",
};

export const day = (iso) => DAY.format(new Date(iso.slice(0, 10))).replace(",", "");
export const fullDay = (iso) => `${day(iso)} ${iso.slice(0, 4)}`;
export const clock = (iso) => iso.slice(11, 19);
export const typedTime = (iso) => iso.slice(0, 19).replace("T", " ");
export const minute = (iso) => iso.slice(11, 16);
export const offset = (iso) => `UTC${iso.slice(-6)}`.replace("+00:00", "");
export const seconds = (iso) => Date.parse(iso) / 1000;

/** `timeS` as ISO text in the offset that `like` has. */
export function isoLike(like, timeS) {
  const offsetS = seconds(`${like.slice(0, 19)}Z`) - Math.floor(seconds(like));
  return new Date((Math.round(timeS) + offsetS) * 1000).toISOString().slice(0, 19) + like.slice(-6);
}

export function span(first, last) {
  const isOneDay = first.slice(0, 10) === last.slice(0, 10);
  if (isOneDay && minute(first) === minute(last)) return `${fullDay(first)}, ${minute(first)}`;
  return `${fullDay(first)}, ${minute(first)} to ${isOneDay ? "" : `${fullDay(last)}, `}${minute(last)}`;
}

export function length(lengthS) {
  if (lengthS < 100) return `${Math.max(1, Math.round(lengthS))} s`;
  if (lengthS < 6000) return `${Math.round(lengthS / 60)} min`;
  return lengthS < 48 * 3600 ? `${Math.round(lengthS / 3600)} h` : `${Math.round(lengthS / 86400)} days`;
}

export const position = (timeS) => `${Math.floor(timeS / 60)}:${String(Math.floor(timeS % 60)).padStart(2, "0")}`;

export const counted = (count, noun, plural = `${noun}s`) =>
  `${count.toLocaleString("en")} ${count === 1 ? noun : plural}`;

export const fileName = (path) => path.split(/[\\/]/).pop();

/** The jobs word their messages for the command line. */
export function sentence(message) {
  let text = message;
  for (const [option, name] of Object.entries(OPTION_NAMES)) text = text.replaceAll(option, name);
  text = text.replace(/`([^`]+)`/g, "“$1”").replace(/ \(\w+( = \w+)+\)/, ""); // a chain of ids says nothing here
  const opensWithName = /^[^ ]+: /.test(text);
  return (opensWithName ? text : text.charAt(0).toUpperCase() + text.slice(1)) + (/[.?]$/.test(text) ? "" : ".");
}
