/** @import {Progress, Wait} from "./types.js" */

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 9.95) return `${Number(seconds.toFixed(1))} s`;
  const whole = Math.round(seconds);
  const [large, small] = whole < 3600
    ? [`${Math.floor(whole / 60)} min`, `${whole % 60} s`]
    : [`${Math.floor(whole / 3600)} h`, `${Math.floor((whole % 3600) / 60)} min`];
  return [large, small].filter((part) => !part.startsWith("0")).join(" ");
}

/** @param {number} seconds */
export const countdown = (seconds) => duration(Math.ceil(seconds));

/** @param {string | number} stamp */
export function moment(stamp) {
  const date = new Date(stamp);
  const today = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(undefined, { ...(!today && { dateStyle: "medium" }), timeStyle: "short" });
}

/** @param {string} text */
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/**
 * Puts the times in one of the daemon's messages into the reader's time zone.
 * @param {string} text
 */
export const localTimes = (text) =>
  text.replace(/\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)/g, (stamp) => (Number.isNaN(Date.parse(stamp)) ? stamp : moment(stamp)));

/**
 * A first word that is the name of a setting, a file or a model keeps its spelling.
 * @param {string} text
 */
export const sentence = (text) => text && localTimes(/^\p{L}+[-_.\d]\w/u.test(text) ? text : capital(text)).replace(/(?<![.?!])$/, ".");

/** @param {unknown[]} parts */
export const listed = (...parts) => parts.filter(Boolean).join(" · ");

/** @param {Progress} turn */
export const hasEnded = (turn) => ["completed", "failed", "cancelled", "unknown"].includes(turn.status);

/** @type {Record<string, string>} */
const waits = {
  queue: "waiting in the queue",
  browser: "waiting for the browser",
  page: "preparing the page",
  pace: "waiting between sends",
  site: "waiting for the site",
  thinking: "thinking",
  person: "waiting for you in the ChatGPT window",
  hold: "waiting for you to send it",
  storage: "waiting until the daemon can save it",
  cooldown: "waiting out the cooldown",
  budget: "waiting for the send budget",
  batch_budget: "waiting for the batch budget",
  allowance: "waiting for the model's allowance",
  breaker: "waiting for you to clear the breaker",
  pause: "waiting for you to resume the queue",
};

/** @type {Record<string, string>} */
const obstacles = {
  auth_expired: "waiting for you to sign in",
  challenge_required: "waiting for you to complete the site's human check",
  account_warning: "waiting for you to read the site's warning",
  permission_required: "waiting for you to allow or deny a request in the ChatGPT window",
};

/**
 * Says in a few words what a turn or a batch waits for, and until when.
 * @param {Wait & {starts_in_seconds?: number}} wait
 */
export function waiting({ waiting_for: reason = "", blocked_by: obstacle, starts_in_seconds: start }) {
  const what = obstacles[obstacle?.code ?? ""] ?? waits[reason] ?? (obstacle ? "blocked" : "");
  const until = obstacle?.retry_at ? ` until ${moment(obstacle.retry_at)}` : "";
  return [what + until, start && `sends in ${countdown(start)}`].filter(Boolean).join(", ");
}

/**
 * What a reader should know about a turn beyond its status, one sentence to a line.
 * @param {Progress} turn
 */
export function warnings(turn) {
  const all = [
    turn.cancel === "may_still_be_running" && "the site may still be answering it: look at the chat before you send it again",
    turn.cancel === "stopped" && "the answer was stopped before its end",
    turn.cut_short && "the site cut the answer short at its length limit",
    turn.model_swap,
    ...(turn.warnings ?? []),
  ];
  return [...new Set(all)].flatMap((warning) => (warning ? [sentence(warning)] : [])).join("\n");
}

/**
 * A turn's error, unless the user ended the turn.
 * @param {Progress} turn
 */
export function failureOf({ error, status, dismissed }) {
  if (!error || dismissed || status === "cancelled") return undefined;
  // The page has buttons for this, so it does not name the routes.
  return status === "unknown" ? { ...error, next_step: "Do not send it again. Recheck it, or look at the chat and dismiss it." } : error;
}
