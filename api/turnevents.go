package api

import (
	"time"

	"github.com/gin-gonic/gin"

	"chatgpt-web2api/internal/bridge"
)

// A turn's place in the queue changes without the turn itself changing.
const progressEvery = time.Second

// turnEvent has one of its fields set.
type turnEvent struct {
	Text  string        `json:"text,omitempty"`
	Turn  *bridge.View  `json:"turn,omitempty"`
	Error *bridge.Error `json:"error,omitempty"`
}

// turnEvents streams a turn from the start of its answer, to any number of
// callers and at any time. The last event is the turn that has ended.
func (s *server) turnEvents(c *gin.Context) {
	subscription, err := s.core.Subscribe(c.Param("operation_id"))
	if err != nil {
		s.fail(c, err)
		return
	}
	events := s.openEvents(c)
	events.heartbeat = progressEvery
	progress := func() error {
		if turn := subscription.Turn(); !turn.Status.Ended() {
			return events.data(turnEvent{Turn: new(turn.View())})
		}
		return nil
	}
	var update bridge.Update
	for err == nil && !update.Turn.Status.Ended() {
		before := update.Turn
		update, err = events.next(subscription, progress)
		switch {
		case bridge.CodeRewritten.Is(err):
			// The last event has the whole answer.
			err = nil
		case err != nil:
		case update.Text != "":
			err = events.data(turnEvent{Text: update.Text})
		case update.Turn.Status != before.Status || update.Turn.Progress != before.Progress:
			err = progress()
		}
	}
	if err == nil {
		s.delivering(c, &update.Turn, func() error { return events.data(turnEvent{Turn: new(update.Turn.View())}) })
	} else if c.Request.Context().Err() != nil || events.data(turnEvent{Error: bridge.AsError(err)}) != nil {
		s.log.Debug().Err(err).Msg("a caller left a turn's events")
	}
}
