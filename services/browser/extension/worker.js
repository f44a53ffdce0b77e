// The service worker: it keeps the link up, and does what the panel asks.

import { barred, serverCandidates } from "./address.js";
import { noteDownload } from "./downloads.js";
import { Link } from "./link.js";
import { relayEvent } from "./relay.js";
import { load, run, setRun, setSettings, settings } from "./store.js";
import { actedRecently, detached, noteAction, share, unshare } from "./tabs.js";

/** How long after an action a new tab counts as the agent's, and is shared. */
const popupMs = 5000;

/** @type {Link | undefined} */
let link;
let connecting = false;
let retryMs = 0;

const ready = load().then(() => setRun({ connected: false }));

/**
 * Listeners must be added at once, but can run only when the state is loaded.
 * @template {unknown[]} Args
 * @param {(...args: Args) => unknown} listener
 * @returns {(...args: Args) => void}
 */
const whenReady = (listener) => (...args) => void ready.then(() => listener(...args));

/** @param {Link} opened @returns {Promise<void>} */
function adopt(opened) {
  link = opened;
  retryMs = 0;
  opened.onEnd = lost;
  return setRun({ connected: true, problem: "" });
}

/** @param {string} reason @returns {Promise<void>} */
async function lost(reason) {
  link = undefined;
  if (reason === "revoked") await Promise.all([setSettings({ token: "" }), withdraw()]);
  await setRun({ connected: false, problem: reason });
  retryMs = Math.min(2 * retryMs || 500, 15_000);
  if (reason === "unreachable") setTimeout(connect, retryMs);
}

/** @returns {Promise<void>} */
async function connect() {
  const { server, token, stopped } = settings;
  if (link || connecting || !token || stopped) return;
  connecting = true;
  const opened = new Link(server);
  const failure = await opened.open({ token }).then(() => "", (/** @type {Error} */ error) => error.message);
  connecting = false;
  // The user may have pressed a button meanwhile.
  if (settings.token !== token) opened.close("unpair");
  else if (failure) await lost(failure);
  else if (settings.stopped) opened.close("stop");
  else await adopt(opened);
}

/** Lets go of every tab. @returns {Promise<unknown>} */
const withdraw = () => Promise.all([...run.shared.map(unshare), setRun({ downloads: [] })]);

/** @param {"stop" | "unpair"} why @returns {Promise<unknown>} */
function leave(why) {
  link?.close(why);
  link = undefined;
  return Promise.all([setSettings(why === "stop" ? { stopped: true } : { stopped: false, token: "" }), withdraw(), setRun({ connected: false, problem: "" })]);
}

/** What the panel can ask. @type {Record<string, (message: any) => Promise<unknown>>} */
const commands = {
  async pair({ server: typed, code }) {
    let problem = "address";
    for (const server of serverCandidates(typed)) {
      const opened = new Link(server);
      try {
        const token = await opened.open({ code });
        return await Promise.all([setSettings({ server, token, stopped: false }), adopt(opened)]);
      } catch (error) {
        if ((problem = /** @type {Error} */ (error).message) !== "unreachable") break;
      }
    }
    return setRun({ problem });
  },
  async unpair() {
    // While stopped there is no link, and the server should hear of this too.
    if (!link && settings.stopped) await setSettings({ stopped: false }).then(connect);
    return leave("unpair");
  },
  stop: () => leave("stop"),
  resume: () => setSettings({ stopped: false }).then(connect),
  mayOpen: ({ on }) => setSettings({ mayOpen: on }),
  async share({ tabId, on }) {
    await setRun({ problem: "" });
    if (on && settings.token && !settings.stopped) {
      const { url = "" } = await chrome.tabs.get(tabId);
      if (!barred(url, settings.server) && (await share(tabId).then(() => true, () => false))) return;
      await setRun({ problem: "forbidden" });
    }
    await drop(tabId);
  },
  wake: connect,
};

/** @param {number} tabId @returns {Promise<void>} */
async function drop(tabId) {
  if (!run.shared.includes(tabId)) return;
  link?.send({ type: "detached", tab: String(tabId) });
  await unshare(tabId);
}

chrome.runtime.onMessage.addListener((message, _, reply) => {
  void ready.then(() => commands[message.type](message)).finally(() => reply(true));
  return true;
});

chrome.debugger.onEvent.addListener(whenReady((source, method, params) => {
  const event = relayEvent(source, method, params);
  if (event) link?.send(event);
}));

chrome.debugger.onDetach.addListener(whenReady(({ tabId = 0 }, reason) => {
  // Cancel on Chrome's banner withdraws consent, as Stop does.
  if (reason === "canceled_by_user") return leave("stop");
  link?.send({ type: "detached", tab: String(tabId) });
  return detached(tabId);
}));

chrome.webNavigation.onCreatedNavigationTarget.addListener(whenReady(({ sourceTabId, tabId, url }) => {
  if (!actedRecently(sourceTabId, popupMs)) return undefined;
  noteAction(tabId);
  noteDownload([url]); // if it is one, the tab closes before the debugger can tell
  return share(tabId).catch(() => {});
}));

chrome.tabs.onRemoved.addListener(whenReady(drop));
chrome.downloads.onCreated.addListener(whenReady((item) => run.shared.length > 0 && noteDownload([item.url, item.finalUrl], item.id)));

chrome.storage.session.onChanged.addListener(whenReady(() =>
  chrome.action.setBadgeText({ text: run.connected && run.shared.length > 0 ? String(run.shared.length) : "" })));

chrome.runtime.onStartup.addListener(whenReady(connect));
chrome.alarms.onAlarm.addListener(whenReady(connect));
void chrome.alarms.create("connect", { periodInMinutes: 0.5 });
void ready.then(connect);
