// What the site says in its own voice. An answer, a draft or a chat's title can
// quote any of it, so their text is never read as a notice.
import { currentLayout, isInside, isShown, labelOf, selectors, shown } from "./dom.js";

const maxNoticeLength = 500;

/**
 * @param {Element} element
 * @returns {boolean}
 */
function isSiteVoice(element) {
  return !element.closest(selectors.notNotice) && !isInside(element, "content");
}

/**
 * Whether the element's text may be the user's or the model's.
 * @param {Element} element
 * @returns {boolean}
 */
function mayQuote(element) {
  // As in "This will delete <strong>TITLE</strong>."
  const inSentence = element.matches("strong, b, em") && [element.previousSibling, element.nextSibling].some((node) => node instanceof Text);
  return inSentence || element.matches(selectors.quoted) || element.matches(selectors.inactive) || !isSiteVoice(element);
}

/**
 * The start of what the site itself says in an element.
 * @param {Element} root
 * @returns {string}
 */
function siteWords(root) {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT | NodeFilter.SHOW_TEXT, (node) =>
    node instanceof Element && mayQuote(node) ? NodeFilter.FILTER_REJECT : NodeFilter.FILTER_ACCEPT,
  );
  let text = "";
  for (let node = walker.nextNode(); node && text.length <= maxNoticeLength; node = walker.nextNode()) {
    if (node instanceof Text) text += node.data.slice(0, maxNoticeLength).replace(/\s+/g, " ");
    else if (node instanceof Element && node.matches("p, div, br, h1, h2, h3") && !text.endsWith(" ")) text += " ";
  }
  return text.trim().slice(0, maxNoticeLength);
}

/**
 * @param {import("./dom.js").Layout | undefined} [layout]
 * @returns {HTMLElement[]} the dialogs and alerts on show
 */
export function noticeElements(layout = currentLayout()) {
  const selector = [selectors.dialog, selectors.alert, layout?.failure].filter(Boolean).join(", ");
  // The composer's own menus can open inside a popover with the role of a dialog.
  return shown(selector).filter((element) => isSiteVoice(element) && !element.querySelector(`${selectors.picker.menu}, ${selectors.tools.row}`));
}

/**
 * @param {import("./dom.js").Layout | undefined} layout
 * @param {HTMLElement | undefined} lastTurn
 */
export function readNotices(layout, lastTurn) {
  return noticeElements(layout).map((element) => {
    const turn = layout && element.closest(layout.turn);
    const dialog = element.matches(selectors.dialog);
    /** @param {string} mark */
    const is = (mark) => Boolean(element.closest(mark) ?? element.querySelector(mark));
    return {
      text: siteWords(element),
      dialog,
      rateLimit: is(selectors.rateLimit),
      announcement: is(selectors.announcement),
      consent: dialog && asksForConsent(element),
      failure: Boolean(layout && element.matches(layout.failure)),
      stale: Boolean(turn && turn !== lastTurn),
    };
  });
}

/**
 * @param {HTMLElement} dialog
 * @returns {boolean} whether its links or buttons ask the user to agree to something
 */
function asksForConsent(dialog) {
  const words = selectors.labels.consent.map((label) => label.toLowerCase());
  const controls = [...dialog.querySelectorAll("button, a:not([href*='/c/']), label")].map((control) => labelOf(control).toLowerCase());
  return controls.some((label) => words.some((word) => label.includes(word)));
}

/** Which of the buttons that are known only by their labels are on show. */
export function readLabelledButtons() {
  const { logIn, comparison } = selectors.labels;
  const labels = [...document.querySelectorAll("button, a[href*='auth']")]
    .filter((button) => {
      const label = labelOf(button);
      return (logIn.includes(label) || comparison.includes(label)) && isSiteVoice(button) && isShown(button);
    })
    .map(labelOf);
  return { logIn: labels.some((label) => logIn.includes(label)), comparison: labels.some((label) => comparison.includes(label)) };
}

/**
 * That message can have no role, so ask only of a page with no turns and no editor.
 * @returns {boolean}
 */
export function saysLoadFailure() {
  // The app's own error screen replaces all of it, and may be no more than a button.
  if (!document.querySelector(selectors.appShell) && shown("button").some((button) => selectors.labels.retry.includes(labelOf(button)))) return true;
  return shown("main").map(siteWords).some((text) => selectors.labels.loadFailure.some((label) => text.includes(label)));
}

/**
 * A healthy page can hold the bot-management frame, and a chat can have any title.
 * @returns {boolean}
 */
export function showsChallenge() {
  if (document.querySelector(selectors.appShell)) return false;
  return Boolean(document.querySelector(selectors.challenge)) || selectors.labels.challengeTitle.some((title) => document.title.startsWith(title));
}
