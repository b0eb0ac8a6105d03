package main

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"chatgpt-web2api/internal/bridge"
	"chatgpt-web2api/internal/client"
	"chatgpt-web2api/internal/config"
)

func turnsCommand() *cobra.Command {
	var limit int
	var status string
	command := withJSON(connected(&cobra.Command{Use: "turns", Short: "List recent turns; show, cancel, recheck or dismiss one", Args: cobra.NoArgs},
		func(command *cobra.Command, _ []string, daemon *client.Client) error {
			path := "/v1/turns?" + url.Values{"limit": {strconv.Itoa(limit)}, "status": {status}}.Encode()
			return printListing(command, daemon, path, "turns", []string{"TURN", "CREATED", "STATUS", "SENT", "TOOK", "RESULT"}, turnRow)
		}))
	command.Flags().IntVarP(&limit, "limit", "n", 20, "how many to list, newest first")
	command.Flags().StringVar(&status, "status", "", "only turns with this status")
	command.AddCommand(
		asClient(turnSubcommand("show", "Print a turn's answer, waiting for it if need be"), showTurn),
		turnAction("cancel", "Withdraw a turn that is waiting, or stop its answer"),
		turnAction("recheck", "Ask the site again about a turn of unknown outcome; nothing is sent"),
		turnAction("dismiss", "Release the conversation that a turn of unknown outcome holds"),
	)
	return command
}

func turnSubcommand(name, short string) *cobra.Command {
	return &cobra.Command{Use: name + " ID", Short: short, Args: cobra.ExactArgs(1), ValidArgsFunction: completeTurns}
}

func turnRow(turn bridge.View) []string {
	const resultColumns = 40
	result := cmp.Or(turn.Title, turn.Content, waitWords[turn.WaitingFor])
	if turn.Error != nil {
		result = string(turn.Error.Code)
	}
	result, _ = fit(oneLine(result), resultColumns)
	took := cmp.Or(turn.Times.Ended, time.Now()).Sub(turn.Times.Created)
	return []string{turn.OperationID, localTime(turn.Times.Created), string(turn.Status), string(turn.Sent), spell(took), result}
}

func showTurn(command *cobra.Command, args []string, cfg config.Config) error {
	daemon, err := client.Connect(command.Context(), cfg)
	if err != nil {
		return err
	}
	return newAttachment(command, cfg, args[0]).run(daemon)
}

func turnAction(action, short string) *cobra.Command {
	return connected(turnSubcommand(action, short), func(command *cobra.Command, args []string, daemon *client.Client) error {
		var turn bridge.View
		if err := daemon.Call(command.Context(), http.MethodPost, client.TurnPath(args[0])+"/"+action+"?collect=false", nil, &turn); err != nil {
			return err
		}
		text := fmt.Sprintf("%s is %s (sent: %s).\n", turn.OperationID, turn.Status, turn.Sent)
		switch {
		case turn.Status == bridge.Completed || !turn.Status.Ended():
			text += howToCollect(turn.OperationID) + "\n"
		case turn.Cancel == bridge.MayBeRunning:
			text += "The site may still be answering it.\n"
		}
		return printResult(command, turn, text)
	})
}

// completeTurns offers the latest turns to the shell. Without a daemon there are none.
func completeTurns(command *cobra.Command, args []string, _ string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
	cfg, _, err := config.Load(command.Flags())
	if err != nil || len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	var overview bridge.Overview
	if daemon, err := client.Connect(command.Context(), cfg); err == nil && daemon.Call(command.Context(), http.MethodGet, "/v1/status", nil, &overview) == nil {
		for _, turn := range overview.Turns {
			ids = append(ids, cobra.CompletionWithDesc(turn.OperationID, string(turn.Status)))
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}
