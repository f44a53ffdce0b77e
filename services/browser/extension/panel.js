// The panel: it shows the worker's state, and passes on what the user chooses.

import { barred, parse } from "./address.js";
import { load, run, settings } from "./store.js";

/** @type {(name: string) => string} */
const text = (name) => chrome.i18n.getMessage(name);
/** @type {(id: string) => HTMLInputElement} */
const byId = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));
/** @type {(type: string, details?: object) => Promise<unknown>} */
const ask = (type, details) => chrome.runtime.sendMessage({ type, ...details });

let listed = "";

/** @returns {Promise<void>} */
async function show() {
  const [, open] = await Promise.all([load(), chrome.tabs.query({})]);
  const state = !settings.token ? "unpaired" : settings.stopped ? "stopped" : run.connected ? "connected" : "connecting";
  byId("state").dataset.state = state;
  byId("state").textContent = text(state);
  byId("problem").hidden = !run.problem;
  byId("problem").textContent = run.problem && (text("problem_" + run.problem) || text("problem_version"));
  byId("pairing").hidden = state !== "unpaired";
  byId("paired").hidden = state === "unpaired";
  byId("sharing").hidden = state === "stopped";
  byId("halted").hidden = state !== "stopped";
  byId("address").textContent = settings.server;
  byId("mayOpen").checked = settings.mayOpen;

  // A shared tab stays in the list wherever it has gone, so that it can be unticked.
  const tabs = open.filter(({ id = 0, url = "" }) => run.shared.includes(id) || (url.startsWith("http") && !barred(url, settings.server)));
  byId("noTabs").hidden = tabs.length > 0;
  // The rows are made anew only when they differ, or the keyboard's focus would be lost with each tick.
  const now = JSON.stringify(tabs.map(({ id, title, url }) => [id, title, url]));
  if (now !== listed) byId("tabs").replaceChildren(...tabs.map(row));
  listed = now;
  for (const box of byId("tabs").querySelectorAll("input")) box.checked = run.shared.includes(Number(box.value));
}

/** @param {chrome.tabs.Tab} tab @returns {Node} */
function row({ id, title = "", url = "" }) {
  const item = /** @type {HTMLTemplateElement} */ (document.getElementById("tab")).content.cloneNode(true);
  /** @type {(selector: string) => HTMLInputElement} */
  const part = (selector) => /** @type {HTMLInputElement} */ (/** @type {DocumentFragment} */ (item).querySelector(selector));
  const box = part("input");
  box.value = String(id);
  box.onchange = () => void ask("share", { tabId: id, on: box.checked }).then(show);
  part("b").textContent = title;
  part("small").textContent = parse(url)?.host || url;
  return item;
}

document.documentElement.lang = text("language");
for (const el of document.querySelectorAll("[data-text]")) el.textContent = text(el.getAttribute("data-text") ?? "");

// The panel closes whenever the user goes to copy something, so what they have typed is kept.
for (const id of ["server", "code"]) {
  const draft = "draft_" + id;
  byId(id).oninput = () => void chrome.storage.session.set({ [draft]: byId(id).value });
  void Promise.all([chrome.storage.session.get(draft), load()]).then(([kept]) => {
    byId(id).value ||= String(kept[draft] ?? (id === "server" ? settings.server : ""));
  });
}

byId("pairing").onsubmit = async (event) => {
  event.preventDefault();
  byId("pair").disabled = true;
  await ask("pair", { server: byId("server").value, code: byId("code").value }).catch(() => {});
  await show();
  byId("pair").disabled = false;
  if (!settings.token) return;
  byId("code").value = "";
  await chrome.storage.session.remove("draft_code");
};
for (const id of ["stop", "resume", "unpair"]) byId(id).onclick = () => void ask(id);
byId("mayOpen").onchange = () => void ask("mayOpen", { on: byId("mayOpen").checked });

for (const event of [chrome.storage.onChanged, chrome.tabs.onUpdated, chrome.tabs.onRemoved]) event.addListener(() => void show());
void show();
void ask("wake");
