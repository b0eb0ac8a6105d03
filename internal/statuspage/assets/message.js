// The daemon's messages: errors, problems and warnings.

import { copyOf, find, write } from "./dom.js";
import { localTimes, sentence } from "./words.js";

// A message of more than foldOver characters shows about startLength until it is opened.
const foldOver = 200;
const startLength = 120;

/** @type {WeakMap<HTMLElement, string>} */
const shown = new WeakMap();

/**
 * Shows a message and its next step, or nothing. A long message is folded, but not its next step.
 * @param {HTMLElement} element
 * @param {{message: string, next_step?: string}} [failure]
 */
export function showMessage(element, { message, next_step: step = "" } = { message: "" }) {
  const [text, next] = [sentence(message), message.includes(step) ? "" : localTimes(step)];
  const whole = `${text} ${next}`.trim();
  if (shown.get(element) === whole) return;
  shown.set(element, whole);
  if (text.length <= foldOver) {
    element.textContent = whole;
    return;
  }
  if (!element.querySelector("details")) element.replaceChildren(copyOf("#folded"));
  const start = [...text].slice(0, startLength).join("").replace(/\s+\S{0,20}$/, "");
  write({ ".start": `${start}… `, ".whole": text }, find("details", element));
  write({ ".next": next }, element);
}
