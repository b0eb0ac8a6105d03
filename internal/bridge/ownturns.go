package bridge

import (
	"cmp"
	"slices"
	"strings"
)

// noteTurn brings the cache into line with a turn that has ended, so that
// reading what we have just said costs no read. A turn that was not watched
// from its start may have ended long ago.
func (b *Bridge) noteTurn(turn *Turn, watched bool) {
	if turn.Sent == SentNo || turn.Options.Temporary {
		return
	}
	b.cache.outdate(memoriesKey)
	b.cache.outdate(searchesKey)
	if turn.Status != Completed || !watched || turn.ConversationID == "" {
		b.cache.outdate(chatListsKey)
		// With no id, this is every conversation.
		b.cache.outdate(transcriptsKey + turn.ConversationID)
		return
	}
	b.noteExchange(turn)
	revise(&b.cache, recentChatsKey, entryBytes, turn.putFirst)
	if turn.ProjectID != "" {
		revise(&b.cache, chatListsKey+turn.ProjectID, entryBytes, turn.putFirst)
	}
}

func (b *Bridge) noteExchange(turn *Turn) {
	key := transcriptsKey + turn.ConversationID
	answer := turn.Answer
	// Otherwise only the site knows just what it saved.
	if turn.PromptAltered || turn.PromptID == "" || answer.MessageID == "" || len(turn.Options.Files) > 0 || len(answer.Files) > 0 {
		b.cache.outdate(key)
		return
	}
	exchange := []Message{
		{Role: "user", Content: turn.Prompt, ID: turn.PromptID, CreateTime: stamp(turn.Times.Sending)},
		{Role: "assistant", Content: answer.Text, ID: answer.MessageID, CreateTime: stamp(turn.Times.Ended), Model: answer.Model},
	}
	if !turn.Continued && answer.Title != "" {
		b.cache.put(key, transcript{Title: answer.Title, GizmoID: turn.gizmoID(), Messages: exchange})
		return
	}
	revise(&b.cache, key, len(turn.Prompt)+len(answer.Text)+entryBytes, func(t transcript) (transcript, bool) {
		if !t.endsWithAnswerTo(turn.PreviousPromptID) {
			return t, false
		}
		t.Messages = slices.Concat(t.Messages, exchange)
		return t, true
	})
}

func (t transcript) endsWithAnswerTo(promptID string) bool {
	for _, m := range slices.Backward(t.Messages) {
		if m.Role == "user" {
			last := t.Messages[len(t.Messages)-1]
			return m.ID == promptID && last.Role == "assistant" && !last.Unfinished
		}
	}
	return false
}

func (t *Turn) gizmoID() string { return cmp.Or(t.ProjectID, t.Options.GPTID) }

// putFirst moves the turn's conversation to the head of a list, below the pinned ones.
func (t *Turn) putFirst(chats chatPile) (chatPile, bool) {
	chat := ConversationSummary{ID: t.ConversationID, Title: strings.TrimSpace(t.Answer.Title), GizmoID: orNull(t.gizmoID())}
	items := slices.Clone(chats.Items)
	if at := indexOf(items, chat.ID); at >= 0 {
		chat = items[at]
		items = slices.Delete(items, at, at+1)
	} else if t.Continued || chat.Title == "" {
		return chats, false
	}
	chat.UpdateTime = stamp(t.Times.Ended)
	head := 0
	for !chat.Pinned && head < len(items) && items[head].Pinned {
		head++
	}
	chats.Items = slices.Insert(items, head, chat)
	return chats, true
}
