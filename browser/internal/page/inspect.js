// What the page shows, as the Snapshot of snapshot.go.
import { readControls } from "./controls.js";
import { composerForms, composerParts, currentLayout, isEnabled, isInside, labelOf, lastShown, selectors, shown } from "./dom.js";
import { editorText } from "./editor.js";
import { newChatControl } from "./enter.js";
import { readLabelledButtons, readNotices, saysLoadFailure, showsChallenge } from "./notices.js";
import { clickPoint } from "./press.js";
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
  const ids = partsOfLastAnswer(layout, "answer", prompt).flatMap((answer) => answer.getAttribute(layout.answerId)?.split(" ") ?? []);
  return { lastPromptId: prompt?.getAttribute(layout.promptId) ?? "", lastAnswerIds: [...new Set(ids)] };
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
 * @param {HTMLElement | undefined} editor
 * @returns {boolean} whether the user could not click in the composer
 */
function isCovered(editor) {
  if (!editor) return true;
  const composer = editor.closest("form") ?? editor;
  const box = composer.getBoundingClientRect();
  const top = document.elementFromPoint(box.left + box.width / 2, box.top + box.height / 2);
  return Boolean(composer.closest("[inert]") ?? (top && !composer.contains(top)));
}

function takeSnapshot() {
  const layout = currentLayout();
  const forms = composerForms(layout);
  const editors = composerParts("editor", layout, forms);
  const [send] = composerParts("send", layout, forms);
  const [stop] = composerParts("stop", layout, forms);
  const lastTurn = layout && lastShown(layout.turn);
  const buttons = readLabelledButtons();
  const found = { form: forms[0], editor: editors[0], send, stop };
  const parts = /** @type {const} */ (["form", "editor", "send", "stop"]);
  return {
    url: location.href,
    loaded: document.readyState === "complete",
    layout: layout?.name ?? "",
    guessed: parts.filter((part) => found[part] && !(layout && found[part].matches(layout[part]))),
    editors: editors.length,
    standIn: Boolean(standIn()),
    covered: isCovered(editors[0] ?? standIn()),
    userTyped: userHasTyped(),
    userClicked: userHasClicked(),
    draft: editors[0] ? editorText(editors[0]) : "",
    literal: Boolean(layout && editors[0]?.matches(layout.literal)),
    attachments: composerParts("attachment", layout, forms).map((chip) => chip.getAttribute("aria-label") ?? ""),
    sendEnabled: Boolean(send && isEnabled(send)),
    sendAt: send && isEnabled(send) ? clickPoint(send) : null,
    generating: Boolean(stop),
    mode: composerMode(layout, editors[0]),
    controls: readControls(forms, editors[0]),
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
  if (control === "stop") return clickPoint(composerParts("stop")[0]);
  if (control === "standIn") return clickPoint(standIn());
  if (control === "newChat") return clickPoint(newChatControl());
  const buttons = modeButtons(currentLayout());
  const chat = chatButton(buttons);
  return clickPoint(control === "chat" ? chat : buttons.find((button) => button !== chat));
}
