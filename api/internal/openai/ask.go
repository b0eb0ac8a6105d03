package openai

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"chatgpt-web2api/api/internal/contract"
	"chatgpt-web2api/api/internal/tokens"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/turn"
)

// Extensions are our own fields of a request, on both APIs.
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
	Hold            bool     `json:"hold"`
	Unattended      *bool    `json:"unattended"`
}

// Ask is a request of either API, parsed.
type Ask struct {
	Contract contract.Contract
	Warnings []string

	request  turn.Request
	messages []message
	// after is the operation id behind previous_response_id.
	after string
	// attempt is an id that a client keeps for as long as it retries.
	attempt string
	// param is the field that holds the messages.
	param string
}

// ask starts an Ask. detached says that the reply will not wait for the answer.
func (e *Extensions) ask(param, model, effort string, metadata map[string]any, detached bool) *Ask {
	project, _ := metadata["project_id"].(string)
	return &Ask{param: param, request: turn.Request{
		Key: e.OperationID, ConversationID: e.ConversationID, Confirmed: e.Confirm, Unattended: *cmp.Or(e.Unattended, &detached),
		Options: turn.Options{
			Project: cmp.Or(e.ProjectID, e.GizmoID, project), GPTID: e.GPTID, IfLastMessageID: e.IfLastMessageID,
			Model: model, Effort: effort, RequireModel: e.RequireModel, Mode: e.Mode, Temporary: e.Temporary,
			WebSearch: e.WebSearch, DeepResearch: e.DeepResearch, Image: e.Image, Apps: e.Apps, Files: e.Files, Hold: e.Hold,
		},
	}}
}

// Request converts the ask for the core, and keeps its new files there.
func (a *Ask) Request(header http.Header, keeper FileKeeper) (turn.Request, error) {
	request := a.request
	var system []string
	var said []message
	for _, m := range a.messages {
		if m.role != roleSystem {
			said = append(said, m)
		} else if len(m.files) > 0 {
			return request, errcode.Invalid(a.param, "a system or developer message cannot hold a file; put it in a user message")
		} else if strings.TrimSpace(m.text) != "" {
			system = append(system, m.text)
		}
	}
	earlier, latest := a.split(said)
	if len(latest) == 0 || latest[len(latest)-1].role == roleAssistant {
		return request, errcode.Invalid(a.param, "%s must end with a user message or a tool result", a.param)
	}
	script := newScript(said)
	request.System, request.History = strings.Join(system, "\n"), script.exchanges(earlier)
	speaker, text := script.message(latest)
	if strings.TrimSpace(text) == "" && len(request.Options.Files) == 0 {
		return request, errcode.Invalid(a.param, "the message is empty")
	}
	request.Message = cmp.Or(text, onlyFiles) + a.Contract.Demands()
	for _, file := range filesOf(latest) {
		id, err := file.keep(keeper)
		if err != nil {
			return request, err
		}
		if !slices.Contains(request.Options.Files, id) {
			request.Options.Files = append(request.Options.Files, id)
		}
	}
	request.ClientHistory = &turn.ClientHistory{
		Earlier: identities(earlier), Latest: identities(latest), After: a.after,
		Tools: a.Contract.DescribeTools(), Speaker: speaker,
		EarlierFiles: func() ([]string, bool) { return keepAll(keeper, filesOf(earlier)) },
	}
	request.ClientHistory.Thread, request.ClientHistory.Resends = threadOf(header)
	request.Key = cmp.Or(header.Get("Idempotency-Key"), request.Key)
	request.Retry = a.isRetry(header)
	if session := header.Get("X-Session-Id"); session != "" {
		// The prefix keeps it apart from every MCP session.
		request.Session = "rest:" + session
	}
	err := a.identify(&request)
	return request, err
}

// identify fingerprints the request as it was parsed: a retry may differ in its
// bytes, and its first attempt has changed what its history matches.
func (a *Ask) identify(request *turn.Request) error {
	bare, dialogue := *request, request.ClientHistory
	bare.History = nil
	identity, err := json.Marshal([]any{bare, dialogue.Earlier, dialogue.Latest, dialogue.Thread, a.after, a.attempt, a.Contract})
	request.Identity = string(contract.Canonical(identity))
	return err
}

// split separates the messages that the site may already have from the new ones.
func (a *Ask) split(said []message) (earlier, latest []message) {
	if a.after != "" {
		// All of the input is new, except for an echo of the previous answer.
		if len(said) > 0 && said[0].role == roleAssistant {
			return nil, said[1:]
		}
		return nil, said
	}
	at := len(said)
	for at > 0 && said[at-1].role != roleAssistant {
		at--
	}
	return said[:at], said[at:]
}

// threadOf also reports whether the header is that of a client which always sends its history.
func threadOf(header http.Header) (thread string, resends bool) {
	thread = cmp.Or(header.Get("Thread-Id"), header.Get("X-Opencode-Session-Id"), header.Get("X-OpenWebUI-Chat-Id"))
	return cmp.Or(thread, header.Get("X-Session-Id")), thread != ""
}

// isRetry reports whether an equal request that was answered a moment ago must
// be taken for this one's first attempt.
func (a *Ask) isRetry(header http.Header) bool {
	// The official SDKs count their own retries.
	if retries, err := strconv.Atoi(header.Get("X-Stainless-Retry-Count")); err == nil && retries > 0 {
		return true
	}
	// LangChain asks six more times, unmarked, when its own parser refuses a structured answer.
	hasSchema := a.Contract.Format != nil && len(a.Contract.Format.Schema) > 0
	return a.attempt != "" || hasSchema && strings.HasPrefix(header.Get("User-Agent"), "langchain")
}

// tokensPerMessage is what OpenAI's chat format adds around each message.
const tokensPerMessage = 4

// InputTokens counts the whole request, as a stateless server would: clients
// use the figure to judge when their history has grown too long.
func (a *Ask) InputTokens() int {
	var text strings.Builder
	text.WriteString(a.Contract.DescribeTools() + a.Contract.Demands())
	for _, m := range a.messages {
		text.WriteString(m.text)
		for _, call := range m.calls {
			text.WriteString(call.Name + call.Arguments)
		}
	}
	return tokens.Count(text.String()) + tokensPerMessage*len(a.messages)
}

func unsupported(param, what string) error {
	return errcode.Invalid(param, "%s is not supported: the site has no such option, and ignoring it would change your request; leave it out", what)
}

func isSet(raw json.RawMessage) bool { return len(raw) > 0 && string(raw) != "null" }
