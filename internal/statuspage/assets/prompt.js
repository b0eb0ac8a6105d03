// The box for trying a prompt. It follows its prompts through the overview, and so across a restart of the daemon.

/** @import {Overview, Turn, WholeTurn} from "./types.js" */
import { showAnswer, textOf } from "./answer.js";
import { isRefusal, Refusal, request, turnEvents, turnPath } from "./daemon.js";
import { find, showRows, write } from "./dom.js";
import { showMessage } from "./message.js";
import { steadily } from "./steady.js";
import { Trouble } from "./trouble.js";
import { failureOf, hasEnded, sentence, waiting, warnings } from "./words.js";

/**
 * A prompt sent from the box.
 * @typedef {object} Asked
 * @property {string} id
 * @property {string} text
 * @property {"posting" | "unconfirmed" | "accepted" | "absent"} stage absent means that the daemon has no such turn
 * @property {string} answer
 * @property {Turn | WholeTurn} [turn]
 * @property {Trouble} [trouble]
 * @property {boolean} [reading]
 */

const timeoutMs = 30_000;

/** @type {HTMLFormElement} */
const form = find("#try");
/** @type {HTMLTextAreaElement} */
const box = find("#prompt");

/** @type {Asked[]} newest first */
let prompts = [];
// Prompts are posted one after another, to keep their order.
let posting = Promise.resolve();
// A browser has only six connections to the daemon, so one answer is streamed at a time.
let streaming = false;
let refresh = () => {};

/** @param {() => void} changed is called when a turn begins or ends */
export function offerPrompt(changed) {
  refresh = changed;
  box.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && !event.isComposing) form.requestSubmit();
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const text = box.value;
    // Until the daemon has taken a prompt, sending it again repeats its id, and so cannot send it twice.
    const earlier = prompts.find((asked) => asked.text === text && !asked.turn && ["unconfirmed", "absent"].includes(asked.stage));
    // crypto.randomUUID is missing on a page that is not served from loopback or over TLS.
    const id = earlier?.id ?? `page-${crypto.getRandomValues(new BigUint64Array(1))[0].toString(16)}`;
    /** @type {Asked} */
    const asked = { id, text, stage: "posting", answer: "" };
    prompts = [asked, ...prompts.filter((other) => other !== earlier && !isOver(other))];
    box.value = "";
    steadily(draw);
    posting = posting.then(() => submit(asked));
  });
}

/** @param {Asked} asked */
const isOver = ({ stage, turn }) => stage === "absent" || (turn !== undefined && hasEnded(turn));

/** @param {Asked} asked */
async function submit(asked) {
  const body = { messages: [{ role: "user", content: asked.text }], operation_id: asked.id, wait: false, confirm: true };
  try {
    await request("v1/chat/completions", { method: "POST", body: JSON.stringify(body), signal: AbortSignal.timeout(timeoutMs) });
    asked.stage = "accepted";
  } catch (error) {
    asked.stage = isRefusal(error) && error.failure.sent === "no" ? "absent" : "unconfirmed";
    asked.trouble = new Trouble(error, "When it is back, this page checks whether your prompt arrived.");
    box.value ||= asked.text;
  }
  steadily(draw);
  refresh();
}

/** @param {Overview} overview */
export function showPrompts(overview) {
  form.hidden = overview.read_only;
  find("#try-off").hidden = !overview.read_only;
  for (const asked of prompts) {
    if (asked.trouble?.hasPassed(overview)) asked.trouble = undefined;
    if (asked.stage !== "posting") follow(asked, overview.turns.find((turn) => turn.operation_id === asked.id));
  }
  draw();
}

/**
 * @param {Asked} asked
 * @param {Turn} [summary] is missing once the turn is no longer among the latest
 */
function follow(asked, summary) {
  if (summary && !hasEnded(summary)) {
    update(asked, summary);
    if (summary.answer_start.length > asked.answer.length) asked.answer = summary.answer_start;
    if (summary.status !== "queued" && !streaming) stream(asked);
  } else if (summary ? outcome(summary) !== outcome(asked.turn) : !isOver(asked)) {
    read(asked);
  }
}

/**
 * What a recheck or a dismissal can change in a turn that has ended.
 * @param {Turn | WholeTurn} [turn]
 */
const outcome = (turn) => String([turn?.status, turn?.dismissed, turn?.error?.code, turn?.files?.map((file) => file.id)]);

/**
 * @param {Asked} asked
 * @param {Turn | WholeTurn} turn
 */
function update(asked, turn) {
  if (asked.stage !== "accepted" && box.value === asked.text) box.value = "";
  const failure = failureOf(turn);
  Object.assign(asked, { stage: "accepted", turn, trouble: failure && new Trouble(new Refusal(failure), "") });
  // If the prompt was not sent, put it back in the box.
  if (failure?.sent === "no") box.value ||= asked.text;
}

/** @param {Asked} asked */
async function read(asked) {
  if (asked.reading) return;
  asked.reading = true;
  try {
    /** @type {WholeTurn} */
    const turn = await (await request(turnPath(asked.id), { signal: AbortSignal.timeout(timeoutMs) })).json();
    update(asked, turn);
    if (hasEnded(turn)) asked.answer = textOf(turn);
  } catch (error) {
    // The next refresh tries again, unless there is no such turn.
    if (isRefusal(error) && error.code === "not_found") Object.assign(asked, { stage: "absent", trouble: undefined });
    else asked.trouble = new Trouble(error, "This page tries again by itself.");
  }
  asked.reading = false;
  steadily(draw);
}

/**
 * Shows the text as it arrives.
 * @param {Asked} asked
 */
async function stream(asked) {
  streaming = true;
  let text = "";
  try {
    for await (const event of turnEvents(asked.id)) {
      text += event.text ?? "";
      if (!event.text || isOver(asked) || text.length < asked.answer.length) continue;
      asked.answer = text;
      steadily(draw);
    }
    if (text) await read(asked);
  } catch (error) {
    // The top of the page says when the daemon is away, and the next refresh opens the stream again.
    console.debug("the answer's stream broke", error);
  }
  streaming = false;
  if (isOver(asked)) refresh();
}

function draw() {
  showRows(find("#asked"), "#asked-row", prompts, (asked) => asked.id, (row, asked) => {
    write({ ".question": asked.text, ".state": describe(asked), ".warnings": asked.turn ? warnings(asked.turn) : "" }, row);
    showMessage(find(".failure", row), asked.trouble?.failure);
    showAnswer(find(".answer", row), asked.answer, asked.turn);
  });
}

/** @param {Asked} asked */
function describe({ stage, turn, answer }) {
  if (stage === "absent") return turn ? "The daemon no longer has this turn." : "Not sent.";
  if (stage === "unconfirmed") return "Not confirmed. Sending it again cannot send it twice.";
  if (!turn) return "Sending.";
  if (turn.status === "completed") return turn.model ? `Answered by ${turn.model}.` : "Answered.";
  if (turn.dismissed) return "Dismissed.";
  if (turn.status === "unknown") return "The outcome is unknown. See Recent turns.";
  if (hasEnded(turn)) return sentence(turn.status) + (turn.error?.sent === "no" ? " Not sent." : "");
  return answer && !turn.blocked_by ? "Answering." : sentence(waiting(turn) || turn.status);
}
