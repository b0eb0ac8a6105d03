// The parts of the daemon's replies that the page reads.

/** @typedef {{code: string, message: string, next_step?: string, sent?: string}} Failure */

/**
 * @typedef {object} Pacing
 * @property {number} send_seconds
 * @property {number} read_seconds
 * @property {number} cooldown_seconds
 * @property {number} next_send_in_seconds
 * @property {number} cooldown_remaining_seconds
 * @property {number} read_cooldown_remaining_seconds
 * @property {boolean} breaker_open
 * @property {number} sends_last_hour
 * @property {number} sends_last_day
 * @property {number} send_budget_hour
 * @property {number} send_budget_day
 */

/**
 * @typedef {object} Health
 * @property {string} version
 * @property {Failure[]} problems
 * @property {string[]} warnings
 * @property {Pacing} pacing
 * @property {{name: string, used_up: boolean, resets_at?: string}[]} allowances
 */

/**
 * @typedef {object} Progress
 * @property {string} status
 * @property {string} model
 * @property {Failure | null} error
 * @property {string} [waiting_for]
 * @property {Failure} [blocked_by]
 * @property {number} [queue_position]
 * @property {number} [starts_in_seconds]
 */

/**
 * @typedef {Progress & {
 *   operation_id: string, sent: string, conversation_id: string, prompt_start: string, answer_start: string,
 *   created: string, seconds: Record<string, number>, warnings?: string[], dismissed?: boolean
 * }} Turn
 */

/** @typedef {{role: string, conversation_id?: string, title?: string, busy: boolean}} Tab */
/** @typedef {{health: Health, site: string, user: string, tabs: Tab[], turns: Turn[]}} Overview */
/** @typedef {{text?: string, turn?: Progress & {content: string}, error?: Failure}} TurnEvent */

export {};
