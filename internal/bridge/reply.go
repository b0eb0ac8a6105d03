package bridge

import (
	"context"
	"strings"
	"time"

	"chatgpt-web2api/internal/chatgpt"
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
	Turn *Turn
	// Total is nil when the conversation was not read.
	Total   *int
	Last    chatgpt.Message
	RetryAt time.Time
}

// WaitReply waits until the conversation ends in a finished answer, or ctx ends.
func (b *Bridge) WaitReply(ctx context.Context, wait ReplyWait) (Reply, error) {
	wait.ConversationID = strings.ToLower(wait.ConversationID)
	if err := CheckConversationID(wait.ConversationID); err != nil {
		return Reply{}, err
	}
	reply := Reply{Status: ReplyTimeout}
	if l := b.findActive(func(turn *Turn) bool { return turn.ConversationID == wait.ConversationID }); l != nil {
		turn, err := (&Subscription{bridge: b, live: l}).Wait(ctx)
		reply.Turn = &turn
		if err != nil || !turn.Status.Ended() {
			return reply, err
		}
		if turn.Status != Completed {
			return reply, turn.Error
		}
		if wait.SinceTotal == nil {
			reply.Status = Replied
			reply.Last = chatgpt.Message{
				ID: turn.Answer.MessageID, Role: "assistant", Text: turn.Answer.Text, Model: turn.Answer.Model,
				Status: "finished_successfully", Finished: true,
			}
			return reply, nil
		}
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(b.ctx, cancel)()
	err := b.pollReply(ctx, wait, &reply)
	switch {
	case b.ctx.Err() != nil:
		return reply, context.Cause(b.ctx)
	case CodeRateLimited.Is(err):
		reply.Status, reply.RetryAt = ReplyThrottled, AsError(err).RetryAt
	case err == nil:
		// If the answer is one of ours, it is now delivered, and the same prompt again is a new turn.
		last, err := b.latest(TurnQuery{ConversationID: wait.ConversationID, Reached: true})
		if err == nil && reply.Status == Replied && last.Answer.MessageID == reply.Last.ID {
			reply.Turn = &last
		}
		return reply, ignoreNoTurn(err)
	case ctx.Err() == nil:
		return reply, err
	}
	return reply, nil
}

func (b *Bridge) pollReply(ctx context.Context, wait ReplyWait, reply *Reply) error {
	aliveAt, idlePolls := time.Now(), 0
	for {
		if idlePolls%idlePollsPerRead == 0 {
			conversation, err := b.readConversationUntil(ctx, wait.ConversationID, func(*chatgpt.Conversation) bool { return false })
			if err != nil {
				return err
			}
			reply.Total, reply.Last = new(len(conversation.Messages())), lastMessage(conversation)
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
			err := sleep(ctx, wait.Poll)
			if err == nil {
				streaming, err = b.isStreaming(ctx, wait.ConversationID)
			}
			if err != nil && !unreadable(err) {
				return err
			}
			if streaming {
				aliveAt, idlePolls = time.Now(), 0
			}
		}
	}
}
