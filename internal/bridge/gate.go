package bridge

import (
	"strings"

	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/config"
)

// Gate implements Wire. The first request after our click is taken as ours.
func (c *capture) Gate(body []byte) Verdict {
	send, shapeErr := chatgpt.ParseSend(body)
	c.mu.Lock()
	defer c.mu.Unlock()
	defer c.poke()
	switch {
	case c.sealed:
		return Block
	case c.passed:
		return c.gateLater(send, shapeErr == nil)
	}
	err := c.live.commit(c.bridge.journal, func(turn *Turn) error {
		if turn.CancelRequested {
			return errWithdrawn
		}
		if shapeErr != nil && turn.Choice.Slug != "" && c.bridge.config.SendGate != config.GateWarn {
			return CodeGateRefused.Errorf("the page's request has an unknown shape, and nothing else can confirm the model %s", turn.Choice.Slug)
		} else if shapeErr != nil {
			c.bridge.drift(turn, "the page's send request has an unknown shape, so it went out unchecked")
		} else if err := c.bridge.checkSend(turn, send); err != nil {
			return err
		}
		turn.Status, turn.PromptID = Running, send.MessageID
		turn.SentModel, turn.SentEffort = send.Model, send.Effort
		return nil
	})
	if err != nil {
		c.sealed, c.blocked = true, err
		return Block
	}
	c.passed, c.model = true, send.Model
	c.attempts++
	c.decoder = newDecoder(c.live.snapshot().Options, send.MessageID, send.ConversationID)
	c.touch()
	return Capture
}

// gateLater rules on a send that comes after ours.
func (c *capture) gateLater(send chatgpt.Send, understood bool) Verdict {
	turn := c.live.snapshot()
	switch {
	case !understood && c.answered:
		return Pass
	case send.MessageID == turn.PromptID:
		c.attempts++
		c.refusal = nil
		return Capture
	case turn.matchPrompt(send.Text) != chatgpt.PromptDiffers:
		// Our text under a new id would be a second prompt.
		return Block
	}
	return Pass
}

// checkSend compares the page's request with the turn, and notes on the turn
// what differs harmlessly.
func (b *Bridge) checkSend(turn *Turn, send chatgpt.Send) error {
	differences := turn.differences(send)
	turn.PromptAltered = turn.PromptAltered || turn.matchPrompt(send.Text) != chatgpt.PromptExact
	if len(differences) == 0 {
		return nil
	}
	summary := strings.Join(differences, "; ")
	if b.config.SendGate != config.GateWarn && !turn.SentByPerson {
		return CodeGateRefused.Errorf("the page's request was stopped inside the browser: %s", summary)
	}
	turn.warn("the page's request went out although " + summary)
	return nil
}

// drift notes on the turn and in the health report that the site has changed.
func (b *Bridge) drift(turn *Turn, warning string) {
	turn.warn(warning)
	b.usage.noteDrift(warning)
	b.log.Warn().Str("operation_id", turn.OperationID).Msg(warning)
}
