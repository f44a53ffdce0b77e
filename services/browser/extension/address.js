// Addresses: the server's as people type it, and those that the agent may visit.

/**
 * The base URLs that a typed or pasted address may mean, the likeliest first. A page of the
 * console is taken too, so each shorter path is tried. Plain http is assumed only for this machine
 * and for an IP address, since the token must not go out in the clear by accident.
 * @param {string} typed
 * @returns {string[]}
 */
export function serverCandidates(typed) {
  const text = typed.normalize("NFKC").trim().replace(/^ws/i, (start, _, all) => (/^wss?:\/\//i.test(all) ? "http" : start));
  const hasScheme = /^[a-z][a-z0-9+.-]*:\/\//i.test(text);
  const url = parse(hasScheme ? text : "https://" + text);
  if (!url || !/^https?:$/.test(url.protocol) || url.username || /\s/.test(text)) return [];
  if (!hasScheme && (isLoopback(url) || /^[\d.]+$|^\[/.test(url.hostname))) url.protocol = "http:";
  const parts = url.pathname.split("/").filter(Boolean).slice(0, 4);
  return [...parts, ""].map((_, i) => [url.origin, ...parts.slice(0, parts.length - i)].join("/"));
}

/** @param {string} text @returns {URL | undefined} */
export function parse(text) {
  try {
    return new URL(text);
  } catch {
    return undefined;
  }
}

/** @param {URL} url @returns {boolean} */
function isLoopback(url) {
  return /^(.+\.)?localhost\.?$|^127\.[\d.]+$|^0\.0\.0\.0$|^\[::1\]$/.test(url.hostname);
}

/**
 * Why the agent may not see an address, or "". The console is barred, or the agent could approve its own calls.
 * @param {string} address
 * @param {string} server
 * @returns {"" | "forbidden" | "console"}
 */
export function barred(address, server) {
  if (address === "" || address.startsWith("about:blank")) return "";
  const url = parse(address.replace(/^blob:/, "")), home = parse(server);
  if (!url || !/^https?:$/.test(url.protocol)) return "forbidden";
  if (!home) return "";
  const sameHost = url.hostname.replace(/\.$/, "") === home.hostname || (isLoopback(url) && isLoopback(home));
  return sameHost && url.port === home.port && (url.pathname + "/").startsWith(home.pathname.replace(/\/?$/, "/")) ? "console" : "";
}
