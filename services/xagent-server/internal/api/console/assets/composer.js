// The message box of a session: its attachments and its draft. Sending is left to console.js, which raises "sent"
// on the form.
//
// A draft belongs to one tab, user and session. Its text and key are in sessionStorage, and its files in IndexedDB.
// The key goes with every attempt to send the draft, so that the server can tell a repeat from a new message.

const DRAFT_PREFIX = "draft/";
const DRAFT_DATABASE = "drafts";
const DRAFT_FILES = "files";
/** A tab that closes leaves its files behind, so they are dropped after this time. */
const DRAFT_FILE_MILLIS = 24 * 60 * 60 * 1000;

/** @typedef {{key: string, text: string}} Draft */
/** @typedef {{user: string, savedAt: number, files: File[]}} DraftFiles */

/**
 * Runs one transaction on the drafts' files. In a browser that refuses storage they last only as long as the page.
 * @param {(store: IDBObjectStore) => void} work
 */
function withDraftFiles(work) {
  const opening = indexedDB.open(DRAFT_DATABASE);
  opening.onupgradeneeded = () => opening.result.createObjectStore(DRAFT_FILES);
  opening.onsuccess = () => {
    work(opening.result.transaction(DRAFT_FILES, "readwrite").objectStore(DRAFT_FILES));
    opening.result.close();
  };
}

/** Removes every draft but those of one user. @param {string} user is empty to remove all */
function forgetDrafts(user) {
  for (const name of Object.keys(sessionStorage)) {
    if (name.startsWith(DRAFT_PREFIX) && !name.startsWith(`${DRAFT_PREFIX}${user}/`)) sessionStorage.removeItem(name);
  }
  withDraftFiles((store) => {
    const walk = store.openCursor();
    walk.onsuccess = () => {
      if (!walk.result) return;
      const saved = /** @type {DraftFiles} */ (walk.result.value);
      if (saved.user !== user || saved.savedAt < Date.now() - DRAFT_FILE_MILLIS) walk.result.delete();
      walk.result.continue();
    };
  });
}

/** @param {File} a @param {File} b */
const isSameFile = (a, b) => a.name === b.name && a.size === b.size && a.lastModified === b.lastModified;

class Composer {
  /** @type {File[]} */
  files = [];

  /** @param {HTMLFormElement} form */
  constructor(form) {
    this.form = form;
    this.user = form.dataset.user ?? "";
    this.path = location.pathname;
    this.text = /** @type {HTMLTextAreaElement} */ (form.querySelector("textarea"));
    this.key = /** @type {HTMLInputElement} */ (form.querySelector("input[name=key]"));
    this.picker = /** @type {HTMLInputElement} */ (form.querySelector("input[type=file]"));
    this.list = /** @type {HTMLOutputElement} */ (form.querySelector("output"));
    this.repeat = /** @type {HTMLElement} */ (document.getElementById("repeat"));
    /** The files of the message that is on its way. @type {File[]} */
    this.sending = [];

    // The browser's own memory of a form would hand the text to whoever logs in next.
    form.autocomplete = "off";
    // A phone's keyboard would cover what the user came to read.
    if (matchMedia("(pointer: coarse)").matches) this.text.blur();

    this.text.addEventListener("input", () => this.saveDraft());
    addEventListener("pagehide", () => this.saveDraft());
    this.picker.addEventListener("change", () => this.attach(this.picker.files ?? []));
    form.addEventListener("dragover", (event) => event.preventDefault());
    form.addEventListener("drop", (event) => this.receive(event, event.dataTransfer));
    this.text.addEventListener("paste", (event) => {
      // A spreadsheet copies its cells both as text and as a picture, and the text is what is meant.
      if (!event.clipboardData?.getData("text/plain")) this.receive(event, event.clipboardData);
    });
    form.addEventListener("submit", (event) => this.submit(event));
    form.addEventListener("sent", (event) => {
      const { data, next } = /** @type {CustomEvent<{data: FormData, next: string}>} */ (event).detail;
      this.sent(String(data.get("text")), new URL(next, location.href));
    });
  }

  get draftName() {
    return `${DRAFT_PREFIX}${this.user}${this.path}`;
  }

  saveDraft() {
    /** @type {Draft} */
    const draft = { key: this.key.value, text: this.text.value };
    try {
      sessionStorage.removeItem(this.draftName);
      if (draft.text || this.files.length > 0) sessionStorage.setItem(this.draftName, JSON.stringify(draft));
    } catch {
      // The browser's storage is full or turned off. The text is still in the box.
    }
  }

  restoreDraft() {
    /** @type {Draft | null} */
    const draft = JSON.parse(sessionStorage.getItem(this.draftName) ?? "null");
    if (!draft) return;
    this.key.value = draft.key;
    this.text.value ||= draft.text;
    withDraftFiles((store) => {
      const reading = store.get(draft.key);
      reading.onsuccess = () => this.attach(/** @type {DraftFiles | undefined} */ (reading.result)?.files ?? []);
    });
  }

  /** @param {Event} event @param {DataTransfer | null} transfer */
  receive(event, transfer) {
    if (!transfer?.files.length) return;
    event.preventDefault();
    this.attach(transfer.files);
  }

  /** Adds files to those that are attached already. @param {Iterable<File>} files */
  attach(files) {
    const fresh = [...files].filter((file) => !this.files.some((attached) => isSameFile(attached, file)));
    this.setFiles([...this.files, ...fresh]);
  }

  /** @param {File[]} files */
  setFiles(files) {
    this.files = files;
    const transfer = new DataTransfer();
    for (const file of files) transfer.items.add(file);
    this.picker.files = transfer.files;
    this.list.replaceChildren(...files.map((file) => this.chip(file)));

    this.saveDraft();
    const key = this.key.value;
    /** @type {DraftFiles} */
    const saved = { user: this.user, savedAt: Date.now(), files };
    withDraftFiles((store) => (files.length > 0 ? store.put(saved, key) : store.delete(key)));
  }

  /** Shows an attachment, with a button that removes it. @param {File} file */
  chip(file) {
    const name = Object.assign(document.createElement("span"), { className: "clip", textContent: file.name });
    const remove = Object.assign(document.createElement("button"), {
      type: "button",
      className: "icon-button",
      textContent: "×",
      ariaLabel: `${this.list.dataset.remove} ${file.name}`,
    });
    remove.addEventListener("click", (event) => {
      if (event.detail > 1) return; // the next attachment has slid under the pointer
      this.setFiles(this.files.filter((other) => other !== file));
      this.picker.focus();
    });
    const chip = Object.assign(document.createElement("span"), { className: "file" });
    chip.append(name, remove);
    return chip;
  }

  /** @param {Event} event */
  submit(event) {
    if (!this.text.value.trim() && this.files.length === 0) event.preventDefault();
    if (event.defaultPrevented || this.form.hasAttribute("aria-busy")) return;
    this.sending = this.files;
    this.saveDraft();
  }

  /**
   * Starts the next draft, with whatever was added while the message was on its way.
   * @param {string} text
   * @param {URL} next
   */
  sent(text, next) {
    const typed = this.text.value;
    const rest = this.files.filter((file) => !this.sending.includes(file));
    this.clear();
    this.path = next.pathname; // a first message has made a session
    this.key.value = crypto.getRandomValues(new Uint32Array(4)).join("-");
    this.text.value = typed.startsWith(text) ? typed.slice(text.length).trimStart() : typed;
    this.setFiles(rest);

    this.repeat.hidden = next.hash !== "#repeat";
    document.querySelector(".thread-scroll")?.scrollTo({ top: 0 }); // it is laid out from the bottom
    if (document.getElementById("newer")) location.assign(next.pathname);
  }

  clear() {
    this.text.value = "";
    this.setFiles([]);
  }
}

const composerForm = document.getElementById("composer");
const composer = composerForm instanceof HTMLFormElement ? new Composer(composerForm) : undefined;

// The tab's title follows the session's, which changes when it is renamed or a secret in it is hidden.
document.addEventListener("patched", () => {
  const title = document.querySelector("#session-head h1");
  if (title) document.title = `${title.textContent} · xAgent`;
});

// Logging out reaches the browser's other tabs too, which may be hidden and so have no stream.
const logouts = new BroadcastChannel("logout");
logouts.addEventListener("message", () => {
  composer?.clear();
  forgetDrafts("");
});
document.querySelector('form[action="/logout"]')?.addEventListener("submit", () => logouts.postMessage(""));

if (composer) {
  forgetDrafts(composer.user);
  composer.restoreDraft();
} else if (document.querySelector('form[action="/login"]')) {
  forgetDrafts("");
}
