// Finding a menu that no selector knows: it is what appears when we press its trigger.
import { isInside, isShown, selectors } from "./dom.js";
import { controlsIn } from "./names.js";

// A menu or a submenu is expected for this many milliseconds after a press.
const menuDelay = 5000;

/** @type {HTMLElement[]} */
let appeared = [];
let watchUntil = 0;

const additions = new MutationObserver((records) => {
  if (performance.now() > watchUntil) return additions.disconnect();
  const added = records.flatMap((record) => [...record.addedNodes]).filter((node) => node instanceof HTMLElement);
  appeared = [...new Set([...appeared, ...added])].filter((element) => element.isConnected);
});

/** Call it before pressing something that may open a menu. */
export function watchForMenu() {
  watchUntil = performance.now() + menuDelay;
  additions.observe(document, { childList: true, subtree: true });
}

/**
 * @param {(item: HTMLElement) => boolean} belongs tells an item of the wanted menu
 * @returns {HTMLElement[]} the boxes with such an item that have appeared over the page, oldest first
 */
export function appearedMenus(belongs) {
  /** @param {Element} element */
  const floats = (element) => ["fixed", "absolute"].includes(getComputedStyle(element).position);
  const boxes = appeared
    .filter((box) => box.isConnected && !isInside(box, "turn") && !box.querySelector(selectors.structure.editor))
    .flatMap((box) => [box, ...box.querySelectorAll("*")].find(floats) ?? [])
    .filter(isShown)
    .filter((box) => controlsIn(box).some(belongs));
  return [...new Set(boxes)].filter((box) => !boxes.some((other) => other !== box && other.contains(box)));
}
