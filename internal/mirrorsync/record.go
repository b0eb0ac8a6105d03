package mirrorsync

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/mirror"
	"chatgpt-web2api/internal/turn"
)

const (
	// longestAnswer is how long an answer, such as deep research, is taken to run at most.
	longestAnswer = 2 * time.Hour
	// turnEndsWithin is how long after the site's last change to a chat our turn in it is taken to end.
	turnEndsWithin = 10 * time.Second
)

// MayStillRun reports whether an unfinished answer, read at a time, may yet go on. The chat's
// update time stands still while it does, so that counts only for an answer with no time of its own.
func MayStillRun(began, updated, readAt time.Time) bool {
	return readAt.Sub(cmp.Or(began, updated)) < longestAnswer
}

func isRunning(c mirror.Conversation) bool {
	if len(c.Messages) == 0 || c.Source != mirror.FromSite {
		return false
	}
	last := c.Messages[len(c.Messages)-1]
	return !last.Finished && MayStillRun(last.Created, c.Updated, c.Checked)
}

// NoteRead takes a conversation, or its latest turns, that was asked for at a time.
func (k *Keeper) NoteRead(c *chatgpt.Conversation, asked time.Time) {
	if k.store.Exists() {
		k.NoteCopy(mirror.Copy(c, mirror.FromSite, asked), c.OlderCursor == "")
	}
}

// NoteCopy takes a conversation that was read from the site. If it lacks its start, the mirror's copy supplies that.
func (k *Keeper) NoteCopy(c mirror.Conversation, whole bool) {
	if c.Temporary {
		return
	}
	k.laterIfOwn(func(ctx context.Context) error {
		if whole {
			_, err := k.put(ctx, c)
			return err
		}
		held, found, err := k.get(ctx, c.ID)
		joint := slices.IndexFunc(held.Messages, func(m chatgpt.Message) bool { return len(c.Messages) > 0 && m.ID == c.Messages[0].ID })
		if err != nil || joint < 0 {
			k.markBehind(c.ID, c.Checked, !found)
			return err
		}
		c.Messages = slices.Concat(held.Messages[:joint], c.Messages)
		_, err = k.put(ctx, c)
		return err
	})
}

func (k *Keeper) get(ctx context.Context, id string) (_ mirror.Conversation, found bool, _ error) {
	held, err := k.store.Get(ctx, id)
	if errors.Is(err, mirror.ErrNotHeld) {
		return held, false, nil
	}
	return held, err == nil, err
}

func (k *Keeper) put(ctx context.Context, c mirror.Conversation) (mirror.Outcome, error) {
	outcomes, err := k.store.Put(ctx, c)
	if err != nil {
		return 0, err
	}
	if k.caughtUp(c.ID, c.Checked); outcomes[0] != mirror.Ignored && isRunning(c) {
		k.markBehind(c.ID, c.Checked, false)
	}
	return outcomes[0], nil
}

// NoteListing takes a page of a list of chats that was asked for at a time.
func (k *Keeper) NoteListing(page []chatgpt.ConversationSummary, asked time.Time) {
	k.laterIfOwn(func(ctx context.Context) error {
		_, _, err := k.compare(ctx, page, asked)
		return err
	})
}

// compare copies a page's details to the mirror. It returns the chats that have to be read, and what is held of the page.
func (k *Keeper) compare(ctx context.Context, page []chatgpt.ConversationSummary, asked time.Time) (wanted []chatgpt.ConversationSummary, held map[string]mirror.Summary, err error) {
	ids := make([]string, len(page))
	for i, listed := range page {
		ids[i] = listed.ID
	}
	if held, err = k.store.Summaries(ctx, ids...); err != nil {
		return nil, nil, err
	}
	var changes []mirror.Change
	for _, listed := range page {
		have, found := held[listed.ID]
		// Our own change, made while the page was on its way, is newer than the page.
		if have.Checked.After(asked) && !lags(have, listed.Updated) {
			continue
		}
		change := mirror.Change{ID: listed.ID, Title: &listed.Title, GizmoID: &listed.GizmoID, Archived: &listed.Archived, Pinned: &listed.Pinned, Deleted: new(false)}
		switch {
		case !found || lags(have, listed.Updated):
			wanted = append(wanted, listed)
			k.markBehind(listed.ID, asked, !found)
		case have.Source == mirror.FromTurn:
			change.Checked, change.Updated = asked, listed.Updated
		default:
			change.Checked = asked
		}
		changes = append(changes, change)
	}
	return wanted, held, k.store.Amend(ctx, changes...)
}

// lags reports whether a copy may lack something, given the site's update time.
func lags(held mirror.Summary, updated time.Time) bool {
	// After our own turn the copy's time is by our clock. If that is far ahead, it would hide a later change.
	clocksDiffer := held.Source == mirror.FromTurn && !updated.IsZero() && held.Updated.Sub(updated) > turnEndsWithin
	return clocksDiffer || mirror.CompareUpdates(updated, held.Updated) > 0
}

// NoteProjects takes projects that were listed.
func (k *Keeper) NoteProjects(projects ...chatgpt.Project) {
	k.laterIfOwn(func(ctx context.Context) error { return k.store.NameProjects(ctx, namesOf(projects)) })
}

func namesOf(projects []chatgpt.Project) map[string]string {
	names := map[string]string{}
	for _, project := range projects {
		names[project.ID] = project.Name
	}
	return names
}

// NoteTurn takes an ended turn. exact says that the site saved just what the turn shows.
func (k *Keeper) NoteTurn(t turn.Turn, exact bool) {
	switch {
	case t.Sent == errcode.SentNo || t.Options.Temporary:
	case t.ConversationID == "":
		k.NoteUnknownChange()
	default:
		k.laterIfOwn(func(ctx context.Context) error { return k.addTurn(ctx, &t, exact) })
	}
}

func (k *Keeper) addTurn(ctx context.Context, t *turn.Turn, exact bool) error {
	c, found, err := k.get(ctx, t.ConversationID)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(c.Messages, func(m chatgpt.Message) bool { return m.ID == t.PromptID })
	switch {
	case at >= 0 && c.Source == mirror.FromSite && !isRunning(c) && c.Messages[len(c.Messages)-1].Role == "assistant":
		return nil // the turn ended by reading the conversation
	case at >= 0:
		c.Messages = c.Messages[:at]
	}
	follows := !t.Continued && len(c.Messages) == 0 || t.Continued && endsWithAnswerTo(c.Messages, t.PreviousPromptID)
	if t.Status != turn.Completed || t.PromptID == "" || t.Answer.MessageID == "" || !follows {
		k.markBehind(t.ConversationID, time.Now(), !found)
		return nil
	}
	if !found {
		c.Summary = mirror.Summary{ID: t.ConversationID, Title: strings.TrimSpace(t.Answer.Title), GizmoID: t.GizmoID(), Created: t.Times.Sending}
	}
	c.Source, c.Deleted, c.Updated, c.Checked = mirror.FromTurn, false, t.Times.Ended, t.Times.Ended
	if exact = exact && c.Title != ""; !exact {
		// The text can be searched at once, and with an earlier time the next sync reads the site's own copy.
		c.Updated = t.Times.Created.Add(-turnEndsWithin)
	}
	c.Messages = append(c.Messages,
		chatgpt.Message{ID: t.PromptID, Role: "user", Text: t.Prompt, Created: t.Times.Sending, Finished: true},
		chatgpt.Message{
			ID: t.Answer.MessageID, Role: "assistant", Text: t.Answer.Text, Model: t.Answer.Model, Created: t.Times.Ended, Finished: true,
			Warning: chatgpt.PlaceholderWarning(t.Warnings),
		})
	outcome, err := k.put(ctx, c)
	if !exact || outcome == mirror.Kept {
		k.markBehind(c.ID, time.Now(), false)
	}
	return err
}

func endsWithAnswerTo(messages []chatgpt.Message, promptID string) bool {
	for _, m := range slices.Backward(messages) {
		if m.Role == "user" {
			last := messages[len(messages)-1]
			return m.ID == promptID && last.Role == "assistant" && last.Finished
		}
	}
	return false
}

// NoteChange takes a change that we made on the site.
func (k *Keeper) NoteChange(change mirror.Change) {
	k.laterIfOwn(func(ctx context.Context) error { return k.store.Amend(ctx, change) })
}

// NoteNotFound takes the site's word that it has no such conversation.
func (k *Keeper) NoteNotFound(id string) {
	k.laterIfOwn(func(ctx context.Context) error { return k.markDeleted(ctx, id) })
}

func (k *Keeper) markDeleted(ctx context.Context, id string) error {
	k.caughtUp(id, time.Now())
	// In a mirror of several accounts, the chat may be another's.
	if owners, err := k.store.Accounts(ctx); err != nil || len(owners) > 1 {
		return err
	}
	return k.store.Amend(ctx, mirror.Change{ID: id, Deleted: new(true)})
}

// NoteDeleted erases a conversation that the user deleted through us.
func (k *Keeper) NoteDeleted(id string) {
	k.later(func(ctx context.Context) error { return k.remove(ctx, id) })
	k.Wait(k.ctx)
}

// NoteProjectDeleted erases the conversations of a project that the user deleted through us.
func (k *Keeper) NoteProjectDeleted(id string) {
	k.later(func(ctx context.Context) error {
		chats, _, err := k.store.List(ctx, mirror.ListQuery{GizmoID: id})
		for _, chat := range chats {
			err = errors.Join(err, k.remove(ctx, chat.ID))
		}
		return err
	})
	k.Wait(k.ctx)
}

func (k *Keeper) remove(ctx context.Context, id string) error {
	k.caughtUp(id, time.Now())
	return k.store.Remove(ctx, id)
}
