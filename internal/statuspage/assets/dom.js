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
  const shown = element.textContent ?? "";
  if (shown === text) return;
  // Adding to the text keeps what the user has selected in it.
  if (element.firstChild instanceof Text && text.startsWith(shown)) element.firstChild.appendData(text.slice(shown.length));
  else element.textContent = text;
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
  const wanted = new Set(keys);
  const rows = new Map(rowsOf(list).map((row) => [row.dataset.key ?? "", row]));
  for (const [key, row] of rows) {
    if (!wanted.has(key)) row.remove();
  }
  let next = list.firstElementChild;
  items.forEach((item, index) => {
    const row = rows.get(keys[index]) ?? find("li", copyOf(template));
    row.dataset.key = keys[index];
    fill(row, item);
    if (row === next) next = row.nextElementSibling;
    else list.insertBefore(row, next);
  });
}

/** @param {HTMLElement} list */
export const rowsOf = (list) => /** @type {HTMLElement[]} */ ([...list.children]);

/** @param {string} selector a template's */
export function copyOf(selector) {
  /** @type {HTMLTemplateElement} */
  const template = find(selector);
  return document.importNode(template.content, true);
}

/**
 * Shows some of a row's buttons, each labelled with what it acts on.
 * @param {HTMLElement} row
 * @param {string} subject
 * @param {Record<string, boolean>} offered by action
 */
export function offerActions(row, subject, offered) {
  for (const [action, shown] of Object.entries(offered)) {
    const button = find(`[data-action=${action}]`, row);
    button.hidden = !shown;
    button.ariaLabel = `${button.textContent}: ${subject.slice(0, 60)}`;
  }
  find(":scope > .actions", row).hidden = !Object.values(offered).includes(true);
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
