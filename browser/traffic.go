package browser

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"sync"

	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"

	"chatgpt-web2api/browser/internal/page"
	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/engine"
	"chatgpt-web2api/internal/errcode"
)

// An error's body is small. This keeps a stray page from being held whole.
const maxRefusalBytes = 1 << 20

// traffic follows a tab's network events. It passes a turn's answer on, and
// records how the page's own requests went.
type traffic struct {
	tab *tab
	// loadsOnly is for the utility tab, whose other requests are mostly our own.
	loadsOnly bool
	// exchanges and requests belong to the event loop.
	exchanges map[proto.NetworkRequestID]*exchange
	requests  requestLog
	sockets   socketWatch

	mu sync.Mutex
	// loadStatus is the HTTP status of the latest page load.
	loadStatus int
	// scriptFailed says that one of that page's scripts did not load.
	scriptFailed bool
	// readRefusal is the site's answer when that page could not read its conversation.
	readRefusal *chatgpt.Failure
}

// exchange is a request of the page's whose response a turn needs.
type exchange struct {
	call    page.Call
	sink    engine.TrafficSink
	request []byte
	// streamed: the browser passes on the body as it comes.
	streamed   bool
	status     int
	retryAfter string
	stream     engine.Stream
	refusal    []byte
}

// networkEvent has only the fields that we use, so that a change elsewhere in the protocol cannot break it.
type networkEvent struct {
	RequestID proto.NetworkRequestID
	FrameID   string
	Type      proto.NetworkResourceType
	Data      []byte
	ErrorText string
	Canceled  bool
	Request   struct{ URL, Method string }
	Response  struct {
		URL         string
		Status      int
		MimeType    string
		Headers     map[string]string
		Opcode      int
		PayloadData string
	}
}

func (e *networkEvent) header(wanted string) string {
	for name, value := range e.Response.Headers {
		if strings.EqualFold(name, wanted) {
			return value
		}
	}
	return ""
}

func newTraffic(t *tab, loadsOnly bool) *traffic {
	return &traffic{tab: t, loadsOnly: loadsOnly, exchanges: map[proto.NetworkRequestID]*exchange{}, requests: requestLog{env: t.env}}
}

func (tr *traffic) handle(event *cdp.Event) error {
	var handler func(*networkEvent) error
	switch event.Method {
	case "Network.requestWillBeSent":
		handler = tr.onRequest
	case "Network.responseReceived":
		handler = tr.onResponse
	case "Network.dataReceived":
		handler = tr.onData
	case "Network.loadingFinished", "Network.loadingFailed":
		// "Failed" is also how a complete stream ends when the page aborts it.
		handler = tr.onEnd
	case "Network.webSocketCreated":
		handler = tr.sockets.onCreate
	case "Network.webSocketHandshakeResponseReceived":
		handler = tr.sockets.onOpen
	case "Network.webSocketClosed":
		handler = tr.sockets.onClose
	case "Network.webSocketFrameReceived":
		handler = tr.onFrame
	case "Network.webSocketFrameSent":
		handler = tr.onFrameSent
	default:
		return nil
	}
	var decoded networkEvent
	if err := json.Unmarshal(event.Params, &decoded); err != nil {
		return err
	}
	if tr.loadsOnly && !tr.isPageLoad(&decoded) {
		return nil
	}
	return handler(&decoded)
}

// losePage is called when the page has been replaced.
func (tr *traffic) losePage() {
	clear(tr.exchanges)
	tr.requests.forgetPage()
	tr.sockets.reset()
}

// follow asks for a held request's response as it comes.
func (tr *traffic) follow(id proto.NetworkRequestID, e *exchange) error {
	tr.exchanges[id] = e
	return tr.startStreaming(id, e)
}

func (tr *traffic) startStreaming(id proto.NetworkRequestID, e *exchange) error {
	var result proto.NetworkStreamResourceContentResult
	err := tr.tab.callBriefly(proto.NetworkStreamResourceContent{RequestID: id}, &result)
	e.streamed = err == nil
	e.feed(result.BufferedData)
	return err
}

func (tr *traffic) isPageLoad(event *networkEvent) bool {
	return event.Type == proto.NetworkResourceTypeDocument && event.FrameID == tr.tab.id()
}

func (tr *traffic) onRequest(event *networkEvent) error {
	tr.requests.onRequest(event)
	if tr.isPageLoad(event) {
		tr.mu.Lock()
		tr.loadStatus, tr.scriptFailed, tr.readRefusal = 0, false, nil
		tr.mu.Unlock()
	}
	s := tr.tab.gate.currentSend()
	if s == nil {
		return nil
	}
	if tr.tab.env.classify(event.Request.URL) == page.PrepareCall {
		s.notePrepare(event.RequestID)
	}
	if request, onSite := tr.tab.env.describeRequest("page", event.Request.Method, event.Request.URL); onSite {
		s.trace.Request(string(event.RequestID), request.Method, request.Path)
	}
	return nil
}

func (tr *traffic) onResponse(event *networkEvent) error {
	method := tr.requests.onResponse(event)
	if s := tr.tab.gate.currentSend(); s != nil {
		s.trace.Response(string(event.RequestID), event.Response.Status)
	}
	e := tr.exchanges[event.RequestID]
	if e == nil {
		tr.onOtherResponse(event, method)
		return nil
	}
	e.status, e.retryAfter = event.Response.Status, event.header("Retry-After")
	switch {
	case e.status != http.StatusOK:
	case e.call == page.SendCall:
		e.stream = e.sink.OpenSend()
	default:
		e.stream = e.sink.OpenResume(e.request)
	}
	if e.streamed {
		return nil
	}
	return tr.startStreaming(event.RequestID, e)
}

// onOtherResponse notes what the page's own requests tell of the page, the conversation and the account.
func (tr *traffic) onOtherResponse(event *networkEvent, method string) {
	env, response := tr.tab.env, event.Response
	call, s := env.classify(response.URL), tr.tab.gate.currentSend()
	switch {
	case s != nil && response.MimeType == "text/event-stream" && method != http.MethodGet:
		s.noteUnknownStream()
	case s != nil && call == page.ConversationCall && response.Status == http.StatusOK:
		tr.exchanges[event.RequestID] = &exchange{call: call, sink: s.sink, status: response.Status}
	}
	var failure *chatgpt.Failure
	if response.Status >= http.StatusBadRequest {
		failure = chatgpt.Refusal(response.Status, event.header("Retry-After"), nil)
	}
	if response.Status == http.StatusTooManyRequests && method == http.MethodGet {
		env.pauseReads(response.URL, failure.RetryAfter)
	}
	tr.mu.Lock()
	defer tr.mu.Unlock()
	switch {
	case tr.isPageLoad(event):
		tr.loadStatus = response.Status
	case event.Type == proto.NetworkResourceTypeScript:
		tr.scriptFailed = tr.scriptFailed || failure != nil
	case call == page.ConversationCall:
		tr.readRefusal = failure
	}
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

func (tr *traffic) onData(event *networkEvent) error {
	if e := tr.exchanges[event.RequestID]; e != nil {
		e.feed(event.Data)
	}
	return nil
}

func (tr *traffic) onEnd(event *networkEvent) error {
	onSite := tr.requests.onEnd(event)
	if onSite && event.Type == proto.NetworkResourceTypeScript && event.ErrorText != "" && !event.Canceled {
		tr.mu.Lock()
		tr.scriptFailed = true
		tr.mu.Unlock()
	}
	if s := tr.tab.gate.currentSend(); s != nil {
		s.noteEnd(event.RequestID)
	}
	e := tr.exchanges[event.RequestID]
	if e == nil {
		return nil
	}
	delete(tr.exchanges, event.RequestID)
	switch {
	case e.call == page.ConversationCall:
		body, err := tr.responseBody(event.RequestID)
		if err != nil {
			return err
		}
		e.sink.OnConversationLoaded(body)
	case e.stream != nil:
		e.stream.End()
	case e.call == page.SendCall && e.status >= http.StatusBadRequest:
		failure := chatgpt.Refusal(e.status, e.retryAfter, e.refusal)
		tr.tab.env.recheckSignIn(failure)
		e.sink.Refused(failure)
	default:
		e.sink.Dropped()
	}
	return nil
}

func (tr *traffic) responseBody(id proto.NetworkRequestID) ([]byte, error) {
	var result proto.NetworkGetResponseBodyResult
	if err := tr.tab.callBriefly(proto.NetworkGetResponseBody{RequestID: id}, &result); err != nil {
		return nil, err
	}
	if result.Base64Encoded {
		return base64.StdEncoding.DecodeString(result.Body)
	}
	return []byte(result.Body), nil
}

func (e *networkEvent) framePayload() ([]byte, error) {
	const textFrame = 1
	if e.Response.Opcode == textFrame {
		return []byte(e.Response.PayloadData), nil
	}
	payload, err := base64.StdEncoding.DecodeString(e.Response.PayloadData)
	if err != nil {
		return nil, errors.New("a binary socket frame is not base64")
	}
	return payload, nil
}

func (tr *traffic) onFrame(event *networkEvent) error {
	payload, err := event.framePayload()
	if err != nil {
		return err
	}
	if s := tr.tab.gate.currentSend(); s != nil {
		s.sink.Frame(payload)
	} else if bytes.Contains(payload, []byte(`"conversation-turn-complete"`)) && tr.sockets.isOtherTurn(payload) {
		// A page that has not seen a turn would send ours as a branch beside it.
		tr.tab.outdate()
	}
	return nil
}

func (tr *traffic) onFrameSent(event *networkEvent) error {
	s := tr.tab.gate.currentSend()
	if s == nil || s.isFinished() {
		return nil
	}
	payload, err := event.framePayload()
	s.noteOtherMessage(payload)
	return err
}

// loadRefusal describes the latest page load's error status, or is nil.
func (tr *traffic) loadRefusal() *errcode.Error {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	switch status := tr.loadStatus; {
	case status == http.StatusRequestHeaderFieldsTooLarge:
		return errTooManyCookies
	case status >= http.StatusBadRequest:
		return withNext(errcode.NavigationFailed.Errorf("the site answered the page load with HTTP %d (%s)", status, http.StatusText(status)),
			"Open the site in the daemon's browser window to see what it says, then try again.")
	}
	return nil
}

// pageFailures returns what went wrong in the latest page after it loaded.
func (tr *traffic) pageFailures() (scriptFailed bool, readRefusal *chatgpt.Failure) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	return tr.scriptFailed, tr.readRefusal
}
