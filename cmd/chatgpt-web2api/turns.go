package main

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"chatgpt-web2api/internal/client"
	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/turn"
	"chatgpt-web2api/internal/view"
)

func turnsCommand() *cobra.Command {
	var limit int
	var status string
	command := withJSON(connected(&cobra.Command{Use: "turns", Short: "List recent turns; show, cancel, recheck or dismiss one", Args: cobra.NoArgs},
		func(command *cobra.Command, _ []string, daemon *client.Client) error {
			path := "/v1/turns?" + url.Values{"limit": {strconv.Itoa(limit)}, "status": {status}}.Encode()
			return printListing(command, daemon, path, "turns", []string{"TURN", "CREATED", "STATUS", "SENT", "TOOK", "MODEL", "PROMPT", "RESULT"}, turnRow)
		}))
	command.Flags().IntVarP(&limit, "limit", "n", 20, "how many to list, newest first")
	command.Flags().StringVar(&status, "status", "", "only turns with this status")
	command.AddCommand(
		showTurnCommand(),
		cancelCommand(),
		turnAction("recheck", "Check the site again for a turn whose outcome is unknown; this sends no prompt"),
		turnAction("dismiss", "Dismiss a turn whose outcome is unknown, and unblock its conversation"),
	)
	return command
}

func turnSubcommand(name, short string) *cobra.Command {
	return &cobra.Command{Use: name + " ID", Short: short, Args: cobra.ExactArgs(1), ValidArgsFunction: completeTurns}
}

func turnRow(t view.ListedTurn) []string {
	const promptColumns, resultColumns = 30, 30
	result := cmp.Or(t.Title, t.Content, waitLabels[t.WaitingFor])
	if t.Error != nil {
		result = string(t.Error.Code)
	}
	result, _ = fit(oneLine(result), resultColumns)
	prompt, _ := fit(oneLine(t.PromptStart), promptColumns)
	took := cmp.Or(t.Times.Ended, time.Now()).Sub(t.Times.Created)
	return []string{t.OperationID, localTime(t.Times.Created), string(t.Status), string(t.Sent), formatDuration(took), cmp.Or(t.Model, t.RequestedModel), prompt, result}
}

func showTurnCommand() *cobra.Command {
	var out outFile
	var folder saveFolder
	var follow bool
	command := asClient(turnSubcommand("show", "Print a turn's answer, streaming it if it is still running"), func(command *cobra.Command, args []string, cfg config.Config) error {
		if err := out.check(); err != nil {
			return err
		}
		daemon, err := client.Connect(command.Context(), cfg)
		if err != nil {
			return err
		}
		t, err := findTurn(command.Context(), daemon, args[0])
		if err == nil {
			err = folder.prepare()
		}
		if err != nil {
			return err
		}
		p := newTurnPrinter(command, cfg, out, t.OperationID)
		p.folder, p.showThinking = folder, follow
		return p.run(daemon)
	})
	command.Flags().BoolVar(&follow, "follow", false, "stream a running turn's thinking summaries too, on standard error")
	folder.addFlag(command)
	out.addFlag(command, outUsage)
	return command
}

func turnAction(action, short string) *cobra.Command {
	return connected(turnSubcommand(action, short), func(command *cobra.Command, args []string, daemon *client.Client) error {
		return actOnTurn(command, daemon, args[0], action)
	})
}

func actOnTurn(command *cobra.Command, daemon *client.Client, id, action string) error {
	t, err := findTurn(command.Context(), daemon, id)
	if err != nil {
		return err
	}
	id, t = t.OperationID, view.Turn{}
	if err := daemon.Call(command.Context(), http.MethodPost, client.TurnPath(id)+"/"+action+"?collect=false", nil, &t); err != nil {
		return err
	}
	text := fmt.Sprintf("%s is %s (sent: %s).\n", t.OperationID, t.Status, t.Sent)
	switch {
	case t.Status == turn.Completed || !t.Status.Ended():
		text += howToCollect(t.OperationID) + "\n"
	case t.Cancel == turn.MayBeRunning:
		text += "The site may still be answering it.\n"
	}
	return printResult(command, t, text)
}

// completeTurns offers the latest turns to the shell. Without a daemon there are none.
func completeTurns(command *cobra.Command, args []string, _ string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
	cfg, _, err := config.Load(command.Flags())
	if err != nil || len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	var overview view.Overview
	if daemon, err := client.Connect(command.Context(), cfg); err == nil && daemon.Call(command.Context(), http.MethodGet, "/v1/status", nil, &overview) == nil {
		for _, t := range overview.Turns {
			ids = append(ids, cobra.CompletionWithDesc(t.OperationID, string(t.Status)))
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}
