// Carries the connector's requests to the shared tabs, and their events back. The page logic is all in the connector.

import { barred } from "./address.js";
import { downloadMs, listDownloads, noteDownload, readDownload } from "./downloads.js";
import { run, settings } from "./store.js";
import { actedRecently, attach, listShared, noteAction, Refusal, setDialog, share, sharedTab, unshare } from "./tabs.js";

/**
 * @typedef {object} Request
 * @property {string} type
 * @property {number} id
 * @property {string} [tab]
 * @property {string} [session]
 * @property {string} [method]
 * @property {Record<string, any>} [params]
 * @property {number} [download]
 * @property {number} [offset]
 */

/** Only these pass: none reads the cookie store or the disk, or reaches another tab. */
const reading = new Set([
  "Accessibility.getFullAXTree", "DOM.describeNode", "DOM.getFrameOwner", "DOM.resolveNode",
  "Emulation.setFocusEmulationEnabled", "Network.enable", "Page.captureScreenshot", "Page.createIsolatedWorld",
  "Page.enable", "Page.getFrameTree", "Page.getNavigationHistory", "Page.stopLoading",
  "Runtime.callFunctionOn", "Runtime.releaseObjectGroup", "Target.setAutoAttach",
]);
const acting = new Set([
  "Input.dispatchKeyEvent", "Input.dispatchMouseEvent", "Input.insertText", "Page.handleJavaScriptDialog",
  "Page.navigate", "Page.navigateToHistoryEntry", "Page.reload", "Page.setInterceptFileChooserDialog",
]);

const pageEvents = new Set([
  "Inspector.targetCrashed", "Page.domContentEventFired", "Page.fileChooserOpened", "Page.frameDetached",
  "Page.frameNavigated", "Page.frameStartedLoading", "Page.frameStartedNavigating", "Page.frameStoppedLoading",
  "Page.javascriptDialogClosed", "Page.javascriptDialogOpening", "Target.attachedToTarget", "Target.detachedFromTarget",
]);
const networkEvents = new Set(["Network.loadingFailed", "Network.loadingFinished", "Network.requestWillBeSent"]);

/** @param {Request} request @returns {Promise<unknown>} */
async function command({ tab, session, method = "", params }) {
  const tabId = Number(tab);
  if (!reading.has(method) && !acting.has(method)) throw new Refusal("unsupported");
  const shown = (await sharedTab(tabId)).url ?? "";
  const refusal = barred(method === "Page.navigate" ? String(params?.url) : shown, settings.server);
  if (refusal) throw new Refusal(refusal);
  if (acting.has(method)) noteAction(tabId);
  await attach(tabId);
  const result = await chrome.debugger.sendCommand({ tabId, sessionId: session }, method, params);
  return method === "Accessibility.getFullAXTree" ? lighten(result) : result;
}

/**
 * Drops what the connector does not read, which is most of a tree.
 * @param {any} tree @returns {object}
 */
function lighten(tree) {
  /** @type {(value?: {value: unknown}) => object | undefined} */
  const bare = (value) => value && { value: value.value };
  /** @type {any[]} */
  const nodes = tree.nodes.filter((/** @type {any} */ node) => node.role?.value !== "InlineTextBox");
  return {
    nodes: nodes.map(({ nodeId, ignored, role, name, value, childIds, backendDOMNodeId, properties }) => ({
      nodeId, ignored, childIds, backendDOMNodeId, role: bare(role), name: bare(name), value: bare(value),
      properties: properties?.map((/** @type {any} */ p) => ({ name: p.name, value: bare(p.value) })),
    })),
  };
}

/** @type {Record<string, (request: Request) => Promise<unknown>>} */
const handlers = {
  command,
  tabs: listShared,
  downloads: listDownloads,
  read: ({ download = 0, offset = 0 }) => readDownload(download, offset),
  async open() {
    if (!settings.mayOpen) throw new Refusal("no_new_tabs");
    const { id = 0 } = await chrome.tabs.create({ url: "about:blank", active: false });
    await share(id);
    return String(id);
  },
  async close({ tab }) {
    await sharedTab(Number(tab));
    await chrome.tabs.remove(Number(tab));
    await unshare(Number(tab));
  },
};

/** @param {Request} request @returns {Promise<object>} */
export async function answer(request) {
  const reply = { type: "answer", id: request.id };
  try {
    if (!Object.hasOwn(handlers, request.type)) throw new Refusal("unsupported");
    return { ...reply, result: (await handlers[request.type](request)) ?? null };
  } catch (error) {
    const message = error instanceof Error ? error.message : String(error);
    if (error instanceof Refusal) return { ...reply, refusal: message };
    if (/^Cannot (access|attach)|cannot be scripted/i.test(message)) return { ...reply, refusal: "forbidden" };
    return { ...reply, error: message || "failed" };
  }
}

/**
 * The message for a debugger event, if the connector needs it.
 * @param {chrome.debugger.DebuggerSession} source @param {string} method @param {any} params
 * @returns {object | undefined}
 */
export function relayEvent({ tabId = 0, sessionId }, method, params) {
  if (!run.shared.includes(tabId)) return undefined;
  if (method === "Page.downloadWillBegin" && actedRecently(tabId, downloadMs)) noteDownload([params.url]);
  if (method === "Page.javascriptDialogOpening") void setDialog(tabId, params);
  if (method === "Page.javascriptDialogClosed") void setDialog(tabId, undefined);
  const event = { type: "event", tab: String(tabId), session: sessionId, method };
  // Of a request only its start and end go out, never its address, headers or body.
  if (networkEvents.has(method)) return { ...event, params: { requestId: params.requestId, type: params.type } };
  return pageEvents.has(method) ? { ...event, params } : undefined;
}

/** The events that a new connection has missed, and needs. @returns {object[]} */
export function openDialogs() {
  return Object.entries(run.dialogs).map(([tab, params]) => ({ type: "event", tab, method: "Page.javascriptDialogOpening", params }));
}
