package main

import (
	"fmt"
	"net/http"

	"github.com/spf13/cobra"

	"chatgpt-web2api/internal/client"
	"chatgpt-web2api/internal/view"
)

func breakerCommand() *cobra.Command {
	var confirmed bool
	show := func(command *cobra.Command, daemon *client.Client, method, path string, body any) error {
		var pace view.Pacing
		if err := daemon.Call(command.Context(), method, path, body, &pace); err != nil {
			return err
		}
		state := "closed"
		if pace.BreakerOpen {
			state = "open"
		}
		return printResult(command, pace, fmt.Sprintf("The breaker is %s. Cooldown left: %s.\n", state, formatSeconds(pace.CooldownRemainingSeconds)))
	}
	status := connected(&cobra.Command{Use: "status", Short: "Show the breaker and the cooldown", Args: cobra.NoArgs},
		func(command *cobra.Command, _ []string, daemon *client.Client) error {
			return show(command, daemon, http.MethodGet, "/v1/breaker", nil)
		})
	reset := connected(&cobra.Command{Use: "clear", Short: "Clear the breaker so that requests can continue; this does not shorten a cooldown", Args: cobra.NoArgs},
		func(command *cobra.Command, _ []string, daemon *client.Client) error {
			return show(command, daemon, http.MethodPost, "/v1/breaker/clear", map[string]bool{"confirmed": confirmed})
		})
	reset.Flags().BoolVar(&confirmed, "confirmed", false, "confirm that you have checked your account in the ChatGPT window (required)")
	breaker := &cobra.Command{Use: "breaker", Short: "Show or clear the breaker, which stops all requests after repeated rate limits"}
	breaker.AddCommand(status, reset)
	return withJSON(breaker)
}
