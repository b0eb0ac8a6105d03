// Closing a dialog that is in the way. Go decides which ones may be closed.
import { labelOf, selectors, shown } from "./dom.js";
import { isLabel } from "./names.js";
import { noticeElements } from "./notices.js";
import { clickPoint } from "./press.js";

/**
 * Gives a dialog the focus, so that it gets the next key.
 * @param {number} index its place among the snapshot's notices
 */
export function focusDialog(index) {
  const dialog = noticeElements()[index];
  if (dialog && !dialog.contains(document.activeElement)) dialog.focus({ preventScroll: true });
}

/**
 * Finds the control that only closes a dialog. A whole label must match, and a
 * button such as "Got it" or "OK" does not count, because it may accept something.
 * @param {number} index its place among the snapshot's notices
 * @returns {{x: number, y: number} | null}
 */
export function locateDialogClose(index) {
  const dialog = noticeElements()[index];
  const buttons = dialog ? shown("button, [role='button']", dialog) : [];
  /** @param {HTMLElement} button */
  const closes = (button) => {
    const name = labelOf(button) || button.ariaLabel || button.title;
    return isLabel(name, selectors.labels.close) || (!labelOf(button) && button.matches(selectors.dialogClose));
  };
  return clickPoint(buttons.find(closes));
}
