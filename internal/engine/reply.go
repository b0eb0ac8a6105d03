package engine

import (
	"context"
	"strings"
	"time"

	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/site"
	"chatgpt-web2api/internal/sleep"
	"chatgpt-web2api/internal/turn"
)

// A conversation that shows nothing running is read again only every few polls.
const idlePollsPerRead = 4

// ReplyWait asks for a conversation's next or current answer, whoever began it.
type ReplyWait struct {
	ConversationID string
	// SinceTotal, when set, counts only an answer beyond that many messages.
	SinceTotal *int
	Poll       time.Duration
	// DeadAfter is how long an unanswered prompt may show nothing running; 0 is for ever.
	DeadAfter time.Duration
}

// ReplyStatus is how a wait for a reply ended.
type ReplyStatus string

// The ends of a wait for a reply.
const (
	Replied        ReplyStatus = "replied"
	ReplyTimeout   ReplyStatus = "timeout"
	ReplyDead      ReplyStatus = "dead"
	ReplyThrottled ReplyStatus = "read_throttled"
)

// Reply is the end of a conversation as last seen.
type Reply struct {
	Status ReplyStatus
	// Turn is our own turn that was waited for, if there was one.
	Turn *turn.Turn
	// Total is nil when the conversation was not read.
	Total   *int
	Last    chatgpt.Message
	RetryAt time.Time
}

// WaitReply waits until the conversation ends in a finished answer, or ctx ends.
func (e *Engine) WaitReply(ctx context.Context, wait ReplyWait) (Reply, error) {
	wait.ConversationID = strings.ToLower(wait.ConversationID)
	if err := turn.CheckConversationID(wait.ConversationID); err != nil {
		return Reply{}, err
	}
	reply := Reply{Status: ReplyTimeout}
	if a := e.turns.findActive(func(t *turn.Turn) bool { return t.ConversationID == wait.ConversationID }); a != nil {
		t, err := (&Subscription{turns: e.turns, active: a}).Wait(ctx)
		reply.Turn = &t
		if err != nil || !t.Status.Ended() {
			return reply, err
		}
		if t.Status != turn.Completed {
			return reply, t.Error
		}
		if wait.SinceTotal == nil {
			reply.Status = Replied
			reply.Last = chatgpt.Message{
				ID: t.Answer.MessageID, Role: "assistant", Text: t.Answer.Text, Model: t.Answer.Model,
				Status: "finished_successfully", Finished: true,
			}
			return reply, nil
		}
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(e.ctx, cancel)()
	err := e.pollReply(ctx, wait, &reply)
	switch {
	case e.ctx.Err() != nil:
		return reply, context.Cause(e.ctx)
	case errcode.RateLimited.Is(err):
		reply.Status, reply.RetryAt = ReplyThrottled, errcode.From(err).RetryAt
	case err == nil:
		// If the answer is one of ours, it is now delivered, and the same prompt again is a new turn.
		last, err := e.turns.Latest(turn.Query{ConversationID: wait.ConversationID, MaybeSent: true})
		if err == nil && reply.Status == Replied && last.Answer.MessageID == reply.Last.ID {
			reply.Turn = &last
		}
		return reply, turn.IgnoreNotFound(err)
	case ctx.Err() == nil:
		return reply, err
	}
	return reply, nil
}

func (e *Engine) pollReply(ctx context.Context, wait ReplyWait, reply *Reply) error {
	aliveAt, idlePolls := time.Now(), 0
	for {
		if idlePolls%idlePollsPerRead == 0 {
			conversation, err := e.site.ReadConversationUntil(ctx, wait.ConversationID, func(*chatgpt.Conversation) bool { return false })
			if err != nil {
				return err
			}
			reply.Total, reply.Last = new(len(conversation.Messages())), site.LastMessage(conversation)
			answered := reply.Last.Role == "assistant" && reply.Last.Finished
			switch {
			case answered && (wait.SinceTotal == nil || *reply.Total > *wait.SinceTotal):
				reply.Status = Replied
				return nil
			case answered:
				aliveAt = time.Now()
			case wait.DeadAfter > 0 && idlePolls > 0 && time.Since(aliveAt) > wait.DeadAfter:
				reply.Status = ReplyDead
				return nil
			}
		}
		idlePolls++
		for streaming := true; streaming; {
			err := sleep.For(ctx, wait.Poll)
			if err == nil {
				streaming, err = e.site.IsStreaming(ctx, wait.ConversationID)
			}
			if err != nil && !site.Unreadable(err) {
				return err
			}
			if streaming {
				aliveAt, idlePolls = time.Now(), 0
			}
		}
	}
}
