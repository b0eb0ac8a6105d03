package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"chatgpt-web2api/internal/client"
	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/sleep"
)

const (
	batchPollEvery = 500 * time.Millisecond
	barColumns     = 20
	howToPickUp    = "The batch goes on in the daemon. Run the same command again to get its results."
)

// batchFollower copies a batch's results to a file, and shows its progress.
type batchFollower struct {
	command *cobra.Command
	config  config.Config
	daemon  *client.Client
	id, out string
	line    *statusLine

	batch batchReply
	// after is the number of the last result in the file. At 0 the file is written anew, so a line that a crash cut off is mended.
	after int
	// said is the obstacle that was last announced, and warned is set once the warnings have been.
	said   errcode.Code
	warned bool
}

func (f *batchFollower) run(retryFailed bool) error {
	err := f.follow()
	if err == nil && retryFailed && f.batch.Progress.NotSent > 0 {
		f.after = 0
		if err = f.call(http.MethodPost, "/retry", &f.batch); err == nil {
			err = f.follow()
		}
	}
	f.line.clear()
	switch {
	case f.command.Context().Err() != nil:
		return &exitError{fmt.Errorf("interrupted\n%s", howToPickUp), exitInterrupted}
	case err != nil:
		return fmt.Errorf("%w\n%s", err, howToPickUp)
	}
	p := f.batch.Progress
	summary := fmt.Sprintf("%d of %s answered. The results are in %s", p.Completed, counted(p.Total, "item"), f.out)
	if p.Failed == 0 {
		return printResult(f.command, p, summary+".\n")
	}
	if p.NotSent > 0 {
		summary += fmt.Sprintf("\nNot sent: %d. Add --retry-failed to queue those again", p.NotSent)
	}
	if sent := p.Failed - p.NotSent; sent > 0 {
		summary += fmt.Sprintf("\nSent, or maybe sent, without a usable answer: %d. Those are never sent again; see their errors", sent)
	}
	return errors.Join(printResult(f.command, p, ""), errors.New(summary+"."))
}

// follow returns when the batch has ended and every result is in the file.
func (f *batchFollower) follow() error {
	for {
		if err := f.copyResults(); err != nil || f.batch.ended() {
			return err
		}
		f.showProgress()
		if err := sleep.For(f.command.Context(), batchPollEvery); err != nil {
			return err
		}
	}
}

func (f *batchFollower) copyResults() error {
	var lines bytes.Buffer
	var page struct {
		listing[json.RawMessage]
		After int
		Batch batchReply
	}
	for page.After, page.HasMore = f.after, true; page.HasMore; {
		page.Batch = batchReply{}
		if err := f.call(http.MethodGet, fmt.Sprint("/results?after=", page.After), &page); err != nil {
			return err
		}
		for _, result := range page.Data {
			if err := appendResult(&lines, result); err != nil {
				return err
			}
		}
	}
	mode := os.O_APPEND
	if f.batch = page.Batch; f.after == 0 {
		mode = os.O_TRUNC
	} else if lines.Len() == 0 {
		return nil
	}
	file, err := os.OpenFile(f.out, os.O_WRONLY|os.O_CREATE|mode, 0o600)
	if err != nil {
		return err
	}
	_, err = lines.WriteTo(file)
	f.after = page.After
	return errors.Join(err, file.Close())
}

// call waits for a daemon that has stopped to start again. Both of its routes are safe to repeat.
func (f *batchFollower) call(method, path string, reply any) error {
	ctx := f.command.Context()
	for {
		err := f.daemon.Call(ctx, method, batchPath(f.id)+path, nil, reply)
		if refusal, refused := errors.AsType[*errcode.Error](err); err == nil || ctx.Err() != nil || refused && refusal.Code != errcode.ShuttingDown {
			return err
		}
		f.daemon, err = awaitDaemon(ctx, f.config, func() {
			f.say(fmt.Sprintf("The daemon has stopped. Waiting up to %s for it to restart.", formatDuration(reconnectTimeout)))
		})
		if err != nil {
			return err
		}
	}
}

func (f *batchFollower) say(text string) {
	f.line.clear()
	f.command.PrintErrln(stripControls(text))
}

func (f *batchFollower) showProgress() {
	p := f.batch.Progress
	if len(f.batch.Warnings) > 0 && !f.warned {
		f.warned = true
		f.say("warning: " + strings.Join(f.batch.Warnings, "; "))
	}
	if blocked := p.BlockedBy; blocked != nil && blocked.Code != f.said {
		f.said = blocked.Code
		f.say(fmt.Sprintf("Waiting: %s. %s", blocked.Message, blocked.Next))
	}
	done := p.Completed + p.Failed
	filled := barColumns * done / max(1, p.Total)
	text := fmt.Sprintf("[%s%s] %d/%d", strings.Repeat("#", filled), strings.Repeat("-", barColumns-filled), done, p.Total)
	if p.Failed > 0 {
		text += fmt.Sprintf(", %d failed", p.Failed)
	}
	if !p.ExpectedFinish.IsZero() {
		text += ", ends about " + localTime(p.ExpectedFinish)
	}
	f.line.show("%s. %s", text, cmp.Or(waitLabels[p.WaitingFor], "Waiting for answers"))
}
