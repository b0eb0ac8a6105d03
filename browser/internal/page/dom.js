// Finding things on the page. Every script here runs in an isolated world, so
// the site's globals cannot clash with ours. Scripts report what they see; Go decides.

/** @typedef {Omit<typeof import("./selectors.json"), "waits">} BuiltIn */
/**
 * The data as the scripts use it. A selector is the variant that fits the page, and other values keep all their variants.
 * @template T
 * @typedef {{[K in keyof T]: K extends `${string}Id` ? string[] : T[K] extends string | string[] | never[] ? string : InUse<T[K]>}} InUse
 */
/** @typedef {InUse<BuiltIn["layouts"][number]>} Layout */
/** @typedef {"form" | "editor" | "send" | "stop"} ComposerPart */
/**
 * @typedef {InUse<Omit<BuiltIn, "layouts" | "labels" | "paths">> & Pick<BuiltIn, "labels">
 *   & {layouts: Layout[], paths: {backend: string[], session: string[]}}} Selectors
 */

/** @type {Selectors} */
export let selectors;

/** The selectors that the last send needed, which the daemon found by itself. @type {Partial<Record<ComposerPart, string>>} */
export let learned;

/** @type {WeakMap<object, Record<string, string[]>>} */
const variantLists = new WeakMap();

/**
 * @param {{layouts: object[], labels: object, paths: object}} data with a list of variants for every selector
 * @param {typeof learned | null} learnedSelectors
 */
export function configure({ layouts, labels, paths, ...rest }, learnedSelectors) {
  selectors = /** @type {Selectors} */ (Object.assign(withVariants(rest), { layouts: layouts.map(withVariants), labels, paths }));
  learned = learnedSelectors ?? {};
}

/**
 * @param {object} group
 * @returns {object} a copy whose selectors each read as the first variant that matches something
 */
function withVariants(group) {
  const copy = {};
  variantLists.set(copy, /** @type {Record<string, string[]>} */ (group));
  for (const [key, value] of Object.entries(group)) {
    const plain = Array.isArray(value) || typeof value === "string" ? value : withVariants(value);
    const isSelector = Array.isArray(value) && !key.endsWith("Id");
    Object.defineProperty(copy, key, { enumerable: true, get: isSelector ? variantChooser(value) : () => plain });
  }
  return copy;
}

/**
 * @param {string[]} variants
 * @returns {() => string} The choice holds until the running script yields, since the page cannot change before that.
 */
function variantChooser(variants) {
  /** @type {string | undefined} */
  let chosen;
  return () => {
    if (variants.length < 2) return variants[0] ?? ":not(*)";
    if (!chosen) queueMicrotask(() => (chosen = undefined));
    chosen ??= variants.find((variant) => [...document.querySelectorAll(variant)].some((element) => element.checkVisibility()));
    return (chosen ??= variants.find((variant) => document.querySelector(variant)) ?? variants[0]);
  };
}

/**
 * @param {object} group a part of selectors
 * @param {string} key
 * @returns {string[]}
 */
export function variantsOf(group, key) {
  return variantLists.get(group)?.[key] ?? [];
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
  return selectors.layouts.some((layout) => variantsOf(layout, part).some((variant) => element.closest(variant)));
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
  return !element.matches(":disabled, [disabled], [aria-disabled='true']");
}
