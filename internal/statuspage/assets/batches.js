// One row for each batch.

/** @import {Batch} from "./types.js" */
import { find, offerActions, showRows, write } from "./dom.js";
import { capital, listed, moment, waiting } from "./words.js";

/** @type {Record<string, string>} */
const tones = { completed: "good", expired: "warn", cancelled: "idle" };

/** @param {Batch[]} batches */
export function showBatches(batches) {
  find("#batch-card").hidden = batches.length === 0;
  showRows(find("#batches"), "#batch-row", batches, (batch) => batch.id, fillBatch);
}

/**
 * @param {HTMLElement} row
 * @param {Batch} batch
 */
function fillBatch(row, batch) {
  const { total, completed, failed } = batch;
  const running = batch.status === "in_progress";
  const name = batch.name || batch.id;
  const counts = listed(`${completed.toLocaleString()} of ${total.toLocaleString()} answered`, failed && `${failed.toLocaleString()} without an answer`);
  row.dataset.tone = batch.blocked_by || (batch.status === "completed" && failed) ? "warn" : (tones[batch.status] ?? "busy");
  write({
    ".name": name,
    ".status": capital(batch.status.replaceAll("_", " ")),
    ".note": (running && waiting(batch)) || `started ${moment(batch.created)}`,
    ".counts": counts,
    ".finish": running && batch.expected_finish ? `ends at about ${moment(batch.expected_finish)}` : "",
  }, row);
  find(".name", row).title = batch.id;
  Object.assign(find(".progress", row), { ariaLabel: name, ariaValueMax: total, ariaValueNow: completed + failed, ariaValueText: counts });
  for (const [part, count] of Object.entries({ completed, failed })) find(`.${part}`, row).style.width = `${(100 * count) / (total || 1)}%`;
  offerActions(row, name, { cancel: running });
}
