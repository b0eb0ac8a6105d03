package engine_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/engine/enginetest"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/turn"
)

// Between them, these ways for a turn to go store every kind of change.
// Each is run once for each of its writes, with that write failing.
func TestOneFailedWriteAnywhereInATurnsLifeIsSafe(t *testing.T) {
	cases := lifeCases()
	for _, name := range []string{
		"a full conversation, refused by the site", "a cancel during the answer", "a send that missed the gate",
		"an answer that comes after the timeout", "a held prompt is released", "the user sends a held prompt",
	} {
		c := cases[slices.IndexFunc(cases, func(c lifeCase) bool { return c.name == name })]
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			for nth, reached := 1, true; reached && !t.Failed(); nth++ {
				withRig(t, func(t *testing.T, r *enginetest.Rig) { reached = failOneWrite(t, r, c, nth) },
					func(cfg *config.Config) { cfg.Rotate, cfg.StallAfter, cfg.TurnRetention = true, 12*time.Second, 0 })
			}
		})
	}
}

// failOneWrite reports whether the turn made that many writes.
func failOneWrite(t *testing.T, r *enginetest.Rig, c lifeCase, nth int) bool {
	conversationID := r.Ask(turn.Request{Message: "first"}).ConversationID
	inOrder(r, c.script)
	journal, failing := r.Journal, r.Journal.Writes()+nth
	journal.Fail(func(write enginetest.Write) enginetest.Fault {
		if write.Number == failing {
			return enginetest.NotWritten
		}
		return enginetest.NoFault
	})
	when := fmt.Sprintf("after write %d failed, ", nth)
	if _, err := r.Engine.Submit(turn.Request{Message: "hello", Key: lifeKey, ConversationID: conversationID, Options: c.options}); err != nil {
		expect(t, when+"the refusal's sent", errcode.From(err).Sent, errcode.SentNo)
		return true
	}
	if time.Sleep(time.Second); c.act != nil {
		c.act(r)
	}
	ended, err := r.Wait(lifeKey)
	expect(t, when+"the error", err, nil)
	expect(t, when+"the turn has ended", ended.Status.Ended(), true)
	expect(t, when+"the stored status", r.Stored(lifeKey).Status, ended.Status)
	sends := timesSent(r, "hello")
	expect(t, when+"it was sent twice, or says sent: no", sends > 1 || sends == 1 && ended.Sent == errcode.SentNo, false)
	if sends == 1 && c.act == nil {
		expect(t, when+"the answer", ended.Answer.Text, enginetest.AnswerTo("hello"))
	}
	return journal.Writes() >= failing
}
