// Proposing selectors for the controls that have none, and letting the user point at one.
import { composerEditors, composerForms } from "./composer.js";
import { selectorByFeatures, selectorOf } from "./describe.js";
import { isEnabled, isInside, selectors } from "./dom.js";
import { controlsIn, mentions, mustNotPress, namesOf } from "./names.js";
import { namesModelOrEffort } from "./picker.js";
import { controlsFromText, controlsOfEmptyComposer, sendControl } from "./submit.js";

/** @typedef {"editor" | "send" | "picker" | "tools"} Control */

/** @returns {HTMLElement | undefined} */
function likelySend() {
  const fromText = controlsFromText();
  return sendControl() ?? (fromText.length === 1 ? fromText[0] : undefined);
}

/** @returns {{editor: string, send: string}} selectors to remember after a send. One by place could come to mean another control, so none is. */
export function describeComposer() {
  const [[form], [editor], send] = [composerForms(), composerEditors(), likelySend()];
  return { editor: editor ? selectorByFeatures(editor, document) : "", send: form && send ? selectorByFeatures(send, form, controlsOfEmptyComposer(send)) : "" };
}

/**
 * @param {Control} control
 * @param {HTMLElement} element
 * @returns {string}
 */
function selectorOfControl(control, element) {
  const form = control === "send" && composerForms().find((candidate) => candidate.contains(element));
  return form ? selectorOf(element, form, controlsOfEmptyComposer(element)) : selectorOf(element, document);
}

/**
 * @param {Control} control
 * @returns {string[]} a selector for each element that may be the control, the likeliest first
 */
export function proposeSelectors(control) {
  const inComposer = composerForms().flatMap(controlsIn);
  /** @param {HTMLElement} element */
  const mayOpenMenu = (element) => isEnabled(element) && !mustNotPress(element) && !element.closest(`a[href], ${selectors.sidebarChat}`) && !isInside(element, "turn");
  const finders = {
    editor: () => (composerEditors().length === 1 ? composerEditors() : []),
    send: () => [likelySend() ?? []].flat(),
    picker: () => [...new Set([...inComposer, ...controlsIn(document.body)])].filter(mayOpenMenu).filter(namesModelOrEffort),
    tools: () => inComposer.filter(mayOpenMenu).filter((element) => !namesModelOrEffort(element))
      .filter((element) => element.matches("[aria-haspopup], [aria-expanded]") || mentions(namesOf(element), selectors.labels.add)),
  };
  return finders[control]().map((element) => selectorOfControl(control, element));
}

/**
 * Shows a request over the page, and takes the user's next click. The page gets no part of that click.
 * @param {Control} control
 * @param {string} request
 * @param {number} milliseconds how long to wait
 * @returns {Promise<{selector: string, risky: boolean} | null>} null if the user did not click a control
 */
export async function captureClick(control, request, milliseconds) {
  const banner = Object.assign(document.createElement("div"), { textContent: request });
  banner.style.cssText = "position:fixed;z-index:2147483647;inset:auto 0 0;padding:8px;background:#ffd54f;color:#000;font:600 16px sans-serif;text-align:center;pointer-events:none";
  document.documentElement.append(banner);
  const done = new AbortController();
  const signal = AbortSignal.any([done.signal, AbortSignal.timeout(milliseconds)]);
  /** @type {HTMLElement | undefined} */
  let clicked;
  /** @param {Event} event */
  const take = (event) => {
    event.preventDefault();
    event.stopImmediatePropagation();
    if (event.type === "pointerdown" && event.isTrusted && event.target instanceof Element) clicked = controlAt(control, event.target);
    // The click follows in the same task, and must be kept from the page too.
    if (event.type === "pointerup" && clicked) setTimeout(() => done.abort());
  };
  for (const type of ["pointerdown", "mousedown", "pointerup", "mouseup", "click", "keydown"]) addEventListener(type, take, { capture: true, signal });
  await new Promise((resolve) => signal.addEventListener("abort", resolve));
  banner.remove();
  return clicked ? { selector: selectorOfControl(control, clicked), risky: control !== "editor" && mustNotPress(clicked) } : null;
}

/**
 * @param {Control} control
 * @param {Element} target
 * @returns {HTMLElement | undefined} the control of that kind that holds the target
 */
function controlAt(control, target) {
  if (control === "editor") return /** @type {HTMLElement | null} */ (target.closest(selectors.structure.editor)) ?? undefined;
  return controlsIn(document.body).find((candidate) => candidate.contains(target));
}
