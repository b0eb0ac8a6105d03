package mcp

import (
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/tokens"
	"chatgpt-web2api/internal/turn"
	"chatgpt-web2api/internal/view"
)

// placing are the arguments that keep a long answer out of the caller's context.
type placing struct {
	OutFile        string `json:"out_file,omitempty" jsonschema:"Write the answer to this new file, an absolute path on the daemon's machine, instead of returning it"`
	MaxInlineBytes *int   `json:"max_inline_bytes,omitempty" jsonschema:"Return at most this much of the answer. 0 means no limit. The default is all of it, or none with out_file"`
}

var inlineBounds = [2]float64{0, math.MaxInt32}

// shownTurn is a turn in a result, with what became of its answer.
type shownTurn struct {
	view.Turn
	savedFile
	ContentCut   bool `json:"content_cut,omitempty" jsonschema:"content is empty or only the answer's start, because of out_file or max_inline_bytes"`
	ContentBytes int  `json:"content_bytes,omitempty" jsonschema:"The size of the whole answer, if content is cut"`
}

// savedFile is out_file, once it is written.
type savedFile struct {
	OutFile   string `json:"out_file,omitempty"`
	FileBytes int    `json:"file_bytes,omitempty"`
}

const (
	waitAgain = "Do not resend; call wait_reply."
	// progressTokens limits the text for an unfinished turn, which an agent may be given dozens of times.
	progressTokens = 79
)

// viewOf reports every unfinished turn as running, so that a model has only one status to handle.
func viewOf(t *turn.Turn) view.Turn {
	shown := view.TurnOf(t)
	if t.AwaitsApproval() {
		shown.Status = statusHeld
	} else if !t.Status.Ended() {
		shown.Status, shown.NextStep = turn.Running, waitAgain
		if t.NeedsApproval() {
			shown.NextStep = "The prompt is not typed yet. " + waitAgain
		}
	}
	return shown
}

// checkOutFile refuses, before any send or wait, a file that could not be written. If the turn
// has its answer, the file may be from an earlier attempt at the same call, which save finds out.
func (c *call) checkOutFile(path, operationID string) error {
	if path == "" {
		return nil
	}
	t, err := c.server.core.Turns.Get(operationID)
	_, refusal := c.server.core.LocalFiles.Target(c.local, "out_file", path, err == nil && t.Status == turn.Completed)
	if refusal != nil && err == nil && !t.KeyIsFree() {
		failure := t.Describe(refusal)
		if failure.Next = "Do not resend. Call wait_reply with another out_file."; !t.Status.Ended() && t.Sent == errcode.SentNo {
			failure.Sent = errcode.SentUnknown
		}
		return failure
	}
	return refusal
}

// save replaces no file, but accepts one that holds the text already.
func (c *call) save(path, text string) (savedFile, error) {
	target, err := c.server.core.LocalFiles.Target(c.local, "out_file", path, false)
	if err == nil {
		err = target.Write([]byte(text))
	}
	if err != nil && !c.fileHolds(path, text) {
		return savedFile{}, err
	}
	return savedFile{target.Path, len(text)}, nil
}

func (c *call) fileHolds(path, text string) bool {
	file, err := c.server.core.LocalFiles.Target(c.local, "out_file", path, true)
	if err != nil {
		return false
	}
	opened, err := file.Open()
	if err != nil {
		return false
	}
	defer opened.Close()
	content, err := io.ReadAll(io.LimitReader(opened, int64(len(text))+1))
	return err == nil && string(content) == text
}

// place saves or cuts the answer, as the caller asked. If it cannot be saved, it is returned instead.
func (c *call) place(shown *shownTurn, how placing) {
	limit := math.MaxInt
	if how.OutFile != "" && shown.Status == turn.Running {
		shown.NextStep = "Do not resend; call wait_reply with out_file."
	} else if how.OutFile != "" && shown.Content != "" {
		if saved, err := c.save(how.OutFile, shown.Content); err != nil {
			shown.Warnings = append(slices.Clip(shown.Warnings), "the answer was not saved: "+errcode.From(err).Message)
		} else {
			shown.savedFile, limit = saved, 0
		}
	}
	if how.MaxInlineBytes != nil && *how.MaxInlineBytes > 0 {
		limit = *how.MaxInlineBytes
	} else if how.MaxInlineBytes != nil {
		limit = math.MaxInt
	}
	for _, text := range []*string{&shown.Content, &shown.PartialContent} {
		if len(*text) > limit {
			shown.ContentCut, shown.ContentBytes, *text = true, len(*text), strings.ToValidUTF8((*text)[:limit], "")
		}
	}
	if shown.ContentCut && shown.OutFile == "" && shown.NextStep == "" {
		shown.NextStep = "For the whole answer, call wait_reply with out_file."
	}
}

// progress is all that the text says of an unfinished turn.
type progress struct {
	OperationID   string       `json:"operation_id,omitempty"`
	Status        turn.Status  `json:"status"`
	Sent          errcode.Sent `json:"sent"`
	WaitingFor    turn.Wait    `json:"waiting_for,omitempty"`
	QueuePosition int          `json:"queue_position,omitempty"`
	StartsInS     int          `json:"starts_in_s,omitempty"`
	ElapsedS      int          `json:"elapsed_s"`
	Thinking      string       `json:"thinking,omitempty"`
	// BlockedBy is there only if the user must act.
	BlockedBy *errcode.Error `json:"blocked_by,omitempty"`
	NextStep  string         `json:"next_step,omitempty"`
}

func progressOf(t *view.Turn) progress {
	p := progress{
		OperationID: t.OperationID, Status: t.Status, Sent: t.Sent, WaitingFor: t.WaitingFor, QueuePosition: t.QueuePosition,
		StartsInS: max(0, int(time.Until(t.ExpectedStart).Seconds())), ElapsedS: t.ElapsedS, Thinking: t.Thinking, NextStep: t.NextStep,
	}
	if t.BlockedBy != nil && t.BlockedBy.RetryAt.IsZero() {
		p.BlockedBy = t.BlockedBy
		return p
	}
	tooLong := func() bool { return tokens.Count(asJSON(p)) > progressTokens }
	if p.Thinking != "" && tooLong() {
		// Thinking says as much.
		p.WaitingFor = ""
	}
	if p.StartsInS > 0 && tooLong() {
		p.QueuePosition = 0
	}
	const shortestThought = 8
	for thought := []rune(p.Thinking); len(thought) > shortestThought && tooLong(); {
		thought = thought[:len(thought)*4/5]
		p.Thinking = string(thought) + "…"
	}
	if tooLong() {
		// The caller has just given it.
		p.OperationID = ""
	}
	return p
}

// facts is a turn without its answer, and without the fields that say nothing.
type facts struct {
	shownTurn
	Content string         `json:"content,omitempty"`
	Times   *struct{}      `json:"times,omitempty"`
	Error   *errcode.Error `json:"error,omitempty"`
}

// answerText is the answer as a block of its own, then the ids and the state.
func answerText(shown shownTurn) []string {
	return withAnswer(shown.Content, facts{shownTurn: shown, Error: shown.Error})
}

func withAnswer(answer string, rest any) []string {
	if answer == "" {
		return []string{asJSON(rest)}
	}
	return []string{answer, asJSON(rest)}
}
