package browser

import (
	"cmp"
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"

	"chatgpt-web2api/browser/internal/page"
	"chatgpt-web2api/internal/bridge"
	"chatgpt-web2api/internal/chatgpt"
)

const maxFailedRequests = 100

var (
	networkErrorName = regexp.MustCompile(`^net::ERR_[A-Z0-9_]+`)
	plainMethods     = []string{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}
)

// failureLog holds the latest kinds of failure, newest first. Nothing enters it unredacted.
type failureLog struct {
	mu       sync.Mutex
	requests []bridge.FailedRequest
}

// add counts a repeat on its earlier entry, so that a page's polling cannot push out the rest.
func (l *failureLog) add(failed bridge.FailedRequest) {
	l.mu.Lock()
	defer l.mu.Unlock()
	entry := failed
	entry.FirstAt = time.Now()
	if at := slices.IndexFunc(l.requests, func(r bridge.FailedRequest) bool {
		r.Count, r.FirstAt, r.LastAt = 0, time.Time{}, time.Time{}
		return r == failed
	}); at >= 0 {
		entry = l.requests[at]
		l.requests = slices.Delete(l.requests, at, at+1)
	}
	entry.Count, entry.LastAt = entry.Count+1, time.Now()
	l.requests = slices.Insert(l.requests[:min(len(l.requests), maxFailedRequests-1)], 0, entry)
}

// FailedRequests implements bridge.Diagnostics.
func (b *Browser) FailedRequests() []bridge.FailedRequest {
	b.failures.mu.Lock()
	defer b.failures.mu.Unlock()
	return slices.Clone(b.failures.requests)
}

// withoutWords fits a refusal to be the browser's problem, which is logged and
// served without a key. The site's own words can echo anything.
func withoutWords(failure *chatgpt.Failure) *chatgpt.Failure {
	bare := *failure
	bare.Code, bare.Message = "", ""
	return &bare
}

// describeRequest redacts an address, which may be relative to the site.
func (b *Browser) describeRequest(by, method, address string) (request bridge.FailedRequest, onSite bool) {
	request = bridge.FailedRequest{By: by, Method: "*", Path: "(another host)"}
	if slices.Contains(plainMethods, method) {
		request.Method = method
	}
	path := strings.TrimPrefix(address, b.config.SiteURL)
	if onSite = strings.HasPrefix(path, "/"); onSite {
		request.Path = page.PathPattern(path)
	}
	return request, onSite
}

// noteOwnRequest logs a request of ours if it failed. Status 0 is no response.
func (b *Browser) noteOwnRequest(method, address string, status int) {
	if status == 0 || status >= http.StatusBadRequest {
		request, _ := b.describeRequest("daemon", cmp.Or(method, http.MethodGet), address)
		request.Status = status
		b.failures.add(request)
	}
}

// notePageRequest follows the page's own requests for their failures. It runs on the event loop.
func (t *tab) notePageRequest(event *cdp.Event) error {
	switch event.Method {
	case "Network.requestWillBeSent", "Network.responseReceived", "Network.loadingFinished", "Network.loadingFailed":
	default:
		return nil
	}
	var e struct {
		RequestID proto.NetworkRequestID
		Request   struct{ URL, Method string }
		Response  struct{ Status int }
		Type      proto.NetworkResourceType
		ErrorText string
		Canceled  bool
	}
	if err := json.Unmarshal(event.Params, &e); err != nil {
		return err
	}
	request, followed := t.inFlight[e.RequestID]
	switch {
	case e.Request.URL != "":
		if t.inFlight == nil || e.Type == proto.NetworkResourceTypeDocument && len(t.inFlight) > maxFailedRequests {
			// A page that is left ends its requests with no event.
			t.inFlight = map[proto.NetworkRequestID]bridge.FailedRequest{}
		}
		// Of the requests to other hosts, only an upload is the site's work.
		if request, onSite := t.browser.describeRequest("page", e.Request.Method, e.Request.URL); onSite || e.Request.Method == http.MethodPut {
			t.inFlight[e.RequestID] = request
		}
		return nil
	case !followed:
		return nil
	case e.Response.Status != 0:
		request.Status = e.Response.Status
		if request.Status < http.StatusBadRequest {
			t.inFlight[e.RequestID] = request
			return nil
		}
		t.browser.failures.add(request)
	case e.ErrorText != "" && !e.Canceled:
		request.Error = networkErrorName.FindString(e.ErrorText)
		t.browser.failures.add(request)
	}
	delete(t.inFlight, e.RequestID)
	return nil
}
