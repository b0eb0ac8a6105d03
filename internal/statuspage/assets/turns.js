// The queue and the recent turns.

/** @import {Overview, Turn} from "./types.js" */
import { showAnswer, showAnswerStart } from "./answer.js";
import { find, offerActions, rowsOf, showRows, write } from "./dom.js";
import { showMessage } from "./message.js";
import { capital, duration, failureOf, hasEnded, listed, moment, waiting, warnings } from "./words.js";

const stages = ["queue", "prepare", "pace", "site"];

/** @type {Record<string, string>} */
const tones = { completed: "good", failed: "bad", unknown: "warn", cancelled: "idle", queued: "idle" };

/** @param {Turn} turn */
const secondsOf = (turn) => stages.reduce((sum, stage) => sum + turn.seconds[stage], 0);

/** @param {Turn} turn */
const endOf = (turn) => Date.parse(turn.created) + 1000 * secondsOf(turn);

/** @param {Overview} overview */
export function showTurns(overview) {
  const { turns, health, batches } = overview;
  const [queue, recent] = [find("#queue"), find("#recent")];
  const ended = turns.filter(hasEnded).sort((a, b) => endOf(b) - endOf(a));
  const unfinished = turns.filter((turn) => !hasEnded(turn)).reverse().sort((a, b) => (a.queue_position ?? 0) - (b.queue_position ?? 0));
  // A row moves with its turn, so that an open one stays open.
  const endedIDs = new Set(ended.map((turn) => turn.operation_id));
  for (const row of [...rowsOf(queue), ...rowsOf(recent)]) {
    const list = endedIDs.has(row.dataset.key ?? "") ? recent : queue;
    if (row.parentElement !== list) list.prepend(row);
  }
  for (const [list, items] of new Map([[queue, unfinished], [recent, ended]])) {
    showRows(list, "#turn-row", items, (turn) => turn.operation_id, (row, turn) => fillTurn(row, turn, overview));
  }
  write({
    "#queue-size": unfinished.length > 1 ? `${unfinished.length} turns` : "",
    "#queue-empty": batches.some((batch) => batch.status === "in_progress") ? "Only batch items are waiting." : "Nothing is waiting.",
  });
  find("#cancel-all").hidden = unfinished.length < 2;
  find("#pause").hidden = health.queue_paused || overview.read_only;
  find("#resume").hidden = !health.queue_paused;
}

/**
 * @param {HTMLElement} row
 * @param {Turn} turn
 * @param {Overview} overview
 */
function fillTurn(row, turn, overview) {
  const total = secondsOf(turn);
  row.dataset.tone = tone(turn);
  write({
    ".prompt": turn.prompt_start,
    ".status": turn.dismissed ? "Dismissed" : capital(turn.status) + (turn.queue_position ? ` #${turn.queue_position}` : ""),
    ".note": note(turn),
    ".took": duration(hasEnded(turn) ? total : Math.floor(total)),
    ".warnings": warnings(turn),
  }, row);
  for (const stage of stages) {
    const part = find(`[data-stage=${stage}]`, row);
    part.hidden = turn.seconds[stage] <= total / 1000;
    part.style.flexGrow = String((100 * turn.seconds[stage]) / (total || 1));
    part.title = `${stage} ${duration(turn.seconds[stage])}`;
  }
  const unresolved = turn.status === "unknown" && !turn.dismissed;
  const lacksFile = hasEnded(turn) && (turn.files ?? []).some((file) => !file.id);
  offerActions(row, turn.prompt_start, { cancel: !hasEnded(turn), recheck: unresolved || lacksFile, dismiss: unresolved });
  if (row.querySelector(":scope > details[open]")) fillDetails(row, turn, overview);
}

/**
 * @param {HTMLElement} row
 * @param {Turn} turn
 * @param {Overview} overview
 */
function fillDetails(row, turn, { site, health }) {
  write({
    ".spent": listed(...stages.map((stage) => `${stage} ${duration(turn.seconds[stage])}`)),
    ".sent": turn.sent,
    ".operation": turn.operation_id,
    ".conversation": turn.conversation_id || "none",
  }, row);
  if (turn.conversation_id) find(".conversation", row).setAttribute("href", `${site}/c/${encodeURIComponent(turn.conversation_id)}`);
  if (turn.answer_has_more) showAnswerStart(find(".answer", row), turn);
  else showAnswer(find(".answer", row), turn.answer_start, turn);
  const shownAtTop = turn.waiting_for === "pause" || health.problems.some(({ code }) => code === turn.blocked_by?.code);
  showMessage(find(".obstacle", row), shownAtTop ? undefined : turn.blocked_by);
  showMessage(find(".failure", row), failureOf(turn));
}

/** @param {Turn} turn */
function tone(turn) {
  if (turn.dismissed) return "idle";
  const usual = tones[turn.status] ?? "busy";
  return usual !== "bad" && (turn.blocked_by || turn.cut_short || turn.cancel === "may_still_be_running") ? "warn" : usual;
}

/** @param {Turn} turn */
function note(turn) {
  if (!hasEnded(turn)) return turn.answer_start && !turn.blocked_by ? "answering" : waiting(turn);
  const outcome = turn.error ? { no: "not sent", yes: "sent", unknown: "may have been sent" }[turn.sent] : turn.model;
  return listed(moment(endOf(turn)), turn.status === "failed" && turn.error?.code.replaceAll("_", " "), outcome);
}
