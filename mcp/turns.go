package mcp

import (
	"cmp"
	"slices"
	"time"

	"chatgpt-web2api/internal/engine"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/turn"
	"chatgpt-web2api/internal/view"
)

type waitArguments struct {
	OperationID      string   `json:"operation_id,omitempty" jsonschema:"The turn to wait for"`
	OperationIDs     []string `json:"operation_ids,omitempty" jsonschema:"Several turns to wait for. The wait ends when one of them ends, unless all is true"`
	All              bool     `json:"all,omitempty"`
	ConversationID   string   `json:"conversation_id,omitempty" jsonschema:"Wait for this conversation's answer, even if the user sent the prompt by hand"`
	SinceTotal       *int     `json:"since_total,omitempty" jsonschema:"With conversation_id: accept an answer only if the conversation has more than this many messages"`
	TimeoutSeconds   float64  `json:"timeout_seconds,omitempty" jsonschema:"How long to wait. The default is 45. Call again if the answer is not there yet"`
	PollSeconds      float64  `json:"poll_seconds,omitempty" jsonschema:"With conversation_id: how often to check the site. The default is 15, and it is never faster than the read pace"`
	DeadAfterSeconds *float64 `json:"dead_after_seconds,omitempty" jsonschema:"With conversation_id: return status dead if no answer is being written for this long. The default is 120, and 0 means never"`
	placing
}

type waitResult struct {
	shownTurn
	Turns []shownTurn `json:"turns,omitempty" jsonschema:"With operation_ids, each turn in the order that you gave"`

	Total      *int    `json:"total,omitempty"`
	LastRole   string  `json:"last_role,omitempty"`
	TailStatus string  `json:"tail_status,omitempty"`
	WaitedS    float64 `json:"waited_s"`
	RetryAfter int     `json:"retry_after,omitempty"`
}

type statusArguments struct {
	OperationID string `json:"operation_id,omitempty" jsonschema:"Without it, the latest turns are listed"`
	Refresh     bool   `json:"refresh,omitempty" jsonschema:"Ask the site again about a turn whose status is unknown"`
	Limit       int    `json:"limit,omitempty" jsonschema:"How many to return. The default is 10"`
}

type cancelArguments struct {
	OperationID string `json:"operation_id"`
}

const maxWaitedTurns = 100

func (s *Server) addTurnTools() {
	add(s, tool[waitArguments, waitResult]{
		name: "wait_reply", title: "Wait for an answer", effect: reads,
		description: "Wait for an answer and return it. Sends nothing, so it is safe to repeat, from any session and after a restart. " +
			"Give one of operation_id, operation_ids (status is then completed or running) " +
			"or conversation_id (status is then replied, timeout, dead or read_throttled).",
		bounds:   map[string][2]float64{"timeout_seconds": {0, 7200}, "poll_seconds": {0, 120}, "dead_after_seconds": {0, 1800}, "max_inline_bytes": inlineBounds},
		optional: true,
		handle:   (*call).waitReply,
		text:     waitResult.text,
	})
	add(s, tool[statusArguments, view.SendStatus]{
		name: "get_send_status", title: "See whether a prompt was sent", effect: reads,
		description: "Say whether a prompt was sent and how far its turn is. To wait, or for the answer, use wait_reply. " +
			"After a timeout or a lost connection, call this instead of sending again.",
		bounds: map[string][2]float64{"limit": {1, 20}}, optional: true,
		handle: func(c *call, in statusArguments) (view.SendStatus, error) {
			ctx, cancel := c.within(0)
			defer cancel()
			return s.core.Diag.SendStatus(ctx, in.OperationID, in.Refresh, cmp.Or(in.Limit, 10))
		},
	})
	add(s, tool[cancelArguments, view.Receipt]{
		name: "cancel_turn", title: "Cancel a turn", effect: sets,
		description: "Cancel a queued prompt, or stop its answer. The result's cancel field is withdrawn (never sent), stopped or may_still_be_running. " +
			"On a turn whose status is unknown, this dismisses it and unblocks its conversation.",
		handle: func(c *call, in cancelArguments) (view.Receipt, error) {
			ctx, cancel := c.within(0)
			defer cancel()
			t, err := s.core.Engine.Cancel(ctx, in.OperationID)
			return view.ReceiptOf(&t), err
		},
	})
}

func (c *call) waitReply(in waitArguments) (out waitResult, err error) {
	began := time.Now()
	if err := c.checkOutFile(in.OutFile, in.OperationID); err != nil {
		return out, err
	}
	switch {
	case in.OutFile != "" && len(in.OperationIDs) > 0:
		err = errcode.Invalid("out_file", "out_file holds one answer; give operation_id in place of operation_ids")
	case in.OperationID != "" && len(in.OperationIDs) > 0 || len(in.OperationIDs) > maxWaitedTurns:
		err = errcode.Invalid("operation_ids", "give operation_id, or up to %d operation_ids", maxWaitedTurns)
	case in.OperationID != "":
		var t turn.Turn
		t, err = c.await(in.OperationID, in.TimeoutSeconds)
		out.Turn = viewOf(&t)
	case len(in.OperationIDs) > 0:
		out, err = c.waitForTurns(in)
	case in.ConversationID != "":
		out, err = c.waitForConversation(in)
	default:
		err = errcode.Invalid("operation_id", "give one of operation_id, operation_ids or conversation_id")
	}
	if err != nil {
		return out, err
	}
	c.place(&out.shownTurn, in.placing)
	for i := range out.Turns {
		c.place(&out.Turns[i], in.placing)
	}
	out.WaitedS = time.Since(began).Round(time.Millisecond).Seconds()
	return out, nil
}

func (r waitResult) text() []string {
	switch {
	case len(r.Turns) > 0:
		var turns []any
		for _, shown := range r.Turns {
			if shown.Status == turn.Running {
				shown.NextStep = ""
				brief := progressOf(&shown.Turn)
				brief.OperationID = shown.OperationID
				turns = append(turns, brief)
			} else {
				turns = append(turns, facts{shownTurn: shown, Content: shown.Content, Error: shown.Error})
			}
		}
		return []string{asJSON(map[string]any{"status": r.Status, "turns": turns})}
	case r.Status == turn.Running:
		return []string{asJSON(progressOf(&r.Turn))}
	case r.Status == turn.Status(engine.ReplyTimeout) && r.OperationID != "" && r.Times.Ended.IsZero():
		return []string{asJSON(progressOf(&r.Turn))}
	}
	return withAnswer(r.Content, struct {
		waitResult
		Content string    `json:"content,omitempty"`
		Times   *struct{} `json:"times,omitempty"`
	}{waitResult: r})
}

func (c *call) waitForTurns(in waitArguments) (out waitResult, err error) {
	ctx, cancel := c.within(in.TimeoutSeconds)
	defer cancel()
	turns, err := c.server.core.Turns.Wait(ctx, in.OperationIDs, in.All)
	if err != nil {
		return out, err
	}
	ended := 0
	for _, t := range turns {
		if t.Status.Ended() {
			ended++
		}
		c.carry(&t)
		out.Turns = append(out.Turns, shownTurn{Turn: viewOf(&t)})
	}
	out.Status, out.PromptExact = turn.Running, !slices.ContainsFunc(turns, func(t turn.Turn) bool { return t.PromptAltered })
	if ended == len(turns) || ended > 0 && !in.All {
		out.Status = turn.Completed
	}
	return out, nil
}

func (c *call) waitForConversation(in waitArguments) (out waitResult, err error) {
	ctx, cancel := c.within(in.TimeoutSeconds)
	defer cancel()
	reply, err := c.server.core.Engine.WaitReply(ctx, engine.ReplyWait{
		ConversationID: in.ConversationID, SinceTotal: in.SinceTotal,
		Poll: seconds(cmp.Or(in.PollSeconds, 15)), DeadAfter: seconds(*cmp.Or(in.DeadAfterSeconds, new(120.0))),
	})
	if err != nil {
		return out, err
	}
	if out.PromptExact = true; reply.Turn != nil {
		out.Turn = viewOf(reply.Turn)
		c.carry(reply.Turn)
	}
	out.Status, out.ConversationID = turn.Status(reply.Status), in.ConversationID
	out.Total, out.LastRole, out.TailStatus = reply.Total, reply.Last.Role, reply.Last.Status
	out.RetryAfter = (&errcode.Error{RetryAt: reply.RetryAt}).RetryAfter()
	if reply.Status == engine.Replied {
		out.Content, out.MessageID, out.Model = reply.Last.Text, reply.Last.ID, reply.Last.Model
		out.AnswerMessageID = reply.Last.ID
		if reply.Turn == nil && reply.Last.Warning != "" {
			out.Warnings = []string{reply.Last.Warning}
		}
	}
	return out, nil
}
