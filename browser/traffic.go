package browser

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"

	"chatgpt-web2api/browser/internal/page"
	"chatgpt-web2api/internal/bridge"
	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/pacing"
)

// An error's body is small; this keeps a stray page from being held whole.
const maxRefusalBytes = 1 << 20

// exchange is a request of the page's that we follow.
type exchange struct {
	call    page.Call
	wire    bridge.Wire
	request []byte
	// streamed: the browser passes on the body as it comes.
	streamed   bool
	status     int
	retryAfter string
	stream     bridge.Stream
	refusal    []byte
}

func networkEnable() proto.Request {
	// The gate reads a send's body; other bodies are of no use to us.
	tiny := 1
	return proto.NetworkEnable{MaxPostDataSize: &tiny}
}

func gateEnable(site string) proto.Request {
	var patterns []*proto.FetchRequestPattern
	for _, path := range slices.Sorted(maps.Keys(page.GatedPaths)) {
		for _, query := range []string{"", `\?*`} {
			patterns = append(patterns, &proto.FetchRequestPattern{URLPattern: site + path + query, RequestStage: proto.FetchRequestStageRequest})
		}
	}
	return proto.FetchEnable{Patterns: patterns}
}

// The events are decoded into structs of our own, with only the fields that we
// use, so that a change elsewhere in the protocol cannot break them.
type networkEvent struct {
	RequestID proto.NetworkRequestID
	Data      []byte
	Response  struct {
		URL         string
		Status      int
		MimeType    string
		Headers     map[string]string
		Opcode      int
		PayloadData string
	}
}

func (t *tab) handle(event *cdp.Event) error {
	var handler func(*networkEvent) error
	switch event.Method {
	case "Fetch.requestPaused":
		return t.gate(event.Params)
	case "Page.frameNavigated":
		// A reload ends a stream with no event of its own.
		t.loseTraffic(errTabLeft)
		return nil
	case "Network.responseReceived":
		handler = t.onResponse
	case "Network.dataReceived":
		handler = t.onData
	case "Network.loadingFinished", "Network.loadingFailed":
		// "Failed" is also how a complete stream ends when the page aborts it.
		handler = t.onEnd
	case "Network.webSocketFrameReceived":
		handler = t.onFrame
	default:
		return nil
	}
	var decoded networkEvent
	if err := json.Unmarshal(event.Params, &decoded); err != nil {
		return err
	}
	return handler(&decoded)
}

func (t *tab) wire() bridge.Wire {
	if s := t.currentSending(); s != nil {
		return s.wire
	}
	return nil
}

func (t *tab) loseTraffic(cause error) {
	clear(t.exchanges)
	if s := t.currentSending(); s != nil {
		s.wire.Lost(cause)
		s.rule(bridge.ErrSendUnseen)
	}
}

// startStreaming asks for a response's bytes as they come, and returns those so far.
func (t *tab) startStreaming(id proto.NetworkRequestID, e *exchange) ([]byte, error) {
	ctx, cancel := context.WithTimeout(t.ctx, callTimeout)
	defer cancel()
	var result proto.NetworkStreamResourceContentResult
	err := t.call(ctx, proto.NetworkStreamResourceContent{RequestID: id}, &result)
	e.streamed = err == nil
	return result.BufferedData, err
}

func (t *tab) onResponse(event *networkEvent) error {
	response := event.Response
	retryAfter := ""
	for name, value := range response.Headers {
		if strings.EqualFold(name, "Retry-After") {
			retryAfter = value
		}
	}
	e := t.exchanges[event.RequestID]
	if e == nil {
		if s := t.currentSending(); s != nil && response.MimeType == "text/event-stream" {
			s.strayStream.Store(true)
		}
		return t.overhear(event, retryAfter)
	}
	e.status, e.retryAfter = response.Status, retryAfter
	switch {
	case e.status != http.StatusOK:
	case e.call == page.SendCall:
		e.stream = e.wire.OpenSend()
	default:
		e.stream = e.wire.OpenResume(e.request)
	}
	if e.streamed {
		return nil
	}
	buffered, err := t.startStreaming(event.RequestID, e)
	e.feed(buffered)
	return err
}

// overhear notes what the page's own reads tell of the conversation and the account.
func (t *tab) overhear(event *networkEvent, retryAfter string) error {
	call, conversationID := page.ParseCall(t.browser.config.SiteURL, event.Response.URL)
	status := event.Response.Status
	if call != page.ConversationCall && call != page.ListCall {
		return nil
	}
	if status == http.StatusOK {
		if wire := t.wire(); wire != nil && call == page.ConversationCall {
			t.exchanges[event.RequestID] = &exchange{call: call, wire: wire, status: status}
		}
		return nil
	}
	failure := chatgpt.Refusal(status, retryAfter, nil)
	var err error
	// An idle tab's refreshes are not our doing, and would only trip the breaker.
	if status == http.StatusTooManyRequests && t.browser.isBusy(t) {
		err = t.browser.pacer.Limited(pacing.Read, failure.RetryAfter)
	}
	if conversationID != "" {
		t.with(func(doc *document) { doc.refusal = failure })
	}
	return err
}

func (e *exchange) feed(data []byte) {
	switch {
	case len(data) == 0:
	case e.stream != nil:
		e.stream.Feed(data)
	case e.status != http.StatusOK && len(e.refusal) < maxRefusalBytes:
		e.refusal = append(e.refusal, data...)
	}
}

func (t *tab) onData(event *networkEvent) error {
	if e := t.exchanges[event.RequestID]; e != nil {
		e.feed(event.Data)
	}
	return nil
}

func (t *tab) onEnd(event *networkEvent) error {
	e := t.exchanges[event.RequestID]
	if e == nil {
		return nil
	}
	delete(t.exchanges, event.RequestID)
	var err error
	switch {
	case e.call == page.ConversationCall:
		var body []byte
		if body, err = t.responseBody(event.RequestID); err == nil {
			e.wire.Overheard(body)
		}
	case e.stream != nil:
		e.stream.End()
	case e.call == page.SendCall && e.status >= http.StatusBadRequest:
		failure := chatgpt.Refusal(e.status, e.retryAfter, e.refusal)
		t.browser.doubt(failure)
		e.wire.Refused(failure)
	default:
		e.wire.Dropped()
	}
	return err
}

func (t *tab) responseBody(id proto.NetworkRequestID) ([]byte, error) {
	ctx, cancel := context.WithTimeout(t.ctx, callTimeout)
	defer cancel()
	var result proto.NetworkGetResponseBodyResult
	if err := t.call(ctx, proto.NetworkGetResponseBody{RequestID: id}, &result); err != nil {
		return nil, err
	}
	if result.Base64Encoded {
		return base64.StdEncoding.DecodeString(result.Body)
	}
	return []byte(result.Body), nil
}

func (t *tab) onFrame(event *networkEvent) (err error) {
	const textFrame = 1
	payload := []byte(event.Response.PayloadData)
	if event.Response.Opcode != textFrame {
		if payload, err = base64.StdEncoding.DecodeString(event.Response.PayloadData); err != nil {
			return errors.New("a binary socket frame is not base64")
		}
	}
	if wire := t.wire(); wire != nil {
		wire.Frame(payload)
	} else if bytes.Contains(payload, []byte(`"conversation-turn-complete"`)) {
		t.noteForeignTurn(payload)
	}
	return nil
}

// noteForeignTurn outdates the tab when its conversation went on elsewhere: a
// page that has not seen a turn would send ours as a branch beside it.
func (t *tab) noteForeignTurn(payload []byte) {
	if id := t.browser.conversationOf(t); id == "" || !bytes.Contains(payload, []byte(id)) {
		return
	}
	t.with(func(doc *document) {
		if time.Now().After(doc.ownEndUntil) {
			doc.loadedAt = time.Time{}
		}
		doc.ownEndUntil = time.Time{}
	})
}
