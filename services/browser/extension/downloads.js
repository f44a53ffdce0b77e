// Downloads that the agent sets off. No other file on the disk is ever read.

import { run, setRun } from "./store.js";
import { Refusal } from "./tabs.js";

/** How long after an action a download still counts as the agent's. */
export const downloadMs = 120_000;
const eventGapMs = 5000;
const maxWaiting = 20;
const chunkBytes = 3 << 18;

/**
 * A shared tab tells which address it asked for, and chrome.downloads where a file went. Either may come first.
 * @type {{urls: string[], until: number, id?: number}[]}
 */
let halves = [];

/** The downloads that were last reported as ended, and their content once it is asked for. @type {Map<number, {path: string, content?: Promise<Blob>}>} */
const readable = new Map();

/**
 * @param {string[]} urls before and after any redirects
 * @param {number} [id] given by chrome.downloads, and absent for a shared tab's event
 * @returns {void}
 */
export function noteDownload(urls, id) {
  halves = halves.filter((half) => Date.now() < half.until).slice(-100);
  const other = halves.find((half) => half.urls.some((url) => urls.includes(url)) && (half.id === undefined) !== (id === undefined));
  if (!other) return void halves.push({ urls, id, until: Date.now() + (id === undefined ? downloadMs : eventGapMs) });
  halves = halves.filter((half) => half !== other);
  void setRun({ downloads: [...run.downloads, /** @type {number} */ (id ?? other.id)].slice(0, maxWaiting) });
}

/** Reports the running downloads, and each ended one once. @returns {Promise<{id: number, name: string, state: string, size: number}[]>} */
export async function listDownloads() {
  const asked = run.downloads;
  const items = (await Promise.all(asked.map((id) => chrome.downloads.search({ id })))).flat();
  readable.clear();
  for (const item of items) if (item.state === "complete") readable.set(item.id, { path: item.filename });
  const running = items.filter((item) => item.state === "in_progress").map((item) => item.id);
  if (asked.length > running.length) await setRun({ downloads: run.downloads.filter((id) => running.includes(id) || !asked.includes(id)) });
  return items.map((item) => ({ id: item.id, name: item.filename.split(/[\\/]/).pop() ?? "", state: item.state, size: item.fileSize }));
}

/** @param {number} id @param {number} offset @returns {Promise<string>} base64, empty at the end */
export async function readDownload(id, offset) {
  const file = readable.get(id);
  if (!file) throw new Refusal("unsupported");
  const path = file.path.replaceAll("\\", "/").split("/").filter(Boolean).map(encodeURIComponent).join("/").replace(/^(\w)%3A/, "$1:");
  file.content ??= fetch("file:///" + path).then((response) => response.blob());
  const content = await file.content.catch(() => Promise.reject(new Refusal("file_access")));
  const bytes = new Uint8Array(await content.slice(offset, offset + chunkBytes).arrayBuffer());
  if (bytes.length === 0) readable.delete(id);
  let text = "";
  for (let i = 0; i < bytes.length; i += 8192) text += String.fromCharCode(...bytes.subarray(i, i + 8192));
  return btoa(text);
}
