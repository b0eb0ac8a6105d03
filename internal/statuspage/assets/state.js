// The top of the page: whether work can be done, and at what pace.

/** @import {Failure, Overview, Pacing} from "./types.js" */
import { find, showRows, write } from "./dom.js";
import { showMessage } from "./message.js";
import { countdown, duration, localTimes, moment, sentence } from "./words.js";

const realSite = "https://chatgpt.com";

/** @type {Record<string, [tone: string, headline: string]>} */
const headlines = {
  browser_unavailable: ["bad", "No browser"],
  auth_expired: ["warn", "Sign in to ChatGPT"],
  challenge_required: ["warn", "Complete the site's human check"],
  account_warning: ["bad", "The site is showing a warning"],
  rate_limit_exceeded: ["warn", "Cooling down"],
  send_budget_exceeded: ["warn", "Your send budget is used up"],
  circuit_open: ["bad", "Stopped until you check your account"],
  read_only: ["warn", "Sending is off"],
  queue_paused: ["warn", "The queue is paused"],
};

/**
 * The daemon's next step for these is meant for a caller. The page has a form for the breaker, and its prompts wait.
 * @type {Record<string, string>}
 */
const ownAdvice = { circuit_open: "", rate_limit_exceeded: "Queued prompts then continue by themselves." };

/**
 * @param {string} tone
 * @param {string} headline
 * @param {string} reason
 * @param {string} [advice]
 */
export function showHeadline(tone, headline, reason, advice = "") {
  find("#state").dataset.tone = tone;
  write({ "#headline": headline, "#advice": reason.includes(advice) ? "" : localTimes(advice) });
  showMessage(find("#reason"), { message: reason });
  document.title = `${headline} · chatgpt-web2api`;
}

/** @param {string[]} notices */
export function showNotices(notices) {
  showRows(find("#notices"), "#notice-row", [...new Set(notices.map(sentence))], String, (row, message) => showMessage(row, { message }));
}

/**
 * Everything that stops work, the root cause first.
 * @param {Overview} overview
 * @returns {Failure[]}
 */
function problemsOf({ health, read_only: readOnly }) {
  const paused = { code: "queue_paused", message: "nothing is sent until you resume the queue", next_step: "" };
  const off = { code: "read_only", message: "read_only is set, so the daemon sends nothing", next_step: "To send prompts, turn it off and restart the daemon." };
  return [...health.problems.filter(({ code }) => code !== paused.code), ...(readOnly ? [off] : []), ...(health.queue_paused ? [paused] : [])];
}

/** @param {Overview} overview */
export function showState(overview) {
  const { health, site, user } = overview;
  const [problem, ...further] = problemsOf(overview);
  if (problem) {
    const [tone, headline] = headlines[problem.code] ?? ["bad", "Not ready"];
    showHeadline(tone, headline, problem.message, ownAdvice[problem.code] ?? problem.next_step);
  } else {
    showHeadline("good", "Ready", user ? `Signed in as ${user}.` : "Signed in.");
  }
  showNotices([
    ...(site === realSite ? [] : [`This is not chatgpt.com: answers come from the simulated or other site at ${site}.`]),
    ...further.map(({ message }) => message),
    ...health.allowances.filter((allowance) => allowance.used_up).map(({ name, resets_at: reset }) =>
      `Your allowance for ${name} is used up${reset ? ` until ${moment(reset)}` : ""}.`),
    ...health.warnings.filter((warning) => !health.problems.some(({ message }) => message.includes(warning))),
  ]);
  find("#breaker").hidden = !health.pacing.breaker_open;
  write({ "#version": `version ${health.version}` });
  showPace(health.pacing, Boolean(problem), overview.read_only ? "Off" : health.queue_paused ? "Paused" : "");
}

/**
 * @param {Pacing} pace
 * @param {boolean} blocked
 * @param {string} stopped how the user has stopped sending, if they have
 */
function showPace(pace, blocked, stopped) {
  const cooldown = pace.cooldown_remaining_seconds || pace.read_cooldown_remaining_seconds;
  const readsOnly = cooldown > 0 && pace.cooldown_remaining_seconds === 0;
  const next = pace.next_send_in_seconds > 0 ? `in ${countdown(pace.next_send_in_seconds)}` : "Now";
  write({
    "#pace": stopped || (blocked && !readsOnly ? "On hold" : next),
    "#pace-note": `sends ${duration(pace.send_seconds)} apart, reads ${duration(pace.read_seconds)}`,
    "#cooldown": cooldown > 0 ? `${countdown(cooldown)} left` : "None",
    "#cooldown-note": readsOnly ? "for reads only" : `${duration(pace.cooldown_seconds)} after a rate limit`,
    "#hour": String(pace.sends_last_hour),
    "#hour-note": budget(pace.send_budget_hour),
    "#day": String(pace.sends_last_day),
    "#day-note": budget(pace.send_budget_day),
  });
}

/** @param {number} sends */
const budget = (sends) => (sends > 0 ? `of a budget of ${sends}` : "no budget is set");
