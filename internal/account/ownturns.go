package account

import (
	"slices"
	"strings"

	"chatgpt-web2api/internal/cache"
	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/turn"
)

// RecordTurn adds an ended turn to the cache and the mirror, so that reading its messages
// needs no request. A turn that was not watched
// from its start may have ended long ago.
func (s *Service) RecordTurn(t *turn.Turn, watched bool) {
	s.mirror.NoteTurn(*t, watched && isExact(t))
	if t.Sent == errcode.SentNo || t.Options.Temporary {
		return
	}
	s.cache.Invalidate(memoriesKey)
	s.cache.Invalidate(searchesKey)
	if t.Status != turn.Completed || !watched || t.ConversationID == "" {
		s.cache.Invalidate(chatListsKey)
		// With no id, this is every conversation.
		s.cache.Invalidate(transcriptsKey + t.ConversationID)
		return
	}
	s.noteExchange(t)
	moveToTop := func(chats chatList) (chatList, bool) { return putFirst(t, chats) }
	cache.Revise(s.cache, recentChatsKey, cache.EntryBytes, moveToTop)
	if t.ProjectID != "" {
		cache.Revise(s.cache, chatListsKey+t.ProjectID, cache.EntryBytes, moveToTop)
	}
}

// isExact reports whether a turn shows just what the site saved of it.
func isExact(t *turn.Turn) bool {
	return !t.PromptAltered && t.PromptID != "" && t.Answer.MessageID != "" && len(t.Uploads) == 0 && len(t.Answer.Files) == 0
}

func (s *Service) noteExchange(t *turn.Turn) {
	key := transcriptsKey + t.ConversationID
	answer := t.Answer
	if !isExact(t) {
		s.cache.Invalidate(key)
		return
	}
	exchange := []Message{
		{Role: "user", Content: t.Prompt, ID: t.PromptID, CreateTime: stamp(t.Times.Sending)},
		{
			Role: "assistant", Content: answer.Text, ID: answer.MessageID, CreateTime: stamp(t.Times.Ended), Model: answer.Model,
			Warning: chatgpt.PlaceholderWarning(t.Warnings),
		},
	}
	if !t.Continued && answer.Title != "" {
		s.cache.Put(key, transcript{Title: answer.Title, GizmoID: t.GizmoID(), Created: t.Times.Sending, Updated: t.Times.Ended, Messages: exchange})
		return
	}
	cache.Revise(s.cache, key, len(t.Prompt)+len(answer.Text)+cache.EntryBytes, func(known transcript) (transcript, bool) {
		if !known.endsWithAnswerTo(t.PreviousPromptID) {
			return known, false
		}
		known.Messages, known.Updated = slices.Concat(known.Messages, exchange), t.Times.Ended
		return known, true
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

// putFirst moves the turn's conversation to the head of a list, below the pinned ones.
func putFirst(t *turn.Turn, chats chatList) (chatList, bool) {
	chat := ConversationSummary{ID: t.ConversationID, Title: strings.TrimSpace(t.Answer.Title), GizmoID: orNull(t.GizmoID())}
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
