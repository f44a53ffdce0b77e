// The socket to the connector, through the server's relay.

import { answer, openDialogs } from "./relay.js";

const version = 1;
/** Chrome stops a worker after 30 s without events, and a message on a socket counts as one. */
const pingMs = 20_000;
const silenceMs = 65_000;
const helloMs = 20_000;
const partLength = 1 << 20;
const maxLength = 100 << 20;

export class Link {
  /** @type {WebSocket} */
  #socket;
  #heard = Date.now();
  /** Called once, with the connector's reason for a refusal or else "unreachable". @type {(reason: string) => void} */
  onEnd = () => {};

  /** @param {string} server */
  constructor(server) {
    this.#socket = new WebSocket(server.replace(/^http/, "ws") + "/relay/device.browser/extension");
  }

  /**
   * Says who this is. It rejects with an Error whose message is a reason as for onEnd.
   * @param {{code: string} | {token: string}} proof
   * @returns {Promise<string>} the token, if a code was traded for one
   */
  open(proof) {
    return new Promise((resolve, reject) => {
      let welcomed = false;
      const timeout = setTimeout(() => end("unreachable"), helloMs);
      const pings = setInterval(() => (Date.now() - this.#heard > silenceMs ? end("unreachable") : this.send({ type: "ping" })), pingMs);
      /** @type {(reason: string) => void} */
      const end = (reason) => {
        clearTimeout(timeout);
        clearInterval(pings);
        this.#socket.onclose = this.#socket.onmessage = null;
        this.#socket.close();
        if (welcomed) this.onEnd(reason);
        else reject(new Error(reason));
      };
      this.#socket.onopen = () => this.send({ type: "hello", version, browser: browserName(), ...proof });
      this.#socket.onclose = () => end("unreachable");
      this.#socket.onmessage = async ({ data }) => {
        this.#heard = Date.now();
        const message = JSON.parse(data);
        if (message.type === "refused") end(message.reason);
        else if (message.type === "welcome") {
          welcomed = true;
          clearTimeout(timeout);
          for (const event of openDialogs()) this.send(event);
          resolve(message.token ?? "");
        } else if (message.id && welcomed) {
          if (!this.send(await answer(message))) this.send({ type: "answer", id: message.id, refusal: "too_large" });
        }
      };
    });
  }

  /**
   * A long message goes in parts that start with "+", and the last with "=".
   * @param {object} message @returns {boolean} false if it is too long even so
   */
  send(message) {
    const text = JSON.stringify(message);
    if (text.length > maxLength) return false;
    if (this.#socket.readyState !== WebSocket.OPEN) return true;
    for (let start = 0, end = 0; start < text.length; start = end) {
      end = start + partLength;
      if ((text.codePointAt(end - 1) ?? 0) > 0xffff) end--; // never between the halves of a character
      this.#socket.send((end < text.length ? "+" : start > 0 ? "=" : "") + text.slice(start, end));
    }
    return true;
  }

  /** Says goodbye, and takes no more requests. @param {"stop" | "unpair"} why @returns {void} */
  close(why) {
    this.onEnd = () => {};
    this.#socket.onmessage = null;
    this.send({ type: why });
    this.#socket.close();
  }
}

/** @returns {string} */
function browserName() {
  const agent = navigator.userAgent;
  const system = [["Windows", "Windows"], ["Mac", "macOS"], ["CrOS", "ChromeOS"], ["Linux", "Linux"]].find(([mark]) => agent.includes(mark));
  return (agent.includes("Edg/") ? "Edge" : "Chrome") + (system ? ` (${system[1]})` : "");
}
