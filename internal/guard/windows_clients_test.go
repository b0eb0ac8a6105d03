package guard

import (
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"syscall"
	"testing"
)

func TestEveryTextReplyStatesItsCharset(t *testing.T) {
	for given, want := range map[string]string{
		"application/json":          "application/json; charset=utf-8",
		"application/problem+json":  "application/problem+json; charset=utf-8",
		"text/event-stream":         "text/event-stream; charset=utf-8",
		"text/plain; charset=UTF-8": "text/plain; charset=UTF-8",
		"image/png":                 "image/png",
	} {
		for how, send := range map[string]func(http.ResponseWriter){
			"a status": func(w http.ResponseWriter) { w.WriteHeader(http.StatusOK) },
			"a write":  func(w http.ResponseWriter) { _, _ = w.Write([]byte("x")) },
			"a flush":  func(w http.ResponseWriter) { w.(http.Flusher).Flush() },
		} {
			recorder := httptest.NewRecorder()
			New(Options{})(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", given)
				send(w)
			})).ServeHTTP(recorder, httptest.NewRequest(http.MethodGet, "http://127.0.0.1/", nil))
			if got := recorder.Result().Header.Get("Content-Type"); got != want {
				t.Errorf("after %s: got %q, want %q", how, got, want)
			}
		}
	}
	refused := httptest.NewRecorder()
	New(Options{APIKeys: []string{"key"}})(nil).ServeHTTP(refused, httptest.NewRequest(http.MethodGet, "http://127.0.0.1/", nil))
	if got := refused.Result().Header.Get("Content-Type"); got != "application/json; charset=utf-8" {
		t.Errorf("a refusal has the type %q", got)
	}
}

func TestAPortThatWindowsReservedNamesTheSetting(t *testing.T) {
	err := explainListenError(&net.OpError{Op: "listen", Err: os.NewSyscallError("bind", syscall.Errno(10013))}, "--mcp-port")
	if !errors.Is(err, ErrPortReserved) || !strings.Contains(err.Error(), "--mcp-port") || !strings.Contains(err.Error(), "Hyper-V") {
		t.Errorf("got %v", err)
	}
}
