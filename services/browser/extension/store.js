// What outlives the service worker, which Chrome may stop at any moment. The worker writes it; the panel only reads.

/**
 * Kept until it is changed.
 * @typedef {{server: string, token: string, stopped: boolean, mayOpen: boolean}} Settings
 */

/**
 * Kept until Chrome closes, so that no tab is shared in the next run.
 * @typedef {object} Run
 * @property {boolean} connected
 * @property {string} problem the end of a message's name, or ""
 * @property {number[]} shared tab ids, oldest first
 * @property {Record<string, object>} dialogs the opening event of each tab's open dialog
 * @property {number[]} downloads ids of the agent's downloads that it has not been given yet
 */

/** @type {Settings} */
const noSettings = { server: "", token: "", stopped: false, mayOpen: true };
/** @type {Run} */
const noRun = { connected: false, problem: "", shared: [], dialogs: {}, downloads: [] };

export const settings = structuredClone(noSettings);
export const run = structuredClone(noRun);

/** @returns {Promise<void>} */
export async function load() {
  const [local, session] = await Promise.all([chrome.storage.local.get(null), chrome.storage.session.get(null)]);
  Object.assign(settings, noSettings, local);
  Object.assign(run, structuredClone(noRun), session);
}

/** @param {Partial<Settings>} change @returns {Promise<void>} */
export function setSettings(change) {
  Object.assign(settings, change);
  return chrome.storage.local.set(change);
}

/** @param {Partial<Run>} change @returns {Promise<void>} */
export function setRun(change) {
  Object.assign(run, change);
  return chrome.storage.session.set(change);
}
