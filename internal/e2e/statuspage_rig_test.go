package e2e

import (
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/rs/zerolog"

	"chatgpt-web2api/api"
	"chatgpt-web2api/internal/apitest"
	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/engine/enginetest"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/inbox"
)

// pageRig is a daemon in this process, with a fake browser, and a user at its status page.
// The daemon keeps its address when it restarts.
type pageRig struct {
	*viewer
	apitest.Caller
	core *enginetest.Rig
	// loseReplies drops the connection of each POST once the daemon has acted on it.
	loseReplies atomic.Bool

	server *httptest.Server
	events *inbox.Inbox
}

func newPageRig(t *testing.T, adjust ...func(*config.Config)) *pageRig {
	port := steadyPort(t)
	r := &pageRig{Caller: apitest.Caller{T: t, REST: "http://127.0.0.1:" + port}, core: enginetest.New(t, adjust...)}
	address := must(net.ResolveTCPAddr("tcp", "127.0.0.1:"+port))
	r.core.Config.Port = address.Port
	r.start()
	t.Cleanup(r.stop)
	r.viewer = newViewer(t, r.REST)
	return r
}

func (r *pageRig) start() {
	r.core.Restart()
	cfg := r.core.Config
	r.events = must(inbox.Start(cfg, r.core.Journal, r.core.Bridge, zerolog.Nop()))
	daemon := api.New(r.core.Bridge, r.events, cfg, zerolog.Nop(), func() { r.T.Error("the daemon was asked to stop") })
	handler := http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.Method == http.MethodPost && r.loseReplies.Load() {
			daemon.ServeHTTP(httptest.NewRecorder(), request)
			panic(http.ErrAbortHandler)
		}
		daemon.ServeHTTP(w, request)
	})
	listener := must(net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: cfg.Port}))
	r.server = &httptest.Server{Listener: listener, Config: &http.Server{Handler: handler, ReadHeaderTimeout: waitTimeout}}
	r.server.Start()
}

func (r *pageRig) stop() {
	if r.server == nil {
		return
	}
	r.events.Close()
	r.core.Close()
	r.server.CloseClientConnections()
	r.server.Close()
	r.server = nil
	r.core.Stop()
}

// signOut keeps turns in the queue until signIn.
func (r *pageRig) signOut() {
	r.core.Browser.SetProblem(errcode.SignedOut.Errorf("nobody is signed in to ChatGPT in the browser"))
}

func (r *pageRig) signIn() { r.core.Browser.SetProblem(nil) }

// answerWith has the site give one answer, with this metadata, to every prompt.
func (r *pageRig) answerWith(text string, metadata obj) {
	answer := enginetest.Answer(text)
	answer["metadata"] = metadata
	r.core.Browser.Always(enginetest.Script{Reply: []enginetest.Message{answer}})
}

// submitAll queues prompts, each with its text as its operation id.
func (r *pageRig) submitAll(prompts ...string) {
	r.T.Helper()
	for _, prompt := range prompts {
		r.Submit(prompt, obj{"operation_id": prompt})
	}
}

// received lists what reached the site, in order.
func (r *pageRig) received() (texts []string) {
	for _, prompt := range r.core.Site.Prompts() {
		texts = append(texts, prompt.Text)
	}
	return texts
}
