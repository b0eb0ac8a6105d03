// What the page shows, as the Snapshot of snapshot.go.
import { attachmentChips, composerEditors, composerForms, partVariants } from "./composer.js";
import { readControls } from "./controls.js";
import { currentLayout, isEnabled, isInside, labelOf, lastShown, selectors, shown, variantsOf } from "./dom.js";
import { editorText } from "./editor.js";
import { newChatControl } from "./enter.js";
import { readLabelledButtons, readNotices, saysLoadFailure, showsChallenge } from "./notices.js";
import { clickPoint } from "./press.js";
import { controlsFromText, noteComposer, sendControl, stopControl } from "./submit.js";
import { userHasClicked, userHasTyped } from "./user.js";

// After a look, the page is left alone for this many times what the look took.
const restFactor = 4;
let lastReported = "";

/**
 * The two buttons of the Chat/Work switch. Layout C's group is known only by a
 * label that is translated, so finding it by structure is no sign of a change.
 * @param {import("./dom.js").Layout | undefined} layout
 * @returns {HTMLElement[]}
 */
function modeButtons(layout) {
  const known = layout ? shown(layout.modeButton) : [];
  if (known.length > 0) return known;
  const pairs = [...document.querySelectorAll(selectors.structure.modeSwitch)]
    .filter((group) => group.querySelector(selectors.structure.modeButton) && !group.closest(selectors.notNotice))
    .filter((group) => !group.closest(selectors.dialog) && !isInside(group, "turn"))
    .map((group) => shown(selectors.structure.modeButton, group))
    .filter((buttons) => buttons.length === 2 && buttons.every(labelOf));
  const named = pairs.find((buttons) => buttons.some((button) => selectors.labels.work.includes(labelOf(button))));
  return named ?? (pairs.length === 1 ? pairs[0] : []);
}

/**
 * Chat is told by its mark, by either label, or else by coming first.
 * @param {HTMLElement[]} buttons
 * @returns {HTMLElement | undefined}
 */
function chatButton(buttons) {
  return (
    buttons.find((button) => button.dataset.tppToggleValue === "chatgpt" || selectors.labels.chat.includes(labelOf(button))) ??
    buttons.find((button) => !selectors.labels.work.includes(labelOf(button)))
  );
}

/**
 * @param {import("./dom.js").Layout | undefined} layout
 * @param {HTMLElement | undefined} editor
 * @returns {"" | "chat" | "work"}
 */
function composerMode(layout, editor) {
  if (selectors.labels.workEditor.includes(editor?.getAttribute("aria-label") ?? "")) return "work";
  const buttons = modeButtons(layout);
  const on = buttons.find((button) => button.matches("[aria-pressed='true'], [aria-checked='true']"));
  if (!on) return "";
  return on === chatButton(buttons) ? "chat" : "work";
}

/**
 * The matches that come after the last prompt.
 * @param {import("./dom.js").Layout} layout
 * @param {"answer" | "answerText" | "answerActions"} part
 * @param {HTMLElement | undefined} prompt
 * @returns {Element[]}
 */
export function partsOfLastAnswer(layout, part, prompt) {
  const all = [...document.querySelectorAll(layout[part])];
  const before = all.findLastIndex((element) => prompt && !(prompt.compareDocumentPosition(element) & Node.DOCUMENT_POSITION_FOLLOWING));
  return all.slice(before + 1).filter((element) => !element.closest(selectors.inactive));
}

/** @param {import("./dom.js").Layout | undefined} layout */
function lastExchange(layout) {
  if (!layout) return { lastPromptId: "", lastAnswerIds: [] };
  const prompt = lastShown(layout.prompt);
  const ids = partsOfLastAnswer(layout, "answer", prompt).flatMap((answer) => idsOf(answer, layout.answerId));
  return { lastPromptId: (prompt && idsOf(prompt, layout.promptId)[0]) ?? "", lastAnswerIds: [...new Set(ids)] };
}

/**
 * @param {Element} message
 * @param {string[]} attributes
 * @returns {string[]} the ids in the first of the attributes that the message, or an element in it, has
 */
function idsOf(message, attributes) {
  const values = attributes.map((name) => message.getAttribute(name) ?? message.querySelector(`[${name}]`)?.getAttribute(name));
  return values.find(Boolean)?.split(" ") ?? [];
}

/** @returns {HTMLElement | undefined} the text box that the page shows until its real editor is there */
function standIn() {
  return shown(selectors.standIn)[0];
}

/** Some pages mount the real editor only once the stand-in is touched. */
export function focusStandIn() {
  // A focus that the page was too early to hear must be given again.
  standIn()?.blur();
  standIn()?.focus({ preventScroll: true });
}

/**
 * @param {HTMLElement | undefined} composer
 * @returns {boolean} whether the user could not click in it
 */
function isCovered(composer) {
  if (!composer) return true;
  const box = composer.getBoundingClientRect();
  const top = document.elementFromPoint(box.left + box.width / 2, box.top + box.height / 2);
  return Boolean(composer.closest("[inert]") ?? (top && !composer.contains(top)));
}

/**
 * @param {Record<import("./dom.js").ComposerPart, HTMLElement | undefined>} found
 * @returns {{guessed: string[], redesigned: boolean}} the parts that no selector finds, and whether any is not as its layout has it
 */
function compareWithSelectors(found) {
  const layout = currentLayout();
  const parts = /** @type {const} */ (["form", "editor", "send", "stop"]).filter((part) => found[part]);
  /** @type {(part: import("./dom.js").ComposerPart, variants: string[]) => boolean} */
  const fits = (part, variants) => variants.some((selector) => found[part]?.matches(selector));
  // The form needs no selector of its own once the editor has been given one.
  const needSelector = fits("editor", variantsOf(selectors.composer, "editor")) ? parts.filter((part) => part !== "form") : parts;
  return {
    guessed: needSelector.filter((part) => !fits(part, partVariants(part))),
    redesigned: parts.some((part) => !layout || !fits(part, variantsOf(layout, part))),
  };
}

/**
 * @param {HTMLElement[]} forms
 * @param {HTMLElement | undefined} send
 */
function readSend(forms, send) {
  const enabled = send && isEnabled(send);
  const fromText = enabled ? [] : controlsFromText(forms);
  return {
    sendFound: Boolean(send),
    sendEnabled: Boolean(enabled),
    sendAt: enabled ? clickPoint(send) : null,
    noticedText: fromText.length > 0,
    likelySendAt: fromText.length === 1 ? clickPoint(fromText[0]) : null,
  };
}

function takeSnapshot() {
  const layout = currentLayout();
  const forms = composerForms();
  const editors = composerEditors(forms);
  const [editor] = editors;
  const draft = editor ? editorText(editor) : "";
  const chips = attachmentChips(forms);
  if (editor) noteComposer(forms, draft.trim() === "" && chips.length === 0);
  const [send, stop] = [sendControl(forms), stopControl(forms)];
  const lastTurn = layout && lastShown(layout.turn);
  const buttons = readLabelledButtons();
  return {
    url: location.href,
    loaded: document.readyState === "complete",
    layout: layout?.name ?? "",
    ...compareWithSelectors({ form: forms[0], editor, send, stop }),
    editors: editors.length,
    standIn: Boolean(standIn()),
    textarea: editor instanceof HTMLTextAreaElement,
    covered: isCovered(editor ? forms.find((form) => form.contains(editor)) : (standIn()?.closest("form") ?? standIn())),
    userTyped: userHasTyped(),
    userClicked: userHasClicked(),
    draft,
    literal: editor instanceof HTMLTextAreaElement || Boolean(layout && editor?.matches(layout.literal)),
    attachments: chips.map((chip) => chip.getAttribute("aria-label") ?? ""),
    ...readSend(forms, send),
    generating: Boolean(stop),
    mode: composerMode(layout, editor),
    controls: readControls(forms, editor),
    ...lastExchange(layout),
    notices: readNotices(layout, lastTurn),
    challenge: !layout && showsChallenge(),
    lightPage: shown(selectors.lightPage).length > 0,
    logIn: buttons.logIn,
    loadFailure: editors.length === 0 && !lastTurn && saysLoadFailure(),
    permissionCard: shown(selectors.permissionCard).length > 0,
    comparison: buttons.comparison || shown(selectors.comparison).length > 0,
  };
}

/** @returns {string} a snapshot, as JSON */
export function inspect() {
  lastReported = JSON.stringify(takeSnapshot());
  return lastReported;
}

/**
 * Resolves with a snapshot when it differs from the last one reported, or after a
 * time. However fast the page changes, looking takes a small share of its time.
 * @param {number} milliseconds
 * @returns {Promise<string>}
 */
export async function inspectOnChange(milliseconds) {
  const before = lastReported;
  const deadline = performance.now() + milliseconds;
  for (;;) {
    const began = performance.now();
    const snapshot = inspect();
    const ended = performance.now();
    if (snapshot !== before || ended >= deadline) return snapshot;
    const rest = Math.min(restFactor * (ended - began), deadline - ended);
    await Promise.all([nextMutation(deadline - ended), new Promise((resolve) => setTimeout(resolve, rest))]);
  }
}

/**
 * @param {number} milliseconds the longest wait
 * @returns {Promise<void>}
 */
function nextMutation(milliseconds) {
  return new Promise((resolve) => {
    const done = () => {
      observer.disconnect();
      clearTimeout(timer);
      resolve();
    };
    const observer = new MutationObserver(done);
    const timer = setTimeout(done, Math.ceil(milliseconds));
    observer.observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
  });
}

/**
 * @param {"stop" | "standIn" | "newChat" | "chat" | "work"} control
 * @returns {{x: number, y: number} | null}
 */
export function locate(control) {
  if (control === "stop") return clickPoint(stopControl());
  if (control === "standIn") return clickPoint(standIn());
  if (control === "newChat") return clickPoint(newChatControl());
  const buttons = modeButtons(currentLayout());
  const chat = chatButton(buttons);
  return clickPoint(control === "chat" ? chat : buttons.find((button) => button !== chat));
}
