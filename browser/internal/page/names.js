// Finding controls with no selector, and telling from their names what they do.
import { isShown, labelOf, selectors } from "./dom.js";

/**
 * What a user could press inside an element.
 * @param {Element} root
 * @returns {HTMLElement[]} the outermost controls, and none from inside an editor
 */
export function controlsIn(root) {
  const { structure, labels } = selectors;
  return [...root.children].filter((child) => !child.matches("svg, [contenteditable], textarea, [hidden]")).flatMap((child) => {
    if (isPlainlyControl(child) && isShown(child)) return [child];
    const inside = controlsIn(child);
    if (inside.length > 0 || child.querySelector(structure.editor)) return inside;
    const mayBeControl = child.matches(structure.possibleControl) || isLabel(labelOf(child), labels.send);
    return mayBeControl && isShown(child) ? [child] : [];
  });
}

/**
 * @param {Element} element
 * @returns {boolean} whether it is a button or a link, or has a pointer cursor and holds neither
 */
function isPlainlyControl(element) {
  const { control, editor } = selectors.structure;
  return element.matches(control) || (getComputedStyle(element).cursor === "pointer" && !element.querySelector(`${control}, ${editor}`));
}

/**
 * @param {Element} control
 * @returns {string[]} the names that the page gives it for the user
 */
export function labelsOf(control) {
  const labelledBy = (control.getAttribute("aria-labelledby") ?? "").split(" ").map((id) => document.getElementById(id)?.textContent);
  const attributes = ["aria-label", "title", "placeholder", "data-placeholder"].map((name) => control.getAttribute(name));
  const text = control.matches("[contenteditable], textarea") ? "" : labelOf(control);
  return [...attributes, ...labelledBy, text].flatMap((label) => (label?.trim() ? [label.trim()] : []));
}

/**
 * @param {Element} control
 * @returns {string[]} its labels, and the names that the site's authors gave it and its icons
 */
export function namesOf(control) {
  const icons = [...control.querySelectorAll("use")].map((icon) => icon.getAttribute("href")?.split("#")[1] ?? "");
  return [...labelsOf(control), control.getAttribute("data-testid") ?? "", ...icons];
}

/**
 * @param {string[]} names
 * @param {string[]} words Each must begin a word of a name, unless its script has no spaces.
 * @returns {boolean}
 */
export function mentions(names, words) {
  const text = ` ${names.join(" ").replace(/([a-z])([A-Z])/g, "$1 $2").replace(/[^\p{L}\p{N}]+/gu, " ").toLowerCase()}`;
  return words.some((word) => text.includes(`${/^[a-z]/i.test(word) ? " " : ""}${word.toLowerCase()}`));
}

/**
 * @param {string} text
 * @param {string[]} labels
 * @returns {boolean}
 */
export function isLabel(text, labels) {
  return labels.some((label) => label.toLowerCase() === text.toLowerCase());
}

/**
 * @param {Element} control
 * @returns {boolean} whether it may start voice, dictation, a purchase, or something else that cannot be undone
 */
export function mustNotPress(control) {
  return control.matches(selectors.structure.neverPress) || mentions(namesOf(control), selectors.labels.neverPress);
}

/**
 * A row's title. What follows it is a description or a notice.
 * @param {Element} element
 * @returns {string}
 */
export function firstText(element) {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const text = walker.currentNode.nodeValue?.trim();
    if (text) return text;
  }
  return "";
}

/**
 * Applies each test in turn, and skips one that would leave nothing.
 * @template T
 * @param {T[]} candidates
 * @param {((candidate: T) => unknown)[]} tests
 * @returns {T[]}
 */
export function narrow(candidates, tests) {
  return tests.reduce((left, test) => (left.length > 1 && left.some(test) ? left.filter(test) : left), candidates);
}
