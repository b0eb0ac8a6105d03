package main

import (
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"chatgpt-web2api/internal/client"
	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/sleep"
)

const readinessPolling = 100 * time.Millisecond

// pythonPortFlags maps the Python tool's names for the ports to those of start.
var pythonPortFlags = map[string]string{"rest-port": "port", "mcp-sse-port": "mcp-port"}

func ensureCommand() *cobra.Command {
	command := configured(&cobra.Command{
		Use: "ensure", Args: cobra.NoArgs, Short: "Start the daemon in the background if it is not running, and wait until it is ready",
		Long: "Start the daemon in the background if it is not running, and wait until it is ready.\n" +
			"Exits with 0 when it is ready, 2 when you must sign in or do something else in the browser, and 1 otherwise.",
	}, ensure)
	for name, same := range pythonPortFlags {
		command.Flags().Int(name, 0, "the same as --"+same)
	}
	return withJSON(command)
}

func ensure(command *cobra.Command, _ []string, cfg config.Config) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	args := []string{"start"}
	command.Flags().Visit(func(flag *pflag.Flag) {
		name, renamed := pythonPortFlags[flag.Name]
		if !renamed {
			name = flag.Name
		}
		if name != jsonFlag {
			args = append(args, "--"+name+"="+flag.Value.String())
		}
	})
	daemon, err := client.Ensure(command.Context(), cfg, program, args, command.ErrOrStderr())
	if err != nil {
		return err
	}
	if err := printResult(command, daemon.Address, fmt.Sprintf("Running (pid %d): REST at %s, MCP at %s\n", daemon.PID, daemon.REST, daemon.MCP)); err != nil {
		return err
	}
	return awaitReady(command, daemon, cfg.PageTimeout)
}

// awaitReady returns at once if there is a problem that only the user can fix.
func awaitReady(command *cobra.Command, daemon *client.Client, timeout time.Duration) error {
	ctx, deadline := command.Context(), time.Now().Add(timeout)
	for {
		health, err := daemon.Health(ctx)
		if err != nil {
			return err
		}
		if health.Ready {
			for _, problem := range health.Problems {
				command.PrintErrf("warning: %s. %s\n", problem.Message, problem.Next)
			}
			return nil
		}
		problem := health.Problems[0]
		err = fmt.Errorf("%s. %s", problem.Message, problem.Next)
		if slices.Contains([]errcode.Code{errcode.SignedOut, errcode.Challenge, errcode.AccountWarning}, problem.Code) {
			return &exitError{err, exitSignIn}
		}
		if time.Now().After(deadline) {
			return err
		}
		if err := sleep.For(ctx, readinessPolling); err != nil {
			return err
		}
	}
}
