// The page asks for the daemon's state once a second, and only while it can be seen.

/** @import {Overview} from "./types.js" */
import { offerButtons, showTrouble } from "./actions.js";
import { showBatches } from "./batches.js";
import { hasKey, Refusal, request, setKey } from "./daemon.js";
import { find } from "./dom.js";
import { offerPrompt, showPrompts } from "./prompt.js";
import { showHeadline, showNotices, showState } from "./state.js";
import { steadily } from "./steady.js";
import { showTabs } from "./tabs.js";
import { showTurns } from "./turns.js";

const refreshMs = 1000;
const statusTimeoutMs = 10_000;

let timer = 0;
let latest = 0;
/** @type {Overview | undefined} */
let shown;

async function refresh() {
  clearTimeout(timer);
  const mine = ++latest;
  if (document.hidden) return;
  /** @type {Overview | Error} */
  const result = await request("v1/status", { signal: AbortSignal.timeout(statusTimeoutMs) })
    .then((response) => response.json())
    .catch((error) => error);
  if (mine !== latest) return;
  const locked = result instanceof Refusal && result.code === "invalid_local_key";
  if (!locked) timer = window.setTimeout(refresh, refreshMs);
  steadily(() => {
    find("#unlock").hidden = !locked;
    find("#board").classList.toggle("stale", result instanceof Error);
    if (result instanceof Error) showFailure(result, locked);
    else show(result);
  });
  if (locked) find("#key").focus();
}

/** @param {Overview} overview */
function show(overview) {
  shown = overview;
  find("#board").hidden = false;
  showState(overview);
  showPrompts(overview);
  showTurns(overview);
  showBatches(overview);
  showTabs(overview.tabs);
  showTrouble(overview);
}

/**
 * @param {Error} error
 * @param {boolean} locked
 */
function showFailure(error, locked) {
  showNotices([]);
  find("#breaker").hidden = true;
  if (locked) {
    find("#board").hidden = true;
    if (hasKey()) showHeadline("bad", "This daemon needs a key", "That key was not accepted.");
    else showHeadline("idle", "This daemon needs a key", "Enter one of its api_keys. It is kept in this tab only.");
  } else if (error instanceof Refusal) {
    showHeadline("bad", "The daemon reports an error", error.message, error.failure.next_step);
  } else {
    showHeadline("bad", "The daemon is not answering", "", "This page reconnects by itself. To start the daemon, run: chatgpt-web2api ensure");
  }
}

find("#unlock").addEventListener("submit", (event) => {
  event.preventDefault();
  /** @type {HTMLInputElement} */
  const field = find("#key");
  setKey(field.value.trim());
  field.value = "";
  refresh();
});

// A row's details are filled in only while it is open.
find("#work").addEventListener("toggle", () => steadily(() => shown && showTurns(shown)), { capture: true });
document.addEventListener("visibilitychange", refresh);
offerPrompt(refresh);
offerButtons(refresh);
refresh();
