package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"chatgpt-web2api/internal/client"
	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/sleep"
	"chatgpt-web2api/internal/turn"
	"chatgpt-web2api/internal/view"
)

// replyTimeout bounds a call that the daemon answers without the site.
const replyTimeout = 30 * time.Second

// attachment stays with one turn until it ends, across lost connections and
// restarts of the daemon, and prints its answer once.
type attachment struct {
	command     *cobra.Command
	config      config.Config
	operationID string
	line        *statusLine

	// ours is set when this command made the turn.
	ours bool
	// request is submitted until the daemon confirms it. It carries the
	// operation id, so a repeat joins the turn that the first one made.
	request map[string]any

	// Every connection gives the answer from its start: received counts the
	// bytes of this one that agree with printed.
	printed   strings.Builder
	received  int
	diverged  bool
	midLine   bool
	outputErr error
	// obstacle is the last one that was announced.
	obstacle errcode.Code
}

func newAttachment(command *cobra.Command, cfg config.Config, operationID string) *attachment {
	return &attachment{command: command, config: cfg, operationID: operationID, line: newStatusLine(command.ErrOrStderr())}
}

func (a *attachment) run(daemon *client.Client) error {
	ctx := a.command.Context()
	for {
		t, err := a.follow(ctx, daemon)
		if err == nil {
			return a.finish(t)
		}
		refusal, refused := errors.AsType[*errcode.Error](err)
		if a.outputErr == nil && ctx.Err() == nil && (!refused || refusal.Code == errcode.ShuttingDown) {
			if daemon, err = a.reconnect(ctx); err == nil {
				continue
			}
		}
		a.makeRoom()
		switch {
		case ctx.Err() != nil:
			return a.interrupted()
		case refused && refusal.Code != errcode.ShuttingDown && (a.request != nil || !a.ours):
			return err
		}
		return &exitError{fmt.Errorf("%w\nThe turn may go on: do not send it again. %s", err, howToCollect(a.operationID)), exitUnfinished}
	}
}

func (a *attachment) follow(ctx context.Context, daemon *client.Client) (view.Turn, error) {
	if a.request != nil {
		// Ctrl-C waits for this short call, or nobody could say whether there is a turn.
		submitting, cancel := context.WithTimeout(context.WithoutCancel(ctx), replyTimeout)
		defer cancel()
		if err := daemon.Call(submitting, http.MethodPost, "/v1/chat/completions", a.request, &struct{}{}); err != nil {
			return view.Turn{}, err
		}
		a.request = nil
	}
	a.received = 0
	return daemon.Follow(ctx, a.operationID, a)
}

func (a *attachment) reconnect(ctx context.Context) (*client.Client, error) {
	announced := false
	for deadline := time.Now().Add(longestAbsence); ; {
		if err := sleep.For(ctx, reconnectEvery); err != nil {
			return nil, err
		}
		daemon, err := client.Connect(ctx, a.config)
		if !client.Unreachable(err) || time.Now().After(deadline) || ctx.Err() != nil {
			return daemon, err
		}
		if !announced {
			a.say("The daemon has gone. Waiting up to %s for it, to go on with the turn %s.", spell(longestAbsence), a.operationID)
			announced = true
		}
	}
}

var waitWords = map[turn.Wait]string{
	turn.WaitQueue: "Waiting in the queue", turn.WaitBrowser: "Waiting for the browser", turn.WaitPage: "Preparing the page",
	turn.WaitPace: "Waiting for the pace", turn.WaitSite: "Waiting for the site", turn.WaitThinking: "Thinking",
	turn.WaitUser: "Waiting for you", turn.WaitHold: "Held in the composer",
}

// Progress implements client.Watcher.
func (a *attachment) Progress(t view.Turn) {
	if blocked := t.BlockedBy; blocked != nil && blocked.Code != a.obstacle {
		a.obstacle = blocked.Code
		a.say("Waiting: %s. %s", blocked.Message, blocked.Next)
	}
	if a.midLine {
		return
	}
	words := cmp.Or(waitWords[t.WaitingFor], "Waiting")
	if t.QueuePosition > 1 {
		words += fmt.Sprintf(", behind %s", counted(t.QueuePosition-1, "prompt"))
	}
	switch {
	case t.Status == turn.Recovering:
		words = "Reading the answer back from the site"
	case time.Until(t.ExpectedStart) > 0:
		words += ": sends in " + countdown(t.ExpectedStart)
	case !t.Times.Sending.IsZero():
		words += " (" + spell(time.Since(t.Times.Sending).Truncate(time.Second)) + ")"
	}
	a.line.show("%s", words)
}

// Text implements client.Watcher. It prints what has not been printed yet.
func (a *attachment) Text(piece string) error {
	if a.diverged || wantsJSON(a.command) {
		return nil
	}
	known := a.printed.String()[a.received:]
	overlap := min(len(known), len(piece))
	if a.diverged = known[:overlap] != piece[:overlap]; a.diverged {
		return nil
	}
	a.received += len(piece)
	return a.print(piece[overlap:])
}

func (a *attachment) print(text string) error {
	if text == "" {
		return nil
	}
	out := a.command.OutOrStdout()
	a.line.clear()
	a.printed.WriteString(text)
	a.midLine = !strings.HasSuffix(text, "\n")
	a.outputErr = printText(out, text)
	return a.outputErr
}

// makeRoom gives a message a line of its own, without adding to the answer.
func (a *attachment) makeRoom() {
	a.line.clear()
	if a.midLine && isTerminal(a.command.OutOrStdout()) {
		a.command.PrintErrln()
		a.midLine = false
	}
}

func (a *attachment) say(format string, args ...any) {
	a.makeRoom()
	a.command.PrintErrln(harmless(fmt.Sprintf(format, args...)))
}

func (a *attachment) finish(t view.Turn) error {
	a.line.clear()
	if wantsJSON(a.command) {
		return cmp.Or(printResult(a.command, t, ""), turnFailure(t))
	}
	if err := a.printRest(cmp.Or(t.Content, t.PartialContent)); err != nil {
		return err
	}
	for _, file := range t.Files {
		a.say("file: %s: %s", file.Name, cmp.Or(file.Error, file.URL))
	}
	for _, warning := range append(t.Warnings, t.ModelSwap) {
		if warning != "" {
			a.say("warning: %s", warning)
		}
	}
	if t.CutShort {
		a.say("warning: the site ended the answer at its length limit")
	}
	return turnFailure(t)
}

func (a *attachment) printRest(answer string) error {
	rest, agrees := strings.CutPrefix(answer, a.printed.String())
	if !agrees && answer != "" {
		a.say("warning: the site rewrote the answer; all of it follows")
		rest = "\n\n" + answer
	}
	if err := a.print(rest); err != nil || a.printed.Len() == 0 || strings.HasSuffix(a.printed.String(), "\n") {
		return err
	}
	return a.print("\n")
}

// turnFailure is nil for a completed turn.
func turnFailure(t view.Turn) error {
	if t.Status == turn.Completed {
		return nil
	}
	cause := cmp.Or(t.Error, &errcode.Error{Message: "no cause is recorded", Sent: t.Sent})
	return fmt.Errorf("%w (turn %s, sent: %s)", cause, t.OperationID, t.Sent)
}
