// Requests to the server. Each failure becomes an Error whose message can be shown as it is.

import { sentence } from "./text.js";

export async function request(path, options) {
  const response = await fetch(`/api/${path}`, options).catch(() => {
    throw new Error("survidx does not answer. Check that “survidx serve” is still running.");
  });
  if (response.ok) return response;
  const isJson = response.headers.get("content-type") === "application/json";
  const message = isJson ? (await response.json()).error : await response.text();
  throw Object.assign(new Error(sentence(message)), { status: response.status });
}

export const get = async (path, params = "") => (await request(`${path}?${params}`)).json();

export const post = (path, value) => request(path, { method: "POST", body: JSON.stringify(value) });

const IDS_PER_REQUEST = 200; // an address may be only so long

/** In order of time, batch by batch. */
export async function clipsWithIds(ids) {
  const clips = [];
  for (let first = 0; first < ids.length; first += IDS_PER_REQUEST) {
    const batch = ids.slice(first, first + IDS_PER_REQUEST).map((id) => ["id", id]);
    clips.push(...(await get("clips", new URLSearchParams(batch))).clips);
  }
  return clips;
}

export const cropUrl = (id, number = 0) => `/api/clips/${encodeURIComponent(id)}/crops/${number}`;

export const pictureUrl = (id) => `/api/pictures/${encodeURIComponent(id)}/image`;
