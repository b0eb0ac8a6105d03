package browser

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"chatgpt-web2api/browser/internal/page"
	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/diag"
)

const maxFailedRequests = 100

var (
	networkErrorName = regexp.MustCompile(`^net::ERR_[A-Z0-9_]+`)
	plainMethods     = []string{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}
)

// failureLog holds the latest kinds of failure, newest first. Nothing enters it unredacted.
type failureLog struct {
	mu       sync.Mutex
	requests []diag.FailedRequest
}

// add counts a repeat on its earlier entry, so that a page's polling cannot push out the rest.
func (l *failureLog) add(failed diag.FailedRequest) {
	l.mu.Lock()
	defer l.mu.Unlock()
	entry := failed
	entry.FirstAt = time.Now()
	if at := slices.IndexFunc(l.requests, func(r diag.FailedRequest) bool {
		r.Count, r.FirstAt, r.LastAt = 0, time.Time{}, time.Time{}
		return r == failed
	}); at >= 0 {
		entry = l.requests[at]
		l.requests = slices.Delete(l.requests, at, at+1)
	}
	entry.Count, entry.LastAt = entry.Count+1, time.Now()
	l.requests = slices.Insert(l.requests[:min(len(l.requests), maxFailedRequests-1)], 0, entry)
}

// FailedRequests implements bridge.Browser.
func (b *Browser) FailedRequests() []diag.FailedRequest {
	b.env.failures.mu.Lock()
	defer b.env.failures.mu.Unlock()
	return slices.Clone(b.env.failures.requests)
}

// withoutWords removes the site's own words from a refusal, since they can echo anything.
// The browser's problem is logged, and is served without a key.
func withoutWords(failure *chatgpt.Failure) *chatgpt.Failure {
	bare := *failure
	bare.Code, bare.Message = "", ""
	return &bare
}

// describeRequest redacts an address, which may be relative to the site.
func (env *environment) describeRequest(by, method, address string) (request diag.FailedRequest, onSite bool) {
	request = diag.FailedRequest{By: by, Method: "*", Path: "(another host)"}
	if slices.Contains(plainMethods, method) {
		request.Method = method
	}
	path := strings.TrimPrefix(address, env.config.SiteURL)
	if onSite = strings.HasPrefix(path, "/"); onSite {
		request.Path = page.PathPattern(path)
	}
	return request, onSite
}

// noteOwnRequest logs a request of ours if it failed. Status 0 is no response.
func (env *environment) noteOwnRequest(method, address string, status int) {
	if status == 0 || status >= http.StatusBadRequest {
		request, _ := env.describeRequest("daemon", cmp.Or(method, http.MethodGet), address)
		request.Status = status
		env.failures.add(request)
	}
}

// requestLog follows one tab's own requests, to log those that fail. It belongs to the event loop.
type requestLog struct {
	env  *environment
	open map[proto.NetworkRequestID]diag.FailedRequest
}

// forgetPage bounds the log: a page that is left ends its requests with no event.
func (l *requestLog) forgetPage() { clear(l.open) }

func (l *requestLog) onRequest(event *networkEvent) {
	if l.open == nil {
		l.open = map[proto.NetworkRequestID]diag.FailedRequest{}
	}
	// Of the requests to other hosts, only an upload is the site's work.
	request, onSite := l.env.describeRequest("page", event.Request.Method, event.Request.URL)
	if onSite || event.Request.Method == http.MethodPut {
		l.open[event.RequestID] = request
	}
}

// onResponse returns the request's method, or "" for a request that is not followed.
func (l *requestLog) onResponse(event *networkEvent) (method string) {
	request, followed := l.open[event.RequestID]
	request.Status = event.Response.Status
	switch {
	case !followed:
	case request.Status < http.StatusBadRequest:
		l.open[event.RequestID] = request
	default:
		l.env.failures.add(request)
		delete(l.open, event.RequestID)
	}
	return request.Method
}

func (l *requestLog) onEnd(event *networkEvent) (followed bool) {
	request, followed := l.open[event.RequestID]
	if followed && event.ErrorText != "" && !event.Canceled {
		request.Error = networkErrorName.FindString(event.ErrorText)
		l.env.failures.add(request)
	}
	delete(l.open, event.RequestID)
	return followed
}
