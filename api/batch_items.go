package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"

	"chatgpt-web2api/api/internal/dialogue"
	"chatgpt-web2api/api/internal/openai"
	"chatgpt-web2api/internal/batches"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/guard"
	"chatgpt-web2api/internal/plaintext"
	"chatgpt-web2api/internal/turn"
)

const maxCustomID = 512

// readItems reads a batch's input file, in JSON Lines. It skips blank lines.
func readItems(content io.Reader, endpoint string) (items []batches.Item, _ error) {
	data, err := io.ReadAll(plaintext.NewReader(content))
	if err != nil {
		return nil, err
	}
	number, lineOf := 0, map[string]int{}
	for line := range bytes.Lines(data) {
		if number++; len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		if len(items) == batches.MaxItems {
			return nil, batches.LineError(number, errcode.Invalid("", "a batch holds up to %d items; split the file", batches.MaxItems))
		}
		item, err := parseItem(line, endpoint)
		if earlier := lineOf[item.CustomID]; err == nil && earlier != 0 {
			err = errcode.Invalid("", "the custom_id %.80q is on line %d too", item.CustomID, earlier)
		}
		if err != nil {
			return nil, batches.LineError(number, err)
		}
		item.Line, lineOf[item.CustomID] = number, number
		items = append(items, item)
	}
	if len(items) == 0 {
		return nil, errcode.Invalid("input_file_id", "the file has no lines")
	}
	return items, nil
}

func parseItem(line []byte, endpoint string) (batches.Item, error) {
	var given struct {
		CustomID string          `json:"custom_id"`
		Method   string          `json:"method"`
		URL      string          `json:"url"`
		Body     json.RawMessage `json:"body"`
	}
	err := decodePart(line, "it", &given)
	switch {
	case err != nil:
	case given.CustomID == "" || len(given.CustomID) > maxCustomID:
		err = errcode.Invalid("", "custom_id must be a string of 1 to %d bytes", maxCustomID)
	case given.Method != "" && !strings.EqualFold(given.Method, http.MethodPost):
		err = errcode.Invalid("", "method must be POST; got %.20q", given.Method)
	case given.URL != "" && given.URL != endpoint:
		err = errcode.Invalid("", "url is %.60q, but the batch's endpoint is %s", given.URL, endpoint)
	case !bytes.HasPrefix(given.Body, []byte("{")):
		err = errcode.Invalid("", "body must be a JSON object")
	}
	return batches.Item{CustomID: given.CustomID, Body: given.Body}, err
}

// decodePart decodes JSON under the limits of a request's body, and calls it subject in an error.
func decodePart(data []byte, subject string, into any) error {
	err := guard.DecodeJSON(data, into)
	if bad, ok := errors.AsType[*guard.BodyError](err); ok {
		return errcode.Invalid("", "%s", strings.Replace(bad.Message, "The request body", subject, 1))
	}
	return err
}

// batchFormat is the batches.Format for OpenAI's two chat APIs. An item takes the same steps as a request of its own.
type batchFormat struct{ answers *answerHandlers }

var errStreamedItem = errcode.Invalid("stream", "an item cannot be streamed; leave out stream")

func (f batchFormat) parse(endpoint string, body []byte) (*dialogue.Ask, openai.Echo, error) {
	if endpoint == openai.ChatEndpoint {
		var request openai.ChatRequest
		if err := decodePart(body, "body", &request); err != nil || request.Stream {
			return nil, openai.Echo{}, cmp.Or[error](err, errStreamedItem)
		}
		ask, err := request.Ask()
		return ask, openai.Echo{}, err
	}
	var request openai.ResponseRequest
	if err := decodePart(body, "body", &request); err != nil || request.Stream {
		return nil, openai.Echo{}, cmp.Or[error](err, errStreamedItem)
	}
	ask, err := request.Ask(f.answers.recall)
	return ask, request.Echo(), err
}

// Request implements batches.Format.
func (f batchFormat) Request(endpoint string, item *batches.Item) (turn.Request, error) {
	ask, echo, err := f.parse(endpoint, item.Body)
	if err != nil {
		return turn.Request{}, err
	}
	request, err := f.answers.requestOf(ask, http.Header{})
	if err != nil {
		return request, err
	}
	item.Spec, err = json.Marshal(openai.ResponseSpec{Contract: ask.Contract, Echo: echo, Warnings: ask.Warnings, InputTokens: ask.InputTokens()})
	if echo.Store {
		request.ClientHistory.ResponseSpec = item.Spec
	}
	return request, err
}

// Resolve implements batches.Format.
func (f batchFormat) Resolve(ctx context.Context, endpoint string, item *batches.Item) error {
	a, echo, err := f.answers.followSpec(item.OperationID, item.Spec)
	if errcode.NotFound.Is(err) {
		gone := errcode.OutcomeUnknown.Errorf("the item's turn was deleted before its result was collected (turn_retention_days)")
		gone.Sent = errcode.SentUnknown
		return openai.SetFailure(item, gone)
	} else if err != nil {
		return err
	}
	err = a.wait(ctx)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil && (!a.Last.Status.Ended() || errcode.From(err).OperationID == ""):
		// This is a failure to follow the turn, not the turn's own.
		return err
	case err != nil:
		return openai.SetFailure(item, errcode.From(err))
	}
	// The answer is safe in its turn, so it counts as delivered from here on.
	f.answers.engine.BeginDeliveryAs(&a.Last, a.Identity())(true)
	if endpoint == openai.ChatEndpoint {
		return openai.SetAnswer(item, openai.NewCompletion(&a.Answer))
	}
	return openai.SetAnswer(item, openai.NewResponse(&a.Answer, echo, nil))
}
