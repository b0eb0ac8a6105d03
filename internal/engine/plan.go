package engine

import (
	"cmp"
	"context"

	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/site"
	"chatgpt-web2api/internal/turn"
)

// plan resolves a turn's choices into where its prompt goes and what the page
// must show. It reads the site only for a model, a project's name or a condition.
func (s *sender) plan(ctx context.Context) (destination Destination, draft Draft, err error) {
	t := s.active.snapshot()
	options := t.Options
	draft = Draft{Text: t.Prompt, Options: options, OnPickerRead: s.models.RecordPicker, Warn: s.active.warn, Trace: s.active.trace}
	draft.ReadConversation = func(ctx context.Context) error {
		_, err := s.site.ReadConversation(ctx, t.ConversationID)
		return err
	}
	if err := s.chooseModel(ctx, &draft); err != nil {
		return destination, draft, err
	}
	if draft.Uploads, err = s.files.Uploads(&t); err != nil {
		return destination, draft, err
	}
	if options.Project != "" {
		if t.ProjectID, err = s.account.ResolveProject(ctx, options.Project); err != nil {
			return destination, draft, err
		}
		s.active.update(func(stored *turn.Turn) { stored.ProjectID = t.ProjectID })
	}
	destination, err = s.destinationOf(ctx, &t)
	return destination, draft, err
}

func (s *sender) destinationOf(ctx context.Context, t *turn.Turn) (Destination, error) {
	switch {
	case t.ConversationID == "":
		return Destination{GizmoID: cmp.Or(t.ProjectID, t.Options.GPTID)}, nil
	case t.Options.Temporary:
		return s.temporaryDestination(t)
	case t.Options.IfLastMessageID != "":
		if err := s.checkLastMessage(ctx, t.ConversationID, t.Options.IfLastMessageID); err != nil {
			return Destination{}, err
		}
	}
	return Destination{ConversationID: t.ConversationID}, nil
}

func (s *sender) checkLastMessage(ctx context.Context, conversationID, want string) error {
	conversation, err := s.site.ReadConversation(ctx, conversationID)
	if err != nil {
		return err
	}
	if last := site.LastMessage(conversation).ID; last != want {
		return movedOn(last, want)
	}
	return nil
}

func movedOn(last, want string) error {
	return errcode.MovedOn.Errorf("the conversation's last message is %q, not %.80q", last, want)
}
