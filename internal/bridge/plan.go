package bridge

import (
	"cmp"
	"context"
)

// Faults of setting up the composer.
var (
	CodeUploadFailed    = define("upload_failed", ClassSite, "Check the file and the account's upload allowance, then send again.")
	CodeToolUnavailable = define("tool_unavailable", ClassBadRequest, "Check the composer's plus menu in the daemon's browser.")
)

// Draft is what a tab must hold before Send.
type Draft struct {
	Text    string
	Options Options
	Choice  Choice
	Uploads []Upload
	// SawPicker takes what the picker showed against a family's stops.
	SawPicker func(*Family, map[int]Bar)
	// Warn adds a warning to the turn. It is never nil. Call it from Prepare or
	// Send, but not from inside Send's commit.
	Warn func(warning string)

	// refusal is why the model asked for cannot be had, when a fallback may stand in.
	refusal error
}

// plan resolves a turn's choices into where its prompt goes and what the page
// must show. It reads the site only for a model, a project's name or a condition.
func (b *Bridge) plan(ctx context.Context, l *live) (place Place, draft Draft, err error) {
	turn := l.snapshot()
	options := turn.Options
	draft = Draft{Text: turn.Prompt, Options: options, SawPicker: b.sightings.note}
	draft.Warn = func(warning string) { l.update(func(turn *Turn) { turn.warn(warning) }) }
	if draft.Choice, err = b.choose(ctx, options.Model, options.Effort, options.Mode); b.mayFallBack(options, err) {
		draft.refusal = err
	} else if err != nil {
		return place, draft, err
	}
	if draft.Uploads, err = b.uploadsOf(&turn); err != nil {
		return place, draft, err
	}
	if options.Project != "" {
		if turn.ProjectID, err = b.ResolveProject(ctx, options.Project); err != nil {
			return place, draft, err
		}
		l.update(func(stored *Turn) { stored.ProjectID = turn.ProjectID })
	}
	place, err = b.placeOf(ctx, &turn)
	return place, draft, err
}

func (b *Bridge) placeOf(ctx context.Context, turn *Turn) (Place, error) {
	switch {
	case turn.ConversationID == "":
		return Place{GizmoID: cmp.Or(turn.ProjectID, turn.Options.GPTID)}, nil
	case turn.Options.Temporary:
		return b.temporaryPlace(turn)
	case turn.Options.IfLastMessageID != "":
		if err := b.checkLastMessage(ctx, turn.ConversationID, turn.Options.IfLastMessageID); err != nil {
			return Place{}, err
		}
	}
	return Place{ConversationID: turn.ConversationID}, nil
}

func (b *Bridge) checkLastMessage(ctx context.Context, conversationID, want string) error {
	conversation, err := b.readConversation(ctx, conversationID)
	if err != nil {
		return err
	}
	if last := lastMessage(conversation).ID; last != want {
		return movedOn(last, want)
	}
	return nil
}

func movedOn(last, want string) error {
	return CodeMovedOn.Errorf("the conversation's last message is %q, not %.80q", last, want)
}

// lastEnded returns the latest turn that was sent to a conversation, or a zero Turn.
func (b *Bridge) lastEnded(conversationID string) (Turn, error) {
	turns, err := b.journal.Turns(TurnQuery{ConversationID: conversationID, Reached: true, Limit: len(b.activeTurns()) + 1})
	for _, turn := range turns {
		if turn.Status.Ended() {
			return turn, nil
		}
	}
	return Turn{}, err
}

// IsOurDraft tells a leftover prompt of ours from a draft that the person wrote.
func IsOurDraft(journal Journal, text string) (bool, error) {
	turns, err := journal.Turns(TurnQuery{DraftDigest: DraftDigest(text), Limit: 1})
	return len(turns) > 0, err
}
