package api

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"

	"chatgpt-web2api/api/internal/contract"
	"chatgpt-web2api/api/internal/dialogue"
	"chatgpt-web2api/internal/bundle"
	"chatgpt-web2api/internal/engine"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/files"
	"chatgpt-web2api/internal/history"
	"chatgpt-web2api/internal/models"
	"chatgpt-web2api/internal/turn"
)

// answerHandlers serve the APIs that answer a chat.
type answerHandlers struct {
	reply   *replier
	engine  *engine.Engine
	turns   *engine.Registry
	history *history.Matcher
	files   *files.Store
	models  *models.Service

	heartbeat         time.Duration
	localHousekeeping bool
	repairOutput      bool
}

// answering follows one request of any of those APIs until it has an answer. If
// the first answer is invalid, it also follows the one turn that repairs it.
type answering struct {
	dialogue.Answer
	engine       *engine.Engine
	turns        *engine.Registry
	contract     *contract.Contract
	subscription *engine.Subscription
	mayRepair    bool
	// accept, if set, can refuse a completed turn, or bring it up to date.
	accept func(*turn.Turn) error
	// invalid is the first answer. It is set when a repair has been requested.
	invalid *contract.Reading

	filter *contract.Filter
	// streamed counts the bytes of text that next has given.
	streamed int
}

// piece is the new part of an answer.
type piece struct{ reasoning, text string }

// begin answers a request locally, or submits it. spec is stored with its turn.
func (h *answerHandlers) begin(c *gin.Context, ask *dialogue.Ask, spec []byte) (*answering, error) {
	if local, err := h.answerLocally(c.Request.Context(), ask); err != nil {
		return nil, err
	} else if local != nil {
		c.Header("X-Answered-Locally", "true")
		return &answering{Answer: *local}, nil
	}
	request, err := h.requestOf(ask, c.Request.Header)
	if err != nil {
		return nil, err
	}
	request.ClientHistory.ResponseSpec = spec
	t, err := h.engine.Submit(request)
	if err != nil {
		return nil, err
	}
	c.Header("X-Operation-ID", t.OperationID)
	if t.History.Replayed {
		c.Header("X-History-Replayed", "true")
	}
	a, err := h.follow(t.OperationID, &ask.Contract)
	if err == nil {
		a.Warnings = ask.Warnings
	}
	return a, err
}

func (h *answerHandlers) requestOf(ask *dialogue.Ask, header http.Header) (_ turn.Request, err error) {
	if ask.BundleID != "" {
		if ask.Base.Bundle, err = bundle.Ref(h.files, ask.BundleID, ask.ResendFiles); err != nil {
			return turn.Request{}, err
		}
	}
	return ask.Request(header, h.files)
}

// answerLocally returns nil for a request that is for the site.
func (h *answerHandlers) answerLocally(ctx context.Context, ask *dialogue.Ask) (*dialogue.Answer, error) {
	switch local, err := h.models.IsLocal(ctx, ask.Base.Options.Model); {
	case err != nil:
		return nil, errcode.NotSent(err)
	case local:
		return ask.LocalAnswer()
	case h.localHousekeeping:
		return ask.Housekeeping(), nil
	}
	return nil, nil
}

func (h *answerHandlers) follow(operationID string, required *contract.Contract) (*answering, error) {
	subscription, err := h.turns.Subscribe(operationID)
	if err != nil {
		return nil, err
	}
	t := subscription.Turn()
	return &answering{
		Answer: dialogue.Answer{First: t, Last: t},
		engine: h.engine, turns: h.turns,
		contract: required, filter: required.NewFilter(), subscription: subscription, mayRepair: h.repairOutput,
	}, nil
}

// wait returns when the answer is done or has failed, or with no error when ctx ends.
func (a *answering) wait(ctx context.Context) error {
	for !a.Done {
		t, err := a.subscription.Wait(ctx)
		if err == nil {
			err = a.update(t)
		}
		if err != nil || !t.Status.Ended() {
			return err
		}
	}
	return nil
}

// refresh brings the answer up to date without waiting.
func (a *answering) refresh() error {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return a.wait(ctx)
}

// next waits for the answer to change. When ctx ends first the error is ctx's own.
func (a *answering) next(ctx context.Context) (piece, error) {
	var p piece
	if !a.Done {
		update, err := a.subscription.Next(ctx)
		// A rewrite matters only if some of the old text has gone out.
		if harmless := a.streamed == 0 || a.invalid != nil; err != nil && (!harmless || !errcode.AnswerRewritten.Is(err)) {
			return p, err
		}
		if a.invalid == nil {
			p = piece{update.Reasoning, a.filter.Feed(update.Text)}
			a.streamed += len(p.text)
		}
		if err := a.update(update.Turn); err != nil {
			return p, err
		}
	}
	if a.Done {
		p.text += a.Text[a.streamed:]
	}
	return p, nil
}

// update records the state of the turn, and validates its answer if it has ended.
func (a *answering) update(t turn.Turn) error {
	if a.Last = t; a.invalid == nil {
		a.First = t
	}
	switch {
	case !t.Status.Ended():
		return nil
	case t.Error != nil && a.invalid != nil && t.Sent == errcode.SentNo:
		return a.unrepaired(t.Error)
	case t.Error != nil:
		return t.Error
	case a.accept != nil:
		if err := a.accept(&t); err != nil {
			return err
		}
		a.First, a.Last = t, t
	}
	reading := a.contract.Read(t.Answer.Text)
	switch {
	case reading.Fault == nil:
		if a.invalid != nil {
			reading.Text = a.joinRepair(reading.Text)
		}
		a.Finish(reading)
		return nil
	case a.invalid != nil:
		return a.engine.Reject(&t, fmt.Errorf("after one repair, %w", reading.Fault))
	}
	a.invalid = &reading
	return a.repair()
}

func (a *answering) repair() error {
	t, err := a.turns.Final(a.First.OperationID)
	if err != nil {
		return err
	}
	if t.OperationID == a.First.OperationID {
		if !a.mayRepair || t.History.Rejected {
			return a.engine.Reject(&t, a.invalid.Fault)
		}
		if t, err = a.engine.Repair(&t, a.contract.Complaint(a.invalid.Fault)); err != nil {
			return a.unrepaired(err)
		}
	}
	a.Warnings = append(a.Warnings, fmt.Sprintf("one more send repaired the first answer: %v", a.invalid.Fault))
	a.subscription, err = a.turns.Subscribe(t.OperationID)
	return err
}

// unrepaired is the error when the repair was not sent. It describes the first turn, which was sent.
func (a *answering) unrepaired(cause error) error {
	failure := errcode.From(a.engine.Reject(&a.First, fmt.Errorf("%w; no repair was sent: %w", a.invalid.Fault, cause)))
	if errcode.Cancelled.Is(cause) {
		failure.Code = errcode.Cancelled
	}
	return failure
}

// joinRepair keeps the invalid answer's prose if a stream would have sent it.
func (a *answering) joinRepair(text string) string {
	switch prose := a.invalid.Text; {
	case a.contract.Withholds() || prose == "":
		return text
	case text == "" || text == prose:
		return prose
	default:
		return prose + "\n\n" + text
	}
}

// deliver runs the write that completes a reply, and records whether the answer reached the caller.
func (a *answering) deliver(c *gin.Context, write func() error) error {
	if err := c.Request.Context().Err(); err != nil {
		return err
	}
	if a.Local || !a.Done {
		return write()
	}
	end := a.engine.BeginDeliveryAs(&a.Last, a.Identity())
	err := write()
	end(err == nil)
	return err
}
