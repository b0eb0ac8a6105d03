// What the page does by itself when the daemon stops, and the send gate with it.
import { removeWaitingPrompt } from "./drafts.js";

// A page is not expected to act on a press later than this many milliseconds.
const longestPendingPress = 120_000;

let watching = false;
let pressesPendingUntil = 0;

/**
 * Makes a request that the gate holds for as long as the daemon is attached. The browser
 * releases it when the debugger leaves. It can only be answered from the cache, so it never reaches the site.
 * @param {string} path
 */
export function watchDaemon(path) {
  if (watching) return;
  watching = true;
  fetch(path, { mode: "same-origin", cache: "only-if-cached" }).then(onDaemonGone, onDaemonGone);
}

/** Call it before Send is pressed a second time: a page may keep every press, and send each one later. */
export function noteRepeatedPress() {
  pressesPendingUntil = Date.now() + longestPendingPress;
}

/** @returns {Promise<void>} */
async function onDaemonGone() {
  const pressesMayBePending = Date.now() < pressesPendingUntil;
  if (pressesMayBePending) {
    // This stops new requests at once. The reload takes a moment, and then drops the presses for good.
    document.head.append(Object.assign(document.createElement("meta"), { httpEquiv: "Content-Security-Policy", content: "connect-src 'none'" }));
  }
  try {
    await removeWaitingPrompt();
  } finally {
    if (pressesMayBePending) location.reload();
  }
}
