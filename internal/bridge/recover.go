package bridge

import (
	"cmp"
	"context"
	"net/url"
	"time"

	"chatgpt-web2api/internal/chatgpt"
)

const (
	// The pause between probes grows with the wait, between these bounds.
	minProbePause = 200 * time.Millisecond
	maxProbePause = time.Minute
	// A turn is never given up on fewer fruitless reads than this.
	minBarrenProbes = 3
	// A saved prompt with no sign of life is waited for this many times stall_seconds.
	silentAnswerFactor = 10
	// The person's own later turn also reads as streaming, so now and then the body is read anyway.
	readBodyEvery = 8
	// An image or research job that the site has not ended by now is not alive.
	jobPatience = 3 * time.Hour
	// A chat's time is the server's; a prompt's is the page's own.
	serverClockSkew = 10 * time.Minute
	pageClockSkew   = 2 * time.Second
)

// finding is what one probe learnt. Probes only read.
type finding struct {
	streaming bool
	// conversation is set when it holds our prompt.
	conversation *chatgpt.Conversation
	err          error
}

// search is the probes' memory. One probe runs at a time.
type search struct {
	probes   int
	ruledOut map[string]bool
}

func (f *follower) probe(ctx context.Context) finding {
	if err := f.browser.Ready(ctx); err != nil {
		return finding{err: err}
	}
	f.search.probes++
	turn := f.live.snapshot()
	if turn.ConversationID == "" {
		return f.findNewChat(ctx, &turn)
	}
	// Stream status has a budget of its own; bodies share theirs with the person's page.
	streaming, err := f.isStreaming(ctx, turn.ConversationID)
	if err != nil && !unreadable(err) {
		return finding{err: err}
	}
	if streaming && turn.Sent == SentYes && f.search.probes%readBodyEvery != 0 {
		return finding{streaming: true}
	}
	found := f.findPrompt(ctx, &turn, turn.ConversationID)
	found.streaming = streaming
	return found
}

// unreadable tells a read that the site answered uselessly from one that
// could not be made. Only the first kind says anything about a turn.
func unreadable(err error) bool {
	return CodeNotFound.Is(err) || CodeReadFailed.Is(err) || CodeSiteError.Is(err) || CodeConversationFull.Is(err)
}

// findNewChat looks where the tab went, then through the chats made since the click.
func (f *follower) findNewChat(ctx context.Context, turn *Turn) finding {
	if id := f.browser.Locate(turn.TabID); id != "" && !f.search.ruledOut[id] {
		if found := f.tryChat(ctx, turn, id); found.conversation != nil || found.err != nil && !unreadable(found.err) {
			return found
		}
	}
	chats, err := f.recentChats(ctx, turn.ProjectID)
	if err != nil {
		return finding{err: err}
	}
	for _, chat := range chats {
		if f.search.ruledOut[chat.ID] || !chat.Created.IsZero() && chat.Created.Before(turn.Times.Sending.Add(-serverClockSkew)) {
			continue
		}
		if begun, err := f.begunByAnother(chat.ID); err != nil {
			return finding{err: err}
		} else if begun {
			continue
		}
		if found := f.tryChat(ctx, turn, chat.ID); found.conversation != nil || found.err != nil && !unreadable(found.err) {
			return found
		}
	}
	return finding{}
}

func (f *follower) begunByAnother(conversationID string) (bool, error) {
	turns, err := f.journal.Turns(TurnQuery{ConversationID: conversationID, Reached: true})
	return len(turns) > 0 && !turns[len(turns)-1].Continued, err
}

func (f *follower) tryChat(ctx context.Context, turn *Turn, conversationID string) finding {
	found := f.findPrompt(ctx, turn, conversationID)
	// Whether it runs was not asked, so it counts as alive until the next probe does.
	found.streaming = found.conversation != nil
	return found
}

func (f *follower) recentChats(ctx context.Context, projectID string) ([]chatgpt.ConversationSummary, error) {
	if projectID != "" {
		page, err := read(ctx, f.Bridge, "list the project's chats",
			SiteRequest{Path: "/gizmos/" + url.PathEscape(projectID) + "/conversations?cursor=0&limit=50"}, chatgpt.ParseProjectConversations)
		return page.Items, err
	}
	return read(ctx, f.Bridge, "list recent chats",
		SiteRequest{Path: "/conversations?offset=0&limit=100&order=updated&hide_snorlax=false"}, chatgpt.ParseConversationList)
}

func (f *follower) findPrompt(ctx context.Context, turn *Turn, conversationID string) finding {
	conversation, err := f.readConversationUntil(ctx, conversationID, func(c *chatgpt.Conversation) bool {
		if messages := c.Messages(); turn.PromptID == "" && len(messages) > 0 {
			return messages[0].Created.Before(turn.Times.Sending)
		}
		return c.Has(turn.PromptID)
	})
	if err != nil {
		return finding{err: err}
	}
	promptID := turn.PromptID
	if promptID == "" {
		if promptID, err = f.claimPrompt(turn, conversation); err != nil {
			return finding{err: err}
		}
	}
	if promptID == "" || !conversation.Has(promptID) {
		// A chat is begun by one prompt, and this one's is not ours.
		f.search.ruledOut[conversationID] = conversation.LastPrompt() != ""
		return finding{}
	}
	return finding{conversation: conversation}
}

// claimPrompt finds a prompt whose id the gate never saw: our text, written
// since our click, that no other turn has claimed.
func (f *follower) claimPrompt(turn *Turn, conversation *chatgpt.Conversation) (string, error) {
	f.admission.Lock()
	defer f.admission.Unlock()
	candidate := ""
	for _, message := range conversation.Messages() {
		if message.Role != "user" {
			continue
		}
		if message.ID == turn.PreviousPromptID {
			candidate = ""
		} else if candidate == "" && !message.Created.Before(turn.Times.Sending.Add(-pageClockSkew)) &&
			turn.matchPrompt(message.Text) != chatgpt.PromptDiffers {
			claimants, err := f.journal.Turns(TurnQuery{PromptID: message.ID, Limit: 1})
			if err != nil {
				return "", err
			}
			if len(claimants) == 0 {
				candidate = message.ID
			}
		}
		if !turn.Continued {
			break
		}
	}
	if candidate == "" {
		return "", nil
	}
	f.capture.anchor(candidate, conversation.ID)
	return candidate, f.live.commit(f.journal, func(turn *Turn) error {
		turn.PromptID, turn.ConversationID, turn.Sent = candidate, conversation.ID, SentYes
		return nil
	})
}

// weigh takes in a probe's finding, and ends a turn of which the site has
// shown nothing alive for too long.
func (f *follower) weigh(found finding) (outcome, bool) {
	now := time.Now()
	f.askingSince, f.doubtSince = cmp.Or(f.askingSince, now), cmp.Or(f.doubtSince, now)
	f.askAt = now.Add(min(max(now.Sub(f.askingSince)/8, minProbePause), maxProbePause))
	if found.err != nil && !unreadable(found.err) {
		// Nothing was learnt, so the turn's patience starts afresh.
		f.obstacle, f.doubtSince = found.err, now
		return outcome{}, false
	}
	if f.tab == nil || f.capture.look().lost != nil {
		f.obstacle = nil
	}
	before := f.live.snapshot().Answer.Text
	if found.conversation != nil {
		f.capture.readSaved(found.conversation)
	}
	s := f.capture.look()
	if result, ended := f.judge(s); ended {
		return result, true
	}
	if s.Superseded && !found.streaming && !s.Job {
		return outcome{status: Failed, sent: SentYes, err: CodeTurnFailed.Errorf("the conversation went on, and this prompt's answer was never finished")}, true
	}
	turn := f.live.snapshot()
	if found.streaming || turn.Answer.Text != before || !f.mustAsk(s) {
		f.doubtSince, f.barren = now, 0
		return outcome{}, false
	}
	f.barren++
	arrived := turn.Sent == SentYes || s.PromptSeen
	if f.notice != nil && arrived && !s.Job {
		return outcome{status: Failed, sent: SentYes, err: f.notice}, true
	}
	patience, doubt := f.config.StallAfter, "the prompt was not found on the site, which does not prove that it was not sent"
	choice := f.choiceAwaited(s)
	switch {
	case choice != nil:
	case s.Job:
		patience, doubt = jobPatience, "the site began a job for this prompt and has not ended it"
	case found.conversation != nil:
		patience, doubt = silentAnswerFactor*patience, "the prompt is on the site, but its answer is neither finished nor running"
	case arrived:
		doubt = "the site took the prompt, but its answer could not be read back"
	}
	if f.live.origin != rechecked && (f.barren < minBarrenProbes || now.Sub(f.doubtSince) < patience) {
		return outcome{}, false
	}
	if cause := cmp.Or(f.notice, found.err); cause != nil {
		doubt += " (" + cause.Error() + ")"
	}
	result := outcome{status: Unknown, err: CodeOutcomeUnknown.Errorf("%s", doubt)}
	if choice != nil {
		undecided := AsError(choice)
		undecided.Next += " Then: " + howToSettle
		result.err = undecided
	}
	if arrived {
		result.sent = SentYes
	}
	return result, true
}
