package openai

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"time"
	"unicode/utf8"

	"chatgpt-web2api/api/internal/dialogue"
	"chatgpt-web2api/internal/batches"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/turn"
	"chatgpt-web2api/internal/view"
)

// The endpoints that a batch can be for.
const (
	ChatEndpoint      = "/v1/chat/completions"
	ResponsesEndpoint = "/v1/responses"
)

const (
	longestWindow = 30 * 24 * time.Hour
	// These are OpenAI's limits on metadata.
	maxMetadataPairs, maxMetadataKey, maxMetadataValue = 16, 64, 512
)

// BatchRequest is the body of POST /v1/batches. Other fields are ignored.
type BatchRequest struct {
	InputFileID      string            `json:"input_file_id"`
	Endpoint         string            `json:"endpoint"`
	CompletionWindow string            `json:"completion_window"`
	Metadata         map[string]string `json:"metadata"`
	OperationID      string            `json:"operation_id"`
}

var windowPattern = regexp.MustCompile(`^([1-9][0-9]{0,3})([hd])$`)

// Parse converts the body, or says what is wrong with it.
func (r *BatchRequest) Parse() (batches.Request, error) {
	request := batches.Request{
		InputFileID: r.InputFileID, Endpoint: r.Endpoint, WindowText: cmp.Or(r.CompletionWindow, "24h"), Metadata: r.Metadata, Key: r.OperationID,
	}
	if match := windowPattern.FindStringSubmatch(request.WindowText); match != nil {
		count, _ := strconv.Atoi(match[1]) // the pattern allows only a few digits
		if request.Window = time.Duration(count) * time.Hour; match[2] == "d" {
			request.Window *= 24
		}
	}
	switch {
	case r.InputFileID == "":
		return request, errcode.Invalid("input_file_id", "input_file_id is missing; upload the file with POST /v1/files first")
	case r.Endpoint != ChatEndpoint && r.Endpoint != ResponsesEndpoint:
		return request, errcode.Invalid("endpoint", "endpoint must be %s or %s; got %.60q", ChatEndpoint, ResponsesEndpoint, r.Endpoint)
	case request.Window == 0 || request.Window > longestWindow:
		return request, errcode.Invalid("completion_window", "completion_window must be hours or days, such as 24h or 7d, up to 30d; got %.40q", r.CompletionWindow)
	case len(r.Metadata) > maxMetadataPairs:
		return request, errcode.Invalid("metadata", "metadata takes up to %d pairs", maxMetadataPairs)
	}
	for key, value := range r.Metadata {
		if utf8.RuneCountInString(key) > maxMetadataKey || utf8.RuneCountInString(value) > maxMetadataValue {
			return request, errcode.Invalid("metadata", "in metadata, a key takes up to %d characters and a value %d", maxMetadataKey, maxMetadataValue)
		}
	}
	return request, nil
}

// Batch is OpenAI's batch object, with our own fields after it.
type Batch struct {
	ID               string            `json:"id"`
	Object           string            `json:"object"`
	Endpoint         string            `json:"endpoint"`
	Errors           *struct{}         `json:"errors"`
	InputFileID      string            `json:"input_file_id"`
	CompletionWindow string            `json:"completion_window"`
	Status           string            `json:"status"`
	OutputFileID     *string           `json:"output_file_id"`
	ErrorFileID      *string           `json:"error_file_id"`
	CreatedAt        int64             `json:"created_at"`
	InProgressAt     int64             `json:"in_progress_at"`
	ExpiresAt        int64             `json:"expires_at"`
	FinalizingAt     *int64            `json:"finalizing_at"`
	CompletedAt      *int64            `json:"completed_at"`
	FailedAt         *int64            `json:"failed_at"`
	ExpiredAt        *int64            `json:"expired_at"`
	CancellingAt     *int64            `json:"cancelling_at"`
	CancelledAt      *int64            `json:"cancelled_at"`
	RequestCounts    RequestCounts     `json:"request_counts"`
	Metadata         map[string]string `json:"metadata"`

	Progress view.BatchProgress `json:"progress"`
	Warnings []string           `json:"warnings,omitempty"`
}

// RequestCounts counts a batch's items.
type RequestCounts struct {
	Total     int `json:"total"`
	Completed int `json:"completed"`
	Failed    int `json:"failed"`
}

// NewBatch converts a batch.
func NewBatch(b *batches.Batch, progress view.BatchProgress) Batch {
	converted := Batch{
		ID: b.ID, Object: "batch", Endpoint: b.Endpoint, InputFileID: b.InputFileID, CompletionWindow: b.WindowText, Status: progress.Status,
		CreatedAt: b.Created.Unix(), InProgressAt: b.Created.Unix(), ExpiresAt: b.Expires.Unix(), Metadata: b.Metadata,
		RequestCounts: RequestCounts{progress.Total, progress.Completed, progress.Failed}, Progress: progress,
	}
	if b.OutputFileID != "" {
		converted.OutputFileID = &b.OutputFileID
	}
	if b.ErrorFileID != "" {
		converted.ErrorFileID = &b.ErrorFileID
	}
	if !b.CancelRequested.IsZero() {
		converted.CancellingAt = new(b.CancelRequested.Unix())
	}
	switch ended := new(b.Ended.Unix()); b.Status() {
	case batches.Completed:
		converted.FinalizingAt, converted.CompletedAt = ended, ended
	case batches.Expired:
		converted.ExpiredAt = ended
	case batches.Cancelled:
		converted.CancelledAt = ended
	}
	if progress.ExpectedFinish.After(b.Expires) {
		converted.Warnings = []string{fmt.Sprintf("at the present pace the last items cannot go out within the completion_window of %s, "+
			"and will expire unsent; retry the batch then, or use a longer window", b.WindowText)}
	}
	return converted
}

// BatchResult is one line of an output or error file.
type BatchResult struct {
	ID       string                `json:"id"`
	CustomID string                `json:"custom_id"`
	Response *BatchResponse        `json:"response"`
	Error    *dialogue.ErrorDetail `json:"error"`
}

// BatchResponse is the reply that the item would have got as a request of its own.
type BatchResponse struct {
	StatusCode int    `json:"status_code"`
	RequestID  string `json:"request_id"`
	Body       any    `json:"body"`
}

// SetAnswer gives an item the result that holds this reply.
func SetAnswer(item *batches.Item, reply any) error {
	return setResult(item, batches.Answered, BatchResult{Response: &BatchResponse{200, item.OperationID, reply}})
}

// SetFailure gives an item the result for a failure. As at OpenAI, one that was never tried has no response.
func SetFailure(item *batches.Item, failure *errcode.Error) error {
	status := Status(failure)
	body := NewError(status, failure)
	result, outcome := BatchResult{Error: &body.Error}, batches.Unsent
	switch {
	case failure.Sent == errcode.SentNo && failure.Code == errcode.Expired:
		result.Error.Code, outcome = "batch_expired", batches.TooLate
	case failure.Sent == errcode.SentNo && failure.Code == errcode.Cancelled:
		result.Error.Code, result.Error.NextStep = "batch_cancelled", ""
	default:
		result.Response = &BatchResponse{status, item.OperationID, body}
	}
	if failure.Sent != errcode.SentNo {
		outcome = batches.Unanswered
	}
	return setResult(item, outcome, result)
}

func setResult(item *batches.Item, outcome batches.Outcome, result BatchResult) (err error) {
	result.ID, result.CustomID = "batch_req_"+turn.Digest(item.OperationID), item.CustomID
	item.Outcome = outcome
	item.Result, err = json.Marshal(result)
	return err
}
