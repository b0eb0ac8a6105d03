// Package dialogue holds what the OpenAI and Anthropic APIs share: a parsed
// request, the text that it becomes for the site, and its answer.
package dialogue

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"

	"chatgpt-web2api/api/internal/contract"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/tokens"
	"chatgpt-web2api/internal/turn"
)

// Extensions are our own fields of a request, on every API.
type Extensions struct {
	ConversationID  string   `json:"conversation_id"`
	ProjectID       string   `json:"project_id"`
	GizmoID         string   `json:"gizmo_id"`
	GPTID           string   `json:"gpt_id"`
	Confirm         bool     `json:"confirm"`
	OperationID     string   `json:"operation_id"`
	IfLastMessageID string   `json:"if_last_message_id"`
	RequireModel    bool     `json:"require_model"`
	Mode            string   `json:"mode"`
	Temporary       bool     `json:"temporary"`
	WebSearch       bool     `json:"web_search"`
	DeepResearch    bool     `json:"deep_research"`
	Image           bool     `json:"image"`
	Apps            []string `json:"apps"`
	Files           []string `json:"files"`
	Bundle          string   `json:"bundle"`
	ResendFiles     bool     `json:"resend_files"`
	Origin          string   `json:"origin"`
	Hold            bool     `json:"hold"`
	Unattended      *bool    `json:"unattended"`
}

// Ask is a request of any API, parsed.
type Ask struct {
	Contract contract.Contract
	Warnings []string

	// Base has what the body says directly: the options, the conversation and the key.
	Base     turn.Request
	Messages []Message
	// BundleID names the kept file that Base.Bundle is to be made from.
	BundleID    string
	ResendFiles bool
	// After is the operation id behind previous_response_id.
	After string
	// Attempt is an id that a client keeps for as long as it retries.
	Attempt string
	// param is the field that holds the messages.
	param string
	// tooManyMessages is set once Add has dropped one, so that Check refuses the request.
	tooManyMessages bool
}

// NewAsk starts an Ask. detached says that the reply will not wait for the answer.
func (e *Extensions) NewAsk(param, model, effort string, metadata map[string]any, detached bool) *Ask {
	project, _ := metadata["project_id"].(string)
	return &Ask{param: param, BundleID: e.Bundle, ResendFiles: e.ResendFiles, Base: turn.Request{
		Origin: e.Origin,
		Key:    e.OperationID, ConversationID: e.ConversationID, Confirmed: e.Confirm, Unattended: *cmp.Or(e.Unattended, &detached),
		Options: turn.Options{
			Project: cmp.Or(e.ProjectID, e.GizmoID, project), GPTID: e.GPTID, IfLastMessageID: e.IfLastMessageID,
			Model: model, Effort: effort, RequireModel: e.RequireModel, Mode: e.Mode, Temporary: e.Temporary,
			WebSearch: e.WebSearch, DeepResearch: e.DeepResearch, Image: e.Image, Apps: e.Apps, Files: e.Files, Hold: e.Hold,
		},
	}}
}

// Check is the last step of parsing.
func (a *Ask) Check() error {
	if err := a.checkSize(); err != nil {
		return err
	}
	warnings, err := a.Contract.Compile()
	if err != nil {
		return err
	}
	for _, warning := range warnings {
		a.Warn(warning)
	}
	return a.settleFaults()
}

// Request converts the ask for the core, and keeps its new files there.
func (a *Ask) Request(header http.Header, keeper FileKeeper) (turn.Request, error) {
	request := a.Base
	system, earlier, latest := a.divide()
	if len(latest) == 0 || latest[len(latest)-1].Role == RoleAssistant {
		return request, errcode.Invalid(a.param, "%s must end with a user message, a tool result or an instruction", a.param)
	}
	if at := newestOfUser(latest); at >= 0 {
		latest[at].newest = true
	}
	calls, callsIdentity := lastCalls(earlier)
	request.ClientHistory = &turn.ClientHistory{
		Earlier: identities(earlier), Latest: identities(latest), LastCalls: calls, After: a.After, Tools: a.Contract.DescribeTools(),
		EarlierFiles: func() ([]string, bool) { return keepAll(keeper, append(filesOf(system), filesOf(earlier)...)) },
	}
	var err error
	if request.Options.Files, err = a.keepNew(keeper, latest, a.newSystem()); err != nil {
		return request, err
	}
	speaker, text := joinLatest(latest)
	if strings.TrimSpace(text) == "" && len(request.Options.Files) == 0 {
		return request, errcode.Invalid(a.param, "the message is empty")
	}
	request.System, request.History = systemText(system), exchanges(earlier)
	request.Message, request.ClientHistory.Speaker = cmp.Or(text, onlyFiles)+a.Contract.Demands(), speaker
	if err := turn.CheckPromptSize(len(request.System) + len(request.Message) + len(request.ClientHistory.Tools)); err != nil {
		return request, err
	}
	request.ClientHistory.Thread, request.ClientHistory.Resends = threadOf(header)
	request.Key = cmp.Or(header.Get("Idempotency-Key"), request.Key)
	request.Retry = a.isRetry(header)
	if session := header.Get("X-Session-Id"); session != "" {
		// The prefix keeps it apart from every MCP session.
		request.Session = "rest:" + session
	}
	err = a.identify(&request, callsIdentity)
	return request, err
}

// identify fingerprints the request as it was parsed: a retry may differ in its
// bytes, and its first attempt has changed what its history matches.
func (a *Ask) identify(request *turn.Request, calls string) error {
	bare, client := *request, request.ClientHistory
	bare.History = nil
	var identity bytes.Buffer
	encoder := json.NewEncoder(&identity)
	// Escapes would make markup six times as long.
	encoder.SetEscapeHTML(false)
	err := encoder.Encode([]any{bare, shortened(client.Earlier), client.Latest, client.Thread, a.After, a.Attempt, a.Contract})
	request.Identity = string(contract.Canonical(identity.Bytes())) + calls
	return err
}

// ClaudeCodeSession is the header by which Claude Code is known.
const ClaudeCodeSession = "X-Claude-Code-Session-Id"

// threadOf also reports whether the header is that of a client which always sends its history.
func threadOf(header http.Header) (thread string, resends bool) {
	if session := header.Get(ClaudeCodeSession); session != "" {
		return session + "/" + header.Get("X-Claude-Code-Agent-Id"), true
	}
	thread = cmp.Or(header.Get("Thread-Id"), header.Get("X-Opencode-Session-Id"), header.Get("X-OpenWebUI-Chat-Id"))
	return cmp.Or(thread, header.Get("X-Session-Id")), thread != ""
}

// IsSDKRetry reports whether one of the official SDKs says that it is retrying.
func IsSDKRetry(header http.Header) bool {
	retries, err := strconv.Atoi(header.Get("X-Stainless-Retry-Count"))
	return err == nil && retries > 0
}

// isRetry reports whether an equal request that was answered a moment ago must
// be taken for this one's first attempt.
func (a *Ask) isRetry(header http.Header) bool {
	if IsSDKRetry(header) {
		return true
	}
	// Claude Code repeats a request whose stream failed, and counts no retry.
	if header.Get(ClaudeCodeSession) != "" {
		return true
	}
	// LangChain asks six more times, unmarked, when its own parser refuses a structured answer.
	hasSchema := a.Contract.Format != nil && len(a.Contract.Format.Schema) > 0
	return a.Attempt != "" || hasSchema && strings.HasPrefix(header.Get("User-Agent"), "langchain")
}

// tokensPerMessage is what OpenAI's chat format adds around each message.
const tokensPerMessage = 4

// InputTokens counts the whole request, as a stateless server would: clients
// use the figure to judge when their history has grown too long.
func (a *Ask) InputTokens() int {
	var text strings.Builder
	text.WriteString(a.Contract.DescribeTools() + a.Contract.Demands())
	for _, m := range a.Messages {
		text.WriteString(m.Text)
		for _, call := range m.Calls {
			text.WriteString(call.Name + call.Arguments)
		}
	}
	return tokens.Count(text.String()) + tokensPerMessage*len(a.Messages)
}
