// Telling what the user does in our tab from what the daemon and the site do.

let daemonIsTyping = false;
let typed = false;
let clicked = false;

addEventListener("input", (event) => {
  const inText = event.target instanceof HTMLTextAreaElement || (event.target instanceof HTMLElement && event.target.isContentEditable);
  typed ||= event.isTrusted && inText && !daemonIsTyping;
}, { capture: true });

/** @param {boolean} typing whether the input events from now on are the daemon's */
export function setDaemonTyping(typing) {
  daemonIsTyping = typing;
}

/** @returns {boolean} whether the user has typed here since the daemon last began a prompt */
export function userHasTyped() {
  return typed;
}

export function forgetUserTyping() {
  typed = false;
}

/** @returns {boolean} whether the user has ever clicked in this page */
export function userHasClicked() {
  return clicked;
}

export function noteUserClick() {
  clicked = true;
}
