package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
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

const outUsage = "write the answer to this file, in UTF-8, instead of printing it"

// turnPrinter follows one turn until it ends, across lost connections and
// restarts of the daemon, and prints its answer once.
type turnPrinter struct {
	command     *cobra.Command
	config      config.Config
	operationID string
	line        *statusLine
	out         outFile
	folder      saveFolder
	// detach ends the command once the turn exists.
	detach bool
	// showThinking prints each summary of the model's thinking, and thought is the last one printed.
	showThinking bool
	thought      string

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

func newTurnPrinter(command *cobra.Command, cfg config.Config, out outFile, operationID string) *turnPrinter {
	return &turnPrinter{command: command, config: cfg, out: out, operationID: operationID, line: newStatusLine(command.ErrOrStderr())}
}

func (p *turnPrinter) run(daemon *client.Client) error {
	ctx := p.command.Context()
	for {
		t, err := p.follow(ctx, daemon)
		if err == nil && p.detach {
			return p.announce(t)
		} else if err == nil {
			return p.finish(daemon, t)
		}
		refusal, refused := errors.AsType[*errcode.Error](err)
		if p.outputErr == nil && ctx.Err() == nil && (!refused || refusal.Code == errcode.ShuttingDown) {
			if daemon, err = p.reconnect(ctx); err == nil {
				continue
			}
		}
		p.startLine()
		switch {
		case ctx.Err() != nil:
			return p.interrupted()
		case refused && refusal.Code != errcode.ShuttingDown && (p.request != nil || !p.ours):
			return err
		}
		return &exitError{fmt.Errorf("%w\nYour turn may still be running: do not send it again. %s", err, howToCollect(p.operationID)), exitUnfinished}
	}
}

func (p *turnPrinter) follow(ctx context.Context, daemon *client.Client) (view.Turn, error) {
	if p.request != nil {
		// Ctrl-C waits for this short call, so that we know whether the turn exists.
		submitting, cancel := context.WithTimeout(context.WithoutCancel(ctx), replyTimeout)
		defer cancel()
		if err := daemon.Call(submitting, http.MethodPost, "/v1/chat/completions", p.request, &struct{}{}); err != nil {
			return view.Turn{}, err
		}
		p.request = nil
	}
	if p.detach {
		return findTurn(ctx, daemon, p.operationID)
	}
	p.received = 0
	return daemon.Follow(ctx, p.operationID, p)
}

// announce prints only the id on standard output, for a script to keep.
func (p *turnPrinter) announce(t view.Turn) error {
	if t.Status.Ended() && t.Status != turn.Completed {
		return turnFailure(t)
	}
	if !wantsJSON(p.command) {
		p.sayObstacle(t)
		p.say("%s", howToCollect(t.OperationID))
	}
	return printResult(p.command, t, t.OperationID+"\n")
}

func (p *turnPrinter) reconnect(ctx context.Context) (*client.Client, error) {
	return awaitDaemon(ctx, p.config, func() {
		p.say("The daemon has stopped. Waiting up to %s for it to restart and continue your turn %s.", formatDuration(reconnectTimeout), p.operationID)
	})
}

// awaitDaemon connects again after a connection has broken. It calls announce, once, if it has to wait.
func awaitDaemon(ctx context.Context, cfg config.Config, announce func()) (*client.Client, error) {
	announce = sync.OnceFunc(announce)
	for deadline := time.Now().Add(reconnectTimeout); ; {
		if err := sleep.For(ctx, reconnectEvery); err != nil {
			return nil, err
		}
		daemon, err := client.Connect(ctx, cfg)
		if !client.Unreachable(err) || time.Now().After(deadline) || ctx.Err() != nil {
			return daemon, err
		}
		announce()
	}
}

var waitLabels = map[turn.Wait]string{
	turn.WaitQueue: "Waiting in the queue", turn.WaitBrowser: "Waiting for the browser", turn.WaitPage: "Preparing the page",
	turn.WaitPace: "Waiting between sends", turn.WaitSite: "Waiting for the site", turn.WaitThinking: "Thinking",
	turn.WaitUser: "Waiting for you", turn.WaitHold: "Waiting for you to send it",
	turn.WaitCooldown: "Waiting out a rate limit", turn.WaitBudget: "Waiting for the send budget", turn.WaitAllowance: "Waiting for the allowance",
	turn.WaitBreaker: "Waiting for you to clear the breaker", turn.WaitPause: "The queue is paused",
}

func (p *turnPrinter) sayObstacle(t view.Turn) {
	if blocked := t.BlockedBy; blocked != nil && blocked.Code != p.obstacle {
		p.obstacle = blocked.Code
		p.say("Waiting: %s. %s", blocked.Message, blocked.Next)
	}
}

// Progress implements client.Watcher.
func (p *turnPrinter) Progress(t view.Turn) {
	p.sayObstacle(t)
	if p.showThinking && t.Thinking != p.thought && t.Thinking != "" && p.printed.Len() == 0 {
		p.thought = t.Thinking
		p.say("thinking: %s", t.Thinking)
	}
	if p.midLine {
		return
	}
	words := cmp.Or(waitLabels[t.WaitingFor], "Waiting")
	if t.QueuePosition > 1 {
		words += fmt.Sprintf(", behind %s", counted(t.QueuePosition-1, "prompt"))
	}
	switch {
	case t.Status == turn.Recovering:
		words = "Reading the answer back from the site"
	case time.Until(t.ExpectedStart) > 0:
		words += ": sends in " + countdown(t.ExpectedStart)
	case !t.Times.Sending.IsZero():
		words += " (" + formatDuration(time.Since(t.Times.Sending).Truncate(time.Second)) + ")"
	}
	p.line.show("%s", words)
}

// Text implements client.Watcher. It prints what has not been printed yet.
func (p *turnPrinter) Text(piece string) error {
	if p.diverged || wantsJSON(p.command) || p.out.isSet() {
		return nil
	}
	known := p.printed.String()[p.received:]
	overlap := min(len(known), len(piece))
	if p.diverged = known[:overlap] != piece[:overlap]; p.diverged {
		return nil
	}
	p.received += len(piece)
	return p.print(piece[overlap:])
}

func (p *turnPrinter) print(text string) error {
	if text == "" {
		return nil
	}
	out := p.command.OutOrStdout()
	p.line.clear()
	p.printed.WriteString(text)
	p.midLine = !strings.HasSuffix(text, "\n")
	p.outputErr = printText(out, text)
	return p.outputErr
}

// startLine moves to a new line for a message, without changing standard output.
func (p *turnPrinter) startLine() {
	p.line.clear()
	if p.midLine && isTerminal(p.command.OutOrStdout()) {
		p.command.PrintErrln()
		p.midLine = false
	}
}

func (p *turnPrinter) say(format string, args ...any) {
	p.startLine()
	p.command.PrintErrln(stripControls(fmt.Sprintf(format, args...)))
}

func (p *turnPrinter) finish(daemon *client.Client, t view.Turn) error {
	p.line.clear()
	var err error
	switch {
	case p.out.isSet():
		err = p.save(t)
	case wantsJSON(p.command):
		err = printResult(p.command, t, "")
	default:
		err = p.printRest(cmp.Or(t.Content, t.PartialContent))
	}
	if err == nil && p.folder.path != "" {
		err = p.saveFiles(daemon, t.Files)
	}
	if err != nil || wantsJSON(p.command) {
		return cmp.Or(err, turnFailure(t))
	}
	for _, file := range t.Files {
		if p.folder.path == "" {
			p.say("file: %s: %s", file.Name, cmp.Or(file.Error, file.URL))
		}
	}
	if sent := t.PromptFiles; sent != nil && sent.Unchanged+len(sent.Removed) > 0 {
		p.say("files: %d sent, %d unchanged, %d removed", sent.Sent, sent.Unchanged, len(sent.Removed))
	}
	for _, warning := range append(t.Warnings, t.ModelSwap) {
		if warning != "" {
			p.say("warning: %s", warning)
		}
	}
	if t.CutShort {
		p.say("warning: the site ended the answer at its length limit")
	}
	return turnFailure(t)
}

// save writes what would have been printed. If a turn failed with no text, an older file stays as it was.
func (p *turnPrinter) save(t view.Turn) (err error) {
	var text bytes.Buffer
	switch answer := cmp.Or(t.Content, t.PartialContent); {
	case wantsJSON(p.command):
		err = writeJSON(&text, t)
	case answer != "":
		text.WriteString(strings.TrimSuffix(answer, "\n") + "\n")
	case t.Status != turn.Completed:
		return nil
	}
	if err == nil {
		err = p.out.write(text.Bytes())
	}
	if err != nil {
		return &exitError{fmt.Errorf("the answer could not be saved: %w\nDo not send the prompt again. %s", err, howToCollect(t.OperationID)), exitUnanswered}
	}
	return nil
}

func (p *turnPrinter) printRest(answer string) error {
	rest, agrees := strings.CutPrefix(answer, p.printed.String())
	if !agrees && answer != "" {
		p.say("warning: the site rewrote the answer; all of it follows")
		rest = "\n\n" + answer
	}
	if err := p.print(rest); err != nil || p.printed.Len() == 0 || strings.HasSuffix(p.printed.String(), "\n") {
		return err
	}
	return p.print("\n")
}

// turnFailure is nil for a completed turn.
func turnFailure(t view.Turn) error {
	if t.Status == turn.Completed {
		return nil
	}
	cause := cmp.Or(t.Error, &errcode.Error{Message: "the cause is unknown", Sent: t.Sent})
	return fmt.Errorf("%w (turn %s, sent: %s)", cause, t.OperationID, t.Sent)
}
