package api

import (
	"os"
	"strconv"

	"github.com/gin-gonic/gin"

	"chatgpt-web2api/internal/bridge"
	"chatgpt-web2api/internal/guard"
	"chatgpt-web2api/internal/metrics"
	"chatgpt-web2api/internal/statedir"
	"chatgpt-web2api/internal/statuspage"
)

func (s *server) healthRoutes(router gin.IRouter) {
	health := s.route(func(c *gin.Context) (any, error) {
		c.Header(statedir.PIDHeader, strconv.Itoa(os.Getpid()))
		return s.core.Health(), nil
	})
	router.GET("/", func(c *gin.Context) {
		c.Header("Vary", "Accept")
		if statuspage.Wanted(c.Request) {
			statuspage.Serve(c.Writer, c.Request)
		} else {
			health(c)
		}
	})
	router.GET(statuspage.AssetPrefix+":name", gin.WrapF(statuspage.Serve))
	router.GET("/health", health)
	router.GET("/metrics", gin.WrapH(metrics.New(s.core)))
	router.GET("/v1/status", s.route(func(*gin.Context) (any, error) { return s.core.Overview() }))
	router.GET("/v1/breaker", s.route(func(*gin.Context) (any, error) { return s.core.Pacing(), nil }))
	router.POST("/v1/breaker/clear", s.route(s.clearBreaker))
	router.POST("/v1/daemon/stop", s.route(s.stopDaemon))
}

func (s *server) clearBreaker(c *gin.Context) (any, error) {
	var body struct {
		Confirmed bool `json:"confirmed"`
	}
	if err := guard.ReadJSON(c.Request, &body); err != nil {
		return nil, err
	}
	return s.core.ClearBreaker(body.Confirmed)
}

// stopDaemon does what SIGTERM does, which Windows has no way to send.
func (s *server) stopDaemon(c *gin.Context) (any, error) {
	if !guard.IsLoopback(c.Request) {
		err := bridge.CodePermissionDenied.Errorf("only a caller on loopback may stop the daemon")
		err.Next = "Run chatgpt-web2api stop on its own machine. If it listens on one outside address only, press Ctrl-C or stop its service."
		return nil, err
	}
	health := s.core.Health()
	s.log.Info().Msg("stopping on request")
	s.stop()
	return gin.H{"pid": os.Getpid(), "unfinished_turns": health.Queued + health.InProgress}, nil
}
