package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"chatgpt-web2api/internal/agents"
	"chatgpt-web2api/internal/client"
	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/sleep"
	"chatgpt-web2api/internal/turn"
	"chatgpt-web2api/internal/view"
)

const (
	// Turns outlive a restart of the daemon, so a wait does too.
	reconnectTimeout = 5 * time.Minute
	reconnectEvery   = 250 * time.Millisecond
)

type waitOptions struct {
	anyOne, asJSON bool
	timeoutSeconds float64
}

func waitCommand() *cobra.Command {
	var options waitOptions
	command := asClient(&cobra.Command{
		Use: "wait ID...", Short: "Wait for tasks or other turns to end, and print their statuses", Args: cobra.MinimumNArgs(1),
		Long: "Wait for tasks or other turns to end, and print their statuses.\n\n" +
			"Exits with 0 when they completed, 3 when the time ran out, and otherwise with the code that ask gives for the first failed turn.",
	}, options.run)
	command.Flags().BoolVar(&options.anyOne, "any", false, "return when any one has ended")
	command.Flags().BoolVar(&options.asJSON, "json", false, "print JSON")
	command.Flags().Float64Var(&options.timeoutSeconds, "timeout", 0, "give up after this many seconds; 0 waits forever")
	return command
}

func (o *waitOptions) run(command *cobra.Command, ids []string, cfg config.Config) error {
	if valid := o.timeoutSeconds >= 0; !valid {
		return usageError(command, errors.New("--timeout must be 0 or more seconds"))
	}
	daemon, err := client.Connect(command.Context(), cfg)
	if err != nil {
		return err
	}
	for i, name := range ids {
		t, err := findTurn(command.Context(), daemon, name)
		if err != nil {
			return err
		}
		ids[i] = t.OperationID
	}
	result, err := o.await(command, ids, cfg)
	if err != nil {
		return err
	}
	if err := o.print(command.OutOrStdout(), result); err != nil {
		return err
	}
	if !result.Done {
		return &exitError{errors.New("the time ran out; your turns continue, so you can wait again"), exitUnfinished}
	}
	for _, task := range result.Tasks {
		if task.Status.Ended() && task.Status != turn.Completed {
			cause := cmp.Or(task.Error, &errcode.Error{Message: "the cause is unknown"})
			return fmt.Errorf("%s is %s (sent: %s): %w", task.OperationID, task.Status, task.Sent, cause)
		}
	}
	return nil
}

// await asks first with no wait, so that a wrong id or a daemon that is not there fails at once.
func (o *waitOptions) await(command *cobra.Command, ids []string, cfg config.Config) (view.TaskWait, error) {
	ctx, began := command.Context(), time.Now()
	result, err := o.ask(ctx, ids, cfg, 0)
	if err == nil && !result.Done {
		command.PrintErrln("waiting; if you press Ctrl-C, your turns continue")
	}
	var goneSince time.Time
	for err == nil && !result.Done {
		slice := agents.LongestTaskWait.Seconds()
		if o.timeoutSeconds > 0 {
			if slice = min(slice, o.timeoutSeconds-time.Since(began).Seconds()); slice <= 0 {
				break
			}
		}
		latest, failure := o.ask(ctx, ids, cfg, slice)
		if failure == nil {
			result, goneSince = latest, time.Time{}
			continue
		}
		// Anything but a failure to connect shows that the daemon was there until now.
		if goneSince.IsZero() || !client.Unreachable(failure) {
			goneSince = time.Now()
		}
		if refusal, ok := errors.AsType[*errcode.Error](failure); ok && refusal.Code != errcode.ShuttingDown || time.Since(goneSince) > reconnectTimeout {
			return result, failure
		}
		err = sleep.For(ctx, reconnectEvery)
	}
	return result, err
}

func (o *waitOptions) ask(ctx context.Context, ids []string, cfg config.Config, seconds float64) (result view.TaskWait, err error) {
	daemon, err := client.Connect(ctx, cfg)
	if err != nil {
		return result, err
	}
	query := url.Values{"operation_ids": ids, "all": {strconv.FormatBool(!o.anyOne)}, "wait": {fmt.Sprint(seconds)}}
	err = daemon.Call(ctx, http.MethodGet, "/v1/wait?"+query.Encode(), nil, &result)
	return result, err
}

func (o *waitOptions) print(out io.Writer, result view.TaskWait) error {
	if o.asJSON {
		return writeJSON(out, result)
	}
	for _, task := range result.Tasks {
		if _, err := fmt.Fprintln(out, task.OperationID, task.Status); err != nil {
			return err
		}
	}
	return nil
}
