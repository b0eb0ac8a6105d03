package bridge

import (
	"cmp"
	"time"
)

// A caller that has left a conversation alone for this long must confirm again.
const claimLife = 30 * time.Minute

// CodeConfirm refuses a first send while require_confirm is set.
var CodeConfirm = define("confirmation_required", ClassConflict, "Ask the person whether this is the right conversation, then repeat the request with confirm: true.")

// Binding says where an unconfirmed prompt would have gone.
type Binding struct {
	IsNewConversation bool   `json:"is_new_conversation"`
	ConversationTitle string `json:"conversation_title" jsonschema:"Empty when it is not known without a read"`
	Project           string `json:"project"`
	Occupied          bool   `json:"occupied" jsonschema:"Another caller has used it in the last 30 minutes"`
	OccupiedBy        string `json:"occupied_by" jsonschema:"The operation_id of that caller's last turn"`
	Generating        bool   `json:"generating"`
	Action            string `json:"action"`
}

// checkConfirmed applies require_confirm to a new turn. The claim on a
// conversation is its last turn, so it needs no store of its own.
func (b *Bridge) checkConfirmed(turn *Turn, request *Request) error {
	if !b.config.RequireConfirm || request.Confirmed {
		return nil
	}
	var previous Turn
	if turn.Continued {
		var err error
		previous, err = b.latest(TurnQuery{ConversationID: turn.ConversationID, OperationID: turn.Follows, Reached: true})
		if err = ignoreNoTurn(err); err != nil {
			return err
		}
	}
	generating := previous.OperationID != "" && !previous.Status.Ended()
	claimed := generating || time.Since(previous.Times.Ended) < claimLife
	if claimed && previous.Session == turn.Session {
		return nil
	}
	refusal := CodeConfirm.Errorf("a caller's first prompt to a conversation needs confirm: true, because require_confirm is set")
	refusal.Param, refusal.ConversationID = "conversation_id", turn.ConversationID
	refusal.Binding = &Binding{
		IsNewConversation: !turn.Continued,
		ConversationTitle: cmp.Or(b.knownTitle(turn.ConversationID), previous.Answer.Title),
		Project:           cmp.Or(turn.Options.Project, turn.ProjectID), Generating: generating, Action: refusal.Next,
	}
	if claimed {
		refusal.Binding.Occupied, refusal.Binding.OccupiedBy = true, previous.OperationID
	}
	return refusal
}

// knownTitle is a conversation's title if the cache has it.
func (b *Bridge) knownTitle(id string) string {
	b.cache.mu.Lock()
	defer b.cache.mu.Unlock()
	for key, e := range b.cache.entries {
		switch value := e.value.(type) {
		case transcript:
			if key == transcriptsKey+id {
				return value.Title
			}
		case chatPile:
			if at := indexOf(value.Items, id); at >= 0 {
				return value.Items[at].Title
			}
		}
	}
	return ""
}
