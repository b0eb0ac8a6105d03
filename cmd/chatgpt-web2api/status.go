package main

import (
	"cmp"
	"fmt"
	"net/http"
	"runtime"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"chatgpt-web2api/internal/client"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/statedir"
	"chatgpt-web2api/internal/version"
	"chatgpt-web2api/internal/view"
)

func statusCommand() *cobra.Command {
	return withJSON(connected(&cobra.Command{
		Use: "status", Short: "Show whether the daemon is ready, and what to do if it is not", Args: cobra.NoArgs,
	}, status))
}

func status(command *cobra.Command, _ []string, daemon *client.Client) error {
	var overview view.Overview
	if err := daemon.Call(command.Context(), http.MethodGet, "/v1/status", nil, &overview); err != nil {
		return err
	}
	result := struct {
		statedir.Address
		view.Overview
	}{daemon.Address, overview}
	if err := printResult(command, result, table(statusRows(daemon.Address, &overview)...)); err != nil {
		return err
	}
	if len(overview.Health.Problems) == 0 {
		return nil
	}
	problem := overview.Health.Problems[0]
	return &errcode.Error{Code: problem.Code, Message: problem.Message, Next: problem.Next, Sent: errcode.SentNo}
}

func statusRows(address statedir.Address, overview *view.Overview) [][]string {
	health, pace := &overview.Health, overview.Health.Pacing
	state, next := "ready", "now"
	if pace.NextSendInSeconds > 0 {
		next = "in " + formatSeconds(pace.NextSendInSeconds)
	}
	if len(health.Problems) > 0 {
		state = "not ready (" + string(health.Problems[0].Code) + ")"
	}
	// Repeated failures are a problem too, but they do not stop the next send.
	if !health.Ready || len(health.OpenBreakers) > 0 || slices.ContainsFunc(health.Problems, func(p view.Problem) bool { return p.Code == errcode.OverBudget }) {
		next = "on hold"
	}
	rows := [][]string{
		{"State", state},
		{"Account", cmp.Or(overview.User, "unknown") + " at " + overview.Site},
		{"Daemon", fmt.Sprintf("version %s, pid %d", health.Version, address.PID)},
		{"Page", address.REST + "/"},
		{"REST", address.REST + "/v1"},
		{"MCP", address.MCP},
		{"Turns", fmt.Sprintf("%d queued, %d in progress", health.Queued, health.InProgress)},
		{"Tabs", strconv.Itoa(len(overview.Tabs))},
		{"Pace", fmt.Sprintf("sends %s apart, reads %s; the next send is %s", formatSeconds(pace.SendSeconds), formatSeconds(pace.ReadSeconds), next)},
		{"Sent", usedOf(pace.SendsLastHour, pace.SendBudgetHour) + " in the last hour, " + usedOf(pace.SendsLastDay, pace.SendBudgetDay) + " in the last day"},
	}
	if health.QueuePaused {
		rows = append(rows, []string{"Queue", "paused; to go on, run: chatgpt-web2api queue resume"})
	}
	if left := cmp.Or(pace.CooldownRemainingSeconds, pace.ReadCooldownRemaining); left > 0 {
		rows = append(rows, []string{"Cooldown", formatSeconds(left) + " left"})
	}
	for _, allowance := range health.Allowances {
		if allowance.UsedUp && allowance.ResetsAt.IsZero() {
			rows = append(rows, []string{"Used up", allowance.Name})
		} else if allowance.UsedUp {
			rows = append(rows, []string{"Used up", allowance.Name + ", until " + localTime(allowance.ResetsAt)})
		}
	}
	for _, warning := range health.Warnings {
		rows = append(rows, []string{"Warning", warning})
	}
	if health.Version != version.Number {
		rows = append(rows, []string{"Warning", "this command is version " + version.Number + "; to update the daemon too, run chatgpt-web2api stop, then chatgpt-web2api ensure"})
	}
	return rows
}

func usedOf(used, budget int) string {
	if budget == 0 {
		return strconv.Itoa(used)
	}
	return fmt.Sprintf("%d of %d", used, budget)
}

func versionCommand() *cobra.Command {
	return withJSON(&cobra.Command{Use: "version", Short: "Print this program's version", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			system := runtime.GOOS + "/" + runtime.GOARCH
			return printResult(command, map[string]string{"version": version.Number, "go": runtime.Version(), "system": system},
				fmt.Sprintf("chatgpt-web2api %s (%s, %s)\n", version.Number, runtime.Version(), system))
		}})
}
