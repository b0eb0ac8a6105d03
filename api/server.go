// Package api serves the OpenAI-compatible REST API. It only converts; every
// rule about turns and the account lives in the core.
package api

import (
	"io"
	"net/http"
	"strings"

	"github.com/gin-gonic/gin"
	"github.com/rs/zerolog"

	"chatgpt-web2api/internal/bridge"
	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/guard"
	"chatgpt-web2api/internal/inbox"
	"chatgpt-web2api/internal/statuspage"
)

// server builds the router, and gives each group of handlers the services that it uses.
type server struct {
	reply  *replier
	core   *bridge.Bridge
	inbox  *inbox.Inbox
	config config.Config
	log    zerolog.Logger
	stop   func()
}

// New returns the REST handler, behind the listeners' guard. It calls stop
// when a caller on this machine asks the daemon to shut down.
func New(core *bridge.Bridge, events *inbox.Inbox, cfg config.Config, log zerolog.Logger, stop func()) http.Handler {
	s := newServer(core, events, cfg, log, stop)
	core.Batches.Serve(batchFormat{s.answerHandlers()})
	return guard.New(guard.Options{
		BindHost: cfg.Host, AllowedHosts: cfg.AllowedHosts, AllowedOrigins: cfg.AllowedOrigins, APIKeys: cfg.APIKeys,
		Open: needsNoKey, Public: func(r *http.Request) bool { return core.Files.IsLink(r.URL.Path) }, MaxBodyOf: bodyLimit,
		RefusalBody: refusalBody,
	})(s.router())
}

func newServer(core *bridge.Bridge, events *inbox.Inbox, cfg config.Config, log zerolog.Logger, stop func()) *server {
	return &server{reply: &replier{engine: core.Engine, log: log}, core: core, inbox: events, config: cfg, log: log, stop: stop}
}

func needsNoKey(r *http.Request) bool {
	return r.URL.Path == "/" || r.URL.Path == "/health" || strings.HasPrefix(r.URL.Path, statuspage.AssetPrefix)
}

func (s *server) router() *gin.Engine {
	gin.SetMode(gin.ReleaseMode)
	router := gin.New()
	router.HandleMethodNotAllowed = true
	// gin's own report of a panic would print the request's headers.
	router.Use(gin.CustomRecoveryWithWriter(io.Discard, func(c *gin.Context, cause any) {
		s.reply.fail(c, errcode.FromPanic(s.log, cause))
	}))
	router.NoRoute(func(c *gin.Context) {
		err := errcode.NotFound.Errorf("this server has no %s %.200s", c.Request.Method, c.Request.URL.Path)
		err.Next = "See docs/rest.md for the routes."
		s.reply.fail(c, err)
	})
	router.NoMethod(func(c *gin.Context) {
		s.reply.failWith(c, http.StatusMethodNotAllowed, errcode.Invalid("", "%.200s does not accept the method %s", c.Request.URL.Path, c.Request.Method))
	})
	for _, op := range s.operations() {
		method, path, _ := strings.Cut(op.route, " ")
		router.Handle(method, pathParameter.ReplaceAllString(path, ":$1"), op.handler)
	}
	router.GET(statuspage.AssetPrefix+":name", gin.WrapF(statuspage.Serve))
	return router
}
