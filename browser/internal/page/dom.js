// Finding things on the page. Every script here runs in an isolated world, so
// the site's globals cannot clash with ours. Scripts report what they see; Go decides.

/** @typedef {typeof import("./selectors.json")} Selectors */
/** @typedef {Selectors["layouts"][number]} Layout */

/** @type {Selectors} */
export let selectors;

/** @param {Selectors} value */
export function configure(value) {
  selectors = value;
}

/**
 * @param {string[]} candidates
 * @returns {string[]} those that this browser does not take as selectors
 */
export function invalidSelectors(candidates) {
  const empty = document.createDocumentFragment();
  return candidates.filter((candidate) => {
    try {
      // Both forms are used. The first alone would close an open bracket by itself.
      empty.querySelector(candidate);
      return !CSS.supports(`selector(:is(${candidate}))`);
    } catch {
      return true;
    }
  });
}

/**
 * Whether the element is rendered, and not on a page that the app keeps mounted.
 * @param {Element} element
 * @returns {element is HTMLElement}
 */
export function isShown(element) {
  return element instanceof HTMLElement && !element.closest(selectors.inactive) && element.checkVisibility({ visibilityProperty: true });
}

/**
 * @param {string} selector
 * @param {ParentNode} [root]
 * @returns {HTMLElement[]}
 */
export function shown(selector, root = document) {
  return [...root.querySelectorAll(selector)].filter(isShown);
}

/**
 * @param {string} selector
 * @returns {HTMLElement | undefined}
 */
export function lastShown(selector) {
  return [...document.querySelectorAll(selector)].findLast(isShown);
}

/**
 * One layout per lookup: a union of selectors can count a thing twice.
 * @returns {Layout | undefined}
 */
export function currentLayout() {
  return selectors.layouts.find((layout) => document.querySelector(layout.marker));
}

/**
 * Whether the element is in a turn or in a message's text, by any layout's selectors.
 * @param {Element} element
 * @param {"turn" | "content"} part
 * @returns {boolean}
 */
export function isInside(element, part) {
  return selectors.layouts.some((layout) => element.closest(layout[part]));
}

/**
 * A project's chat can hold a second form with no size, and an old draft in it.
 * @param {HTMLElement} element
 * @returns {boolean}
 */
function hasSize(element) {
  const { width, height } = element.getBoundingClientRect();
  return width > 0 && height > 0;
}

/**
 * The composer's forms. One inside a turn edits an old message.
 * @param {Layout | undefined} layout
 * @returns {HTMLElement[]}
 */
export function composerForms(layout) {
  const known = layout ? shown(layout.form).filter((form) => !form.closest(layout.turn) && hasSize(form)) : [];
  return known.length > 0 ? known : formsByStructure();
}

/**
 * Forms that hold an editor. Of several, those that take files: the form that
 * edits an old message does not.
 * @returns {HTMLElement[]}
 */
function formsByStructure() {
  const forms = shown(selectors.structure.form).filter(
    (form) => !isInside(form, "turn") && !form.closest(selectors.dialog) && hasSize(form) && partsByStructure("editor", form).length > 0,
  );
  const takingFiles = forms.filter((form) => form.querySelector("input[type='file']"));
  return takingFiles.length > 0 ? takingFiles : forms;
}

/** @typedef {"editor" | "send" | "stop" | "attachment"} Part */

/**
 * @param {Part} part
 * @param {HTMLElement} form
 * @returns {HTMLElement[]}
 */
function partsByStructure(part, form) {
  // A chip has no role of its own. The send gate sees the file all the same.
  if (part === "attachment") return [];
  const found = shown(selectors.structure[part], form).filter((element) => !element.closest(selectors.structure.notComposer));
  // Of two submit controls, either might do something else.
  return part === "send" && found.length > 1 ? [] : found;
}

/**
 * A part of the composer, by the layout's selector or else by structure.
 * @param {Part} part
 * @param {Layout | undefined} [layout]
 * @param {HTMLElement[]} [forms]
 * @returns {HTMLElement[]}
 */
export function composerParts(part, layout = currentLayout(), forms = composerForms(layout)) {
  const known = layout ? forms.flatMap((form) => shown(layout[part], form)) : [];
  const found = known.length > 0 ? known : forms.flatMap((form) => partsByStructure(part, form));
  if (part !== "send") return found;
  const stops = composerParts("stop", layout, forms);
  return found.filter((button) => !stops.includes(button));
}

/**
 * @param {Element} element
 * @returns {string}
 */
export function labelOf(element) {
  return (element.textContent ?? "").replace(/\s+/g, " ").trim();
}

/**
 * @param {HTMLElement} element
 * @returns {boolean}
 */
export function isEnabled(element) {
  return !element.matches(":disabled, [aria-disabled='true']");
}
