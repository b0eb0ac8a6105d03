package api

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"chatgpt-web2api/internal/guard"
)

func TestBodyLimits(t *testing.T) {
	handler := guard.New(guard.Options{MaxBodyOf: bodyLimit})(http.NotFoundHandler())
	for path, megabytes := range map[string]int64{
		"/v1/chat/completions": 64, "/chat/completions": 64, "/v1/responses": 64, "/v1/messages": 64,
		"/v1/messages/count_tokens": 64, "/v1/images/edits": 64, "/v1/files": 513, "/v1/projects": 10,
	} {
		for size, want := range map[int64]int{megabytes << 20: http.StatusNotFound, megabytes<<20 + 1: http.StatusRequestEntityTooLarge} {
			r, w := httptest.NewRequest(http.MethodPost, "http://127.0.0.1"+path, nil), httptest.NewRecorder()
			r.ContentLength = size
			if handler.ServeHTTP(w, r); w.Code != want {
				t.Errorf("%d bytes to %s: status %d, want %d", size, path, w.Code, want)
			}
		}
	}
}
