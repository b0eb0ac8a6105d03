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
			if err := s.queue.awaitEnd(ctx, s.active.place, ahead); err != nil {
				return waited, err
			}
			continue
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

// turnAhead returns the nearest earlier turn in the conversation, or else a later one that has been sent.
func (s *sender) turnAhead() *activeTurn {
	mine := s.active.snapshot()
	// The id of a turn that failed unsent can be used again, by a later turn or by this one. Waiting for that might never end.
	if followed := s.turns.byOperationID(mine.Follows); followed != nil && followed.place.arrival < s.active.place.arrival {
		return followed
	}
	if mine.ConversationID == "" {
		return nil
	}
	all := s.turns.all()
	at := slices.Index(all, s.active)
	for _, other := range slices.Backward(all[:at]) {
		if other.snapshot().ConversationID == mine.ConversationID {
			return other
		}
	}
	for _, other := range all[at+1:] {
		if t := other.snapshot(); t.ConversationID == mine.ConversationID && t.Status != turn.Queued {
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
