// Finding the composer and its editor: by selectors, or else by what they are.
import { currentLayout, isInside, learned, selectors, shown, variantsOf } from "./dom.js";
import { labelsOf, mentions, narrow } from "./names.js";

// A composer reaches no more pixels than this above and below its editor.
const composerMargin = 160;

/** @type {WeakSet<Element>} */
const editorsSeen = new WeakSet();

/**
 * The site changes one part at a time, so another layout's selector may fit.
 * @param {import("./dom.js").ComposerPart} part
 * @returns {string[]} the selectors of a part, in the order to try them
 */
export function partVariants(part) {
  const layout = currentLayout();
  const groups = new Set([selectors.composer, ...(layout ? [layout] : []), ...selectors.layouts]);
  return [...groups].flatMap((group) => variantsOf(group, part));
}

/**
 * @param {string[]} variants
 * @param {(selector: string) => HTMLElement[]} find
 * @returns {HTMLElement[]} what the first variant that finds anything finds
 */
export function firstFound(variants, find) {
  for (const variant of variants) {
    const found = find(variant);
    if (found.length > 0) return found;
  }
  return [];
}

/**
 * A project's chat can hold a second composer with no size, and an old draft in it.
 * @param {HTMLElement} element
 * @returns {boolean}
 */
function hasSize(element) {
  const { width, height } = element.getBoundingClientRect();
  return width > 0 && height > 0;
}

/** @returns {HTMLElement[]} the elements that hold an editor and its controls. They need not be forms. */
export function composerForms() {
  // A form inside a turn edits an old message.
  const known = firstFound(partVariants("form"), (selector) => shown(selector).filter((form) => !isInside(form, "turn") && hasSize(form)));
  return known.length > 0 ? known : editorsAnywhere().map(composerAround);
}

/**
 * @param {HTMLElement} editor
 * @returns {HTMLElement} its form, or else the largest box that closely surrounds it
 */
function composerAround(editor) {
  const inner = editor.getBoundingClientRect();
  /** @param {HTMLElement} box */
  const surroundsClosely = (box) => {
    const { top, bottom } = box.getBoundingClientRect();
    const isClose = inner.top - top <= composerMargin && bottom - inner.bottom <= composerMargin;
    return isClose && !box.matches("main, body") && !box.querySelector(`nav, header, ${selectors.structure.message}`);
  };
  let box = editor;
  while (box.parentElement && surroundsClosely(box.parentElement)) box = box.parentElement;
  return editor.closest("form") ?? box;
}

/**
 * @param {HTMLElement} editor
 * @returns {boolean}
 */
function takesFiles(editor) {
  return Boolean(composerAround(editor).querySelector("input[type='file']"));
}

/**
 * Leaves out search boxes, hidden copies, and the parts of a message that can be edited.
 * @param {HTMLElement} editor
 * @returns {boolean}
 */
function mayBeComposer(editor) {
  const { structure, dialog, standIn, labels } = selectors;
  if (isInside(editor, "turn") || editor.closest(`${structure.notComposer}, ${structure.message}, ${dialog}, ${standIn}`)) return false;
  const box = composerAround(editor);
  // A composer's own label can speak of search while that tool is on.
  if (!hasSize(box) || !hasSize(editor) || (mentions(labelsOf(editor), labels.search) && !takesFiles(editor))) return false;
  // One that has text already could be a code block or a document in an answer, so it needs another sign.
  const isEmpty = (editor instanceof HTMLTextAreaElement ? editor.value : editor.textContent)?.trim() === "";
  if (isEmpty || box.matches("form") || takesFiles(editor) || (learned.editor && editor.matches(learned.editor))) editorsSeen.add(editor);
  return editorsSeen.has(editor);
}

/** @returns {HTMLElement[]} the editors of a page whose form no selector finds */
function editorsAnywhere() {
  const given = firstFound(variantsOf(selectors.composer, "editor"), (selector) => shown(selector).filter(hasSize));
  if (given.length > 0) return given;
  // While the page shows its stand-in, any other text box is something else.
  return shown(selectors.standIn).length > 0 ? [] : likeliest(shown(selectors.structure.editor).filter(mayBeComposer));
}

/**
 * @param {HTMLElement[]} editors
 * @returns {HTMLElement[]}
 */
function likeliest(editors) {
  return narrow(editors, [
    takesFiles,
    (editor) => learned.editor && editor.matches(learned.editor),
    (editor) => partVariants("editor").some((selector) => editor.matches(selector)),
  ]);
}

/**
 * @param {HTMLElement[]} [forms]
 * @returns {HTMLElement[]}
 */
export function composerEditors(forms = composerForms()) {
  /** @param {string} selector */
  const inForms = (selector) => shown(selector).filter((editor) => forms.some((form) => form.contains(editor)) && hasSize(composerAround(editor)));
  const known = firstFound(partVariants("editor"), inForms);
  return known.length > 0 ? known : likeliest(inForms(selectors.structure.editor).filter(mayBeComposer));
}

/**
 * A chip has no role of its own, so only a selector finds it. The send gate sees the file all the same.
 * @param {HTMLElement[]} [forms]
 * @returns {HTMLElement[]}
 */
export function attachmentChips(forms = composerForms()) {
  const layout = currentLayout();
  return layout ? forms.flatMap((form) => shown(layout.attachment, form)) : [];
}
