package engine_test

import (
	"fmt"
	"strings"
	"testing"

	"chatgpt-web2api/internal/engine/enginetest"
	"chatgpt-web2api/internal/history"
	"chatgpt-web2api/internal/turn"
)

// withHistory is the request of a client that resends its whole chat. It got the default answer to each earlier prompt.
func withHistory(thread, prompts string) turn.Request {
	all := strings.Fields(prompts)
	last := all[len(all)-1]
	request := turn.Request{Message: last, Identity: thread + "/" + prompts, ClientHistory: &turn.ClientHistory{Thread: thread, Latest: []string{last}}}
	for _, prompt := range all[:len(all)-1] {
		answer := enginetest.AnswerTo(prompt)
		request.History = append(request.History, turn.Exchange{Speaker: "User", Text: prompt}, turn.Exchange{Speaker: "Assistant", Text: answer})
		request.ClientHistory.Earlier = append(request.ClientHistory.Earlier, prompt, history.AnswerIdentity(answer))
	}
	return request
}

func collect(r *enginetest.Rig, request turn.Request) turn.Turn {
	ended := r.Ask(request)
	r.Engine.BeginDelivery(&ended)(true)
	return ended
}

func TestAHistoryContinuesOnlyTheConversationThatEndsWithIt(t *testing.T) {
	temporary := withHistory("", "a b c")
	temporary.Options.Temporary = true
	for name, c := range map[string]struct {
		// The conversation has had the prompts a and b, under this thread.
		thread    string
		request   turn.Request
		continues bool
	}{
		"the whole history":            {"", withHistory("", "a b c"), true},
		"a window on its end":          {"", withHistory("", "b c"), true},
		"an edited start":              {"", withHistory("", "x b c"), false},
		"a regenerated answer":         {"", withHistory("", "a b"), false},
		"a fork":                       {"", withHistory("", "a c"), false},
		"another kind of chat":         {"", temporary, false},
		"its own thread":               {"one", withHistory("one", "a b c"), true},
		"another thread":               {"one", withHistory("two", "a b c"), false},
		"a thread that is named later": {"", withHistory("one", "a b c"), true},
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, func(t *testing.T, r *enginetest.Rig) {
				conversationID := collect(r, withHistory(c.thread, "a")).ConversationID
				expect(t, "the second turn's conversation", collect(r, withHistory(c.thread, "a b")).ConversationID, conversationID)
				r.Restart()
				ended := collect(r, c.request)
				expect(t, "it continues", ended.ConversationID == conversationID, c.continues)
				expect(t, "the history was replayed", ended.History.Replayed, !c.continues)
				var want string
				if !c.continues {
					for _, earlier := range c.request.History {
						want += fmt.Sprintf("[%s]\n%s\n", earlier.Speaker, earlier.Text)
					}
					want += "[User]\n"
				}
				expect(t, "the typed text", r.Site.Prompts()[2].Text, want+c.request.Message)
			})
		})
	}
}

func TestOnlyOneOfTwoEqualHistoriesGetsTheConversation(t *testing.T) {
	withRig(t, func(t *testing.T, r *enginetest.Rig) {
		conversationID := collect(r, withHistory("", "a")).ConversationID
		expect(t, "the first's conversation", r.Submit(withHistory("", "a b")).ConversationID, conversationID)
		expect(t, "the second is replayed", r.Submit(withHistory("", "a c")).History.Replayed, true)
	}, paced)
}

func TestARepairIsSentOnceAndStandsForTheFaultyAnswer(t *testing.T) {
	withRig(t, func(t *testing.T, r *enginetest.Rig) {
		inOrder(r, enginetest.Script{Reply: []enginetest.Message{enginetest.Answer("faulty")}},
			enginetest.Script{Reply: []enginetest.Message{enginetest.Answer(enginetest.AnswerTo("a"))}})
		faulty := r.Ask(withHistory("", "a"))
		for range 2 {
			repair, err := r.Engine.Repair(&faulty, "Correct it.")
			expect(t, "error", err, nil)
			repair, err = r.Wait(repair.OperationID)
			expect(t, "error", err, nil)
			r.Engine.BeginDelivery(&repair)(true)
		}
		expect(t, "repairs sent", timesSent(r, "Correct it."), 1)
		expect(t, "the next turn's conversation", r.Ask(withHistory("", "a b")).ConversationID, faulty.ConversationID)
	})
}
