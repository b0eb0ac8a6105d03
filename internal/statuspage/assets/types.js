// The parts of the daemon's replies that the page reads.

/** @typedef {{code: string, message: string, next_step?: string, sent?: string, retry_at?: string}} Failure */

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
 * @property {number} started_at
 * @property {number} queued
 * @property {number} in_progress
 * @property {boolean} queue_paused
 * @property {Failure[]} problems
 * @property {string[]} warnings
 * @property {Pacing} pacing
 * @property {{name: string, used_up: boolean, resets_at?: string}[]} allowances
 */

/** @typedef {{id?: string, name: string, mime_type?: string, error?: string}} AnswerFile */
/** @typedef {{waiting_for?: string, blocked_by?: Failure}} Wait */

/**
 * What a turn's summary and the whole turn have in common.
 * @typedef {object} Progress
 * @property {string} status
 * @property {string} model
 * @property {Failure | null} error
 * @property {string[]} [warnings]
 * @property {boolean} [dismissed]
 * @property {boolean} [cut_short]
 * @property {string} [cancel]
 * @property {string} [model_swap]
 * @property {AnswerFile[]} [files]
 * @property {string} [waiting_for]
 * @property {Failure} [blocked_by]
 * @property {number} [queue_position]
 * @property {number} [starts_in_seconds]
 */

/**
 * @typedef {Progress & {
 *   operation_id: string, sent: string, conversation_id: string, prompt_start: string, answer_start: string,
 *   created: string, seconds: Record<string, number>, answer_has_more?: boolean
 * }} Turn
 */

/** @typedef {Progress & {content: string, partial_content?: string}} WholeTurn */

/**
 * @typedef {Wait & {
 *   id: string, status: string, created: string, name: string, total: number, completed: number, failed: number, not_sent: number,
 *   expected_finish?: string
 * }} Batch
 */

/** @typedef {{role: string, conversation_id?: string, title?: string, busy: boolean}} Tab */
/** @typedef {{health: Health, site: string, user: string, read_only: boolean, tabs: Tab[], turns: Turn[], batches: Batch[]}} Overview */
/** @typedef {{text?: string}} TurnEvent */

export {};
