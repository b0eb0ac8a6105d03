package main

import (
	"errors"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"chatgpt-web2api/internal/client"
	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/statedir"
)

const relayName = "chatgpt-web2api-mcp"

func setupCommand() *cobra.Command {
	var stdio, asModel bool
	names := slices.Sorted(maps.Keys(setups))
	command := withJSON(asRealClient(&cobra.Command{
		Use: "setup CLIENT", Short: "Print the MCP settings for Claude Code, Claude Desktop, Codex, Cursor or opencode", ValidArgs: names,
		Long: "Print the MCP settings for a client: " + strings.Join(names, ", ") + ".\nNo file is changed, and no key is printed.",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 || setups[args[0]] == nil {
				return errors.New("name one client: " + strings.Join(names, ", "))
			}
			return nil
		},
	}, func(command *cobra.Command, args []string, cfg config.Config) error {
		if asModel {
			return printModelSetup(command, args[0], cfg)
		}
		connect := connectOverHTTP
		if stdio || args[0] == claudeDesktop {
			connect = connectOverStdio
		}
		server, notes, err := connect(command, cfg)
		if err != nil {
			return err
		}
		setup := setups[args[0]](server)
		setup.Notes = append(append([]string{}, setup.Notes...), notes...)
		return printSetup(command, setup)
	}))
	command.Flags().BoolVar(&stdio, "stdio", false, "have the client run "+relayName+", which starts the daemon when needed")
	command.Flags().BoolVar(&asModel, "as-model", false, "print the settings that make the daemon Claude Code's model")
	command.MarkFlagsMutuallyExclusive("stdio", "as-model")
	return command
}

func printSetup(command *cobra.Command, setup clientSetup) error {
	if wantsJSON(command) {
		return printResult(command, setup, "")
	}
	// Only the settings go to standard output, so that they can be redirected.
	command.PrintErrf("Add this to %s:\n\n", setup.File)
	err := printResult(command, nil, setup.Settings)
	for _, note := range setup.Notes {
		command.PrintErrf("\n%s\n", note)
	}
	return err
}

func connectOverHTTP(command *cobra.Command, cfg config.Config) (server mcpServer, notes []string, err error) {
	if server.needsKey = len(cfg.APIKeys) > 0; server.needsKey {
		notes = append(notes, "Set "+keyVariable+" to one of the daemon's api_keys, where the client runs.")
	}
	address, more, err := daemonAddress(command, cfg, cfg.MCPPort)
	server.url = address.MCP
	return server, append(notes, more...), err
}

// daemonAddress gives where the daemon listens, or else where it would. port is the one that is needed.
func daemonAddress(command *cobra.Command, cfg config.Config, port int) (address statedir.Address, notes []string, err error) {
	if problem, fix := proxyProblem(); problem != "" {
		notes = append(notes, "Warning: "+problem+". "+fix)
	}
	daemon, err := client.Connect(command.Context(), cfg)
	if err == nil {
		return statedir.Address{REST: daemon.REST, MCP: daemon.MCP}, notes, nil
	}
	if !errors.Is(err, client.ErrNotRunning) || port == 0 {
		return address, nil, err
	}
	host := cfg.Host
	if net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	address.REST = "http://" + net.JoinHostPort(host, strconv.Itoa(cfg.Port))
	address.MCP = "http://" + net.JoinHostPort(host, strconv.Itoa(cfg.MCPPort)) + "/mcp"
	return address, append(notes, "The daemon is not running. Start it with: chatgpt-web2api ensure"), nil
}

// connectOverStdio gives full paths, because a client may run with another PATH, folder and set of variables.
func connectOverStdio(command *cobra.Command, cfg config.Config) (server mcpServer, notes []string, err error) {
	self, err := os.Executable()
	if err == nil {
		self, err = filepath.EvalSymlinks(self)
	}
	if err != nil {
		return server, nil, err
	}
	relay, err := exec.LookPath(filepath.Join(filepath.Dir(self), relayName))
	if err != nil {
		if relay, err = exec.LookPath(relayName); err != nil {
			return server, nil, errors.New(relayName + " was not found; put it in " + filepath.Dir(self) + ", or on your PATH")
		}
	}
	server.command = []string{relay}
	if cfg.IsGiven("state_dir") {
		server.command = append(server.command, "--state-dir", cfg.StateDir)
	}
	if command.Flags().Changed("config") {
		server.command = append(server.command, "--config", cfg.File)
	}
	if os.Getenv("W2A_API_KEYS") != "" {
		notes = append(notes, "The client may not pass W2A_API_KEYS on to "+relayName+". Put api_keys in your config file instead.")
	}
	return server, notes, nil
}

// claudeDesktopFile is where Claude Desktop reads its settings on this machine.
func claudeDesktopFile(goos string) string {
	const name = "claude_desktop_config.json"
	switch goos {
	case "darwin":
		return "~/Library/Application Support/Claude/" + name
	case "windows":
		// The Microsoft Store's build has a private copy of AppData.
		packages := filepath.Join(os.Getenv("LOCALAPPDATA"), "Packages")
		entries, _ := os.ReadDir(packages) // without the folder, there is no Store build
		for _, entry := range entries {
			if strings.HasPrefix(entry.Name(), "Claude_") {
				return filepath.Join(packages, entry.Name(), "LocalCache", "Roaming", "Claude", name)
			}
		}
		return filepath.Join(os.Getenv("APPDATA"), "Claude", name)
	}
	return "~/.config/Claude/" + name
}

func claudeDesktopSetup(server mcpServer) clientSetup {
	return clientSetup{claudeDesktopFile(runtime.GOOS), underKey("mcpServers", server.stdioFields()), []string{
		"Then quit Claude Desktop completely, and start it again.",
	}}
}
