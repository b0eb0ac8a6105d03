// Command chatgpt-web2api-mcp is for MCP clients that start their server as a
// process. It relays messages to the daemon, and starts the daemon if needed.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/version"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	if err := rootCommand().ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "chatgpt-web2api-mcp:", err)
		os.Exit(1)
	}
}

func rootCommand() *cobra.Command {
	// By default cobra refuses to run when Windows Explorer starts the program.
	cobra.MousetrapHelpText = ""
	command := &cobra.Command{
		Use: "chatgpt-web2api-mcp", Version: version.Number, Args: cobra.NoArgs, SilenceErrors: true, SilenceUsage: true,
		Short: "Connect an MCP client to the chatgpt-web2api daemon, and start the daemon if needed",
	}
	transport := command.Flags().String("transport", "stdio", "stdio or sse")
	// Here --port is the MCP port, so the settings get it under that name.
	port := command.Flags().Int("port", config.Default().MCPPort, "the MCP port")
	settings := pflag.NewFlagSet("settings", pflag.ContinueOnError)
	config.Flags(settings)
	for _, name := range []string{"config", "cdp-port", "state-dir", "log-level"} {
		command.Flags().AddFlag(settings.Lookup(name))
	}
	command.RunE = func(command *cobra.Command, _ []string) error {
		if *transport != "stdio" && *transport != "sse" {
			return fmt.Errorf("--transport must be stdio or sse; got %q", *transport)
		}
		if command.Flags().Changed("port") {
			if err := settings.Set("mcp-port", strconv.Itoa(*port)); err != nil {
				return err
			}
		}
		daemon, err := newUpstream(settings, command.ErrOrStderr())
		if err != nil {
			return err
		}
		if *transport == "sse" {
			return serveSSE(command.Context(), daemon)
		}
		return relayStdio(command.Context(), daemon, command.InOrStdin(), command.OutOrStdout())
	}
	return command
}
