// The page changes while it is being used. That must neither lose the focus nor put another button under a click.

import { find, rowsOf } from "./dom.js";

// A button that has just moved under the pointer ignores it for longer than a double click takes.
const settleMs = 600;

let pointer = { x: -1, y: -1 };
/** @type {WeakMap<Element, number>} */
const arrivals = new WeakMap();

const buttonUnderPointer = () => document.elementFromPoint(pointer.x, pointer.y)?.closest("button");

for (const type of /** @type {const} */ (["pointermove", "pointerdown"])) {
  document.addEventListener(type, ({ clientX: x, clientY: y }) => (pointer = { x, y }));
}

document.addEventListener("click", (event) => {
  const button = event.target instanceof Element && event.target.closest("button");
  // detail counts the clicks in a row, and is 0 for a key.
  if (!button || event.detail === 0) return;
  if (event.detail > 1 || event.timeStamp < (arrivals.get(button) ?? -Infinity) + settleMs) {
    event.preventDefault();
    event.stopPropagation();
  }
}, { capture: true });

/**
 * Makes a change that can move or remove things.
 * @param {() => void} change
 */
export function steadily(change) {
  const [before, restoreFocus] = [buttonUnderPointer(), noteFocus()];
  change();
  restoreFocus();
  const after = buttonUnderPointer();
  if (after && after !== before) {
    arrivals.set(after, performance.now());
    after.animate({ opacity: [0.3, 1] }, settleMs);
  }
}

/** Returns a function that puts a lost focus on the nearest thing that is left, but never on another row's button. */
function noteFocus() {
  const focused = document.activeElement;
  if (!(focused instanceof HTMLElement) || focused === document.body) return () => {};
  const row = /** @type {HTMLElement | null} */ (focused.closest(".row"));
  const list = row?.parentElement;
  const index = row && list ? rowsOf(list).indexOf(row) : 0;
  const successor = focused.closest("[data-focus-next]")?.getAttribute("data-focus-next");
  const heading = focused.closest("section")?.querySelector("h2");
  return () => {
    if (document.activeElement === focused && focused.checkVisibility()) return;
    const rowInItsPlace = row?.parentElement === list ? row : (list?.children[index] ?? list?.lastElementChild);
    const candidates = [focused, successor ? find(successor) : null, rowInItsPlace?.querySelector("summary"), heading, find("#headline")];
    candidates.find((candidate) => candidate?.checkVisibility())?.focus({ preventScroll: true });
  };
}
