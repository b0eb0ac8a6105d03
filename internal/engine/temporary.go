package engine

import (
	"cmp"

	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/turn"
)

// temporaryDestination returns the tab that holds the only copy of a temporary chat.
func (s *sender) temporaryDestination(t *turn.Turn) (Destination, error) {
	previous, err := s.turns.lastEnded(t.ConversationID)
	if err != nil {
		return Destination{}, err
	}
	if previous.TabID == "" {
		return Destination{}, errcode.TemporaryGone.Errorf("the temporary chat's tab is not known any more")
	}
	if want := t.Options.IfLastMessageID; want != "" && want != previous.Answer.MessageID {
		return Destination{}, movedOn(previous.Answer.MessageID, want)
	}
	return Destination{ConversationID: t.ConversationID, TabID: previous.TabID}, nil
}

// checkTemporary ends a turn whose stream has failed, because a temporary chat has no saved conversation to read.
func (r *receiver) checkTemporary(s captureState) (outcome, bool) {
	observable := r.tab != nil && s.lost == nil && r.pageFailure == nil && s.Phase != chatgpt.Broken
	timeout := r.options.StallAfter
	if s.routeAlive || r.obstacle != nil {
		timeout *= silentAnswerFactor
	}
	if observable && s.silence < timeout {
		return outcome{}, false
	}
	err := cmp.Or[error](r.pageFailure, errcode.TemporaryGone.Errorf("the answer's stream was lost, and a temporary chat cannot be read back"))
	if s.answered || s.PromptSeen || r.active.snapshot().Sent == errcode.SentYes {
		return outcome{status: turn.Failed, sent: errcode.SentYes, err: err}, true
	}
	return outcome{status: turn.Unknown, err: err}, true
}
