/**
 * The functions that run inside a page, in an isolated world. Each takes the element that
 * the action is about, and returns an Outcome.
 *
 * @typedef {{problem?: string, ok?: boolean, mangled?: boolean, x?: number, y?: number}} Outcome
 */
function helpers() {
  /** @type {(ms: number) => Promise<void>} */
  const pause = (ms) => new Promise((done) => setTimeout(done, ms));
  // A hidden frame may never paint.
  const nextFrame = () => Promise.race([new Promise(requestAnimationFrame), pause(100)]);

  /** @type {(node: Node) => Node | null} */
  const parentOf = (node) =>
    (node instanceof Element && node.assignedSlot) || (node instanceof ShadowRoot ? node.host : node.parentNode);

  /** @type {(el: Element) => Element[]} */
  const withLabels = (el) => [el, ...(/** @type {HTMLInputElement} */ (el).labels ?? [])];

  /** @type {(el: Element) => Document | ShadowRoot} */
  const rootOf = (el) => /** @type {Document | ShadowRoot} */ (el.getRootNode());

  /**
   * Whether input that lands on hit reaches el. Seen from outside, all of a shadow tree is its host.
   * @type {(hit: Node | null, el: Element) => boolean}
   */
  const reaches = (hit, el) => {
    for (let root = rootOf(el); root instanceof ShadowRoot; root = rootOf(root.host)) {
      if (hit === root.host) return true;
    }
    const targets = withLabels(el).concat([...el.querySelectorAll("slot")].flatMap((slot) => slot.assignedElements({ flatten: true })));
    for (let node = hit; node; node = parentOf(node)) {
      if (node instanceof Element && targets.includes(node)) return true;
      // A link or button inside the element would take the click for itself.
      if (node instanceof Element && node.matches("a[href], button") && !el.matches("a[href], button, [role]")) return false;
    }
    return false;
  };

  /** @type {(hit: Element | null) => Outcome} */
  const covered = (hit) => {
    if (!hit) return { problem: "the element is outside the visible area, so nothing was clicked" };
    let cover = hit;
    for (let el = /** @type {Element | null} */ (hit); el && el !== document.body; el = el.parentElement) {
      if (el.matches("dialog, [role=dialog], [role=alertdialog]") || ["fixed", "sticky"].includes(getComputedStyle(el).position)) {
        cover = el;
        break;
      }
    }
    const text = cover.ariaLabel || (cover instanceof HTMLElement && (cover.title || cover.innerText)) || "";
    const name = `${cover.role || cover.localName}${cover.id ? "#" + cover.id : ""} "${text.trim().slice(0, 120)}"`;
    return { problem: `the element is covered by ${name}, so nothing was clicked; deal with that first` };
  };

  /** @type {(el: Element) => boolean} */
  const disabled = (el) => el.matches(":disabled") || !!el.closest("[aria-disabled=true]");

  /** The text of an editor, without the parts that cannot be edited. @type {(node: Node) => string} */
  const ownText = (node) => {
    if (node instanceof HTMLElement && !node.isContentEditable) return "";
    return node instanceof Text ? node.data : [...node.childNodes].map(ownText).join("");
  };

  /** @type {(el: Element) => HTMLInputElement | HTMLTextAreaElement | undefined} */
  const asField = (el) => (el instanceof HTMLInputElement || el instanceof HTMLTextAreaElement ? el : undefined);

  /** @type {(el: Element) => string} */
  const contentOf = (el) => asField(el)?.value ?? ownText(el);

  /** @type {(text: string) => string} */
  const fold = (text) => text.trim().replace(/\s+/g, " ").toLowerCase();

  /** @type {(options: HTMLOptionElement[], name: string) => HTMLOptionElement | undefined} */
  const findOption = (options, name) =>
    options.find((o) => o.label === name) ?? options.find((o) => fold(o.label) === fold(name)) ?? options.find((o) => o.value === name);

  /** @type {(el: Element) => void} */
  const announce = (el) => {
    el.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
    el.dispatchEvent(new Event("change", { bubbles: true }));
  };

  /** @type {(el: Element, x: number, y: number) => Outcome} */
  const hitTest = (el, x, y) => {
    const hit = rootOf(el).elementFromPoint(x, y);
    return reaches(hit, el) ? { x, y } : covered(hit);
  };

  /** @type {(el: Element) => boolean} */
  const scrolls = (el) => {
    // The root's overflow is the window's, and so is the body's unless the root has its own.
    const root = document.documentElement;
    if (el === root || (el === document.body && getComputedStyle(root).overflow === "visible")) return false;
    const style = getComputedStyle(el);
    // In quirks mode the body's client size is the window's.
    const body = el === document.body ? document.body : undefined;
    return (
      (el.scrollHeight > (body?.offsetHeight ?? el.clientHeight) && /auto|scroll/.test(style.overflowY)) ||
      (el.scrollWidth > (body?.offsetWidth ?? el.clientWidth) && /auto|scroll/.test(style.overflowX))
    );
  };

  /** Formats of the fields that take a value and no keystrokes. @type {Record<string, string>} */
  const formats = { date: "2025-12-31", time: "23:59", "datetime-local": "2025-12-31T23:59", month: "2025-12", week: "2025-W52", color: "#ff8800", range: "a number in its range" };

  let before = "";
  let missed = false;
  let disarm = () => {};
  /** @type {Uint8Array<ArrayBuffer>[]} */
  const chunks = [];

  return {
    /** Resolves once the document has stood still for a moment. @type {(el: unknown, quiet: number, limit: number) => Promise<Outcome>} */
    async quiet(_, quiet, limit) {
      let last = performance.now();
      const end = last + limit;
      const observer = new MutationObserver(() => (last = performance.now()));
      observer.observe(document, { subtree: true, childList: true, characterData: true, attributes: true });
      do await pause(quiet / 3);
      while ((performance.now() - last < quiet || document.readyState === "loading") && performance.now() < end);
      observer.disconnect();
      return {};
    },

    /** @type {() => Promise<Outcome>} */
    async painted() {
      await nextFrame();
      return {};
    },

    /** @type {() => Element[]} */
    clickables() {
      const native = "a[href], button, input, select, textarea, summary, option";
      /** @type {Element[]} */
      const found = [];
      let budget = 20000;
      /** @type {(parent: ParentNode, inherited: boolean) => void} */
      const visit = (parent, inherited) => {
        for (const el of parent.children) {
          if (budget-- < 0 || found.length >= 1000) return;
          if (el.matches(native)) continue;
          const style = getComputedStyle(el);
          if (style.display === "none") continue;
          const pointer = style.cursor === "pointer";
          // A label is worth a ref only when its field is hidden, as with most upload buttons.
          const redundant = el instanceof HTMLLabelElement && el.control?.checkVisibility({ visibilityProperty: true });
          if (!redundant && ((pointer && !inherited) || el.hasAttribute("onclick") || (el instanceof HTMLLabelElement && el.control))) found.push(el);
          if (el.shadowRoot) visit(el.shadowRoot, pointer);
          visit(el, pointer);
        }
      };
      if (document.body) visit(document.body, false);
      return found;
    },

    /** @type {(el: Element) => Outcome} */
    checkClick: (el) => (disabled(el) ? { problem: "the element is disabled, so nothing was clicked" } : {}),

    /** Brings the element into view, and finds a point where a click reaches it. @type {(el: Element, center: boolean) => Promise<Outcome>} */
    async point(el, center) {
      const refusal = this.checkClick(el);
      if (refusal.problem) return refusal;
      /** @type {Outcome | undefined} */
      let first;
      for (const target of withLabels(el)) {
        const block = center ? "center" : "nearest";
        target.scrollIntoView({ block, inline: block, behavior: "instant" });
        await nextFrame();
        for (const box of target.getClientRects()) {
          const left = Math.max(box.left, 0), top = Math.max(box.top, 0);
          const width = Math.min(box.right, innerWidth) - left, height = Math.min(box.bottom, innerHeight) - top;
          if (width < 1 || height < 1) continue;
          for (const [across, down] of [[0.5, 0.5], [0.15, 0.25], [0.85, 0.75]]) {
            const outcome = hitTest(el, left + width * across, top + height * down);
            if (!outcome.problem) return outcome;
            first ??= outcome;
          }
        }
      }
      return first ?? { problem: "the element is not visible, so nothing was clicked" };
    },

    /** Maps a point in a frame to the document that holds it. @type {(el: HTMLElement, x: number, y: number) => Outcome} */
    outward(el, x, y) {
      const box = el.getBoundingClientRect(), style = getComputedStyle(el);
      return hitTest(el,
        box.left + (el.clientLeft + parseFloat(style.paddingLeft) + x) * (box.width / el.offsetWidth),
        box.top + (el.clientTop + parseFloat(style.paddingTop) + y) * (box.height / el.offsetHeight));
    },

    /**
     * Confirms that the pointer is on the element, and from then on swallows a press that lands elsewhere.
     * @type {(el: Element, x: number, y: number) => Outcome}
     */
    arm(el, x, y) {
      const outcome = hitTest(el, x, y);
      if (outcome.problem) return outcome;
      // In quirks mode a bare :hover matches only links.
      if (!withLabels(el).some((target) => target.matches(":not(:not(:hover))"))) return {};
      /** @type {boolean | undefined} */
      let landed;
      /** @type {(event: Event) => void} */
      const check = (event) => {
        if (!event.isTrusted) return;
        landed ??= event.composedPath().includes(el) || reaches(/** @type {Node} */ (event.composedPath()[0]), el);
        if (landed) return;
        missed = true;
        event.preventDefault();
        event.stopImmediatePropagation();
      };
      const armed = new AbortController();
      for (const type of ["pointerdown", "mousedown", "pointerup", "mouseup", "click", "dblclick"]) {
        addEventListener(type, check, { capture: true, signal: armed.signal });
      }
      disarm = () => armed.abort();
      setTimeout(disarm, 5000); // in case the connection is lost before the click
      return { ok: true };
    },

    /** @type {() => Outcome} */
    disarm() {
      disarm();
      return missed ? { problem: "the element moved away as it was clicked, so nothing was clicked; take a new scene" } : {};
    },

    /** @type {(el: HTMLElement) => Outcome} */
    focus(el) {
      el.focus();
      return el.contains(rootOf(el).activeElement) ? {} : { problem: "the element does not take the keyboard focus, so nothing was typed" };
    },

    /** Says why a field cannot take a text. @type {(el: HTMLElement, text: string, add: boolean) => Outcome} */
    checkEdit(el, text, add) {
      const field = asField(el);
      if (field ? /^(checkbox|radio|file|button|submit|reset|image)$/.test(field.type) : !el.isContentEditable) {
        return { problem: "the element is not a text field" };
      }
      if (disabled(el) || field?.readOnly) return { problem: "the field is disabled or read-only" };
      if (field && field.maxLength >= 0 && text.length + (add ? field.value.length : 0) > field.maxLength) {
        return { problem: `the field takes at most ${field.maxLength} characters, so nothing was typed` };
      }
      if (field?.type === "number" && Number.isNaN(Number(text))) return { problem: "the field takes only a number, so nothing was typed" };
      if (field && formats[field.type]) {
        const copy = /** @type {HTMLInputElement} */ (field.cloneNode());
        copy.value = text.trim();
        if (copy.value.toLowerCase() !== text.trim().toLowerCase()) return { problem: `the field takes a value like ${formats[field.type]}` };
      }
      return {};
    },

    /**
     * Readies a field for text. It is ok if the field took the value by itself.
     * @type {(el: HTMLElement, text: string, add: boolean) => Promise<Outcome>}
     */
    async edit(el, text, add) {
      const refusal = this.checkEdit(el, text, add);
      if (refusal.problem) return refusal;
      const field = asField(el);
      before = contentOf(el);
      const outcome = this.focus(el);
      if (outcome.problem) return outcome;
      if (field && formats[field.type]) {
        field.value = text.trim();
        announce(el);
        return { ok: true };
      }
      if (field) field.select();
      else getSelection()?.selectAllChildren(el);
      if (add && before) getSelection()?.modify("move", "forward", "documentboundary");
      // A rich editor learns of the selection from an event.
      if (!field) await nextFrame();
      return {};
    },

    /** @type {(el: Element, text: string, add: boolean) => Promise<Outcome>} */
    async edited(el, text, add) {
      await nextFrame();
      /** A field may format what it is given. @type {(value: string) => string} */
      const essence = (value) => value.replace(/[^\p{L}\p{N}]/gu, "").toLowerCase();
      /** A rich editor turns "1." into a list, whose numbers are not text. @type {(value: string) => string} */
      const words = (value) => essence(value.replace(/\d+[.)]/g, ""));
      const wanted = add ? before + text : text;
      const kept = contentOf(el) === before && before !== wanted && (!essence(wanted) || essence(before) !== essence(wanted));
      if (kept) return { problem: "the field did not take the text; it may want single keys (browser_press)" };
      // A one-line field may add to a value, or turn it into a tag. An editor must hold the text, and no more.
      return { mangled: !(el instanceof HTMLInputElement) && words(contentOf(el)) !== words(wanted) };
    },

    /** It is ok if a field has the text that it had before edit. @type {(el: Element) => Promise<Outcome>} */
    async kept(el) {
      await nextFrame();
      return { ok: contentOf(el) === before };
    },

    /** Says why a list cannot take these options. @type {(el: Element, wanted: string[]) => Outcome} */
    checkSelect(el, wanted) {
      if (!(el instanceof HTMLSelectElement)) return { problem: "the element is not a native list: click it, then click the option" };
      if (disabled(el)) return { problem: "the list is disabled" };
      if (!el.multiple && wanted.length !== 1) return { problem: "this list takes exactly one option" };
      const options = [...el.options];
      for (const name of wanted) {
        const option = findOption(options, name);
        if (!option) return { problem: `the list has no option "${name}"; it has: ${options.map((o) => o.label).join(", ")}` };
        if (option.matches(":disabled")) return { problem: `the option "${option.label}" is disabled` };
      }
      return {};
    },

    /** @type {(el: HTMLSelectElement, wanted: string[]) => Outcome} */
    select(el, wanted) {
      const refusal = this.checkSelect(el, wanted);
      if (refusal.problem) return refusal;
      const options = [...el.options];
      const chosen = wanted.map((name) => findOption(options, name));
      el.focus();
      for (const option of options) option.selected = chosen.includes(option);
      announce(el);
      return {};
    },

    /** @type {(el: Element | undefined, direction: string) => Outcome} */
    scroll(el, direction) {
      // In quirks mode the body may stand for the window, or no element does.
      const page = document.scrollingElement ?? document.documentElement;
      // Many applications keep the page still, and scroll a pane in its middle.
      const pageScrolls = page.scrollHeight > innerHeight + 1 && !scrolls(document.body ?? page);
      /** @type {Node | null} */
      let area = el ?? (pageScrolls ? null : document.elementFromPoint(innerWidth / 2, innerHeight / 2));
      while (area && !(area instanceof Element && scrolls(area))) area = parentOf(area);
      const pane = area instanceof Element ? area : undefined;
      const height = (pane ?? page).scrollHeight;
      const down = (pane?.clientHeight ?? innerHeight) * 0.85, across = (pane?.clientWidth ?? innerWidth) * 0.85;
      /** @type {Record<string, number[]>} */
      const moves = {
        up: [0, -down], down: [0, down], left: [-across, 0], right: [across, 0], top: [0, -height], bottom: [0, height],
      };
      const [left, top] = moves[direction] ?? [];
      if (direction) (pane ?? window).scrollBy({ left, top, behavior: "instant" });
      else el?.scrollIntoView({ block: "center", behavior: "instant" });
      return { y: (pane?.scrollTop ?? scrollY) / Math.max(height, 1) };
    },

    /** @type {(el: Element) => Outcome} */
    isFileField: (el) => ({ ok: el instanceof HTMLInputElement && el.type === "file" }),

    /** @type {(el: unknown, base64: string) => Outcome} */
    addChunk(_, base64) {
      const text = atob(base64), bytes = new Uint8Array(text.length);
      for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
      chunks.push(bytes);
      return {};
    },

    /** A field that takes several files keeps those that it has. @type {(el: HTMLInputElement, name: string, type: string) => Outcome} */
    attach(el, name, type) {
      if (disabled(el)) return { problem: "the file field is disabled" };
      const transfer = new DataTransfer();
      for (const file of el.multiple ? (el.files ?? []) : []) transfer.items.add(file);
      transfer.items.add(new File(chunks.splice(0), name, { type }));
      el.files = transfer.files;
      announce(el);
      return {};
    },
  };
}
