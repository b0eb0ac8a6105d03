// Command chatgpt-web2api is the daemon, and the command line that talks to it.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/inconshreveable/mousetrap"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"chatgpt-web2api/internal/client"
	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/detach"
	"chatgpt-web2api/internal/statedir"
	"chatgpt-web2api/internal/version"
)

func main() {
	if err := detach.OpenOutput(); err != nil {
		fmt.Fprintln(os.Stderr, "chatgpt-web2api:", err)
		os.Exit(exitFailed)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)
	if command, err := rootCommand().ExecuteContextC(ctx); err != nil {
		code := report(command, err)
		keepWindowOpen(ctx, command)
		os.Exit(code)
	}
}

// keepWindowOpen lets the user read an error after a double click, because that window closes when we exit.
func keepWindowOpen(ctx context.Context, command *cobra.Command) {
	if ctx.Err() == nil && mousetrap.StartedByExplorer() {
		command.PrintErrln("Press Enter to close this window.")
		input, release := interruptible(ctx, command.InOrStdin())
		defer release()
		_, _ = input.Read(make([]byte, 1)) // any result ends the wait
	}
}

func rootCommand() *cobra.Command {
	cobra.EnableCommandSorting = false
	// By default cobra refuses to run after a double click, or from a Startup shortcut.
	cobra.MousetrapHelpText = ""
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
	group("Using your account", askCommand(), batchCommand(), batchesCommand(), turnsCommand(), queueCommand(),
		waitCommand(), modelsCommand(), conversationsCommand(), projectsCommand(), memoriesCommand(), exportCommand())
	group("Keeping your chats on disk", importCommand(), syncCommand(), searchCommand(), mirrorCommand())
	group("Connecting programs", setupCommand(), skillCommand(), inboxCommand())
	group("When something is wrong", doctorCommand(), loginCommand(), browserCommand(), breakerCommand())
	root.AddCommand(versionCommand())
	markUsageErrors(root)
	return root
}

// runFunc is the body of a command that needs the settings.
type runFunc func(*cobra.Command, []string, config.Config) error

// configured gives a command the settings' flags, and runs it with the settings loaded.
func configured(command *cobra.Command, run runFunc) *cobra.Command {
	config.Flags(command.Flags())
	return withSettings(command, run)
}

// forBrowser is configured for a command that looks for the daemon's browser.
func forBrowser(command *cobra.Command, run runFunc) *cobra.Command {
	return configured(command, func(command *cobra.Command, args []string, cfg config.Config) error {
		useDaemonsBrowser(command, &cfg)
		return run(command, args, cfg)
	})
}

// forDoctor is forBrowser, but uses a running demo if there is no daemon.
func forDoctor(command *cobra.Command, run runFunc) *cobra.Command {
	return configured(command, func(command *cobra.Command, args []string, cfg config.Config) error {
		useDemoIfNoDaemon(command, &cfg)
		useDaemonsBrowser(command, &cfg)
		return run(command, args, cfg)
	})
}

// useDaemonsBrowser takes the browser settings of a running daemon, which may have been started with other
// flags or variables. This command's own flags override them.
func useDaemonsBrowser(command *cobra.Command, cfg *config.Config) {
	address, err := statedir.ReadAddress(cfg.StateDir)
	if err != nil || address.Browser.Profile == "" || !detach.Running(address.PID) {
		return
	}
	if !command.Flags().Changed("user-data-dir") {
		cfg.UserDataDir = address.Browser.Profile
	}
	if !command.Flags().Changed("cdp-port") {
		cfg.CDPPort = address.Browser.Port
		cfg.Given = slices.DeleteFunc(cfg.Given, func(key string) bool { return key == "cdp_port" })
		if address.Browser.PortIsGiven {
			cfg.Given = append(cfg.Given, "cdp_port")
		}
	}
}

// asClient is asRealClient, but uses a running demo if there is no daemon.
func asClient(command *cobra.Command, run runFunc) *cobra.Command {
	return asRealClient(command, func(command *cobra.Command, args []string, cfg config.Config) error {
		useDemoIfNoDaemon(command, &cfg)
		return run(command, args, cfg)
	})
}

// asRealClient is configured with only the flags by which a command finds its daemon.
func asRealClient(command *cobra.Command, run runFunc) *cobra.Command {
	all := pflag.NewFlagSet("settings", pflag.ContinueOnError)
	config.Flags(all)
	command.Flags().AddFlag(all.Lookup("config"))
	command.Flags().AddFlag(all.Lookup("state-dir"))
	return withSettings(command, run)
}

func withSettings(command *cobra.Command, run runFunc) *cobra.Command {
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
