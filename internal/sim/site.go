package sim

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"time"
)

// Layout is a version of the site's page.
type Layout string

// The layouts.
const (
	// LayoutC is the app shell, current since late September 2026.
	LayoutC Layout = "C"
	// LayoutB is the one before it, with test ids everywhere.
	LayoutB Layout = "B"
)

// Options are fixed for the life of a site.
type Options struct {
	// Layout defaults to LayoutC.
	Layout Layout
	// Bundle is the page's script with ProseMirror in it, from package simtest.
	// When nil, the editor is a plain editable element with the same markup.
	Bundle []byte
}

// Site is the simulated site, an http.Handler. It is safe for concurrent use.
type Site struct {
	*state
	mux    *http.ServeMux
	cancel context.CancelFunc

	backend      *backend
	fileServer   *fileServer
	pageServer   *pageServer
	turnServer   *turnServer
	socketServer *socketServer
}

// New returns a site with a small signed-in account. Close it when done.
func New(options Options) *Site {
	options.Layout = cmp.Or(options.Layout, LayoutC)
	ctx, cancel := context.WithCancel(context.Background())
	shared := newState(ctx)
	s := &Site{
		state: shared, cancel: cancel,
		backend: &backend{shared}, fileServer: &fileServer{shared}, pageServer: &pageServer{shared, options},
		turnServer: &turnServer{shared}, socketServer: &socketServer{shared},
	}
	s.mux = s.routes()
	s.seed()
	return s
}

// Close ends every turn, stream and socket, and waits for them. Call it before
// closing the server, which would otherwise wait for held answers.
func (s *Site) Close() {
	s.mu.Lock()
	s.cancel()
	s.mu.Unlock()
	s.work.Wait()
}

// Script sets how prompts are answered; nil restores [DefaultReply]. The script
// may call the Site, and runs for several prompts at once.
func (s *Site) Script(script func(Prompt) Reply) {
	if script == nil {
		script = DefaultReply
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script = script
}

// ServeHTTP serves the page, its files and sockets, and the backend.
func (s *Site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !s.beginRequest() {
		http.Error(w, "the simulated site is closed", http.StatusServiceUnavailable)
		return
	}
	defer s.work.Done()
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(s.ctx, cancel)()
	r = r.WithContext(ctx)

	if unrecorded(r) {
		s.mux.ServeHTTP(w, r)
		return
	}
	w = s.record(w, r)
	faults := s.currentFaults()
	if faults.Refuse != nil {
		if refusal := faults.Refuse(r); refusal != nil {
			refusal.write(w, r)
			return
		}
	}
	s.serveWith(&faults, w, r)
}

// serveWith applies the faults to a request, and passes it to the routes if none answers it.
func (s *Site) serveWith(faults *Faults, w http.ResponseWriter, r *http.Request) {
	if left := s.pageServer.challengeLeft(r); left > 0 {
		w.Header().Set("Refresh", wholeSeconds(left))
		serveChallenge(w)
		return
	}
	moved := faults.movedSendPath()
	switch {
	case faults.Challenge:
		serveChallenge(w)
	case faults.CookieLimit > 0 && isLoad(r) && chatCookies(r) >= faults.CookieLimit:
		write(w, http.StatusRequestHeaderFieldsTooLarge, htmlType, nil)
	case faults.ListLimited && r.Method == http.MethodGet && r.URL.Path == "/backend-api/conversations":
		TooManyRequests(0).write(w, r)
	case moved != "" && r.Method == http.MethodPost && r.URL.Path == moved:
		s.turnServer.serveSend(w, r)
	case moved != "" && r.Method == http.MethodPost && r.URL.Path == moved+"/prepare":
		s.serveEndpoint(prepareSend)(w, r)
	default:
		s.mux.ServeHTTP(w, r)
	}
}

func (s *Site) beginRequest() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil {
		return false
	}
	s.work.Add(1)
	return true
}

func unrecorded(r *http.Request) bool {
	return strings.HasPrefix(r.URL.Path, "/cdn") || r.URL.Path == "/favicon.ico" || r.Header.Get("Upgrade") != ""
}

func isLoad(r *http.Request) bool { return strings.HasPrefix(r.Header.Get("Accept"), "text/html") }

func fromPage(r *http.Request) bool { return r.Header.Get("Oai-Did") != "" }

func (s *Site) record(w http.ResponseWriter, r *http.Request) http.ResponseWriter {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, Request{
		Method: r.Method, Path: r.URL.Path, Query: r.URL.RawQuery, At: time.Now(),
		Load: isLoad(r), FromPage: fromPage(r),
	})
	s.changed.fire()
	return &recorder{ResponseWriter: w, site: s, index: len(s.requests) - 1}
}

// recorder notes a response's status. Handlers always call WriteHeader, and
// never with the site's lock held.
type recorder struct {
	http.ResponseWriter
	site  *Site
	index int
}

func (r *recorder) WriteHeader(status int) {
	r.site.mu.Lock()
	r.site.requests[r.index].Status = status
	r.site.changed.fire()
	r.site.mu.Unlock()
	r.ResponseWriter.WriteHeader(status)
}

func (r *recorder) Unwrap() http.ResponseWriter { return r.ResponseWriter }
