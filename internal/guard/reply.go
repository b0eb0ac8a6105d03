package guard

import (
	"net/http"
	"strings"
)

// IsText reports whether a Content-Type is text or JSON, and so needs a charset.
func IsText(contentType string) bool {
	mediaType, _, _ := strings.Cut(strings.ToLower(contentType), ";")
	return strings.HasPrefix(mediaType, "text/") || mediaType == "application/json" || strings.HasSuffix(mediaType, "+json")
}

// replyWriter applies the guard's rules to every reply, including the replies that libraries write.
type replyWriter struct {
	http.ResponseWriter
	body   *timedBody
	refuse func(*refusal)
	// allowOrigin is the Access-Control-Allow-Origin that the guard chose, if any.
	allowOrigin []string
	// started is set once the status is decided, and replaced if that status is the guard's.
	started, replaced bool
}

// start runs before the headers go out. It reports whether the handler's reply is still wanted.
func (w *replyWriter) start() bool {
	if w.started {
		return !w.replaced
	}
	w.started = true
	header := w.Header()
	// mcp-go's event stream would allow every origin.
	if header[allowOriginHeader] = w.allowOrigin; w.allowOrigin == nil {
		header.Del(allowOriginHeader)
	}
	// A failed read also ends the request's context, so a handler takes the caller for gone and does not say why.
	if w.replaced = w.body.stalled.Load(); w.replaced {
		header.Del("Content-Length")
		header.Set("Connection", "close")
		w.refuse(bodyTimeout)
		return false
	}
	// Without a charset, Windows PowerShell 5.1 reads a reply as Latin-1.
	if kind := header.Get("Content-Type"); IsText(kind) && !strings.Contains(strings.ToLower(kind), "charset=") {
		header.Set("Content-Type", kind+"; charset=utf-8")
	}
	return true
}

func (w *replyWriter) WriteHeader(status int) {
	if status < http.StatusOK || w.start() {
		w.ResponseWriter.WriteHeader(status)
	}
}

func (w *replyWriter) Write(data []byte) (int, error) {
	if !w.start() {
		return len(data), nil
	}
	return w.ResponseWriter.Write(data)
}

// FlushError is what http.ResponseController calls. A flush can be what sends the headers.
func (w *replyWriter) FlushError() error {
	w.start()
	return http.NewResponseController(w.ResponseWriter).Flush()
}

// Flush implements http.Flusher.
func (w *replyWriter) Flush() { _ = w.FlushError() } // a failure also ends the request's context

// Unwrap lets http.ResponseController set deadlines.
func (w *replyWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
