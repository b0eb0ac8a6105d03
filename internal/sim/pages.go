package sim

import (
	"embed"
	"net/http"
	"path"
	"strings"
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

func (s *Site) servePage(w http.ResponseWriter, r *http.Request) {
	if faults := s.currentFaults(); faults.SignedOut && faults.SignInPage != "" {
		http.Redirect(w, r, faults.SignInPage, http.StatusFound)
		return
	}
	s.mu.Lock()
	boot := encode(object{"layout": s.options.Layout, "faults": s.faults, "families": families(), "choice": s.choice, "projects": s.linkedProjects()})
	var extra string
	if s.faults.ClashingGlobals {
		extra = `<script src="/cdn/assets/globals.js"></script>`
	}
	s.mu.Unlock()
	w.Header().Set("Cache-Control", "no-store")
	write(w, http.StatusOK, htmlType, []byte(strings.NewReplacer("{{boot}}", boot, "{{extra}}", extra).Replace(shellPage)))
}

func (s *Site) serveChallenge(w http.ResponseWriter) {
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("Cf-Mitigated", "challenge")
	write(w, http.StatusForbidden, htmlType, challengePage)
}

func (s *Site) serveAsset(w http.ResponseWriter, r *http.Request) {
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
