// Package api serves the OpenAI-compatible REST API. It only converts; every
// rule about turns and the account lives in the core.
package api

import (
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/gin-gonic/gin"
	"github.com/rs/zerolog"

	"chatgpt-web2api/internal/bridge"
	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/guard"
	"chatgpt-web2api/internal/inbox"
	"chatgpt-web2api/internal/statuspage"
	"chatgpt-web2api/internal/view"
)

type server struct {
	core   *bridge.Bridge
	inbox  *inbox.Inbox
	config config.Config
	log    zerolog.Logger
	stop   func()
}

// New returns the REST handler, behind the listeners' guard. It calls stop
// when a caller on this machine asks the daemon to shut down.
func New(core *bridge.Bridge, events *inbox.Inbox, cfg config.Config, log zerolog.Logger, stop func()) http.Handler {
	s := &server{core: core, inbox: events, config: cfg, log: log, stop: stop}
	return guard.New(guard.Options{
		BindHost: cfg.Host, AllowedHosts: cfg.AllowedHosts, APIKeys: cfg.APIKeys, Open: needsNoKey, MaxBodyOf: bodyLimit,
	})(s.router())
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
		s.fail(c, errcode.FromPanic(s.log, cause))
	}))
	router.NoRoute(func(c *gin.Context) {
		err := errcode.NotFound.Errorf("this server has no %s %.200s", c.Request.Method, c.Request.URL.Path)
		err.Next = "See docs/rest.md for the routes."
		s.fail(c, err)
	})
	router.NoMethod(func(c *gin.Context) {
		s.failWith(c, http.StatusMethodNotAllowed, errcode.Invalid("", "%.200s does not accept the method %s", c.Request.URL.Path, c.Request.Method))
	})
	for _, op := range s.operations() {
		method, path, _ := strings.Cut(op.route, " ")
		router.Handle(method, pathParameter.ReplaceAllString(path, ":$1"), op.handler)
	}
	router.GET(statuspage.AssetPrefix+":name", gin.WrapF(statuspage.Serve))
	return router
}

// route adapts a handler that returns its reply.
func (s *server) route(handle func(*gin.Context) (any, error)) gin.HandlerFunc {
	return func(c *gin.Context) {
		reply, err := handle(c)
		if err != nil {
			s.fail(c, err)
		} else if carrier, ok := reply.(view.Carrier); ok && carrier.Carried() != nil {
			s.deliver(c, carrier.Carried(), reply)
		} else if err := writeJSON(c, http.StatusOK, reply); err != nil {
			s.log.Debug().Err(err).Msg("a caller left before its reply")
		}
	}
}

// valueRoute serves a value that needs no input and cannot fail.
func valueRoute[T any](s *server, get func() T) gin.HandlerFunc {
	return s.route(func(*gin.Context) (any, error) { return get(), nil })
}

// writeJSON sends a whole body at once, and reports whether it went out.
func writeJSON(c *gin.Context, status int, reply any) error {
	body, err := json.Marshal(reply)
	if err != nil {
		return err
	}
	if !c.Writer.Written() {
		c.Header("Content-Type", "application/json")
		c.Header("Content-Length", strconv.Itoa(len(body)+1))
		c.Status(status)
	}
	return send(c, append(body, '\n'))
}

func send(c *gin.Context, data []byte) error {
	if _, err := c.Writer.Write(data); err != nil {
		return err
	}
	// gin's own Flush hides the error.
	return http.NewResponseController(unwrap(c)).Flush()
}

func unwrap(c *gin.Context) http.ResponseWriter {
	return c.Writer.(interface{ Unwrap() http.ResponseWriter }).Unwrap()
}
