package bridge

import (
	"context"
	"slices"
)

// awaitConversation waits until no other turn is ahead in the conversation.
func (b *Bridge) awaitConversation(ctx context.Context, l *live) (waited bool, err error) {
	for {
		if ahead := b.turnAhead(l); ahead != nil {
			waited = true
			select {
			case <-ahead.done:
				continue
			case <-ctx.Done():
				return waited, context.Cause(ctx)
			}
		}
		turn := l.snapshot()
		if turn.Follows == "" || turn.ConversationID != "" {
			return waited, b.checkNotHeld(turn.ConversationID)
		}
		if err := b.inheritConversation(l, turn.Follows); err != nil {
			return waited, err
		}
	}
}

func (b *Bridge) turnAhead(l *live) *live {
	mine, earlier := l.snapshot(), true
	for _, other := range b.activeTurns() {
		if other == l {
			earlier = false
			continue
		}
		turn := other.snapshot()
		same := mine.ConversationID != "" && turn.ConversationID == mine.ConversationID
		if turn.OperationID == mine.Follows || same && (earlier || turn.Status != Queued) {
			return other
		}
	}
	return nil
}

func (b *Bridge) inheritConversation(l *live, operationID string) error {
	previous, err := b.stored(operationID)
	switch {
	case err != nil:
		return err
	case previous.Holds():
		return held(previous)
	case previous.ConversationID == "" || previous.Sent == SentNo:
		return CodeMovedOn.Errorf("this was to continue the turn %s, which is %s and began no conversation", operationID, previous.Status)
	}
	return l.commit(b.journal, func(turn *Turn) error {
		turn.ConversationID, turn.ProjectID = previous.ConversationID, previous.ProjectID
		return nil
	})
}

func (b *Bridge) checkNotHeld(conversationID string) error {
	if conversationID == "" {
		return nil
	}
	turns, err := b.journal.Turns(TurnQuery{ConversationID: conversationID, Unsettled: true})
	if at := slices.IndexFunc(turns, func(turn Turn) bool { return turn.Holds() }); at >= 0 {
		return held(turns[at])
	}
	return err
}

func held(by Turn) error {
	err := CodeHeld.Errorf("the conversation is held by the turn %s, whose outcome is unknown", by.OperationID)
	err.Next = howToSettle
	return err
}
