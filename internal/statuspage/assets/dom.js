// The page changes in place, so that focus, selection and open rows outlast each refresh.

/**
 * @template {HTMLElement} [T=HTMLElement]
 * @param {string} selector
 * @param {ParentNode} [within]
 * @returns {T}
 */
export function find(selector, within = document) {
  const element = within.querySelector(selector);
  if (!element) throw new Error(`the page has no ${selector}`);
  return /** @type {T} */ (element);
}

/**
 * @param {HTMLElement} element
 * @param {string} text
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/**
 * Sets the text of several elements, each named by a selector.
 * @param {Record<string, string>} texts
 * @param {ParentNode} [within]
 */
export function write(texts, within = document) {
  for (const [selector, text] of Object.entries(texts)) setText(find(selector, within), text);
}

/**
 * Makes a list hold one row for each item, and keeps the rows that it already has.
 * @template T
 * @param {HTMLElement} list
 * @param {string} template the selector of a row's template
 * @param {T[]} items
 * @param {(item: T, index: number) => string} keyOf
 * @param {(row: HTMLElement, item: T) => void} fill
 */
export function showRows(list, template, items, keyOf, fill) {
  const keys = items.map(keyOf);
  const rows = new Map([...list.querySelectorAll("li")].map((row) => [row.dataset.key ?? "", row]));
  for (const [key, row] of rows) {
    if (keys.includes(key)) continue;
    if (row.contains(document.activeElement)) list.parentElement?.querySelector("h2")?.focus();
    row.remove();
  }
  items.forEach((item, index) => {
    const row = rows.get(keys[index]) ?? newRow(template);
    row.dataset.key = keys[index];
    fill(row, item);
    if (list.children[index] !== row) list.insertBefore(row, list.children[index] ?? null);
  });
}

/** @param {string} selector */
function newRow(selector) {
  /** @type {HTMLTemplateElement} */
  const template = find(selector);
  return document.importNode(find("li", template.content), true);
}

/**
 * Runs a button's work once at a time. The button is not disabled, since it would lose the focus.
 * @param {HTMLElement} button
 * @param {() => Promise<void>} work
 */
export async function whileBusy(button, work) {
  if (button.ariaDisabled === "true") return;
  button.ariaDisabled = "true";
  try {
    await work();
  } finally {
    button.ariaDisabled = null;
  }
}
