package bridge

import (
	"maps"
	"slices"
)

// Code names a kind of failure. Codes are stored and published: never rename one.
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

// Codes lists every code, sorted.
func Codes() []Code { return slices.Sorted(maps.Keys(codes)) }

// Faults of the request.
var (
	CodeInvalidRequest   = define("invalid_request", ClassBadRequest, "Correct the request.")
	CodeNotFound         = define("not_found", ClassNotFound, "Check the id against a fresh listing.")
	CodePermissionDenied = define("permission_denied", ClassForbidden, "Ask the person who runs the daemon to change that setting.")
	CodeKeyConflict      = define("idempotency_conflict", ClassConflict, "Give each distinct request a key of its own.")
	CodeMovedOn          = define("conversation_moved_on", ClassConflict, "Read the conversation's latest messages, then decide again.")
	CodeHeld             = define("conversation_held", ClassConflict, "Recheck or dismiss the turn that holds it.")
	CodeCancelled        = define("cancelled", ClassBadRequest, "To send the same prompt again, give it a new operation_id.")
	CodeQueueFull        = define("queue_full", ClassUnavailable, "Wait for waiting turns to end, or cancel some.")
	CodeTimeout          = define("request_timeout", ClassTimeout, "Ask again; a turn goes on without its caller.")
	CodeShuttingDown     = define("shutting_down", ClassUnavailable, "Start the daemon again, then collect the turn by its operation_id.")
	CodeInternal         = define("internal_error", ClassInternal, "See the daemon's log.")
)

// Limits.
var (
	CodeRateLimited      = define("rate_limit_exceeded", ClassLimited, "Wait for the cooldown to end. Do not loop.")
	CodeOverBudget       = define("send_budget_exceeded", ClassLimited, "Wait, or raise send_budget_hour or send_budget_day.")
	CodeModelAllowance   = define("model_allowance_exceeded", ClassLimited, "Choose another model, or wait for the reset.")
	CodeBreakerOpen      = define("circuit_open", ClassUnavailable, "The person checks the account in the browser, then runs: chatgpt-web2api breaker clear --confirmed")
	CodeConversationFull = define("conversation_full", ClassBadRequest, "Start a new conversation.")
	CodePromptTooLong    = define("prompt_too_long", ClassBadRequest, "Send a shorter prompt.")
	CodeModeration       = define("moderation_blocked", ClassBadRequest, "Do not send the same prompt again.")
)

// What only the person can mend.
var (
	CodeBrowserUnavailable = define("browser_unavailable", ClassUnavailable, "Start Chrome with --remote-debugging-port and a --user-data-dir of its own; the daemon attaches by itself.")
	CodeSignedOut          = define("auth_expired", ClassSignedOut, "Sign in to ChatGPT in the daemon's browser window; work resumes by itself.")
	CodeChallenge          = define("challenge_required", ClassUnavailable, "Complete the check in the daemon's browser window; work resumes by itself.")
	CodeAccountWarning     = define("account_warning", ClassUnavailable, "Read and close the site's warning in the daemon's browser window.")
	CodePermissionCard     = define("permission_required", ClassConflict, "The person answers the card in the conversation's tab.")
	CodeComparison         = define("comparison_pending", ClassConflict, "The person chooses an answer, or skips, in the conversation's tab.")
	CodeDraft              = define("draft_in_composer", ClassConflict, "The person sends or deletes that draft in the daemon's browser window.")
)

// Faults of the page or the site.
var (
	CodeGenerating      = define("generation_in_progress", ClassConflict, "Wait for that answer with wait_reply, then send.")
	CodeNavigation      = define("navigation_failed", ClassUnavailable, "Check that the conversation or project opens in the browser.")
	CodePageUnusable    = define("page_unusable", ClassUnavailable, "Look at the daemon's tab. If the page seems fine, the site has changed.")
	CodeTabLost         = define("tab_lost", ClassUnavailable, "Send the request again.")
	CodeSendIgnored     = define("send_ignored", ClassUnavailable, "Send the request again.")
	CodeGateRefused     = define("send_mismatch", ClassSite, "If the page was right and this check is wrong, set W2A_SEND_GATE=warn.")
	CodeTurnFailed      = define("turn_failed", ClassSite, "Read the conversation before you send again: the prompt is in it.")
	CodeStopped         = define("answer_stopped", ClassSite, "The text so far is in the turn. Ask the model to go on if you need the rest.")
	CodeRewritten       = define("answer_rewritten", ClassSite, "Do not resend. Collect the whole answer by its operation_id.")
	CodeSiteError       = define("site_error", ClassSite, "Try again later.")
	CodeSiteUnreachable = define("site_unreachable", ClassUnavailable, "Check the machine's network, then try again.")
	CodeReadFailed      = define("backend_read_failed", ClassSite, "Try again later. If it lasts, the site has changed.")
	CodeOutcomeUnknown  = define("outcome_unknown", ClassTimeout, "Do not resend. "+howToSettle)
)

const howToSettle = "Recheck it (get_send_status with refresh, or POST /v1/turns/{operation_id}/recheck), " +
	"or look at the conversation and dismiss it (cancel_turn, or POST /v1/turns/{operation_id}/dismiss)."
