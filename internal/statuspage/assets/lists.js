// The queue, the recent turns and the tabs.

/** @import {Overview, Tab, Turn} from "./types.js" */
import { find, showRows, write } from "./dom.js";
import { capital, duration, explain, hasEnded, moment, sentence, waiting } from "./words.js";

const stages = ["queue", "prepare", "pace", "site"];

/** @type {Record<string, string>} */
const tones = { completed: "good", failed: "bad", unknown: "warn", cancelled: "idle", queued: "idle" };

/** @type {Record<string, string>} */
const tabNames = { utility: "Utility tab, which reads your account", spare: "Spare tab, for your next new chat" };

/** @param {Overview} overview */
export function showLists({ turns, tabs, site }) {
  /** @type {[string, Turn[]][]} */
  const lists = [["#queue", turns.filter((turn) => !hasEnded(turn)).reverse()], ["#recent", turns.filter(hasEnded)]];
  for (const [list, items] of lists) {
    showRows(find(list), "#turn-row", items, (turn) => turn.operation_id, (row, turn) => fillTurn(row, turn, site));
  }
  const chatsFirst = tabs.toSorted((a, b) => a.role.localeCompare(b.role));
  showRows(find("#tabs"), "#tab-row", chatsFirst, (tab, index) => `${index}:${tab.role}`, fillTab);
}

/**
 * @param {HTMLElement} row
 * @param {Turn} turn
 * @param {string} site
 */
function fillTurn(row, turn, site) {
  const unresolved = turn.status === "unknown" && !turn.dismissed;
  const total = stages.reduce((sum, stage) => sum + turn.seconds[stage], 0);
  row.dataset.tone = turn.dismissed ? "idle" : (tones[turn.status] ?? "busy");
  write({
    ".prompt": turn.prompt_start,
    ".status": turn.dismissed ? "Dismissed" : capital(turn.status) + (turn.queue_position ? ` #${turn.queue_position}` : ""),
    ".note": note(turn),
    ".took": duration(hasEnded(turn) ? total : Math.floor(total)),
    ".answer": turn.answer_start,
    ".failure": [...failure(turn, unresolved), ...(turn.warnings ?? []).map(sentence)].join("\n"),
    ".spent": stages.map((stage) => `${stage} ${duration(turn.seconds[stage])}`).join(" · "),
    ".sent": turn.sent,
    ".operation": turn.operation_id,
    ".conversation": turn.conversation_id || "none",
  }, row);
  if (turn.conversation_id) find(".conversation", row).setAttribute("href", `${site}/c/${encodeURIComponent(turn.conversation_id)}`);
  for (const stage of stages) {
    const part = find(`[data-stage=${stage}]`, row);
    part.hidden = turn.seconds[stage] <= total / 1000;
    part.style.flexGrow = String((100 * turn.seconds[stage]) / (total || 1));
    part.title = `${stage} ${duration(turn.seconds[stage])}`;
  }
  const offered = { cancel: !hasEnded(turn), recheck: unresolved, dismiss: unresolved };
  for (const [action, shown] of Object.entries(offered)) {
    const button = find(`[data-action=${action}]`, row);
    if (!shown && button === document.activeElement) find("summary", row).focus();
    button.hidden = !shown;
    button.ariaLabel = `${capital(action)}: ${turn.prompt_start.slice(0, 60)}`;
  }
  find(".actions", row).hidden = !Object.values(offered).includes(true);
}

/** @param {Turn} turn */
function note(turn) {
  if (!hasEnded(turn)) return turn.answer_start && !turn.blocked_by ? "answering" : waiting(turn);
  const outcome = turn.error ? { no: "not sent", yes: "sent", unknown: "may have been sent" }[turn.sent] : turn.model;
  return [moment(turn.created), turn.status === "failed" && turn.error?.code.replaceAll("_", " "), outcome].filter(Boolean).join(" · ");
}

/**
 * @param {Turn} turn
 * @param {boolean} unresolved whether to point to the buttons instead of the error's next step
 */
function failure({ error, status, dismissed }, unresolved) {
  if (!error || dismissed || status === "cancelled") return [];
  return [explain(unresolved ? { ...error, next_step: "Do not send it again. Recheck it, or look at the chat and dismiss it." } : error)];
}

/**
 * @param {HTMLElement} row
 * @param {Tab} tab
 */
function fillTab(row, tab) {
  const chat = tab.conversation_id ? `Chat ${tab.conversation_id}` : "A new chat";
  row.dataset.tone = tab.busy ? "busy" : "idle";
  row.title = tab.conversation_id ?? "";
  write({ ".name": tab.title || (tabNames[tab.role] ?? chat), ".status": tab.busy ? "busy" : "idle" }, row);
}
