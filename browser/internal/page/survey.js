// What doctor wants to know of a page, as the Survey of snapshot.go.
import { composerForms } from "./composer.js";
import { currentLayout, isShown, labelOf, lastShown, selectors, shown } from "./dom.js";
import { partsOfLastAnswer } from "./inspect.js";

const maxOutlineLines = 400;
// The values of these are the site's own words for a kind of thing.
const kindAttributes = ["role", "type", "class", "contenteditable", "data-testid", "aria-haspopup", "aria-pressed", "aria-checked", "aria-disabled"];

/**
 * Whether a name is fit for a public report: a run of digits may be part of an id.
 * @param {string} name
 * @returns {boolean}
 */
function isPlainName(name) {
  return /^[A-Za-z_][\w-]{0,47}$/.test(name) && name.replace(/\D/g, "").length <= 3;
}

/**
 * @param {Element} element
 * @returns {string}
 */
function outlineLine(element) {
  const attributes = element.getAttributeNames().filter(isPlainName).map((name) => {
    const words = kindAttributes.includes(name) ? (element.getAttribute(name) ?? "").split(/\s+/).filter(isPlainName) : [];
    return words.length > 0 ? `${name}="${words.slice(0, 6).join(" ")}"` : name;
  });
  return `<${[element.localName, ...attributes].join(" ")}>`;
}

/**
 * The markup of the page's forms with no text, and nothing from inside an editor.
 * @returns {string[]}
 */
export function outlineForms() {
  /** @type {string[]} */
  const lines = [];
  /** @type {(element: Element, depth: number) => void} */
  const walk = (element, depth) => {
    if (lines.length >= maxOutlineLines) return;
    lines.push(" ".repeat(depth) + outlineLine(element));
    if (element.matches("svg, [contenteditable]")) return;
    for (const child of element.children) walk(child, depth + 1);
  };
  const editors = shown("[contenteditable], textarea");
  // Should the site give up forms, an editor's near surroundings stand in.
  const surroundings = editors.map((editor) => editor.closest("form") ?? editor.parentElement?.parentElement ?? editor);
  const roots = [...new Set([...composerForms(), ...surroundings])];
  for (const root of roots.filter((inner) => !roots.some((outer) => outer !== inner && outer.contains(inner)))) walk(root, 0);
  return lines;
}

/** @returns {string[]} the names of the data attributes anywhere on the page */
function dataAttributeNames() {
  const names = new Set([...document.querySelectorAll("body *")].flatMap((element) => element.getAttributeNames()));
  return [...names].filter((name) => name.startsWith("data-") && isPlainName(name)).sort();
}

/**
 * How many elements each selector matches, by its key in the data.
 * @param {import("./dom.js").Layout | undefined} layout
 * @returns {Record<string, number>}
 */
function countMatches(layout) {
  /** @type {Record<string, number>} */
  const counts = {};
  /** @type {(prefix: string, group: object) => void} */
  const count = (prefix, group) => {
    for (const [key, value] of Object.entries(group)) {
      if (["name", "labels", "paths", "layouts"].includes(key)) continue;
      if (typeof value === "string") counts[prefix + key] = document.querySelectorAll(value).length;
      else if (Array.isArray(value)) counts[prefix + key] = document.querySelectorAll(value.map((name) => `[${name}]`).join()).length;
      else count(`${prefix}${key}.`, value);
    }
  };
  count("", selectors);
  if (layout) count(`${layout.name}.`, layout);
  return counts;
}

export function survey() {
  const layout = currentLayout();
  const prompt = layout && lastShown(layout.prompt);
  /** @param {"answerText" | "answerActions"} part */
  const ofAnswer = (part) => (layout ? partsOfLastAnswer(layout, part, prompt).filter(isShown) : []);
  const texts = ofAnswer("answerText");
  return {
    matches: countMatches(layout),
    turns: layout ? shown(layout.turn).length : 0,
    answer: texts.filter((text) => !texts.some((other) => other !== text && other.contains(text))).map(labelOf).join("\n"),
    finished: ofAnswer("answerActions").length > 0,
    outline: outlineForms(),
    dataAttributes: dataAttributeNames(),
  };
}
