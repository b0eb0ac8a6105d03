// The box for trying a prompt.

import { post, Refusal, turnEvents } from "./daemon.js";
import { find, whileBusy, write } from "./dom.js";
import { explain, hasEnded, sentence, waiting } from "./words.js";

/** @type {HTMLFormElement} */
const form = find("#try");
/** @type {HTMLTextAreaElement} */
const box = find("#prompt");

// Until the daemon has taken a prompt, pressing Send again repeats its id, and so cannot send it twice.
let unconfirmed = { text: "", id: "" };

/** @param {() => void} changed is called when the turn begins and ends */
export function offerPrompt(changed) {
  box.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && !event.isComposing) form.requestSubmit();
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    whileBusy(find("#send"), () => ask(box.value, changed).catch(report).finally(changed));
  });
}

/**
 * @param {string} text
 * @param {() => void} accepted
 */
async function ask(text, accepted) {
  // crypto.randomUUID is missing on a page that is not served from loopback or over TLS.
  if (unconfirmed.text !== text) unconfirmed = { text, id: `page-${crypto.getRandomValues(new BigUint64Array(1))[0].toString(16)}` };
  const { id } = unconfirmed;
  write({ "#try-state": "Sending.", "#answer": "" });
  await post("v1/chat/completions", { messages: [{ role: "user", content: text }], operation_id: id, wait: false, confirm: true });
  unconfirmed = { text: "", id: "" };
  if (box.value === text) box.value = "";
  accepted();
  const answer = find("#answer");
  for await (const { text: piece, turn, error } of turnEvents(id)) {
    if (error) throw new Refusal(error);
    if (piece) answer.append(piece);
    if (turn?.error) {
      // If the prompt was not sent, put it back in the box.
      if (turn.error.sent === "no") box.value ||= text;
      throw new Refusal(turn.error);
    }
    if (turn && hasEnded(turn)) return write({ "#try-state": turn.model ? `Answered by ${turn.model}.` : "Answered.", "#answer": turn.content });
    if (answer.hasChildNodes()) write({ "#try-state": turn?.blocked_by ? explain(turn.blocked_by) : "Answering." });
    else if (turn) write({ "#try-state": sentence(waiting(turn)) });
  }
  throw new Error("the stream ended early");
}

/** @param {unknown} error */
function report(error) {
  const lost = "The connection was lost. Before you send again, look for your prompt in the queue and the recent turns.";
  write({ "#try-state": error instanceof Refusal ? error.message : lost });
}
