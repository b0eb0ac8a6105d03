// Command chatgpt-web2api is the daemon, and the command line that talks to it.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"chatgpt-web2api/internal/client"
	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/version"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)
	if command, err := rootCommand().ExecuteContextC(ctx); err != nil {
		os.Exit(report(command, err))
	}
}

func rootCommand() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := startCommand()
	root.Use, root.Version = "chatgpt-web2api", version.Number
	root.Short = "Let local programs use your own signed-in chatgpt.com, over REST and MCP"
	root.SilenceErrors, root.SilenceUsage = true, true
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, command := range commands {
			command.GroupID = title
			root.AddCommand(command)
		}
	}
	group("Running the daemon", startCommand(), ensureCommand(), demoCommand(), statusCommand(), stopCommand())
	group("Using your account", askCommand(), turnsCommand(), waitCommand(), conversationsCommand(), projectsCommand(), memoriesCommand(), exportCommand())
	group("Connecting programs", setupCommand(), skillCommand(), inboxCommand())
	group("When something is wrong", doctorCommand(), loginCommand(), browserCommand(), breakerCommand())
	root.AddCommand(versionCommand())
	markUsageErrors(root)
	return root
}

// configured gives a command the settings' flags, and runs it with the settings loaded.
func configured(command *cobra.Command, run func(*cobra.Command, []string, config.Config) error) *cobra.Command {
	config.Flags(command.Flags())
	return withSettings(command, run)
}

// asClient is configured with only the flags by which a command finds its daemon.
func asClient(command *cobra.Command, run func(*cobra.Command, []string, config.Config) error) *cobra.Command {
	all := pflag.NewFlagSet("settings", pflag.ContinueOnError)
	config.Flags(all)
	command.Flags().AddFlag(all.Lookup("config"))
	command.Flags().AddFlag(all.Lookup("state-dir"))
	return withSettings(command, run)
}

func withSettings(command *cobra.Command, run func(*cobra.Command, []string, config.Config) error) *cobra.Command {
	command.RunE = func(command *cobra.Command, args []string) error {
		cfg, warnings, err := config.Load(command.Flags())
		for _, warning := range warnings {
			command.PrintErrln("warning:", warning)
		}
		if err != nil {
			return err
		}
		return run(command, args, cfg)
	}
	return command
}

// connected is asClient for a command that works through the running daemon.
func connected(command *cobra.Command, run func(*cobra.Command, []string, *client.Client) error) *cobra.Command {
	return asClient(command, func(command *cobra.Command, args []string, cfg config.Config) error {
		daemon, err := client.Connect(command.Context(), cfg)
		if err != nil {
			return err
		}
		return run(command, args, daemon)
	})
}
