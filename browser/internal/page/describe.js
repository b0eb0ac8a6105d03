// Making a selector for an element, from what is likely to outlast the site's next build.
import { selectors, shown } from "./dom.js";

// These attributes and classes tell a control's state or its content, and not what it is.
const changingAttribute = /^(class|style|id|tabindex|disabled|dir|value|aria-(?!label$|haspopup$).*|data-(state|disabled|highlighted|selected.*|.*id))$/;
const changingClass = /focus|hover|active|empty|open|selected|abled|ready|loading|busy|visible|hidden/i;

/**
 * Build tools make names such as "Root-XCKS7O", "css-1x2y3z", "kQzXbw" and "_r_b2_".
 * @param {string} name
 * @returns {boolean} whether it is made of words
 */
function isHandWritten(name) {
  const words = name.replace(/([a-z])([A-Z][a-z]{2})/g, "$1 $2").split(/[-_ ]+/).filter(Boolean);
  const isWord = (/** @type {string} */ word) => /^[A-Z]?[a-z]+$/.test(word) && (word.length < 4 || /[aeiouy]/.test(word)) && !/[^aeiouy]{5}/.test(word);
  return name.length <= 48 && !/^(css|sc|jsx|radix)-/.test(name) && words.some((word) => word.length > 2) && words.every(isWord);
}

/**
 * @param {Element} element
 * @param {string} name
 * @returns {string[]} a test of the attribute, or none if it looks generated
 */
function attributeTest(element, name) {
  const value = element.getAttribute(name);
  if (value === null || !isHandWritten(name)) return [];
  const isLabel = name === "aria-label" || name === "title";
  if (isLabel ? value.length <= 40 : isHandWritten(value)) return [`[${name}=${JSON.stringify(value)}]`];
  return value === "" ? [`[${name}]`] : [];
}

/**
 * @param {Element} element
 * @returns {string[]} a test for its icon
 */
function iconTest(element) {
  const icon = element.querySelector("use, path");
  const sprite = /#[\w-]+$/.exec(icon?.getAttribute("href") ?? "")?.[0];
  const path = icon?.getAttribute("d")?.slice(0, 16);
  // The depth keeps the element's ancestors from matching too.
  let steps = "> ";
  for (let parent = icon?.parentElement; parent && parent !== element; parent = parent.parentElement) steps += "* > ";
  if (sprite) return [`:has(${steps}use[href$="${sprite}"])`];
  return path ? [`:has(${steps}path[d^=${JSON.stringify(path)}])`] : [];
}

/**
 * @param {Element} element
 * @returns {string[]} what could tell it from others, the most lasting first
 */
function featuresOf(element) {
  const tests = (/** @type {string[]} */ names) => names.flatMap((name) => attributeTest(element, name));
  const data = element.getAttributeNames().filter((name) => name.startsWith("data-") && !changingAttribute.test(name) && !changingClass.test(name) && !name.includes("placeholder"));
  const named = [...tests(["data-testid"]), ...(isHandWritten(element.id) ? [`#${CSS.escape(element.id)}`] : [])];
  const classes = [...element.classList].filter((name) => isHandWritten(name) && !changingClass.test(name)).map((name) => `.${CSS.escape(name)}`);
  // An editor's label can name the user's project, and the values of a box's attributes can differ from page to page.
  if (element.matches("[contenteditable], textarea") || element.querySelector(`${selectors.structure.control}, ${selectors.structure.editor}`)) {
    return [...named, ...data.filter(isHandWritten).map((name) => `[${name}]`), ...tests(["name", "contenteditable"]), ...classes];
  }
  return [...named, ...tests([...data, "name", "aria-label", "title"]), ...iconTest(element), ...classes, ...tests(["aria-haspopup"])];
}

/**
 * @param {HTMLElement} element
 * @param {ParentNode} root where it must be the only match on show
 * @param {Element[]} [others] elements that it must not match either
 * @returns {string} a selector that does not depend on the element's place, or ""
 */
export function selectorByFeatures(element, root, others = []) {
  const features = featuresOf(element).slice(0, 12);
  // Alone, these say too little: the next new button would match them too.
  const kinds = ["role", "type"].flatMap((name) => attributeTest(element, name));
  const pairs = features.flatMap((first, at) => [...features.slice(at + 1), ...kinds].map((second) => first + second));
  const candidates = [...features, ...pairs, ...(element.localName === "textarea" ? [""] : [])].map((test) => element.localName + test);
  return candidates.find((selector) => isOnlyMatch(selector, element, root) && !others.some((other) => other.matches(selector))) ?? "";
}

/**
 * @param {string} selector
 * @param {HTMLElement} element
 * @param {ParentNode} root
 * @returns {boolean}
 */
function isOnlyMatch(selector, element, root) {
  const matches = shown(selector, root);
  return matches.length === 1 && matches[0] === element;
}

/**
 * @param {HTMLElement} element
 * @param {ParentNode} root
 * @param {Element[]} [others]
 * @returns {string} a selector by its features, or else by its place below the nearest ancestor that has some
 */
export function selectorOf(element, root, others = []) {
  const own = selectorByFeatures(element, root, others);
  const parent = element.parentElement;
  if (own || !parent || element.matches("body") || (element.matches("main, nav, header") && isOnlyMatch(element.localName, element, root))) {
    return own || element.localName;
  }
  // Counting from the end holds when messages are added above.
  const twins = [...parent.children].filter((child) => child.localName === element.localName);
  const place = twins.length > 1 ? `:nth-last-of-type(${twins.length - twins.indexOf(element)})` : "";
  return `${selectorOf(parent, document)} > ${element.localName}${place}`;
}
