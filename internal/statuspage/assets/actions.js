// The buttons that change something in the daemon.

/** @import {Overview} from "./types.js" */
import { post, turnPath } from "./daemon.js";
import { find, whileBusy, write } from "./dom.js";
import { showMessage } from "./message.js";
import { steadily } from "./steady.js";
import { Trouble } from "./trouble.js";

/** @type {{button: HTMLElement, trouble: Trouble} | undefined} */
let failed;
let refresh = async () => {};

/** @param {() => Promise<void>} changed is called after each action */
export function offerButtons(changed) {
  refresh = changed;
  for (const list of ["#queue", "#recent"]) {
    // If a recheck finds the answer, do not mark it as delivered: its caller has not had it.
    onRowButton(list, (button, id) => act(button, `${turnPath(id)}/${button.dataset.action}?collect=false`));
  }
  onRowButton("#batches", (button, id, row) => {
    const question = `Cancel the batch ${find(".name", row).textContent}? You keep its answers so far, and the rest is not sent.`;
    askFirst(question, () => act(button, `v1/batches/${encodeURIComponent(id)}/cancel`));
  });
  for (const action of ["pause", "resume"]) {
    find(`#${action}`).addEventListener("click", () => act(find(`#${action}`), `v1/queue/${action}`));
  }
  find("#cancel-all").addEventListener("click", () => {
    askFirst("Cancel every turn that has not ended, including the items of batches?", () => act(find("#cancel-all"), "v1/turns/cancel"));
  });
  find("#breaker").addEventListener("submit", (event) => {
    event.preventDefault();
    /** @type {HTMLInputElement} */
    const checkbox = find("#confirmed");
    act(find("#breaker button"), "v1/breaker/clear", { confirmed: checkbox.checked });
    checkbox.checked = false;
  });
}

/**
 * Removes the last action's error once its cause or its button has gone.
 * @param {Overview} overview
 */
export function showTrouble(overview) {
  if (failed && (failed.trouble.hasPassed(overview) || !failed.button.checkVisibility())) failed = undefined;
  showMessage(find("#trouble"), failed?.trouble.failure);
}

/**
 * @param {string} list
 * @param {(button: HTMLElement, key: string, row: HTMLElement) => void} pressed
 */
function onRowButton(list, pressed) {
  find(list).addEventListener("click", ({ target }) => {
    if (!(target instanceof HTMLElement) || !target.dataset.action) return;
    const row = target.closest("li");
    if (row) pressed(target, row.dataset.key ?? "", row);
  });
}

/**
 * @param {string} question
 * @param {() => void} agreed
 */
function askFirst(question, agreed) {
  /** @type {HTMLDialogElement} */
  const dialog = find("#confirm");
  write({ "#question": question });
  dialog.onsubmit = ({ submitter }) => {
    if (submitter?.matches("[value=yes]")) agreed();
  };
  dialog.onclose = () => {
    // The button that had the focus may have gone while the dialog was open.
    if (!dialog.open && !document.activeElement?.closest("main")) find("#queue-title").focus({ preventScroll: true });
  };
  steadily(() => dialog.showModal());
}

/**
 * @param {HTMLElement} button
 * @param {string} path
 * @param {object} [body]
 */
function act(button, path, body) {
  whileBusy(button, async () => {
    try {
      await post(path, body);
      failed = undefined;
    } catch (error) {
      const trouble = new Trouble(error, "Try again when it is back.");
      failed = { button, trouble };
      steadily(() => {
        showMessage(find("#trouble"), trouble.failure);
        find("#trouble").scrollIntoView({ block: "nearest" });
      });
    }
    await refresh();
  });
}
