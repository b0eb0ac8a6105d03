package main

import (
	"fmt"
	"net/http"

	"github.com/spf13/cobra"

	"chatgpt-web2api/internal/client"
	"chatgpt-web2api/internal/view"
)

func queueCommand() *cobra.Command {
	calling := func(use, short, method, path string) *cobra.Command {
		return connected(&cobra.Command{Use: use, Short: short, Args: cobra.NoArgs}, func(command *cobra.Command, _ []string, daemon *client.Client) error {
			var queue view.Queue
			if err := daemon.Call(command.Context(), method, path, nil, &queue); err != nil {
				return err
			}
			state := "running"
			if queue.Paused {
				state = "paused"
			}
			return printResult(command, queue, fmt.Sprintf("The queue is %s: %d queued, %d in progress.\n", state, queue.Queued, queue.InProgress))
		})
	}
	command := calling("queue", "Show, pause or resume the queue", http.MethodGet, "/v1/queue")
	command.AddCommand(
		calling("pause", "Send nothing more until the queue is resumed; answers that are under way go on", http.MethodPost, "/v1/queue/pause"),
		calling("resume", "Resume the queue", http.MethodPost, "/v1/queue/resume"),
	)
	return withJSON(command)
}

// cancelCommand is turns cancel, for one turn or for all.
func cancelCommand() *cobra.Command {
	command := turnSubcommand("cancel", "Cancel a queued prompt, or stop its answer")
	all := command.Flags().Bool("all", false, "cancel every unfinished turn and batch, in place of one ID")
	command.Args = func(command *cobra.Command, args []string) error {
		if *all {
			return cobra.NoArgs(command, args)
		}
		return cobra.ExactArgs(1)(command, args)
	}
	return connected(command, func(command *cobra.Command, args []string, daemon *client.Client) error {
		if !*all {
			return actOnTurn(command, daemon, args[0], "cancel")
		}
		var result view.Cancellation
		if err := daemon.Call(command.Context(), http.MethodPost, "/v1/turns/cancel", nil, &result); err != nil {
			return err
		}
		text := fmt.Sprintf("Withdrew %s before sending.\n", counted(result.Withdrawn, "turn"))
		for _, t := range result.Others {
			text += fmt.Sprintf("%s is %s (sent: %s).\n", t.OperationID, t.Status, t.Sent)
		}
		return printResult(command, result, text)
	})
}
