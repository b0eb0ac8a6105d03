package errcode

import (
	"maps"
	"slices"
)

// Code names a kind of failure. Codes are stored and published, so never rename one.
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
	// The request is wrong.

	InvalidRequest       = define("invalid_request", ClassBadRequest, "Correct your request, then try again.")
	NotFound             = define("not_found", ClassNotFound, "Check the id. You can list the items again to see the current ids.")
	PermissionDenied     = define("permission_denied", ClassForbidden, "To allow this, change that setting and restart the daemon. If you are an agent, ask the user.")
	KeyConflict          = define("idempotency_conflict", ClassConflict, "Use a new key for each different request.")
	MovedOn              = define("conversation_moved_on", ClassConflict, "Read the latest messages in the conversation, then send again if you still want to.")
	ConversationHeld     = define("conversation_held", ClassConflict, "Recheck or dismiss the turn that blocks this conversation, then send again.")
	ConfirmationRequired = define("confirmation_required", ClassConflict, "Ask the user whether this is the right conversation, then repeat the request with confirm: true.")
	Cancelled            = define("cancelled", ClassBadRequest, "To send the same prompt again, give it a new operation_id.")

	// The daemon could not do the work.

	QueueFull      = define("queue_full", ClassUnavailable, "Wait for some queued turns to end, or cancel some, then try again.")
	QueuePaused    = define("queue_paused", ClassConflict, "Run chatgpt-web2api queue resume (if you are an agent, ask the user to). To queue a prompt meanwhile, send it with wait: false.")
	Expired        = define("expired", ClassTimeout, "Nothing was sent. Send the prompt again if you still want its answer.")
	Timeout        = define("request_timeout", ClassTimeout, "Try again. If you sent a prompt, its turn is still running: get the answer by its operation_id.")
	ShuttingDown   = define("shutting_down", ClassUnavailable, "Start the daemon again, then get your answer by its operation_id.")
	Internal       = define("internal_error", ClassInternal, "Look for the cause in the daemon's log: its console, or daemon.log in the state folder.")
	StorageFailed  = define("storage_failed", ClassInternal, "Free some disk space, or close the program that has locked the database. The daemon tries again by itself. Do not resend unless sent is no.")
	StorageDamaged = define("storage_damaged", ClassInternal, "Stop the daemon, move state.sqlite3 and its -wal and -shm files out of the state folder, and start it again. You stay signed in and your chats stay on the site, but the daemon forgets its turns, agents and inbox events.")

	// A limit was reached.

	RateLimited      = define("rate_limit_exceeded", ClassLimited, "Wait for the cooldown to end before you try again. Do not retry in a loop.")
	OverBudget       = define("send_budget_exceeded", ClassLimited, "Wait, or raise send_budget_hour or send_budget_day.")
	ModelAllowance   = define("model_allowance_exceeded", ClassLimited, "Choose another model, or wait until your allowance resets.")
	BreakerOpen      = define("circuit_open", ClassUnavailable, "Check your account in the ChatGPT window (if you are an agent, ask the user to), then run: chatgpt-web2api breaker clear --confirmed")
	ConversationFull = define("conversation_full", ClassBadRequest, "Start a new conversation.")
	PromptTooLong    = define("prompt_too_long", ClassBadRequest, "Send a shorter prompt.")
	Moderation       = define("moderation_blocked", ClassBadRequest, "Do not send the same prompt again.")

	// The user must do something in the browser.

	BrowserUnavailable = define("browser_unavailable", ClassUnavailable, "Run chatgpt-web2api browser open, or start Chrome yourself with --remote-debugging-port and a separate --user-data-dir. The daemon then connects by itself.")
	SignedOut          = define("auth_expired", ClassSignedOut, "Sign in to ChatGPT in the daemon's browser window. Your requests then continue by themselves.")
	Challenge          = define("challenge_required", ClassUnavailable, "Complete the check in the ChatGPT window. Your requests then continue by themselves.")
	AccountWarning     = define("account_warning", ClassUnavailable, "Read the site's warning in the ChatGPT window, then close it.")
	PermissionCard     = define("permission_required", ClassConflict, "Open the conversation's tab in the ChatGPT window, and allow or deny the request.")
	ComparisonPending  = define("comparison_pending", ClassConflict, "Open the conversation's tab in the ChatGPT window, and choose one of the answers or skip.")
	DraftInComposer    = define("draft_in_composer", ClassConflict, "Send or delete your draft in the ChatGPT window, then try again.")

	// The model or the kind of chat is not available.

	ModelNotFound     = define("model_not_found", ClassNotFound, "Choose an id from list_models or GET /v1/models, or auto.")
	ModelUnavailable  = define("model_unavailable", ClassBadRequest, "Choose another model or effort, or auto.")
	ModelSwapped      = define("model_swapped", ClassSite, "You can read the other model's answer in the turn's partial_content.")
	ToolUnavailable   = define("tool_unavailable", ClassBadRequest, "In the ChatGPT window, open the + menu beside the message box to see which tools you have.")
	TemporaryUnproven = define("temporary_unproven", ClassUnavailable, "Check that you can open a temporary chat in the ChatGPT window, then try again.")
	TemporaryGone     = define("temporary_chat_gone", ClassConflict, "Start a new conversation: the site keeps no copy of a temporary chat.")

	// A web agent refused.

	AgentBusy   = define("agent_busy", ClassConflict, "Wait for that task with web_agent_wait, or cancel it.")
	AgentClosed = define("agent_closed", ClassConflict, "Reopen it with web_agent_reopen.")
	AgentLimit  = define("agent_limit", ClassConflict, "Close an agent that you no longer need, or raise max_agents.")

	// The page or the site failed.

	Generating       = define("generation_in_progress", ClassConflict, "Wait for that answer with wait_reply, then send.")
	NavigationFailed = define("navigation_failed", ClassUnavailable, "Check that you can open the conversation or project in the ChatGPT window.")
	PageUnusable     = define("page_unusable", ClassUnavailable, "Look at the daemon's tab in the ChatGPT window. If the page looks fine, the site may have changed: run chatgpt-web2api doctor.")
	TabLost          = define("tab_lost", ClassUnavailable, "Send the request again.")
	SendIgnored      = define("send_ignored", ClassUnavailable, "Send the request again.")
	UploadFailed     = define("upload_failed", ClassSite, "Check the file and your account's upload allowance, then send again.")
	GateRefused      = define("send_mismatch", ClassSite, "Try again. If the page shows the right settings and you still get this error, set W2A_SEND_GATE=warn and restart the daemon.")
	TurnFailed       = define("turn_failed", ClassSite, "Your prompt is already in the conversation. Read it before you send again.")
	AnswerStopped    = define("answer_stopped", ClassSite, "You can read the text so far in the turn. If you need the rest, ask the model to continue.")
	AnswerRewritten  = define("answer_rewritten", ClassSite, "Do not resend. Get the whole answer by its operation_id.")
	UnusableAnswer   = define("invalid_model_output", ClassSite, "Read the model's original text in the turn before you send again.")
	NoImage          = define("no_image", ClassSite, "Change your prompt. If ChatGPT asked a question, answer it in a request with this conversation_id.")
	SiteError        = define("site_error", ClassSite, "Try again later.")
	SiteUnreachable  = define("site_unreachable", ClassUnavailable, "Check your network and proxy, then try again.")
	ReadFailed       = define("backend_read_failed", ClassSite, "Try again later. If it keeps failing, the site may have changed: run chatgpt-web2api doctor.")
	OutcomeUnknown   = define("outcome_unknown", ClassTimeout, "Do not resend. "+HowToResolve)
)

// HowToResolve is the next step for a turn whose outcome is unknown.
const HowToResolve = "Recheck it (get_send_status with refresh, or POST /v1/turns/{operation_id}/recheck), " +
	"or look at the conversation and dismiss it (cancel_turn, or POST /v1/turns/{operation_id}/dismiss)."

// HowToEndHold is the next step for a held prompt.
const HowToEndHold = "Nothing is sent yet: the prompt is waiting in the ChatGPT window for you to check. " +
	"Send it (send_held, or POST /v1/turns/{operation_id}/send) or drop it (cancel_turn, or POST /v1/turns/{operation_id}/cancel)."
