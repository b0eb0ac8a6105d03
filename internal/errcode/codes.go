package errcode

import (
	"maps"
	"slices"
)

// Code names a kind of failure. codes are stored and published: never rename one.
type Code string

// Class groups codes for transports that have only a few statuses.
type Class int

// The classes of failure.
const (
	ClassInternal Class = iota
	ClassBadRequest
	ClassSignedOut
	ClassForbidden
	ClassNotFound
	ClassConflict
	ClassLimited
	ClassSite
	ClassUnavailable
	ClassTimeout
)

type codeInfo struct {
	class Class
	next  string
}

var codes = map[Code]codeInfo{}

func define(name string, class Class, next string) Code {
	codes[Code(name)] = codeInfo{class, next}
	return Code(name)
}

// Class tells a transport how to report the code.
func (c Code) Class() Class { return codes[c].class }

// All lists every code, sorted.
func All() []Code { return slices.Sorted(maps.Keys(codes)) }

// Next is the default next step for the code.
func (c Code) Next() string { return codes[c].next }

// Every code, with its class and its default next step.
var (
	// The request is at fault.

	InvalidRequest       = define("invalid_request", ClassBadRequest, "Correct the request.")
	NotFound             = define("not_found", ClassNotFound, "Check the id against a fresh listing.")
	PermissionDenied     = define("permission_denied", ClassForbidden, "Ask the person who runs the daemon to change that setting.")
	KeyConflict          = define("idempotency_conflict", ClassConflict, "Give each distinct request a key of its own.")
	MovedOn              = define("conversation_moved_on", ClassConflict, "Read the conversation's latest messages, then decide again.")
	ConversationHeld     = define("conversation_held", ClassConflict, "Recheck or dismiss the turn that holds it.")
	ConfirmationRequired = define("confirmation_required", ClassConflict, "Ask the person whether this is the right conversation, then repeat the request with confirm: true.")
	Cancelled            = define("cancelled", ClassBadRequest, "To send the same prompt again, give it a new operation_id.")

	// The daemon could not do the work.

	QueueFull      = define("queue_full", ClassUnavailable, "Wait for waiting turns to end, or cancel some.")
	Timeout        = define("request_timeout", ClassTimeout, "Ask again; a turn goes on without its caller.")
	ShuttingDown   = define("shutting_down", ClassUnavailable, "Start the daemon again, then collect the turn by its operation_id.")
	Internal       = define("internal_error", ClassInternal, "See the daemon's log.")
	StorageFailed  = define("storage_failed", ClassInternal, "Free some disk space, or close the program that has locked the database. The daemon tries again by itself. Do not resend unless sent is no.")
	StorageDamaged = define("storage_damaged", ClassInternal, "Stop the daemon, move state.sqlite3 and its -wal and -shm files out of the state folder, and start it again. You stay signed in and your chats stay on the site, but the daemon forgets its turns, agents and inbox events.")

	// A limit was reached.

	RateLimited      = define("rate_limit_exceeded", ClassLimited, "Wait for the cooldown to end. Do not loop.")
	OverBudget       = define("send_budget_exceeded", ClassLimited, "Wait, or raise send_budget_hour or send_budget_day.")
	ModelAllowance   = define("model_allowance_exceeded", ClassLimited, "Choose another model, or wait for the reset.")
	BreakerOpen      = define("circuit_open", ClassUnavailable, "The person checks the account in the browser, then runs: chatgpt-web2api breaker clear --confirmed")
	ConversationFull = define("conversation_full", ClassBadRequest, "Start a new conversation.")
	PromptTooLong    = define("prompt_too_long", ClassBadRequest, "Send a shorter prompt.")
	Moderation       = define("moderation_blocked", ClassBadRequest, "Do not send the same prompt again.")

	// The user must do something in the browser.

	BrowserUnavailable = define("browser_unavailable", ClassUnavailable, "Start Chrome with --remote-debugging-port and a --user-data-dir of its own; the daemon attaches by itself.")
	SignedOut          = define("auth_expired", ClassSignedOut, "Sign in to ChatGPT in the daemon's browser window; work resumes by itself.")
	Challenge          = define("challenge_required", ClassUnavailable, "Complete the check in the daemon's browser window; work resumes by itself.")
	AccountWarning     = define("account_warning", ClassUnavailable, "Read and close the site's warning in the daemon's browser window.")
	PermissionCard     = define("permission_required", ClassConflict, "The person answers the card in the conversation's tab.")
	ComparisonPending  = define("comparison_pending", ClassConflict, "The person chooses an answer, or skips, in the conversation's tab.")
	DraftInComposer    = define("draft_in_composer", ClassConflict, "The person sends or deletes that draft in the daemon's browser window.")

	// The model or the kind of chat is not available.

	ModelNotFound     = define("model_not_found", ClassNotFound, "Choose an id from list_models or GET /v1/models, or auto.")
	ModelUnavailable  = define("model_unavailable", ClassBadRequest, "Choose another model or effort, or auto.")
	ModelSwapped      = define("model_swapped", ClassSite, "The other model's answer is in the turn, as partial_content.")
	ToolUnavailable   = define("tool_unavailable", ClassBadRequest, "Check the composer's plus menu in the daemon's browser.")
	TemporaryUnproven = define("temporary_unproven", ClassUnavailable, "Check that a temporary chat opens in the daemon's browser.")
	TemporaryGone     = define("temporary_chat_gone", ClassConflict, "Start a new conversation: the site keeps no copy of a temporary chat.")

	// A web agent refused.

	AgentBusy   = define("agent_busy", ClassConflict, "Wait for that task with web_agent_wait, or cancel it.")
	AgentClosed = define("agent_closed", ClassConflict, "Reopen it with web_agent_reopen.")
	AgentLimit  = define("agent_limit", ClassConflict, "Close an agent that is done, or raise max_agents.")

	// The page or the site failed.

	Generating       = define("generation_in_progress", ClassConflict, "Wait for that answer with wait_reply, then send.")
	NavigationFailed = define("navigation_failed", ClassUnavailable, "Check that the conversation or project opens in the browser.")
	PageUnusable     = define("page_unusable", ClassUnavailable, "Look at the daemon's tab. If the page seems fine, the site has changed.")
	TabLost          = define("tab_lost", ClassUnavailable, "Send the request again.")
	SendIgnored      = define("send_ignored", ClassUnavailable, "Send the request again.")
	UploadFailed     = define("upload_failed", ClassSite, "Check the file and the account's upload allowance, then send again.")
	GateRefused      = define("send_mismatch", ClassSite, "If the page was right and this check is wrong, set W2A_SEND_GATE=warn.")
	TurnFailed       = define("turn_failed", ClassSite, "Read the conversation before you send again: the prompt is in it.")
	AnswerStopped    = define("answer_stopped", ClassSite, "The text so far is in the turn. Ask the model to go on if you need the rest.")
	AnswerRewritten  = define("answer_rewritten", ClassSite, "Do not resend. Collect the whole answer by its operation_id.")
	UnusableAnswer   = define("invalid_model_output", ClassSite, "The turn holds the text as it was written. Read it before you send again.")
	SiteError        = define("site_error", ClassSite, "Try again later.")
	SiteUnreachable  = define("site_unreachable", ClassUnavailable, "Check the machine's network, then try again.")
	ReadFailed       = define("backend_read_failed", ClassSite, "Try again later. If it lasts, the site has changed.")
	OutcomeUnknown   = define("outcome_unknown", ClassTimeout, "Do not resend. "+HowToResolve)
)

// HowToResolve is the next step for a turn whose outcome is unknown.
const HowToResolve = "Recheck it (get_send_status with refresh, or POST /v1/turns/{operation_id}/recheck), " +
	"or look at the conversation and dismiss it (cancel_turn, or POST /v1/turns/{operation_id}/dismiss)."

// HowToEndHold is the next step for a held prompt.
const HowToEndHold = "Nothing is sent yet: the prompt is waiting in the ChatGPT window for you to check. " +
	"Send it (send_held, or POST /v1/turns/{operation_id}/send) or drop it (cancel_turn, or POST /v1/turns/{operation_id}/cancel)."
