package engine

import (
	"slices"
	"strings"

	"chatgpt-web2api/internal/bundle"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/turn"
)

// takeBundle gives a new turn its request's bundle, and checks that the files are there.
func (e *Engine) takeBundle(t *turn.Turn, chosen *turn.Bundle) error {
	if chosen == nil {
		return nil
	}
	if count := len(t.Uploads) + chosen.Uploads; count > turn.MaxFilesPerPrompt {
		return errcode.Invalid("files", "a prompt takes up to %d files; got %d", turn.MaxFilesPerPrompt, count)
	}
	t.Bundle = turn.StoredBundle{ID: chosen.ID, Attachments: chosen.Attachments, Resend: chosen.Resend}
	_, err := e.files.Use(t.FileIDs())
	return err
}

// addBundle puts into the prompt those of the turn's files that its conversation lacks. It runs before
// each attempt, when the earlier turns there have ended and any rotation has chosen the conversation.
func (s *sender) addBundle() error {
	t := s.active.snapshot()
	if t.Bundle.ID == "" {
		return nil
	}
	chosen, err := bundle.Load(s.files, t.Bundle.ID)
	if err != nil {
		return errcode.UploadFailed.Errorf("the daemon's copy of the prompt's files cannot be read: %v", err)
	}
	known, err := s.knownFiles(t.ConversationID)
	if err != nil {
		return err
	}
	if t.Bundle.Resend {
		known = known.WithoutDigests()
	}
	message, ids := chosen.Message(known), slices.Clone(t.Options.Files)
	for _, file := range message.Attached {
		ids = append(ids, file.ID)
	}
	if message.Packed != "" {
		packed, err := s.files.Add(bundle.PackedName, "", strings.NewReader(message.Packed))
		if err != nil {
			return errcode.UploadFailed.Errorf("the prompt's files could not be packed: %v", err)
		}
		ids = append(ids, packed.ID)
	}
	uploads, err := s.files.Use(ids)
	if err != nil {
		return err
	}
	prompt := t.Prompt[:max(0, len(t.Prompt)-t.Bundle.Typed)] + message.Typed
	if err := turn.CheckTypable(prompt); err != nil {
		return err
	}
	return s.turns.commit(s.active, func(t *turn.Turn) error {
		t.Prompt, t.Bundle.Typed, t.Uploads, t.Carried = prompt, len(message.Typed), uploads, message.Carried
		return nil
	})
}

func (s *shared) knownFiles(conversationID string) (bundle.Known, error) {
	if conversationID == "" {
		return bundle.Known{}, nil
	}
	turns, err := s.turns.find(turn.Query{ConversationID: conversationID, MaybeSent: true})
	known := bundle.KnownAfter(slices.DeleteFunc(turns, func(t turn.Turn) bool { return t.Status == turn.Queued }))
	if !s.options.EnforceGate {
		// A prompt may then have gone out without its files.
		known = known.WithoutDigests()
	}
	return known, err
}

// KnownFiles returns the files that the request's conversation has by now. It starts no turn.
func (e *Engine) KnownFiles(request turn.Request) (bundle.Known, error) {
	t := turn.Turn{ConversationID: strings.ToLower(request.ConversationID)}
	if t.ConversationID != "" {
		if err := turn.CheckConversationID(t.ConversationID); err != nil {
			return nil, err
		}
	}
	if _, err := e.bind(&t, &request); err != nil {
		return nil, err
	}
	return e.knownFiles(t.ConversationID)
}
