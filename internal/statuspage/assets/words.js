/** @import {Failure, Progress} from "./types.js" */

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

/** @param {string} stamp */
export function moment(stamp) {
  const date = new Date(stamp);
  const today = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(undefined, { ...(!today && { dateStyle: "medium" }), timeStyle: "short" });
}

/** @param {string} text */
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @param {string} text */
export const sentence = (text) => capital(text) + (/[.?!]$/.test(text) ? "" : ".");

/** @param {Failure} failure */
export function explain({ message, next_step: next = "" }) {
  return message.includes(next) ? sentence(message) : `${sentence(message)} ${next}`;
}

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
  person: "waiting for you",
  hold: "waiting for you to send it",
};

/**
 * Says what a turn that has not ended is waiting for.
 * @param {Progress} turn
 */
export function waiting(turn) {
  if (turn.blocked_by) return explain(turn.blocked_by);
  const what = waits[turn.waiting_for ?? ""] ?? turn.status;
  return turn.starts_in_seconds ? `${what}, sends in ${countdown(turn.starts_in_seconds)}` : what;
}
