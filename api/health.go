package api

import (
	"os"
	"strconv"

	"github.com/gin-gonic/gin"

	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/guard"
	"chatgpt-web2api/internal/statedir"
	"chatgpt-web2api/internal/statuspage"
)

func (s *server) health(c *gin.Context) (any, error) {
	c.Header(statedir.PIDHeader, strconv.Itoa(os.Getpid()))
	return s.core.Diag.Health(), nil
}

// home serves the status page to a browser, and the health report to any other caller.
func (s *server) home(c *gin.Context) {
	c.Header("Vary", "Accept")
	if statuspage.Wanted(c.Request) {
		statuspage.Serve(c.Writer, c.Request)
	} else {
		s.route(s.health)(c)
	}
}

func (s *server) overview(*gin.Context) (any, error) { return s.core.Diag.Overview() }

func (s *server) clearBreaker(c *gin.Context) (any, error) {
	var body struct {
		Confirmed bool `json:"confirmed"`
	}
	if err := guard.ReadJSON(c.Request, &body); err != nil {
		return nil, err
	}
	return s.core.Diag.ClearBreaker(body.Confirmed)
}

// stopDaemon does what SIGTERM does, which Windows has no way to send.
func (s *server) stopDaemon(c *gin.Context) (any, error) {
	if !guard.IsLoopback(c.Request) {
		err := errcode.PermissionDenied.Errorf("you can stop the daemon only from its own machine, through 127.0.0.1")
		err.Next = "Run chatgpt-web2api stop on that machine. If the daemon does not listen on 127.0.0.1, press Ctrl-C or stop its service."
		return nil, err
	}
	health := s.core.Diag.Health()
	s.log.Info().Msg("stopping on request")
	s.stop()
	return gin.H{"pid": os.Getpid(), "unfinished_turns": health.Queued + health.InProgress}, nil
}
