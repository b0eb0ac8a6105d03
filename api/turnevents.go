package api

import (
	"time"

	"github.com/gin-gonic/gin"

	"chatgpt-web2api/internal/engine"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/view"
)

// A turn's place in the queue changes without the turn itself changing.
const progressEvery = time.Second

// turnEvent has one of its fields set.
type turnEvent struct {
	Text  string         `json:"text,omitempty"`
	Turn  *view.Turn     `json:"turn,omitempty"`
	Error *errcode.Error `json:"error,omitempty"`
}

// turnEvents streams a turn from the start of its answer, to any number of
// callers and at any time. The last event is the turn that has ended.
func (h *turnHandlers) turnEvents(c *gin.Context) {
	subscription, err := h.turns.Subscribe(c.Param("operation_id"))
	if err != nil {
		h.reply.fail(c, err)
		return
	}
	events := openEvents(c, progressEvery)
	progress := func() error {
		if t := subscription.Turn(); !t.Status.Ended() {
			return events.data(turnEvent{Turn: new(view.TurnOf(&t))})
		}
		return nil
	}
	var update engine.Update
	for err == nil && !update.Turn.Status.Ended() {
		before := update.Turn
		update, err = events.next(subscription, progress)
		switch {
		case errcode.AnswerRewritten.Is(err):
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
		h.reply.delivering(c, &update.Turn, func() error { return events.data(turnEvent{Turn: new(view.TurnOf(&update.Turn))}) })
	} else if c.Request.Context().Err() != nil || events.data(turnEvent{Error: errcode.From(err)}) != nil {
		h.log.Debug().Err(err).Msg("a caller left a turn's events")
	}
}
