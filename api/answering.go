package api

import (
	"context"
	"fmt"

	"github.com/gin-gonic/gin"

	"chatgpt-web2api/api/internal/contract"
	"chatgpt-web2api/api/internal/openai"
	"chatgpt-web2api/internal/bridge"
	"chatgpt-web2api/internal/engine"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/turn"
)

// answering follows one request of either OpenAI API to its answer: through
// its turn, and through the one repair that a faulty answer may get.
type answering struct {
	openai.Answer
	core         *bridge.Bridge
	contract     *contract.Contract
	subscription *engine.Subscription
	mayRepair    bool
	// faulty is the first answer, once that has gone for repair.
	faulty *contract.Reading

	filter *contract.Filter
	// streamed counts the bytes of text that next has given.
	streamed int
}

// piece is what is new of an answer.
type piece struct{ reasoning, text string }

// begin answers an ask locally, or submits it. terms are kept with its turn.
func (s *server) begin(c *gin.Context, ask *openai.Ask, terms []byte) (*answering, error) {
	if s.config.LocalHousekeeping {
		if local := ask.Housekeeping(); local != nil {
			c.Header("X-Answered-Locally", "true")
			return &answering{Answer: *local}, nil
		}
	}
	request, err := ask.Request(c.Request.Header, s.core.Files)
	if err != nil {
		return nil, err
	}
	request.ClientHistory.ResponseSpec = terms
	t, err := s.core.Engine.Submit(request)
	if err != nil {
		return nil, err
	}
	c.Header("X-Operation-ID", t.OperationID)
	if t.History.Replayed {
		c.Header("X-History-Replayed", "true")
	}
	a, err := s.follow(t.OperationID, &ask.Contract)
	if err == nil {
		a.Warnings = ask.Warnings
	}
	return a, err
}

func (s *server) follow(operationID string, demands *contract.Contract) (*answering, error) {
	subscription, err := s.core.Turns.Subscribe(operationID)
	if err != nil {
		return nil, err
	}
	t := subscription.Turn()
	return &answering{
		Answer: openai.Answer{First: t, Last: t},
		core:   s.core, contract: demands, filter: demands.NewFilter(), subscription: subscription, mayRepair: s.config.RepairOutput,
	}, nil
}

// wait returns when the answer is done or has failed, or with no error when ctx ends.
func (a *answering) wait(ctx context.Context) error {
	for !a.Done {
		t, err := a.subscription.Wait(ctx)
		if err == nil {
			err = a.see(t)
		}
		if err != nil || !t.Status.Ended() {
			return err
		}
	}
	return nil
}

// look brings the answer up to date without waiting.
func (a *answering) look() error {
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
		if harmless := a.streamed == 0 || a.faulty != nil; err != nil && (!harmless || !errcode.AnswerRewritten.Is(err)) {
			return p, err
		}
		if a.faulty == nil {
			p = piece{update.Reasoning, a.filter.Feed(update.Text)}
			a.streamed += len(p.text)
		}
		if err := a.see(update.Turn); err != nil {
			return p, err
		}
	}
	if a.Done {
		p.text += a.Text[a.streamed:]
	}
	return p, nil
}

// see takes the state of the turn being followed, and judges it if it has ended.
func (a *answering) see(t turn.Turn) error {
	if a.Last = t; a.faulty == nil {
		a.First = t
	}
	switch {
	case !t.Status.Ended():
		return nil
	case t.Error != nil && a.faulty != nil && t.Sent == errcode.SentNo:
		return a.unrepaired(t.Error)
	case t.Error != nil:
		return t.Error
	}
	reading := a.contract.Read(t.Answer.Text)
	switch {
	case reading.Fault == nil:
		if a.faulty != nil {
			reading.Text = a.joinRepair(reading.Text)
		}
		a.Finish(reading)
		return nil
	case a.faulty != nil:
		return a.core.Engine.Reject(&t, fmt.Errorf("after one repair, %w", reading.Fault))
	}
	a.faulty = &reading
	return a.repair()
}

func (a *answering) repair() error {
	t, err := a.core.Turns.Final(a.First.OperationID)
	if err != nil {
		return err
	}
	if t.OperationID == a.First.OperationID {
		if !a.mayRepair || t.History.Rejected {
			return a.core.Engine.Reject(&t, a.faulty.Fault)
		}
		if t, err = a.core.Engine.Repair(&t, a.contract.Complaint(a.faulty.Fault)); err != nil {
			return a.unrepaired(err)
		}
	}
	a.Warnings = append(a.Warnings, fmt.Sprintf("one more send repaired the first answer: %v", a.faulty.Fault))
	a.subscription, err = a.core.Turns.Subscribe(t.OperationID)
	return err
}

// unrepaired is the error when no repair left. It speaks of the first turn, which did.
func (a *answering) unrepaired(cause error) error {
	failure := errcode.From(a.core.Engine.Reject(&a.First, fmt.Errorf("%w; no repair was sent: %w", a.faulty.Fault, cause)))
	if errcode.Cancelled.Is(cause) {
		failure.Code = errcode.Cancelled
	}
	return failure
}

// joinRepair keeps the faulty answer's prose if a stream would have sent it.
func (a *answering) joinRepair(text string) string {
	switch prose := a.faulty.Text; {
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
	end := a.core.Engine.BeginDeliveryAs(&a.Last, a.Identity())
	err := write()
	end(err == nil)
	return err
}
