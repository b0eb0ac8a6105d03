package sim

import (
	"encoding/json"
	"io"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const maxBody = 64 << 20

func (s *Site) routes() *http.ServeMux {
	mux := http.NewServeMux()
	for _, pattern := range []string{"/{$}", "/c/{id}", "/g/{gizmo}", "/g/{gizmo}/project", "/g/{gizmo}/c/{id}"} {
		mux.HandleFunc("GET "+pattern, s.pageServer.servePage)
	}
	mux.HandleFunc("GET /cdn/assets/{name}", s.pageServer.serveAsset)
	mux.HandleFunc("GET /cdn-cgi/challenge-platform/scripts/jsd/main.js", func(w http.ResponseWriter, _ *http.Request) {
		writeStatic(w, ".js", nil)
	})
	mux.HandleFunc("GET /cdn/pause", servePause)
	mux.HandleFunc("GET /robots.txt", func(w http.ResponseWriter, _ *http.Request) {
		write(w, http.StatusOK, "text/plain", []byte("User-agent: *\nDisallow: /\n"))
	})
	mux.HandleFunc("GET /sim/control", s.pageServer.serveControl)
	mux.HandleFunc("GET /p1/ws/user/{user}", s.socketServer.serveSocket)
	mux.HandleFunc("GET /api/auth/session", s.backend.serveSession)
	mux.HandleFunc("POST /backend-api/f/conversation", s.turnServer.serveSend)
	mux.HandleFunc("POST /backend-api/f/conversation/resume", s.turnServer.serveResume)
	mux.HandleFunc("POST /unauth-mweb/conversation/updates", s.turnServer.serveSignedOutSend)
	mux.HandleFunc("PUT /files/{id}/raw", s.fileServer.serveUpload)
	mux.HandleFunc("GET /backend-api/estuary/content", s.fileServer.serveContent)
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { detail(http.StatusNotFound, "Not Found").write(w) })

	for pattern, handle := range s.endpoints() {
		method, path, _ := strings.Cut(pattern, " ")
		mux.HandleFunc(method+" /backend-api"+path, s.serveEndpoint(handle))
	}
	return mux
}

func (s *Site) endpoints() map[string]func(call) result {
	return map[string]func(call) result{
		"GET /me":                           fixed(user()),
		"GET /accounts/check/v4-2023-04-27": s.backend.checkAccount,
		"GET /models":                       func(call) result { return success(modelList(&s.faults)) },

		"PATCH /settings/user_last_used_model_config": s.backend.storeChoice,

		"POST /conversation/init":                     fixed(object{"type": "conversation_detail_metadata", "blocked_features": []any{}}),
		"POST /sentinel/chat-requirements/prepare":    fixed(object{"persona": "chatgpt-paid"}),
		"POST /f/conversation/prepare":                prepareSend,
		"POST /sentinel/chat-requirements/finalize":   fixed(object{"token": credential + "-sentinel"}),
		"POST /f/steer_turn":                          s.turnServer.steerTurn,
		"POST /stop_conversation":                     s.turnServer.stopConversation,
		"GET /conversation/{id}/stream_status":        s.turnServer.streamStatus,
		"GET /conversations":                          s.backend.listChats,
		"GET /conversation/{id}":                      s.backend.withChat(s.backend.readTree),
		"GET /conversations/{id}":                     s.backend.withChat(readPaged),
		"GET /conversations/{id}/messages":            s.backend.withChat(readOlder),
		"POST /conversations/batch":                   s.backend.readBatch,
		"GET /conversations/search":                   s.backend.searchOld,
		"POST /global/search":                         s.backend.search,
		"PATCH /conversation/{id}":                    s.backend.withChat(s.backend.patchChat),
		"POST /conversation/id/{id}/rename":           s.backend.withChat(s.backend.patchChat),
		"DELETE /conversation/id/{id}":                s.backend.withChat(s.backend.deleteChat),
		"PATCH /conversations":                        s.backend.deleteAllChats,
		"PATCH /conversations/{$}":                    s.backend.deleteAllChats,
		"GET /conversation/{id}/interpreter/download": s.backend.withChat(s.fileServer.downloadSandbox),

		"GET /gizmos/snorlax/sidebar":    s.backend.listProjects,
		"GET /gizmos/bootstrap":          s.backend.listGPTs,
		"GET /gizmos/{id}":               s.backend.withGizmo(readGizmo),
		"GET /gizmos/{id}/conversations": s.backend.withGizmo(s.backend.listProjectChats),
		"DELETE /gizmos/{id}":            s.backend.withGizmo(s.backend.deleteGizmo),
		"POST /projects":                 s.backend.createProject,
		"PATCH /projects/{id}":           s.backend.withGizmo(s.backend.updateProject),

		"GET /memories":         s.backend.listMemories,
		"POST /memories":        func(call) result { return detail(http.StatusMethodNotAllowed, "Method Not Allowed") },
		"DELETE /memories/{id}": s.backend.deleteMemory,

		"POST /files":              s.fileServer.beginUpload,
		"GET /files/download/{id}": s.fileServer.downloadFile,
	}
}

// call is an authorised request to a JSON endpoint. Its handler runs under the
// site's lock.
type call struct {
	*http.Request
	body []byte
}

func (c call) query(name string) string { return c.URL.Query().Get(name) }

// number reads a query parameter that must lie between 0 and most.
func (c call) number(name string, fallback, most int) (int, bool) {
	if c.query(name) == "" {
		return fallback, true
	}
	n, err := strconv.Atoi(c.query(name))
	return n, err == nil && n >= 0 && n <= most
}

func (c call) decode(into any) bool { return json.Unmarshal(c.body, into) == nil }

type result struct {
	status int
	body   any
}

func success(body any) result { return result{http.StatusOK, body} }

func fixed(body any) func(call) result { return func(call) result { return success(body) } }

func detail(status int, what any) result { return result{status, object{"detail": what}} }

func coded(status int, code string) result {
	return detail(status, object{"code": code, "message": strings.ReplaceAll(code, "_", " ")})
}

func invalid(field string) result {
	return detail(http.StatusUnprocessableEntity, []object{{"type": "value_error", "loc": []string{field}, "msg": "Invalid value"}})
}

func (r result) write(w http.ResponseWriter) {
	write(w, r.status, "application/json", []byte(encode(r.body)))
}

func (s *Site) serveEndpoint(handle func(call) result) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		c, ok := s.accept(w, r)
		if !ok {
			return
		}
		s.mu.Lock()
		answer := handle(c)
		body := encode(answer.body)
		s.mu.Unlock()
		write(w, answer.status, "application/json", []byte(body))
	}
}

// accept authorises a backend request and reads its body, or refuses it.
func (s *state) accept(w http.ResponseWriter, r *http.Request) (call, bool) {
	if refusal, refused := s.unauthorised(r); refused {
		refusal.write(w)
		return call{}, false
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if err != nil || len(body) > 0 && !strings.HasPrefix(r.Header.Get("Content-Type"), "application/json") {
		invalid("body").write(w)
		return call{}, false
	}
	return call{r, body}, true
}

func write(w http.ResponseWriter, status int, contentType string, body []byte) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(status)
	_, _ = w.Write(body) // A client that has left needs no answer.
}

func (refusal *Refusal) write(w http.ResponseWriter, r *http.Request) {
	if refusal.RetryAfter > 0 {
		w.Header().Set("Retry-After", wholeSeconds(refusal.RetryAfter))
	}
	if refusal.Status == http.StatusTooManyRequests && readsConversation(r) {
		w.Header().Set("X-OAI-History-Detail-Rate-Limited", "1")
	}
	contentType := "application/json"
	if strings.HasPrefix(refusal.Body, "<") {
		contentType = htmlType
	}
	write(w, refusal.Status, contentType, []byte(refusal.Body))
}

func wholeSeconds(d time.Duration) string { return strconv.Itoa(int(math.Ceil(d.Seconds()))) }

// window returns up to limit items from offset, and the cursor of the next part.
func window[T any](items []T, offset, limit int) (part []T, cursor any) {
	start := min(offset, len(items))
	end := min(start+limit, len(items))
	if end < len(items) {
		cursor = strconv.Itoa(end)
	}
	return items[start:end], cursor
}
