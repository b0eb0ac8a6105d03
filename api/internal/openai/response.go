package openai

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"

	"chatgpt-web2api/api/internal/contract"
	"chatgpt-web2api/api/internal/dialogue"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/turn"
)

// An id is a kind, an underscore and the turn's operation id, so that it needs no table.
const (
	responseKind  = "resp"
	messageKind   = "msg"
	reasoningKind = "rs"
)

func callKind(call contract.Call) string { return "fc" + strconv.Itoa(dialogue.CallNumber(call.ID)) }

func itemID(a *dialogue.Answer, kind string) string { return kind + "_" + a.First.OperationID }

// OperationOf returns the operation id in a response's id.
func OperationOf(responseID string) (string, error) {
	operationID, ours := strings.CutPrefix(responseID, responseKind+"_")
	if !ours || operationID == "" {
		return "", errcode.NotFound.Errorf("%.160q is not the id of a response", responseID)
	}
	return operationID, nil
}

// NoResponse is the error for a turn that has no stored response.
func NoResponse(operationID string) error {
	return errcode.NotFound.Errorf("there is no stored response with the id %.160q", responseKind+"_"+operationID)
}

// ResponseSpec is the part of a request that is needed to show its response again. This is a stored format.
type ResponseSpec struct {
	Contract    contract.Contract `json:"contract"`
	Echo        Echo              `json:"echo"`
	InputTokens int               `json:"input_tokens"`
	Warnings    []string          `json:"warnings,omitempty"`
}

// Echo is the part of a request that its response repeats.
type Echo struct {
	Background         bool            `json:"background"`
	Store              bool            `json:"store"`
	Instructions       *string         `json:"instructions"`
	PreviousResponseID *string         `json:"previous_response_id"`
	Metadata           map[string]any  `json:"metadata"`
	Tools              json.RawMessage `json:"tools"`
	ToolChoice         json.RawMessage `json:"tool_choice"`
	ParallelToolCalls  bool            `json:"parallel_tool_calls"`
	Text               struct {
		Format json.RawMessage `json:"format"`
	} `json:"text"`
}

// Echo fills in OpenAI's defaults. A response that nobody waits for is always stored.
func (r *ResponseRequest) Echo() Echo {
	or := func(raw json.RawMessage, fallback string) json.RawMessage {
		if isSet(raw) {
			return raw
		}
		return json.RawMessage(fallback)
	}
	echo := Echo{
		Background: r.Background || r.Hold, Store: r.Background || r.Hold || *cmp.Or(r.Store, new(true)),
		Instructions: r.Instructions, PreviousResponseID: r.PreviousResponseID, Metadata: r.Metadata,
		Tools: or(r.Tools, "[]"), ToolChoice: or(r.ToolChoice, `"auto"`), ParallelToolCalls: *cmp.Or(r.ParallelToolCalls, new(true)),
	}
	echo.Text.Format = or(r.Text.Format, `{"type":"text"}`)
	return echo
}

type object = map[string]any

// Response is the Responses API's reply.
type Response struct {
	ID                string   `json:"id"`
	Object            string   `json:"object"`
	CreatedAt         int64    `json:"created_at"`
	Status            string   `json:"status"`
	Model             string   `json:"model"`
	Output            []object `json:"output"`
	Error             object   `json:"error"`
	IncompleteDetails object   `json:"incomplete_details"`
	Usage             object   `json:"usage,omitempty"`
	Temperature       *float64 `json:"temperature"`
	TopP              *float64 `json:"top_p"`
	AccessPrograms    object   `json:"access_programs"`
	Echo
	*dialogue.Extras
}

const (
	inProgress = "in_progress"
	completed  = "completed"
	incomplete = "incomplete"
)

// NewResponse shows an answer as it is now; failure is what ended it, if anything did.
func NewResponse(a *dialogue.Answer, echo Echo, failure *errcode.Error) Response {
	response := Response{
		ID: itemID(a, responseKind), Object: "response", CreatedAt: a.First.Times.Created.Unix(), Status: inProgress,
		Model: a.Model(), Output: []object{}, Echo: echo, Extras: a.Extras(),
	}
	switch {
	case failure != nil && failure.Code == errcode.Cancelled:
		response.Status = "cancelled"
	case failure != nil:
		response.fail("server_error", failure)
	case a.Done:
		response.finish(a)
	case a.First.Status == turn.Queued && echo.Background:
		response.Status = "queued"
	}
	return response
}

// fail takes a code from OpenAI's closed list; ours goes beside it.
func (r *Response) fail(code string, failure *errcode.Error) {
	detail := NewError(Status(failure), failure).Error
	if detail.Code == overflowCode {
		code = overflowCode
	}
	r.Status, r.Error = "failed", object{"code": code, "message": detail.Message, "reason": failure.Code, "sent": failure.Sent}
}

func (r *Response) finish(a *dialogue.Answer) {
	if r.Status = statusOf(a); r.Status == incomplete {
		r.IncompleteDetails = object{"reason": "max_output_tokens"}
	}
	output, reasoning := a.OutputTokens()
	r.Usage = object{
		"input_tokens": a.InputTokens, "input_tokens_details": object{"cached_tokens": 0, "cache_write_tokens": 0},
		"output_tokens": output, "output_tokens_details": OutputDetails{reasoning}, "total_tokens": a.InputTokens + output,
	}
	if a.Reasoning() != "" {
		r.Output = append(r.Output, reasoningItem(a, summaryPart(a.Reasoning())))
	}
	if a.HasText() {
		r.Output = append(r.Output, messageItem(a, statusOf(a), textPart(a.Text, citationsOf(a)...)))
	}
	for _, call := range a.Calls {
		r.Output = append(r.Output, callItem(a, call, completed))
	}
}

func statusOf(a *dialogue.Answer) string {
	if a.CutShort() {
		return incomplete
	}
	return completed
}

func citationsOf(a *dialogue.Answer) (citations []object) {
	for _, s := range a.Sources() {
		citations = append(citations, object{"type": "url_citation", "url": s.URL, "title": s.Title, "start_index": s.Start, "end_index": s.End})
	}
	return citations
}

func summaryPart(text string) object { return object{"type": "summary_text", "text": text} }

func textPart(text string, citations ...object) object {
	return object{"type": "output_text", "text": text, "annotations": append([]object{}, citations...), "logprobs": []object{}}
}

func reasoningItem(a *dialogue.Answer, parts ...object) object {
	return object{"type": "reasoning", "id": itemID(a, reasoningKind), "summary": append([]object{}, parts...)}
}

func messageItem(a *dialogue.Answer, status string, parts ...object) object {
	return object{"type": "message", "id": itemID(a, messageKind), "status": status, "role": dialogue.RoleAssistant, "content": append([]object{}, parts...)}
}

// callShape names a call's item, the field with its arguments, and their events.
func callShape(call contract.Call) (kind, field, event string) {
	if call.Custom {
		return "custom_tool_call", "input", "custom_tool_call_input"
	}
	return "function_call", "arguments", "function_call_arguments"
}

func callItem(a *dialogue.Answer, call contract.Call, status string) object {
	kind, field, _ := callShape(call)
	item := object{"type": kind, "id": itemID(a, callKind(call)), "status": status, "call_id": call.ID, "name": call.Name, field: ""}
	if status == completed {
		item[field] = call.Arguments
	}
	if call.Namespace != "" {
		item["namespace"] = call.Namespace
	}
	return item
}
