package bridge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"chatgpt-web2api/internal/chatgpt"
)

const usualRotationTurns = 40

// Rotation says that a turn went to a new chat in place of a long one.
type Rotation struct {
	From    string `json:"previous_conversation_id,omitempty"`
	Archive string `json:"archive,omitempty" jsonschema:"The Markdown file, on the daemon's machine, with the whole of the previous conversation"`
}

// Standing is what a conversation was told once, and its successor must be told again.
type Standing struct {
	System string `json:"system,omitempty"`
	Tools  string `json:"tools,omitempty"`
}

func standingOf(request *Request, previous *Turn) Standing {
	standing := Standing{System: cmp.Or(request.System, previous.Standing.System), Tools: previous.Standing.Tools}
	if request.Dialogue != nil && request.Dialogue.repairs == "" {
		standing.Tools = request.Dialogue.Tools
	}
	return standing
}

func (s Standing) before(prompt string) string {
	for _, part := range [][2]string{{toolsLabel, s.Tools}, {systemLabel, s.System}} {
		text := lineBreaks.Replace(labelled(part[0], part[1]+"\n"))
		if part[1] == "" || strings.Contains(prompt, text) {
			continue
		}
		if !opensWithLabel.MatchString(prompt) {
			prompt = labelled(userLabel, prompt)
		}
		prompt = text + "\n" + prompt
	}
	return prompt
}

func (b *Bridge) rotates(turn *Turn) bool {
	return (b.config.Rotate || b.config.RotateAfterTurns > 0) && !turn.Options.Temporary
}

func successorName(conversationID string) string { return "successor/" + conversationID }

// awaitPlace waits for the turn's conversation, and moves the turn on from one that is too long.
func (b *Bridge) awaitPlace(ctx context.Context, l *live) (waited bool, err error) {
	for {
		behind, err := b.awaitConversation(ctx, l)
		waited = waited || behind
		turn := l.snapshot()
		if err != nil || !b.rotates(&turn) {
			return waited, err
		}
		if turn.ConversationID == "" {
			l.update(func(turn *Turn) { turn.Ordinal = 1 })
			return waited, nil
		}
		successor, err := b.successorOf(turn.ConversationID)
		if err != nil {
			return waited, err
		}
		if successor.Rotation == nil {
			return waited, b.rotateIfDue(ctx, l)
		}
		// A caller that still names the old conversation must not begin another new one.
		if err := l.commit(b.journal, func(turn *Turn) error {
			turn.ConversationID, turn.Follows, turn.Rotation = "", successor.OperationID, successor.Rotation
			return nil
		}); err != nil {
			return waited, err
		}
	}
}

// successorOf returns the turn that began the chat that replaced this one, or a zero Turn.
func (b *Bridge) successorOf(conversationID string) (Turn, error) {
	var operationID string
	if err := b.journal.LoadValue(successorName(conversationID), &operationID); err != nil || operationID == "" {
		return Turn{}, err
	}
	turn, err := b.latest(TurnQuery{OperationID: operationID, Reached: true})
	if err != nil || turn.Rotation == nil || turn.Rotation.From != conversationID || turn.Dismissed && turn.ConversationID == "" {
		return Turn{}, ignoreNoTurn(err)
	}
	return turn, nil
}

func (b *Bridge) rotateIfDue(ctx context.Context, l *live) error {
	turn, limit := l.snapshot(), cmp.Or(b.config.RotateAfterTurns, usualRotationTurns)
	if turn.Dialogue.Dependent {
		limit = math.MaxInt
	}
	previous, err := b.lastEnded(turn.ConversationID)
	if err != nil {
		return err
	}
	full := turn.FoundFull || codeOf(previous.Error) == CodeConversationFull
	if count := previous.Ordinal; !full && count > 0 && count < limit {
		l.update(func(turn *Turn) { turn.Ordinal = count + 1 })
		return nil
	}
	conversation, err := b.readConversationUntil(ctx, turn.ConversationID, func(*chatgpt.Conversation) bool { return false })
	if err != nil {
		return err
	}
	prompts := slices.DeleteFunc(conversation.Messages(), func(m chatgpt.Message) bool { return m.Role != "user" })
	if !full && len(prompts) < limit {
		l.update(func(turn *Turn) { turn.Ordinal = len(prompts) + 1 })
		return nil
	}
	if want, last := turn.Options.IfLastMessageID, lastMessage(conversation).ID; want != "" && want != last {
		return movedOn(last, want)
	}
	return b.rotate(l, conversation)
}

// rotate archives the conversation, and makes the turn the first of a new chat in the same place.
func (b *Bridge) rotate(l *live, old *chatgpt.Conversation) error {
	archive, err := b.archive(old)
	if err != nil {
		return fmt.Errorf("the conversation could not be archived, so no new one was begun: %w", err)
	}
	if err := b.journal.SaveValue(successorName(old.ID), l.snapshot().OperationID); err != nil {
		return err
	}
	return l.commit(b.journal, func(turn *Turn) error {
		turn.Rotation = &Rotation{From: old.ID, Archive: archive}
		turn.ConversationID, turn.Follows, turn.Continued, turn.FoundFull, turn.Ordinal = "", "", false, false, 1
		turn.ProjectID, turn.Options.Project, turn.Options.GPTID = "", "", old.GizmoID
		if chatgpt.IsProjectID(old.GizmoID) {
			turn.Options.Project, turn.Options.GPTID = old.GizmoID, ""
		}
		turn.Options.Mode = cmp.Or(turn.Options.Mode, ModeChat)
		turn.Prompt = turn.Standing.before(turn.Prompt)
		return b.journal.Reword(*turn)
	})
}

func (b *Bridge) archive(conversation *chatgpt.Conversation) (string, error) {
	var text strings.Builder
	fmt.Fprintf(&text, "# %s\n\nConversation %s, archived %s.\n\n", strings.TrimSpace(conversation.Title), conversation.ID, time.Now().Format(time.RFC3339))
	for _, message := range conversation.Messages() {
		fmt.Fprintf(&text, "## %s\n\n%s\n\n", message.Role, message.Text)
		for _, attachment := range message.Attachments {
			fmt.Fprintf(&text, "Attached: %s\n\n", cmp.Or(attachment.Name, attachment.ID))
		}
		for _, made := range message.Files {
			fmt.Fprintf(&text, "File: %s\n\n", cmp.Or(made.Name, made.ID))
		}
	}
	dir := filepath.Join(b.config.StateDir, "archives")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	draft, err := os.CreateTemp(dir, draftPrefix)
	if err != nil {
		return "", err
	}
	defer b.removeFiles(draft.Name())
	_, err = draft.WriteString(text.String())
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return "", err
	}
	path := filepath.Join(dir, conversation.ID+".md")
	return path, os.Rename(draft.Name(), path)
}

// requeueIfFull gives a turn one more start when its conversation proved full
// and its prompt provably was not taken.
func (b *Bridge) requeueIfFull(l *live, result outcome) bool {
	turn := l.snapshot()
	if !b.rotates(&turn) || result.sent != SentNo || !CodeConversationFull.Is(result.err) || !turn.Continued || turn.FoundFull || turn.SentByPerson ||
		turn.Dialogue.Dependent {
		return false
	}
	err := l.commit(b.journal, func(turn *Turn) error {
		turn.Status, turn.Sent, turn.FoundFull = Queued, SentNo, true
		turn.PromptID, turn.PreviousPromptID, turn.Times.Sending = "", "", time.Time{}
		return nil
	})
	if err != nil {
		b.log.Error().Err(err).Str("operation_id", turn.OperationID).Msg("a turn could not be rotated")
	}
	return err == nil
}
