// Ignores the clicks and key presses that cannot have been meant.

/** How long an approval must stand still before it can be decided. */
const SETTLE_MILLIS = 1000;
/** How long the pause after an ignored press must be, so that pressing again and again decides nothing. */
const PAUSE_MILLIS = 700;
const LOOK_MILLIS = 100;
const DECISION_BUTTONS = ".approval.pending button[name=decision]";

/**
 * Where each button of a pending approval was last seen in the window, and from when it can be pressed.
 * @type {WeakMap<Element, {x: number, y: number, readyAt: number}>}
 */
let decisionButtons = new WeakMap();

/**
 * Makes the buttons that have appeared or moved wait, and shows which ones do.
 * @param {boolean} scrolled means that the reader moved them, and so knows where they are.
 */
function watchDecisionButtons(scrolled) {
  const now = performance.now();
  for (const button of document.querySelectorAll(DECISION_BUTTONS)) {
    const { x, y } = button.getBoundingClientRect();
    const seen = decisionButtons.get(button);
    const stayed = seen && (scrolled || Math.hypot(x - seen.x, y - seen.y) < 2);
    const readyAt = stayed ? seen.readyAt : now + SETTLE_MILLIS;
    decisionButtons.set(button, { x, y, readyAt });
    const waits = String(now < readyAt);
    if (button.getAttribute("aria-disabled") !== waits) button.setAttribute("aria-disabled", waits);
  }
}

/** Treats every approval as one that has just appeared. */
function forgetDecisionButtons() {
  decisionButtons = new WeakMap();
  watchDecisionButtons(false);
}

/** @param {Event} event @param {string} selector @returns {Element | null} */
const targetOf = (event, selector) => (event.target instanceof Element ? event.target.closest(selector) : null);

/** @param {Event} event @returns {boolean} whether the event is on a decision's button that still waits */
function comesEarly(event) {
  const button = targetOf(event, DECISION_BUTTONS);
  return button !== null && event.timeStamp < (decisionButtons.get(button)?.readyAt ?? Infinity);
}

/** A press counts from its start: one that began too early is ignored, however long it is held. */
let pressedEarly = false;

document.addEventListener("pointerdown", (event) => {
  pressedEarly = comesEarly(event);
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" || event.key === " ") pressedEarly = event.repeat || comesEarly(event);
});

document.addEventListener("click", (event) => {
  const button = targetOf(event, DECISION_BUTTONS);
  if (button && (pressedEarly || comesEarly(event))) {
    event.preventDefault();
    const seen = decisionButtons.get(button);
    if (seen) seen.readyAt = Math.max(seen.readyAt, performance.now() + PAUSE_MILLIS);
    watchDecisionButtons(false);
  }
  pressedEarly = false;
  // The second half of a double click lands on what the first has put there, such as a dialog or the next row.
  if (event.detail > 1 && targetOf(event, "form[method=post] button, .dialog label")) event.preventDefault();
});

document.addEventListener("patched", () => watchDecisionButtons(false));
document.addEventListener("scroll", () => watchDecisionButtons(true), true);
document.addEventListener("visibilitychange", forgetDecisionButtons);
addEventListener("pageshow", forgetDecisionButtons);
// After a form is sent the page may scroll by itself.
document.addEventListener("sent", forgetDecisionButtons, true);

// A button also moves when a picture loads or the message box grows. A frame's scroll events come before its
// callbacks, so looking from one does not take scrolling for such a move.
setInterval(() => {
  if (document.hidden || !document.querySelector(DECISION_BUTTONS)) return;
  requestAnimationFrame(() => watchDecisionButtons(false));
}, LOOK_MILLIS);
watchDecisionButtons(false);
