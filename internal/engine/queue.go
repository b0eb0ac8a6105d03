package engine

import (
	"context"
	"slices"

	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/turn"
)

// awaitConversation waits until no other turn is ahead in the conversation.
func (s *sender) awaitConversation(ctx context.Context) (waited bool, err error) {
	for {
		if ahead := s.turnAhead(); ahead != nil {
			waited = true
			select {
			case <-ahead.done:
				continue
			case <-ctx.Done():
				return waited, context.Cause(ctx)
			}
		}
		t := s.active.snapshot()
		if t.Follows == "" || t.ConversationID != "" {
			return waited, s.checkNotHeld(t.ConversationID)
		}
		if err := s.inheritConversation(t.Follows); err != nil {
			return waited, err
		}
	}
}

func (s *sender) turnAhead() *activeTurn {
	mine, earlier := s.active.snapshot(), true
	for _, other := range s.turns.all() {
		if other == s.active {
			earlier = false
			continue
		}
		t := other.snapshot()
		same := mine.ConversationID != "" && t.ConversationID == mine.ConversationID
		if t.OperationID == mine.Follows || same && (earlier || t.Status != turn.Queued) {
			return other
		}
	}
	return nil
}

func (s *sender) inheritConversation(operationID string) error {
	previous, err := s.turns.Get(operationID)
	switch {
	case err != nil:
		return err
	case previous.BlocksConversation():
		return held(previous)
	case previous.ConversationID == "" || previous.Sent == errcode.SentNo:
		return errcode.MovedOn.Errorf("this prompt follows the turn %s, which is %s and has no conversation to continue", operationID, previous.Status)
	}
	return s.turns.commit(s.active, func(t *turn.Turn) error {
		t.ConversationID, t.ProjectID = previous.ConversationID, previous.ProjectID
		return nil
	})
}

func (s *sender) checkNotHeld(conversationID string) error {
	if conversationID == "" {
		return nil
	}
	turns, err := s.journal.Turns(turn.Query{ConversationID: conversationID, Unresolved: true})
	if at := slices.IndexFunc(turns, func(t turn.Turn) bool { return t.BlocksConversation() }); at >= 0 {
		return held(turns[at])
	}
	return err
}

func held(by turn.Turn) error {
	err := errcode.ConversationHeld.Errorf("the conversation is blocked by the turn %s, whose outcome is unknown", by.OperationID)
	err.Next = errcode.HowToResolve
	return err
}
