// Which tabs are shared, and the debugger on each of them.

import { barred } from "./address.js";
import { run, setRun, settings } from "./store.js";

/** A request that the extension itself turns down. The message is a code that the connector knows. */
export class Refusal extends Error {}

/** @type {Map<number, Promise<void>>} */
const attachments = new Map();

/** When the agent last acted in each tab. @type {Map<number, number>} */
const actions = new Map();

/** @param {number} tabId @returns {void} */
export function noteAction(tabId) {
  actions.set(tabId, Date.now());
}

/**
 * Whether what a tab does now is likely the agent's doing, and not the user's.
 * @param {number} tabId @param {number} withinMs @returns {boolean}
 */
export function actedRecently(tabId, withinMs) {
  return run.shared.includes(tabId) && Date.now() - (actions.get(tabId) ?? 0) < withinMs;
}

/** @param {number} tabId @returns {Promise<void>} */
export function attach(tabId) {
  let attachment = attachments.get(tabId);
  if (!attachment) {
    attachment = chrome.debugger.attach({ tabId }, "1.3").then(
      // Not awaited: behind an open dialog the answer does not come.
      () => void chrome.debugger.sendCommand({ tabId }, "Page.enable").catch(() => {}),
      (/** @type {Error} */ error) => {
        // An attachment outlives the service worker that made it.
        if (/already attached/i.test(error.message)) return;
        attachments.delete(tabId);
        throw new Refusal(/no tab|no target/i.test(error.message) ? "not_shared" : "forbidden");
      },
    );
    attachments.set(tabId, attachment);
  }
  return attachment;
}

/** @param {number} tabId @returns {Promise<void>} */
export function detached(tabId) {
  attachments.delete(tabId);
  return setDialog(tabId, undefined);
}

/** @param {number} tabId @param {object | undefined} opening @returns {Promise<void>} */
export function setDialog(tabId, opening) {
  const dialogs = { ...run.dialogs };
  if (opening) dialogs[tabId] = opening;
  else delete dialogs[tabId];
  return setRun({ dialogs });
}

/** @param {number} tabId @returns {Promise<void>} */
export async function share(tabId) {
  if (!run.shared.includes(tabId)) void setRun({ shared: [...run.shared, tabId] });
  await attach(tabId);
}

/** @param {number} tabId @returns {Promise<void>} */
export async function unshare(tabId) {
  actions.delete(tabId);
  await Promise.all([setRun({ shared: run.shared.filter((id) => id !== tabId) }), detached(tabId)]);
  await chrome.debugger.detach({ tabId }).catch(() => {});
}

/**
 * The shared tab of that id, as it is now.
 * @param {number} tabId @returns {Promise<chrome.tabs.Tab>}
 */
export async function sharedTab(tabId) {
  const tab = await chrome.tabs.get(tabId).catch(() => undefined);
  if (!tab || !run.shared.includes(tabId)) throw new Refusal("not_shared");
  return tab;
}

/** @returns {Promise<{id: string, url: string, title: string, active: boolean}[]>} */
export async function listShared() {
  const open = await chrome.tabs.query({});
  return run.shared.flatMap((id) => {
    const tab = open.find((t) => t.id === id);
    if (!tab) return [];
    const url = tab.url ?? "";
    const hidden = barred(url, settings.server) !== "";
    return [{ id: String(id), url: hidden ? url.split("/").slice(0, 3).join("/") : url, title: hidden ? "" : (tab.title ?? ""), active: tab.active }];
  });
}
