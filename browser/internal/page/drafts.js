// Borrowing the composer. The site saves whatever is typed there as the user's
// draft, so the saved copy is noted before we type and is put back afterwards.
import { attachmentChips, composerEditors, composerForms } from "./composer.js";
import { removeChip } from "./controls.js";
import { selectors } from "./dom.js";
import { clearEditor, editorText, insertLiteral, pastePlain } from "./editor.js";
import { sendControl } from "./submit.js";
import { forgetUserTyping, userHasTyped } from "./user.js";

// The site may save a draft a moment after it changes, so the restore is repeated after this many milliseconds.
const lateSave = 1500;
// This many characters are enough to recognise a text in storage.
const sampleLength = 40;
// A text with fewer characters could be part of any value.
const shortText = 10;

/**
 * @typedef {object} Loan
 * @property {string} prompt our text
 * @property {string} setAside the user's draft that was in the composer
 * @property {Map<string, string>} before localStorage as it would be without our typing
 * @property {Set<string>} draftKeys
 * @property {boolean} held the prompt is on show for the user, and stays if the daemon stops
 * @property {boolean} pressed Send has been pressed
 * @property {boolean} ended
 */

/** @type {Loan | undefined} */
let loan;

// This event fires only for other tabs' writes, which must not be undone.
addEventListener("storage", ({ storageArea, key, newValue }) => {
  if (!loan || storageArea !== localStorage) return;
  if (key === null) return loan.before.clear();
  // From now on the key is the other tab's, whose next write we may not have heard of yet.
  if (loan.ended) loan.draftKeys.delete(key);
  if (newValue === null) loan.before.delete(key);
  else if (loan.ended || !isCopyOfPrompt(loan, key, newValue)) loan.before.set(key, newValue);
});

/**
 * A tab that loads while our prompt is the saved draft restores it, and then saves it again.
 * @param {Loan} loan
 * @param {string} key
 * @param {string} value what another tab has saved
 * @returns {boolean}
 */
function isCopyOfPrompt({ prompt, before }, key, value) {
  return value === prompt || prompt.length >= shortText && holdsText(value, prompt) && !holdsText(before.get(key), prompt);
}

// Our waiting prompt is not the user's to send, since the daemon would send it again. The gate
// blocks such a request too, but the browser lets it go if the daemon stops at that moment.
for (const type of ["pointerdown", "mousedown", "click", "keydown", "submit"]) {
  addEventListener(type, (event) => {
    if (!loan || loan.ended || loan.held || loan.pressed || userHasTyped() || !wouldSend(event)) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  }, { capture: true });
}

/**
 * @param {Event} event
 * @returns {boolean}
 */
function wouldSend(event) {
  /** @param {HTMLElement | undefined} part */
  const isTarget = (part) => event.target instanceof Node && Boolean(part?.contains(event.target));
  if (event instanceof SubmitEvent) return composerForms().some(isTarget);
  if (!(event instanceof KeyboardEvent)) return isTarget(sendControl());
  return event.key === "Enter" && !event.shiftKey && [...composerEditors(), sendControl()].some(isTarget);
}

/**
 * @param {string | undefined} value
 * @param {string} text
 * @returns {boolean} whether a stored value holds the text's first line, plainly or as JSON
 */
function holdsText(value, text) {
  const sample = [...text.trim().slice(0, 2 * sampleLength).split("\n")[0] ?? ""].slice(0, sampleLength).join("");
  return Boolean(value && sample && (value.includes(sample) || value.includes(JSON.stringify(sample).slice(1, -1))));
}

/**
 * @param {string} key
 * @returns {boolean}
 */
function isDraftKey(key) {
  return selectors.labels.draftStorage.some((word) => key.toLowerCase().includes(word.toLowerCase()));
}

/**
 * @param {string} draft
 * @returns {boolean} whether localStorage has the site's saved copy of a draft
 */
export function isDraftStored(draft) {
  return Object.entries(localStorage).some(([key, value]) => (isDraftKey(key) || draft.length >= shortText) && holdsText(value, draft));
}

/**
 * Call it before typing. Calling it again for the same prompt keeps what was noted.
 * @param {string} prompt
 * @param {string} setAside the user's draft that is about to be removed
 * @param {string} leftover an old prompt of ours that the site restored, which is not worth keeping
 */
export function borrowComposer(prompt, setAside, leftover) {
  forgetUserTyping();
  if (!loan || loan.ended) {
    const before = new Map(Object.entries(localStorage));
    loan = { prompt, setAside: "", before, draftKeys: new Set([...before.keys()].filter(isDraftKey)), held: false, pressed: false, ended: false };
  }
  loan.prompt = prompt;
  loan.setAside = setAside || loan.setAside;
  for (const [key, value] of loan.before) {
    if (holdsText(value, leftover)) loan.draftKeys.delete(key);
  }
}

/** @param {boolean} held */
export function setPromptHeld(held) {
  if (loan) loan.held = held;
}

/** Finds the site's saved draft by our text in it, in case its key has a name that we do not expect. */
function findDraftKeys() {
  for (const [key, value] of loan?.before ?? []) {
    if (loan && holdsText(localStorage.getItem(key) ?? "", loan.prompt) && !holdsText(value, loan.prompt)) loan.draftKeys.add(key);
  }
}

/** Call it just before Send is pressed, while our text is still saved as the draft. */
export function notePress() {
  findDraftKeys();
  if (loan) loan.pressed = true;
}

/** Puts the site's saved drafts back as they were, now and once more. */
export function restoreSavedDrafts() {
  const current = loan;
  putDraftsBack();
  setTimeout(() => loan === current && putDraftsBack(), lateSave);
}

/** What the user has typed here since we began is newer, and wins. */
function putDraftsBack() {
  if (!loan || userHasTyped()) return;
  for (const key of loan.draftKeys) {
    const value = loan.before.get(key);
    if (value !== undefined && localStorage.getItem(key) !== value) localStorage.setItem(key, value);
  }
  for (const [key, value] of Object.entries(localStorage)) {
    if (!loan.before.has(key) && isDraftKey(key) && holdsText(value, loan.prompt)) localStorage.removeItem(key);
  }
}

// After a blocked send the site saves our text again, which can be just before we close the page.
addEventListener("pagehide", () => loan?.ended && putDraftsBack());

/**
 * Writes text into an empty composer, where the site saves it as a draft.
 * @param {string} text
 * @returns {Promise<void>}
 */
export async function writeDraft(text) {
  const isEmpty = () => composerEditors().every((editor) => editorText(editor).trim() === "");
  if (isEmpty()) await pastePlain(text);
  if (isEmpty()) await insertLiteral(text);
}

/**
 * Ends the loan.
 * @param {boolean} clear whether the composer still holds our text, which is then removed
 * @param {string} retype a draft of the user's to write into the composer again
 * @returns {Promise<void>}
 */
export async function returnComposer(clear, retype) {
  if (!loan || loan.ended) return;
  loan.ended = true;
  findDraftKeys();
  if (clear) await clearEditor();
  if (retype) await writeDraft(retype);
  restoreSavedDrafts();
}

/**
 * With no daemon there is no send gate. If the user sent our waiting prompt, the daemon would send it again when it is back.
 * @returns {Promise<void>}
 */
export async function removeWaitingPrompt() {
  if (!loan || loan.ended || loan.held || userHasTyped()) return;
  for (const chip of loan.pressed ? [] : attachmentChips()) removeChip(chip.ariaLabel ?? "");
  await returnComposer(composerEditors().length === 1, loan.pressed ? "" : loan.setAside);
}
