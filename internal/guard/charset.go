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

// charsetWriter adds charset=utf-8 to every text reply that names no charset, including the replies that
// libraries write. Without it, Windows PowerShell 5.1 reads a reply as Latin-1.
type charsetWriter struct{ http.ResponseWriter }

func (w charsetWriter) addCharset() {
	if kind := w.Header().Get("Content-Type"); IsText(kind) && !strings.Contains(strings.ToLower(kind), "charset=") {
		w.Header().Set("Content-Type", kind+"; charset=utf-8")
	}
}

func (w charsetWriter) WriteHeader(status int) {
	w.addCharset()
	w.ResponseWriter.WriteHeader(status)
}

func (w charsetWriter) Write(data []byte) (int, error) {
	w.addCharset()
	return w.ResponseWriter.Write(data)
}

// FlushError is what http.ResponseController calls. A flush can be what sends the headers.
func (w charsetWriter) FlushError() error {
	w.addCharset()
	return http.NewResponseController(w.ResponseWriter).Flush()
}

// Flush implements http.Flusher.
func (w charsetWriter) Flush() { _ = w.FlushError() } // a failure also ends the request's context

// Unwrap lets http.ResponseController set deadlines.
func (w charsetWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
