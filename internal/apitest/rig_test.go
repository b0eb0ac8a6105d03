package apitest

import (
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"chatgpt-web2api/api"
	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/engine/enginetest"
	"chatgpt-web2api/internal/inbox"
	"chatgpt-web2api/internal/sim"
	mcpserver "chatgpt-web2api/mcp"
)

// rig is one simulated account, and a daemon for it in this process.
type rig struct {
	Caller
	SiteURL string
	// Inbox is the address of the inbox's MCP server, if that is on.
	Inbox string

	core    *enginetest.Rig
	browser *directBrowser
	events  *inbox.Inbox
	servers []*httptest.Server
	log     logLines
}

// setup is how a rig differs from the default settings with no pacing.
type setup struct {
	config func(*config.Config)
	faults func(*sim.Faults)
	// stopped leaves the first start to the test.
	stopped bool
}

func newRig(t *testing.T, s setup) *rig {
	t.Parallel()
	r := &rig{Caller: Caller{T: t, Site: sim.New(sim.Options{})}}
	server := httptest.NewServer(r.Site)
	t.Cleanup(server.Close)
	t.Cleanup(r.Site.Close)
	r.SiteURL, r.core = server.URL, enginetest.New(t)
	r.browser = &directBrowser{Browser: r.core.Browser, site: r.Site, siteURL: r.SiteURL}
	r.core.Driver, r.core.Config.SiteURL = r.browser, r.SiteURL
	r.core.Config.FileRoots = []string{os.TempDir()}
	if s.config != nil {
		s.config(&r.core.Config)
	}
	if s.faults != nil {
		r.Site.Set(s.faults)
	}
	t.Cleanup(r.stop)
	if !s.stopped {
		r.start()
	}
	return r
}

// start serves REST and MCP on new ports, with the settings in core.Config.
func (r *rig) start() {
	rest := httptest.NewUnstartedServer(nil)
	// The address of a file includes the port.
	r.core.Config.Port = rest.Listener.Addr().(*net.TCPAddr).Port
	r.core.Restart()
	cfg, core, log := r.core.Config, r.core.Bridge, zerolog.New(&r.log)
	r.events = must(inbox.Start(cfg, r.core.Journal, core, log))
	serve := func(server *httptest.Server, handler http.Handler) string {
		server.Config.Handler, r.servers = handler, append(r.servers, server)
		server.Start()
		return server.URL
	}
	r.REST = serve(rest, api.New(core, r.events, cfg, log, func() { r.T.Error("the daemon was asked to stop") }))
	r.MCP = serve(httptest.NewUnstartedServer(nil), mcpserver.New(core, cfg, log)) + "/mcp"
	if cfg.EnableInbox {
		r.Inbox = serve(httptest.NewUnstartedServer(nil), mcpserver.NewInbox(r.events, cfg, log)) + "/mcp"
	}
}

// stop drops every connection, and then stops the core.
func (r *rig) stop() {
	if r.servers == nil {
		return
	}
	for _, server := range r.servers {
		server.CloseClientConnections()
	}
	r.events.Close()
	r.core.Close()
	for _, server := range r.servers {
		if streams, ok := server.Config.Handler.(*mcpserver.Server); ok {
			check(r.T, streams.Close(bounded(r.T)))
		}
		server.Close()
	}
	r.servers = nil
	r.browser.sends.Wait()
	r.core.Stop()
}

// crash stops the daemon as a kill would: nothing more is stored.
func (r *rig) crash() {
	r.core.Journal.Fail(enginetest.Always)
	r.stop()
}

func (r *rig) restart() {
	r.stop()
	r.start()
}

// logLines keeps what the servers and the inbox log.
type logLines struct{ sync.Map }

func (l *logLines) Write(line []byte) (int, error) {
	l.Store(string(line), true)
	return len(line), nil
}

func (l *logLines) has(text string) (found bool) {
	for line := range l.Range {
		found = found || strings.Contains(line.(string), text)
	}
	return found
}

func echo(prompt string) string { return sim.DefaultReply(sim.Prompt{Text: prompt}).Text }

// needsNode skips a test under -short, which is for a machine with only Go.
func needsNode(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs Node and the packages that scripts/test installs")
	}
}

// receive waits for a channel.
func receive[T any](t testing.TB, what string, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(timeout):
		t.Fatalf("timed out waiting for %s", what)
	}
	return value
}
