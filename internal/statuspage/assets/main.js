// The page asks for the daemon's state once a second, and only while it can be seen.

/** @import {Overview} from "./types.js" */
import { hasKey, post, Refusal, request, setKey, turnPath } from "./daemon.js";
import { find, whileBusy, write } from "./dom.js";
import { showLists } from "./lists.js";
import { offerPrompt } from "./prompt.js";
import { showHeadline, showNotices, showState } from "./state.js";

const refreshMs = 1000;
const statusTimeoutMs = 10_000;

let timer = 0;
let latest = 0;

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
  find("#unlock").hidden = !locked;
  find("#board").classList.toggle("stale", result instanceof Error);
  if (result instanceof Error) return showFailure(result, locked);
  showState(result);
  showLists(result);
  find("#board").hidden = false;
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
    showHeadline("idle", "This daemon needs a key", hasKey() ? "That key was not accepted." : "Enter one of its api_keys. It is kept in this tab only.");
    find("#key").focus();
  } else if (error instanceof Refusal) {
    showHeadline("bad", "The daemon reports an error", error.message);
  } else {
    showHeadline("bad", "The daemon is not answering", "This page reconnects by itself.", "Start it with: chatgpt-web2api ensure");
  }
}

/**
 * @param {HTMLElement} button
 * @param {string} path
 * @param {object} [body]
 */
function act(button, path, body) {
  whileBusy(button, async () => {
    write({ "#trouble": "" });
    try {
      await post(path, body);
    } catch (error) {
      write({ "#trouble": error instanceof Refusal ? error.message : "The daemon did not answer." });
      find("#trouble").scrollIntoView({ block: "nearest" });
    }
    await refresh();
  });
}

find("#board").addEventListener("click", ({ target }) => {
  if (!(target instanceof HTMLElement) || !target.dataset.action) return;
  // If a recheck finds the answer, do not mark it as delivered: its caller has not had it.
  act(target, `${turnPath(target.closest("li")?.dataset.key ?? "")}/${target.dataset.action}?collect=false`);
});

find("#breaker").addEventListener("submit", (event) => {
  event.preventDefault();
  /** @type {HTMLInputElement} */
  const confirmed = find("#confirmed");
  act(find("#breaker button"), "v1/breaker/clear", { confirmed: confirmed.checked });
  confirmed.checked = false;
});

find("#unlock").addEventListener("submit", (event) => {
  event.preventDefault();
  /** @type {HTMLInputElement} */
  const field = find("#key");
  setKey(field.value.trim());
  field.value = "";
  refresh();
});

document.addEventListener("visibilitychange", refresh);
offerPrompt(refresh);
refresh();
