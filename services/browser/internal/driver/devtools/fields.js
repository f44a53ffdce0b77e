/**
 * More functions that run inside a page, beside those of page.js. They know what sort of field
 * an element is: one for a password, or the input of a code editor.
 */
function fieldHelpers() {
  const secretAttribute =
    /passw(or)?d|passphrase|passcode|one-time-code|(^|[^a-z])(pwd|pass|pin|t?otp)$|(^|[^a-z])pwd/i;
  const otherAttribute = /(e-?mail|user(name)?|hint)$/i;
  const secretLabel = /(password|passphrase|passcode|\bpin|密码|密碼|口令)( again)?[\s:：*.…]*$/i;

  /** Also knows a password field that a "show" button has turned into a text field. @type {(el: Element) => boolean} */
  const isSecret = (el) => {
    const style = getComputedStyle(el);
    if (/disc|circle|square/.test(style.getPropertyValue("-webkit-text-security"))) return true;
    // A form for a forgotten password has that word in the names and labels of its other fields.
    if (el instanceof HTMLInputElement && /^(email|search|url)$/.test(el.type)) return false;
    const attributes = ["type", "autocomplete", "name", "id"].map((name) => el.getAttribute(name) ?? "");
    if (attributes.some((value) => secretAttribute.test(value) && !otherAttribute.test(value))) return true;
    if (!(el instanceof HTMLInputElement)) return false;
    const labels = [el.ariaLabel, el.placeholder, ...[...(el.labels ?? [])].map((label) => label.textContent)];
    return labels.some((label) => secretLabel.test(label ?? "")) || /text-security|dotsfont/.test(style.fontFamily);
  };

  // A code editor keeps its text to itself. Its field holds a part or nothing, and it indents and closes
  // brackets as keys arrive. So it is written by a paste event and read by a copy event, both of which
  // stay in the page and leave the user's clipboard alone.
  const knownEditors = ".CodeMirror, .cm-editor, .monaco-editor, .ace_editor";

  /** @type {(el: Element, type: string, data: DataTransfer) => boolean} */
  const handled = (el, type, clipboardData) =>
    !el.dispatchEvent(new ClipboardEvent(type, { clipboardData, bubbles: true, cancelable: true, composed: true }));

  /** @type {(text: string) => string} */
  const withLF = (text) => text.replace(/\r\n?/g, "\n");

  /** @type {(el: Element) => string} */
  const selectedText = (el) => {
    const data = new DataTransfer();
    const copied = handled(el, "copy", data) || !(el instanceof HTMLTextAreaElement);
    return withLF(copied ? data.getData("text/plain") : el.value.slice(el.selectionStart, el.selectionEnd));
  };

  /** An empty editor copies its one empty line. @type {(read: string, text: string) => boolean} */
  const same = (read, text) => read === text || (text === "" && read === "\n");

  let old = "";

  return {
    /** @type {(...fields: Element[]) => boolean[]} */
    secrets: (...fields) => fields.map((el) => !(el instanceof Element) || isSecret(el)),

    /** @type {() => Outcome} */
    onMac: () => ({ ok: navigator.platform.startsWith("Mac") }),

    /** @type {(el: Element, add: boolean) => Outcome} */
    isEditor(el, add) {
      const own = el.matches("textarea, .cm-content, .CodeMirror-code, .native-edit-context");
      const widget = el.closest(".monaco-inputbox, .cm-panels");
      if (own && !widget && el.closest(knownEditors)) return { ok: true };
      // Keys add to any editor, but only one that can be read can be replaced.
      const box = el.getBoundingClientRect();
      const hidden = el instanceof HTMLTextAreaElement && Math.min(box.width, box.height) < 10;
      return { ok: !add && (hidden || ("editContext" in el && !!el.editContext)) };
    },

    /** Notes the text of an editor in which all is selected. @type {(el: Element) => Outcome} */
    noteEditor(el) {
      old = selectedText(el);
      if (old || el.closest(knownEditors)) return {};
      return { problem: "this editor's text cannot be read, so nothing was changed; append adds to it" };
    },

    /** @type {(el: Element, text: string) => Outcome} */
    paste(el, text) {
      const data = new DataTransfer();
      data.setData("text/plain", text);
      handled(el, "paste", data);
      return {};
    },

    /**
     * With all selected, it is ok if the editor has the text.
     * @type {(el: Element, text: string, add: boolean) => Outcome}
     */
    editorHas(el, text, add) {
      const read = selectedText(el);
      const replaced = (!add || same(old, "")) && same(read, withLF(text));
      return { ok: replaced || (add && read === old + withLF(text)) };
    },

    /** With all selected, it is ok if the editor has its old text. @type {(el: Element) => Outcome} */
    editorKept: (el) => ({ ok: selectedText(el) === old }),
  };
}
