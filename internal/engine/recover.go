package engine

import (
	"cmp"
	"context"
	"time"

	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/site"
	"chatgpt-web2api/internal/turn"
)

const (
	// The pause between polls grows with the wait, between these bounds.
	minPollPause = 200 * time.Millisecond
	maxPollPause = time.Minute
	// A turn times out only after at least this many polls with no progress.
	minEmptyPolls = 3
	// The timeout for a saved prompt with no progress is this many times stall_seconds.
	silentAnswerFactor = 10
	// The user's own later turn also reads as streaming, so now and then the body is read anyway.
	readBodyEvery = 8
	// An image or research job times out after this long.
	jobTimeout = 3 * time.Hour
	// A chat's time comes from the server's clock, and a prompt's from the page's.
	serverClockSkew = 10 * time.Minute
	pageClockSkew   = 2 * time.Second
)

// pollResult is what one poll found. Polls only read.
type pollResult struct {
	streaming bool
	// conversation is set when it holds our prompt.
	conversation *chatgpt.Conversation
	err          error
	panicked     error
}

// search is what polls remember. One poll runs at a time.
type search struct {
	polls    int
	ruledOut map[string]bool
}

func (r *receiver) poll(ctx context.Context) pollResult {
	if err := r.browser.Ready(ctx); err != nil {
		return pollResult{err: err}
	}
	r.search.polls++
	t := r.active.snapshot()
	if t.ConversationID == "" {
		return r.findNewChat(ctx, &t)
	}
	// The site limits status reads separately. Reads of a conversation share a limit with the user's page.
	streaming, err := r.site.IsStreaming(ctx, t.ConversationID)
	if err != nil && !site.Unreadable(err) {
		return pollResult{err: err}
	}
	if streaming && t.Sent == errcode.SentYes && r.search.polls%readBodyEvery != 0 {
		return pollResult{streaming: true}
	}
	found := r.findPrompt(ctx, &t, t.ConversationID)
	found.streaming = streaming
	return found
}

// findNewChat looks where the tab went and in the chats that its socket announced.
// Only then does it list the chats made since the click, because the site limits that list most.
func (r *receiver) findNewChat(ctx context.Context, t *turn.Turn) pollResult {
	if found, done := r.tryChats(ctx, t, append([]string{r.browser.Locate(t.TabID)}, r.capture.state().candidates...)); done {
		return found
	}
	chats, err := r.recentChats(ctx, t.ProjectID)
	if err != nil {
		return pollResult{err: err}
	}
	var ids []string
	for _, chat := range chats {
		if chat.Created.IsZero() || !chat.Created.Before(t.Times.Sending.Add(-serverClockSkew)) {
			ids = append(ids, chat.ID)
		}
	}
	found, _ := r.tryChats(ctx, t, ids)
	return found
}

// tryChats reports done when a chat has the prompt, or when the search cannot go on.
func (r *receiver) tryChats(ctx context.Context, t *turn.Turn, ids []string) (_ pollResult, done bool) {
	for _, id := range ids {
		if id == "" || r.search.ruledOut[id] {
			continue
		}
		if begun, err := r.begunByAnother(t, id); err != nil {
			return pollResult{err: err}, true
		} else if begun {
			continue
		}
		if found := r.tryChat(ctx, t, id); found.conversation != nil || found.err != nil && !site.Unreadable(found.err) {
			return found, true
		}
	}
	return pollResult{}, false
}

func (r *receiver) begunByAnother(t *turn.Turn, conversationID string) (bool, error) {
	turns, err := r.journal.Turns(turn.Query{ConversationID: conversationID, MaybeSent: true})
	if len(turns) == 0 {
		return false, err
	}
	first := turns[len(turns)-1]
	return !first.Continued && first.OperationID != t.OperationID, err
}

func (r *receiver) tryChat(ctx context.Context, t *turn.Turn, conversationID string) pollResult {
	found := r.findPrompt(ctx, t, conversationID)
	// Its status was not read, so it counts as running until the next poll.
	found.streaming = found.conversation != nil
	return found
}

func (r *receiver) recentChats(ctx context.Context, projectID string) ([]chatgpt.ConversationSummary, error) {
	if projectID != "" {
		page, err := site.Read(ctx, r.site, "list the project's chats", site.ProjectConversations(projectID, ""), chatgpt.ParseProjectConversations)
		return page.Items, err
	}
	const searched = 100
	return site.Read(ctx, r.site, "list recent chats", site.LatestConversations(searched), chatgpt.ParseConversationList)
}

func (r *receiver) findPrompt(ctx context.Context, t *turn.Turn, conversationID string) pollResult {
	conversation, err := r.site.ReadConversationUntil(ctx, conversationID, func(c *chatgpt.Conversation) bool {
		if messages := c.Messages(); t.PromptID == "" && len(messages) > 0 {
			return messages[0].Created.Before(t.Times.Sending)
		}
		return c.Has(t.PromptID)
	})
	if err != nil {
		return pollResult{err: err}
	}
	promptID := t.PromptID
	if promptID == "" {
		if promptID, err = r.claimPrompt(t, conversation); err != nil {
			return pollResult{err: err}
		}
	}
	if promptID == "" || !conversation.Has(promptID) {
		// A chat has one first prompt, and this chat's is not ours.
		r.search.ruledOut[conversationID] = conversation.LastPrompt() != ""
		return pollResult{}
	}
	return pollResult{conversation: conversation}
}

// claimPrompt finds a prompt whose id the gate never saw: our text, written
// since our click, that no other turn has claimed.
func (r *receiver) claimPrompt(t *turn.Turn, conversation *chatgpt.Conversation) (string, error) {
	r.submitMu.Lock()
	defer r.submitMu.Unlock()
	candidate := ""
	for _, message := range conversation.Messages() {
		if message.Role != "user" {
			continue
		}
		if message.ID == t.PreviousPromptID {
			candidate = ""
		} else if candidate == "" && !message.Created.Before(t.Times.Sending.Add(-pageClockSkew)) &&
			t.MatchPrompt(message.Text) != chatgpt.PromptDiffers {
			claimants, err := r.journal.Turns(turn.Query{PromptID: message.ID, Limit: 1})
			if err != nil {
				return "", err
			}
			if len(claimants) == 0 {
				candidate = message.ID
			}
		}
		if !t.Continued {
			break
		}
	}
	if candidate == "" {
		return "", nil
	}
	r.capture.restartDecoder(candidate, conversation.ID)
	return candidate, r.turns.commit(r.active, func(t *turn.Turn) error {
		t.PromptID, t.ConversationID, t.Sent = candidate, conversation.ID, errcode.SentYes
		return nil
	})
}

// applyPoll records one recovery poll. After the timeout with no progress, the
// turn ends as unknown.
func (r *receiver) applyPoll(found pollResult) (outcome, bool) {
	if found.panicked != nil {
		return outcome{status: turn.Unknown, err: found.panicked}, true
	}
	now := time.Now()
	r.pollingSince, r.lastProgress = cmp.Or(r.pollingSince, now), cmp.Or(r.lastProgress, now)
	r.nextPoll = now.Add(min(max(now.Sub(r.pollingSince)/8, minPollPause), maxPollPause))
	if found.err != nil && !site.Unreadable(found.err) {
		// The poll failed, so the turn's timeout starts again.
		r.obstacle, r.lastProgress = found.err, now
		return outcome{}, false
	}
	if r.tab == nil || r.capture.state().lost != nil {
		r.obstacle = nil
	}
	before := r.active.snapshot().Answer.Text
	if found.conversation != nil {
		r.capture.readSaved(found.conversation)
	}
	if r.researchOverdue(r.capture.state()) && found.conversation != nil && !found.streaming {
		r.endWithoutResearch()
	}
	s := r.capture.state()
	if result, ended := r.checkFinished(s); ended {
		return result, true
	}
	if s.Superseded && !found.streaming && !s.Job {
		return outcome{status: turn.Failed, sent: errcode.SentYes, err: errcode.TurnFailed.Errorf("the conversation has a newer prompt, and the answer to this one was never finished")}, true
	}
	t := r.active.snapshot()
	if found.streaming || s.NoResearchYet && found.conversation != nil || t.Answer.Text != before || !r.mustPoll(s) {
		r.lastProgress, r.emptyPolls = now, 0
		return outcome{}, false
	}
	r.emptyPolls++
	arrived := t.Sent == errcode.SentYes || s.PromptSeen
	if r.pageFailure != nil && arrived && !s.Job {
		return outcome{status: turn.Failed, sent: errcode.SentYes, err: r.pageFailure}, true
	}
	timeout, reason := r.options.StallAfter, "the prompt was not found on the site, which does not prove that it was not sent"
	choice := r.pendingDecision(s)
	switch {
	case choice != nil:
	case s.Job:
		timeout, reason = jobTimeout, "the site started a job for this prompt and has not finished it"
	case found.conversation != nil:
		timeout, reason = silentAnswerFactor*timeout, "the prompt is on the site, but its answer is neither finished nor running"
	case arrived:
		reason = "the site accepted the prompt, but its answer could not be read"
	}
	if r.active.origin != rechecked && (r.emptyPolls < minEmptyPolls || now.Sub(r.lastProgress) < timeout) {
		return outcome{}, false
	}
	if cause := cmp.Or(r.pageFailure, found.err); cause != nil {
		reason += " (" + cause.Error() + ")"
	}
	result := outcome{status: turn.Unknown, err: errcode.OutcomeUnknown.Errorf("%s", reason)}
	if choice != nil {
		undecided := errcode.From(choice)
		undecided.Next += " Then: " + errcode.HowToResolve
		result.err = undecided
	}
	if arrived {
		result.sent = errcode.SentYes
	}
	return result, true
}
