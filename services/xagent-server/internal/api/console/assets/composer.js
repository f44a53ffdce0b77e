// The message box of a session. Sending is left to console.js, which raises "sent" on the form.

const composer = /** @type {HTMLFormElement | null} */ (document.getElementById("composer"));
const message = composer?.querySelector("textarea");
const attachments = /** @type {HTMLInputElement | null | undefined} */ (composer?.querySelector("input[type=file]"));

/** @param {Iterable<File>} files */
function attach(files) {
  const list = new DataTransfer();
  for (const file of files) list.items.add(file);
  if (attachments) attachments.files = list.files;
  composer?.querySelector("output")?.replaceChildren([...list.files].map((file) => file.name).join(", "));
  composer?.querySelector(".detach")?.toggleAttribute("hidden", list.files.length === 0);
}

/** Keeps what was typed while the message was on its way. @param {string} sent */
function clearComposer(sent) {
  if (message?.value.startsWith(sent)) message.value = message.value.slice(sent.length).trimStart();
  attach([]);
  document.querySelector(".thread-scroll")?.scrollTo({ top: 0 }); // it is laid out from the bottom
}

/** @param {Event} event @param {DataTransfer | null} transfer */
function receiveFiles(event, transfer) {
  if (!transfer?.files.length) return;
  event.preventDefault();
  attach([...(attachments?.files ?? []), ...transfer.files]);
}

attachments?.addEventListener("change", () => attach([...(attachments.files ?? [])]));
composer?.querySelector(".detach")?.addEventListener("click", () => attach([]));
composer?.addEventListener("dragover", (event) => event.preventDefault());
composer?.addEventListener("drop", (event) => receiveFiles(event, event.dataTransfer));
message?.addEventListener("paste", (event) => {
  // A spreadsheet copies its cells both as text and as a picture, and the text is what is meant.
  if (!event.clipboardData?.getData("text/plain")) receiveFiles(event, event.clipboardData);
});

composer?.addEventListener("submit", (event) => {
  if (!message?.value.trim() && !attachments?.files?.length) event.preventDefault();
});
composer?.addEventListener("sent", (event) => {
  const { data, next } = /** @type {CustomEvent<{data: FormData, next: string}>} */ (event).detail;
  clearComposer(String(data.get("text")));
  if (document.getElementById("newer")) location.assign(next);
});

// A phone's keyboard would cover what the user came to read.
if (matchMedia("(pointer: coarse)").matches) message?.blur();
