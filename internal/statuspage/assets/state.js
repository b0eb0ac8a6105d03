// The top of the page: whether work can be done, and at what pace.

/** @import {Overview, Pacing} from "./types.js" */
import { find, setText, showRows, write } from "./dom.js";
import { countdown, duration, moment, sentence } from "./words.js";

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
};

/**
 * @param {string} tone
 * @param {string} headline
 * @param {string} reason
 * @param {string} [advice]
 */
export function showHeadline(tone, headline, reason, advice = "") {
  find("#state").dataset.tone = tone;
  write({ "#headline": headline, "#reason": reason, "#advice": advice });
  document.title = `${headline} · chatgpt-web2api`;
}

/** @param {string[]} notices */
export const showNotices = (notices) => showRows(find("#notices"), "#notice-row", [...new Set(notices)], String, setText);

/** @param {Overview} overview */
export function showState({ health, site, user }) {
  const [problem, ...further] = health.problems;
  if (problem) {
    const [tone, headline] = headlines[problem.code] ?? ["bad", "Not ready"];
    // The page has a form to clear the breaker, so it does not show the command.
    showHeadline(tone, headline, sentence(problem.message), problem.code === "circuit_open" ? "" : problem.next_step);
  } else {
    showHeadline("good", "Ready", user ? `Signed in as ${user}.` : "Signed in.");
  }
  showNotices([
    ...(site === realSite ? [] : [`This is not chatgpt.com: answers come from the simulated or other site at ${site}.`]),
    ...further.map(({ message }) => sentence(message)),
    ...health.allowances.filter((allowance) => allowance.used_up).map(({ name, resets_at: reset }) =>
      `Your allowance for ${name} is used up${reset ? ` until ${moment(reset)}` : ""}.`),
    ...health.warnings.map((warning) => `The site may have changed: ${warning}.`),
  ]);
  find("#breaker").hidden = !health.pacing.breaker_open;
  write({ "#version": `version ${health.version}` });
  showPace(health.pacing, Boolean(problem));
}

/**
 * @param {Pacing} pace
 * @param {boolean} blocked
 */
function showPace(pace, blocked) {
  const cooldown = pace.cooldown_remaining_seconds || pace.read_cooldown_remaining_seconds;
  const readsOnly = cooldown > 0 && pace.cooldown_remaining_seconds === 0;
  const next = pace.next_send_in_seconds > 0 ? `in ${countdown(pace.next_send_in_seconds)}` : "Now";
  write({
    "#pace": blocked && !readsOnly ? "On hold" : next,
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
