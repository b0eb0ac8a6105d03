// Finding Send and Stop: by selectors, by their names, or by how they react to text.
import { composerForms, firstFound, partVariants } from "./composer.js";
import { isEnabled, learned, selectors, shown, variantsOf } from "./dom.js";
import { controlsIn, isLabel, labelsOf, mentions, mustNotPress, namesOf, narrow } from "./names.js";

/** Copies of the enabled controls when the editor was last seen empty, by their looks. @type {Map<string, HTMLElement> | undefined} */
let withoutText;
let hasText = false;

/**
 * The page can replace a control's node at any time, and one node can be Voice and then Send. So controls are compared by their looks.
 * @param {HTMLElement} control
 * @returns {string}
 */
export function lookOf(control) {
  const icons = [...control.querySelectorAll("use, path, img")].map((icon) => icon.getAttribute("href") ?? icon.getAttribute("d") ?? icon.getAttribute("src"));
  return JSON.stringify([control.localName, control.getAttribute("type"), namesOf(control), icons]);
}

/**
 * Call it at each look at the composer.
 * @param {HTMLElement[]} forms
 * @param {boolean} empty
 */
export function noteComposer(forms, empty) {
  hasText = !empty;
  if (!empty) return;
  withoutText = new Map(forms.flatMap(controlsIn).filter(isEnabled).map((control) => [lookOf(control), /** @type {HTMLElement} */ (control.cloneNode(true))]));
}

/**
 * @param {HTMLElement} control
 * @returns {boolean} whether it could be pressed, just as it is, before there was text
 */
function workedWithoutText(control) {
  return hasText && Boolean(withoutText?.has(lookOf(control))) && isEnabled(control);
}

/**
 * @param {HTMLElement} send
 * @returns {HTMLElement[]} copies of the other controls that the empty composer had. One may be the same node, as Voice.
 */
export function controlsOfEmptyComposer(send) {
  return [...(withoutText ?? [])].filter(([look]) => look !== lookOf(send)).map(([, control]) => control);
}

/**
 * @param {HTMLElement} control
 * @returns {boolean}
 */
function saysSend(control) {
  return control.matches(selectors.structure.sendIcon) || labelsOf(control).some((label) => isLabel(label, selectors.labels.send));
}

/**
 * @param {HTMLElement[]} forms
 * @returns {HTMLElement[]}
 */
function possibleSends(forms) {
  return forms.flatMap(controlsIn).filter((control) => !control.matches(selectors.structure.notSend));
}

/**
 * @param {HTMLElement[]} [forms]
 * @returns {HTMLElement | undefined}
 */
export function stopControl(forms = composerForms()) {
  /** @param {HTMLElement} control */
  const saysStop = (control) => control.matches(selectors.structure.stop) || labelsOf(control).some((label) => isLabel(label, selectors.labels.stop));
  return firstFound(partVariants("stop"), (selector) => forms.flatMap((form) => shown(selector, form)))[0] ?? possibleSends(forms).find(saysStop);
}

/**
 * @param {HTMLElement[]} forms
 * @returns {(control: HTMLElement) => boolean} a test of whether a control may be pressed to send
 */
function safeToSend(forms) {
  const stop = stopControl(forms);
  return (control) => control !== stop && !mustNotPress(control);
}

/**
 * The control that a selector or its name shows to be Send. Of two that nothing tells apart, either might do something else.
 * @param {HTMLElement[]} [forms]
 * @returns {HTMLElement | undefined}
 */
export function sendControl(forms = composerForms()) {
  const isSafe = safeToSend(forms);
  /** @param {HTMLElement[]} controls */
  const onlyOne = (controls) => {
    const left = narrow(controls.filter(isSafe), [saysSend, isEnabled]);
    return left.length === 1 ? left : [];
  };
  // Voice can be a submit button too, a learned selector may be out of date, and "send" can be part of any name.
  /** @param {HTMLElement} control */
  const hasEvidence = (control) => saysSend(control) || !workedWithoutText(control);
  const general = [...variantsOf(selectors.structure, "send"), ...(learned.send ? [learned.send] : [])];
  /** @param {string} selector */
  const find = (selector) => onlyOne(forms.flatMap((form) => shown(selector, form)).filter((control) => !general.includes(selector) || hasEvidence(control)));
  const [selected] = firstFound([...partVariants("send"), ...general], find);
  return selected ?? onlyOne(possibleSends(forms).filter((control) => saysSend(control) || (mentions(namesOf(control), selectors.labels.sendWords) && hasEvidence(control))))[0];
}

/**
 * @param {HTMLElement[]} [forms]
 * @returns {HTMLElement[]} the controls that appeared, changed or became enabled with the text, and that may be Send
 */
export function controlsFromText(forms = composerForms()) {
  const isSafe = safeToSend(forms);
  if (!withoutText || !hasText) return [];
  return possibleSends(forms).filter((control) => isEnabled(control) && !workedWithoutText(control) && isSafe(control));
}
