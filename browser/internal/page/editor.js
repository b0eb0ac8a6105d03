// Reading and writing the composer's editor.
import { composerEditors } from "./composer.js";
import { selectors } from "./dom.js";
import { setDaemonTyping } from "./user.js";

// Stands for a chip that the editor has drawn in place of an address. chatgpt.CompareDraft knows it.
const addressChip = "\ufffc";

// The site turns a longer paste into an attachment.
const pastePiece = /(?:[^\n]{0,100}\n?){1,50}/gu;

/**
 * The editor's text. textContent drops line breaks and innerText invents some.
 * @param {Element} editor
 * @returns {string}
 */
export function editorText(editor) {
  if (editor instanceof HTMLTextAreaElement) return editor.value;
  /** @type {string[]} */
  const pieces = [];
  let blocks = 0;
  /** @param {Node} parent */
  const walk = (parent) => {
    for (let node = parent.firstChild; node; node = node.nextSibling) {
      if (node instanceof Text) {
        pieces.push(node.data);
      } else if (node instanceof Element && isAddressChip(node)) {
        pieces.push(addressChip);
      } else if (node instanceof Element && !node.matches(selectors.notText)) {
        if (node.localName === "br" ? !endsBlock(node, editor) : isBlock(node, editor) && (blocks++ > 0 || pieces.length > 0)) pieces.push("\n");
        walk(node);
      }
    }
  };
  walk(editor);
  return pieces.join("");
}

/**
 * @param {Element} element
 * @param {Element} editor
 * @returns {boolean} whether it begins a line. An editor with no code of its own makes a div for each.
 */
function isBlock(element, editor) {
  return element.localName === "p" || (element.localName === "div" && element.parentElement === editor && !element.querySelector("p"));
}

/**
 * @param {Element} element
 * @param {Element} editor
 * @returns {boolean} whether it is the last thing in its block, where a break adds no line
 */
function endsBlock(element, editor) {
  const parent = element.parentElement;
  return !element.nextSibling && (!parent || parent === editor || isBlock(parent, editor) || endsBlock(parent, editor));
}

/**
 * A chip's text is a title, or a shortened address. A plain link's text is the address as it was typed.
 * @param {Element} element
 * @returns {boolean}
 */
function isAddressChip(element) {
  if (!element.matches(selectors.addressChip) || element.matches(selectors.notText) || element.querySelector(selectors.tools.pill)) return false;
  const text = element.textContent ?? "";
  return text.trim() !== "" && !(element.matches("a[href]") && !element.matches("[contenteditable='false']") && element.getAttribute("href")?.replace(/\/$/, "").endsWith(text.replace(/\/$/, "")));
}

// The daemon knows this class by its name, and prepares the page again.
class PageChanged extends Error {}

/** @returns {HTMLElement} */
function focusedEditor() {
  const [editor, other] = composerEditors();
  if (!editor || other) throw new PageChanged("the page does not have exactly one editor");
  editor.focus({ preventScroll: true });
  return editor;
}

/** @returns {boolean} whether the next key will go to the real editor */
export function focusEditor() {
  return focusedEditor().contains(document.activeElement);
}

/** @returns {HTMLElement} */
function selectEditor() {
  const editor = focusedEditor();
  document.execCommand("selectAll");
  return editor;
}

/**
 * Replaces the editor's content.
 * @param {string} text for a textarea
 * @param {string} command for any other editor
 * @param {string} [value]
 */
function edit(text, command, value) {
  const editor = selectEditor();
  setDaemonTyping(true);
  if (editor instanceof HTMLTextAreaElement) {
    editor.value = text;
    editor.dispatchEvent(new InputEvent("input", { bubbles: true, inputType: "insertText" }));
  } else {
    document.execCommand(command, false, value);
  }
  setDaemonTyping(false);
}

/**
 * Lets the editor take in a change, and redraw it in its own way.
 * @returns {Promise<void>}
 */
function editorSettled() {
  return new Promise((resolve) => setTimeout(resolve));
}

/** @returns {Promise<void>} */
export async function clearEditor() {
  edit("", "delete");
  await editorSettled();
}

/**
 * Inserts text under the mark that the site puts on pasted plain text, which
 * keeps it from being escaped as Markdown.
 * @param {string} text
 * @returns {Promise<void>}
 */
export async function insertLiteral(text) {
  const span = document.createElement("span");
  span.setAttribute("data-prompt-literal-paste", "");
  text.split("\n").forEach((line, index) => {
    if (index > 0) span.append(document.createElement("br"));
    span.append(line);
  });
  // The browser takes a final break for the end of the line that it is on.
  if (text.endsWith("\n")) span.append(document.createElement("br"));
  edit(text, "insertHTML", span.outerHTML);
  await editorSettled();
}

/**
 * Inserts one line under the mark. ProseMirror takes a lone piece of text for typing and drops
 * its mark, so the line goes in with a break after it, which is then deleted.
 * @param {string} line
 * @returns {Promise<void>}
 */
export async function insertLiteralLine(line) {
  if (focusedEditor() instanceof HTMLTextAreaElement) return insertLiteral(line);
  await insertLiteral(`${line}\n`);
  setDaemonTyping(true);
  document.execCommand("delete");
  setDaemonTyping(false);
  await editorSettled();
}

/**
 * Pastes text as the paste-as-plain-text shortcut does.
 * @param {string} text
 * @returns {Promise<void>}
 */
export async function pastePlain(text) {
  const editor = selectEditor();
  // Only the browser can paste into a textarea.
  if (editor instanceof HTMLTextAreaElement) return insertLiteral(text);
  const mac = navigator.platform.startsWith("Mac");
  const keys = { key: "V", code: "KeyV", keyCode: 86, shiftKey: true, ctrlKey: !mac, metaKey: mac, bubbles: true, cancelable: true };
  for (const [piece] of text.matchAll(pastePiece)) {
    if (!piece) continue;
    const clipboardData = new DataTransfer();
    clipboardData.setData("text/plain", piece);
    editor.dispatchEvent(new KeyboardEvent("keydown", keys));
    editor.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
    editor.dispatchEvent(new KeyboardEvent("keyup", keys));
  }
  await editorSettled();
}
