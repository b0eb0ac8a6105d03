package engine

import (
	"cmp"
	"time"

	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/turn"
)

// A caller that has left a conversation alone for this long must confirm again.
const confirmationTTL = 30 * time.Minute

// checkConfirmed applies require_confirm to a new turn. A conversation belongs to
// the caller of its last turn, so nothing else needs storing.
func (e *Engine) checkConfirmed(t *turn.Turn, request *turn.Request) error {
	if !e.options.RequireConfirm || request.Confirmed {
		return nil
	}
	var previous turn.Turn
	if t.Continued {
		var err error
		previous, err = e.turns.Latest(turn.Query{ConversationID: t.ConversationID, OperationID: t.Follows, MaybeSent: true})
		if err = turn.IgnoreNotFound(err); err != nil {
			return err
		}
	}
	generating := previous.OperationID != "" && !previous.Status.Ended()
	claimed := generating || time.Since(previous.Times.Ended) < confirmationTTL
	if claimed && previous.Session == t.Session {
		return nil
	}
	refusal := errcode.ConfirmationRequired.Errorf("your first prompt to a conversation needs confirm: true, because require_confirm is set")
	refusal.Param, refusal.ConversationID = "conversation_id", t.ConversationID
	refusal.Binding = &errcode.Binding{
		IsNewConversation: !t.Continued,
		ConversationTitle: cmp.Or(e.account.KnownTitle(t.ConversationID), previous.Answer.Title),
		Project:           cmp.Or(t.Options.Project, t.ProjectID), Generating: generating, Action: refusal.Next,
	}
	if claimed {
		refusal.Binding.Occupied, refusal.Binding.OccupiedBy = true, previous.OperationID
	}
	return refusal
}
