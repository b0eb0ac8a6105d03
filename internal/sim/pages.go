package sim

import (
	"embed"
	"net/http"
	"path"
	"strconv"
	"strings"
	"time"
)

const htmlType = "text/html; charset=utf-8"

//go:embed page/*.js page/*.css page/*.html
var pageFiles embed.FS

var (
	//go:embed page/shell.html
	shellPage string
	//go:embed page/challenge.html
	challengePage []byte
)

// pageServer serves the page, its static files and its control socket.
type pageServer struct {
	*state
	options Options
}

func (s *pageServer) servePage(w http.ResponseWriter, r *http.Request) {
	faults := s.currentFaults()
	if faults.SignedOut && faults.SignInPage != "" {
		http.Redirect(w, r, faults.SignInPage, http.StatusFound)
		return
	}
	w.Header().Set("Cache-Control", "no-store")
	if faults.StaticPage != "" {
		w.Header().Set("Content-Security-Policy", "default-src 'self' 'unsafe-inline' data:; form-action 'self'")
		write(w, http.StatusOK, htmlType, []byte(faults.StaticPage))
		return
	}
	if err := faults.checkRedesigns(); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	s.mu.Lock()
	boot := encode(object{
		"layout": s.options.Layout, "faults": s.faults, "families": pickerRows(&s.faults), "choice": s.choice,
		"projects": s.linkedProjects(), "lastChat": s.chatToReopen(), "announced": AnnouncedModel,
	})
	var extra string
	if s.faults.ClashingGlobals {
		extra = `<script src="/cdn/assets/globals.js"></script>`
	}
	s.mu.Unlock()
	write(w, http.StatusOK, htmlType, []byte(strings.NewReplacer("{{boot}}", boot, "{{extra}}", extra).Replace(shellPage)))
}

// chatToReopen is the id that Faults.HomeReopensChat needs. The caller holds the lock.
func (s *pageServer) chatToReopen() string {
	if !s.faults.HomeReopensChat {
		return ""
	}
	if chats := s.listed(func(c *chat) bool { return !c.archived && c.gizmoID == "" }); len(chats) > 0 {
		return chats[0].id
	}
	return ""
}

// challengeLeft is how much longer this request gets the challenge page under Faults.ChallengeFor.
func (s *pageServer) challengeLeft(r *http.Request) time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.faults.ChallengeFor == 0 || !isLoad(r) {
		return 0
	}
	if s.challengeEnds.IsZero() {
		s.challengeEnds = time.Now().Add(s.faults.ChallengeFor)
	}
	return time.Until(s.challengeEnds)
}

// servePause replies after a delay. A page waits for it to simulate a freeze without using the CPU.
func servePause(w http.ResponseWriter, r *http.Request) {
	nanoseconds, err := strconv.ParseInt(r.URL.RawQuery, 10, 64)
	if err != nil {
		invalid("query").write(w)
		return
	}
	select {
	case <-time.After(time.Duration(nanoseconds)):
	case <-r.Context().Done():
	}
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(http.StatusNoContent)
}

func serveChallenge(w http.ResponseWriter) {
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("Cf-Mitigated", "challenge")
	write(w, http.StatusForbidden, htmlType, challengePage)
}

func (s *pageServer) serveAsset(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("name")
	if name == "main.js" && s.options.Bundle != nil {
		writeStatic(w, ".js", s.options.Bundle)
		return
	}
	data, err := pageFiles.ReadFile("page/" + name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	if name == "worker.js" {
		w.Header().Set("Service-Worker-Allowed", "/")
	}
	writeStatic(w, path.Ext(name), data)
}

func writeStatic(w http.ResponseWriter, ext string, data []byte) {
	contentType := "text/javascript; charset=utf-8"
	if ext == ".css" {
		contentType = "text/css; charset=utf-8"
	}
	w.Header().Set("Cache-Control", "max-age=3600, immutable")
	write(w, http.StatusOK, contentType, data)
}
