// One row for each batch.

/** @import {Batch, Overview} from "./types.js" */
import { find, offerActions, showRows, write } from "./dom.js";
import { capital, listed, moment, waiting } from "./words.js";

/** @type {Record<string, string>} */
const tones = { completed: "good", expired: "warn", cancelled: "idle" };

/** @param {Overview} overview */
export function showBatches({ batches, health }) {
  const overBudget = health.problems.some(({ code }) => code === "send_budget_exceeded");
  find("#batch-card").hidden = batches.length === 0;
  showRows(find("#batches"), "#batch-row", batches, (batch) => batch.id, (row, batch) => fillBatch(row, batch, overBudget));
}

/**
 * @param {HTMLElement} row
 * @param {Batch} batch
 * @param {boolean} overBudget whether the budget for all prompts is used up
 */
function fillBatch(row, batch, overBudget) {
  const { total, completed, not_sent: unsent } = batch;
  const failed = batch.failed - unsent;
  const wait = batch.waiting_for === "budget" && !overBudget ? { ...batch, waiting_for: "batch_budget" } : batch;
  const running = batch.status === "in_progress";
  const name = batch.name || batch.id;
  const counts = listed(
    `${completed.toLocaleString()} of ${total.toLocaleString()} answered`,
    failed && `${failed.toLocaleString()} failed`,
    unsent && `${unsent.toLocaleString()} not sent`,
  );
  row.dataset.tone = batch.blocked_by || (batch.status === "completed" && batch.failed) ? "warn" : (tones[batch.status] ?? "busy");
  write({
    ".name": name,
    ".status": capital(batch.status.replaceAll("_", " ")),
    ".note": (running && waiting(wait)) || `started ${moment(batch.created)}`,
    ".counts": counts,
    ".finish": running && batch.expected_finish ? `ends at about ${moment(batch.expected_finish)}` : "",
  }, row);
  find(".name", row).title = batch.id;
  Object.assign(find(".progress", row), { ariaLabel: name, ariaValueMax: total, ariaValueNow: completed + batch.failed, ariaValueText: counts });
  for (const [part, count] of Object.entries({ completed, failed, unsent })) find(`.${part}`, row).style.width = `${(100 * count) / (total || 1)}%`;
  offerActions(row, name, { cancel: running });
}
