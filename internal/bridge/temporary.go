package bridge

import (
	"cmp"

	"chatgpt-web2api/internal/chatgpt"
)

// Faults of a temporary chat.
var (
	CodeTemporaryUnproven = define("temporary_unproven", ClassUnavailable, "Check that a temporary chat opens in the daemon's browser.")
	CodeTemporaryGone     = define("temporary_chat_gone", ClassConflict, "Start a new conversation: the site keeps no copy of a temporary chat.")
)

// inheritKind gives a turn its conversation's kind, which only the first turn can choose.
func inheritKind(turn, previous *Turn) error {
	options, was := &turn.Options, previous.Options
	switch {
	case !turn.Continued:
		return nil
	case options.Temporary && !was.Temporary:
		return Invalid("temporary", "that conversation is not a temporary chat of this daemon's")
	case options.Mode != "" && was.Mode != "" && options.Mode != was.Mode:
		return Invalid("mode", "that conversation is in %s mode, which cannot be changed", was.Mode)
	}
	options.Temporary, options.Mode = was.Temporary, cmp.Or(options.Mode, was.Mode)
	return options.checkKind()
}

// sameKind reports whether a request can follow a turn with those options.
func (o *Options) sameKind(was Options) bool {
	return (!o.Temporary || was.Temporary) && (o.Mode == "" || o.Mode == cmp.Or(was.Mode, ModeChat))
}

// temporaryPlace returns the tab that holds the only copy of a temporary chat.
func (b *Bridge) temporaryPlace(turn *Turn) (Place, error) {
	previous, err := b.lastEnded(turn.ConversationID)
	if err != nil {
		return Place{}, err
	}
	if previous.TabID == "" {
		return Place{}, CodeTemporaryGone.Errorf("the temporary chat's tab is not known any more")
	}
	if want := turn.Options.IfLastMessageID; want != "" && want != previous.Answer.MessageID {
		return Place{}, movedOn(previous.Answer.MessageID, want)
	}
	return Place{ConversationID: turn.ConversationID, TabID: previous.TabID}, nil
}

// judgeTemporary ends a turn whose stream has failed, when no saved conversation can stand in.
func (f *follower) judgeTemporary(s sight) (outcome, bool) {
	inSight := f.tab != nil && s.lost == nil && f.notice == nil && s.Phase != chatgpt.Broken
	patience := f.config.StallAfter
	if s.routeAlive || f.obstacle != nil {
		patience *= silentAnswerFactor
	}
	if inSight && s.silence < patience {
		return outcome{}, false
	}
	err := cmp.Or[error](f.notice, CodeTemporaryGone.Errorf("the answer's stream was lost, and a temporary chat cannot be read back"))
	if s.answered || s.PromptSeen || f.live.snapshot().Sent == SentYes {
		return outcome{status: Failed, sent: SentYes, err: err}, true
	}
	return outcome{status: Unknown, err: err}, true
}
