// An error stays on the page for as long as its cause does.

/** @import {Failure, Overview} from "./types.js" */
import { isRefusal } from "./daemon.js";

// Even if the daemon is back at once, the user gets this long to read that it did not answer.
const readingMs = 2000;

/** A request of the user's that failed. */
export class Trouble {
  #since = performance.now();
  /** @type {string | undefined} */
  #situation;

  /**
   * @param {unknown} error
   * @param {string} ifLost what to do if the daemon did not answer
   */
  constructor(error, ifLost) {
    this.lost = !isRefusal(error);
    /** @type {Failure} */
    this.failure = isRefusal(error) ? error.failure : { code: "", message: "the daemon did not answer", next_step: ifLost };
  }

  /**
   * Takes each overview that follows the failure. The cause has passed when the daemon
   * answers again, has restarted, or no longer reports the problem.
   * @param {Overview} overview
   */
  hasPassed({ health }) {
    if (this.lost) return performance.now() - this.#since > readingMs;
    const { code, retry_at: retryAt } = this.failure;
    const situation = String([
      health.started_at,
      health.problems.some((problem) => problem.code === code),
      code === "queue_paused" && health.queue_paused,
      code === "queue_full" && health.queued + health.in_progress,
    ]);
    this.#situation ??= situation;
    return situation !== this.#situation || Date.parse(retryAt ?? "") < Date.now();
  }
}
