package engine

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/history"
	"chatgpt-web2api/internal/site"
	"chatgpt-web2api/internal/turn"
)

const defaultRotationTurns = 40

func (o *Options) rotates(t *turn.Turn) bool {
	return (o.Rotate || o.RotateAfterTurns > 0) && !t.Options.Temporary
}

// awaitDestination waits for the turn's conversation, and moves the turn on from one that is too long.
func (s *sender) awaitDestination(ctx context.Context) (waited bool, err error) {
	for {
		behind, err := s.awaitConversation(ctx)
		waited = waited || behind
		t := s.active.snapshot()
		if err != nil || !s.options.rotates(&t) {
			return waited, err
		}
		if t.ConversationID == "" {
			s.active.update(func(t *turn.Turn) { t.Ordinal = 1 })
			return waited, nil
		}
		successor, err := s.turns.SuccessorOf(t.ConversationID)
		if err != nil {
			return waited, err
		}
		if successor.Rotation == nil {
			return waited, s.rotateIfDue(ctx)
		}
		// A caller that still names the old conversation must not begin another new one.
		if err := s.turns.commit(s.active, func(t *turn.Turn) error {
			t.ConversationID, t.Follows, t.Rotation = "", successor.OperationID, successor.Rotation
			return nil
		}); err != nil {
			return waited, err
		}
	}
}

func (s *sender) rotateIfDue(ctx context.Context) error {
	t, limit := s.active.snapshot(), cmp.Or(s.options.RotateAfterTurns, defaultRotationTurns)
	if t.History.Dependent {
		limit = math.MaxInt
	}
	previous, err := s.turns.lastEnded(t.ConversationID)
	if err != nil {
		return err
	}
	full := t.FoundFull || errcode.Of(previous.Error) == errcode.ConversationFull
	if count := previous.Ordinal; !full && count > 0 && count < limit {
		s.active.update(func(t *turn.Turn) { t.Ordinal = count + 1 })
		return nil
	}
	conversation, err := s.site.ReadConversationUntil(ctx, t.ConversationID, func(*chatgpt.Conversation) bool { return false })
	if err != nil {
		return err
	}
	prompts := slices.DeleteFunc(conversation.Messages(), func(m chatgpt.Message) bool { return m.Role != "user" })
	if !full && len(prompts) < limit {
		s.active.update(func(t *turn.Turn) { t.Ordinal = len(prompts) + 1 })
		return nil
	}
	if want, last := t.Options.IfLastMessageID, site.LastMessage(conversation).ID; want != "" && want != last {
		return movedOn(last, want)
	}
	return s.rotate(conversation)
}

// rotate archives the conversation, and makes the turn the first of a new chat in the same destination.
func (s *sender) rotate(old *chatgpt.Conversation) error {
	archive, err := s.files.Archive(old)
	if err != nil {
		return fmt.Errorf("the conversation could not be archived, so no new one was started: %w", err)
	}
	if err := s.turns.checkWrite(s.journal.SaveValue(successorName(old.ID), s.active.snapshot().OperationID)); err != nil {
		return err
	}
	return s.turns.commit(s.active, func(t *turn.Turn) error {
		t.Rotation = &turn.Rotation{From: old.ID, Archive: archive}
		t.ConversationID, t.Follows, t.Continued, t.FoundFull, t.Ordinal = "", "", false, false, 1
		t.ProjectID, t.Options.Project, t.Options.GPTID = "", "", old.GizmoID
		if chatgpt.IsProjectID(old.GizmoID) {
			t.Options.Project, t.Options.GPTID = old.GizmoID, ""
		}
		t.Options.Mode = cmp.Or(t.Options.Mode, turn.ModeChat)
		prompt := history.WithPreamble(t.Preamble, t.Prompt)
		t.Prompt, t.MessageStart = prompt, t.MessageStart+len(prompt)-len(t.Prompt)
		return nil
	})
}
