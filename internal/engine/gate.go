package engine

import (
	"strings"

	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/models"
	"chatgpt-web2api/internal/turn"
)

// Gate implements TrafficSink. The first request after our click is taken as ours.
func (c *capture) Gate(body []byte) (verdict Verdict) {
	if err := protect(c.log, func() { verdict = c.gate(body) }); err != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.sealed, c.blocked = true, err
		return Block
	}
	return verdict
}

// expectModel sets the model that the gate checks the request against.
func (c *capture) expectModel(choice models.Choice) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.choice = choice
}

// checkModel returns errGiveWay if the expected model has been used up since it was chosen.
func (c *capture) checkModel() error {
	c.mu.Lock()
	choice := c.choice
	c.mu.Unlock()
	if c.models.CheckChoice(choice) != nil {
		return errGiveWay
	}
	return nil
}

func (c *capture) gate(body []byte) Verdict {
	send, shapeErr := chatgpt.ParseSend(body)
	c.mu.Lock()
	defer c.mu.Unlock()
	defer c.notify()
	switch {
	case c.sealed:
		return Block
	case c.passed:
		return c.gateLater(send, shapeErr == nil)
	}
	err := c.turns.commit(c.active, func(t *turn.Turn) error {
		if t.CancelRequested {
			return errWithdrawn
		}
		if shapeErr != nil && c.choice.Slug != "" && c.options.EnforceGate {
			return errcode.GateRefused.Errorf("the page's request has an unknown shape, and nothing else can confirm the model %s", c.choice.Slug)
		} else if shapeErr != nil {
			c.noteDrift(t, "the page's send request has an unknown shape, so it was sent unchecked")
		} else if err := c.checkSend(t, send); err != nil {
			return err
		}
		if err := c.models.CheckRefused(send.Model); err != nil && !t.SentByUser {
			return err
		}
		t.Status, t.PromptID = turn.Running, send.MessageID
		t.SentModel, t.SentEffort = send.Model, send.Effort
		return nil
	})
	if err != nil {
		c.sealed, c.blocked = true, err
		return Block
	}
	c.passed, c.model = true, send.Model
	c.attempts++
	c.decoder = newDecoder(c.active.snapshot().Options, send.MessageID, send.ConversationID)
	c.markActive()
	return Capture
}

// gateLater decides on a send that comes after ours.
func (c *capture) gateLater(send chatgpt.Send, understood bool) Verdict {
	t := c.active.snapshot()
	switch {
	case !understood && c.answered:
		return Pass
	case send.MessageID == t.PromptID:
		c.attempts++
		c.refusal = nil
		return Capture
	case t.MatchPrompt(send.Text) != chatgpt.PromptDiffers:
		// Our text under a new id would be a second prompt.
		return Block
	}
	return Pass
}

// checkSend compares the page's request with the turn, and notes on the turn
// what differs harmlessly.
func (c *capture) checkSend(t *turn.Turn, send chatgpt.Send) error {
	differences := t.Differences(send)
	if difference := c.choice.Difference(send); difference != "" {
		differences = append(differences, difference)
	}
	t.PromptAltered = t.PromptAltered || t.MatchPrompt(send.Text) != chatgpt.PromptExact
	if len(differences) == 0 {
		return nil
	}
	summary := strings.Join(differences, "; ")
	if c.options.EnforceGate && !t.SentByUser {
		return errcode.GateRefused.Errorf("the page's request was stopped inside the browser: %s", summary)
	}
	t.Warn("the page's request went out although " + summary)
	return nil
}

// noteDrift notes on the turn and in the health report that the site has changed.
func (c *capture) noteDrift(t *turn.Turn, warning string) {
	t.Warn(warning)
	c.stats.noteDrift(warning)
	c.log.Warn().Str("operation_id", t.OperationID).Msg(warning)
}
