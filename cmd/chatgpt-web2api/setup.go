package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"chatgpt-web2api/internal/client"
	"chatgpt-web2api/internal/config"
)

const (
	// serverName is short, since clients put it before each tool's name and limit the whole.
	serverName = "chatgpt"
	// keyVariable is the variable that the printed settings refer to, so that they never contain the key.
	keyVariable = "CHATGPT_WEB2API_KEY"
)

// clientSetup is what to put where, for one MCP client.
type clientSetup struct {
	File     string   `json:"file"`
	Settings string   `json:"settings"`
	Notes    []string `json:"notes"`
}

var setups = map[string]func(address string, keyed bool) clientSetup{
	"claude-code": func(address string, keyed bool) clientSetup {
		server := withKey(object{"type": "http", "url": address}, keyed, "${"+keyVariable+"}")
		command := "claude mcp add --transport http --scope user " + serverName + " " + address
		if keyed {
			command += " --header 'Authorization: Bearer ${" + keyVariable + "}'"
		}
		return clientSetup{".mcp.json in your project", indented(object{"mcpServers": object{serverName: server}}), []string{"Or, for every project, run: " + command}}
	},
	"codex": func(address string, keyed bool) clientSetup {
		settings := fmt.Sprintf("[mcp_servers.%s]\nurl = %q\n", serverName, address)
		if keyed {
			settings += fmt.Sprintf("bearer_token_env_var = %q\n", keyVariable)
		}
		return clientSetup{"~/.codex/config.toml", settings, []string{
			`Unattended runs (codex exec) refuse to send a prompt unless you add: default_tools_approval_mode = "approve"`,
		}}
	},
	"cursor": func(address string, keyed bool) clientSetup {
		server := withKey(object{"url": address}, keyed, "${env:"+keyVariable+"}")
		return clientSetup{File: "~/.cursor/mcp.json", Settings: indented(object{"mcpServers": object{serverName: server}})}
	},
	"opencode": func(address string, keyed bool) clientSetup {
		return clientSetup{opencodeFile, indented(object{"mcp": object{"servers": opencodeServers(address, keyed)}}), []string{
			"This is for opencode 2. For opencode 1, run: chatgpt-web2api setup opencode-v1",
		}}
	},
	"opencode-v1": func(address string, keyed bool) clientSetup {
		return clientSetup{File: opencodeFile, Settings: indented(object{"mcp": opencodeServers(address, keyed)})}
	},
}

const opencodeFile = "~/.config/opencode/opencode.json"

func opencodeServers(address string, keyed bool) object {
	return object{serverName: withKey(object{"type": "remote", "url": address, "oauth": false}, keyed, "{env:"+keyVariable+"}")}
}

func withKey(server object, keyed bool, reference string) object {
	if keyed {
		server["headers"] = object{"Authorization": "Bearer " + reference}
	}
	return server
}

func indented(settings object) string {
	text, _ := json.MarshalIndent(settings, "", "  ") // maps of strings always encode
	return string(text) + "\n"
}

func setupCommand() *cobra.Command {
	names := slices.Sorted(maps.Keys(setups))
	return withJSON(asClient(&cobra.Command{
		Use: "setup CLIENT", Short: "Print the MCP settings for Claude Code, Codex, Cursor or opencode", ValidArgs: names,
		Long: "Print the MCP settings for a client: " + strings.Join(names, ", ") + ".\nNo file is changed, and no key is printed.",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 || setups[args[0]] == nil {
				return errors.New("name one client: " + strings.Join(names, ", "))
			}
			return nil
		},
	}, printSetup))
}

func printSetup(command *cobra.Command, args []string, cfg config.Config) error {
	address, running, err := mcpAddress(command, cfg)
	if err != nil {
		return err
	}
	setup := setups[args[0]](address, len(cfg.APIKeys) > 0)
	setup.Notes = append([]string{}, setup.Notes...)
	if len(cfg.APIKeys) > 0 {
		setup.Notes = append(setup.Notes, "Set "+keyVariable+" to one of the daemon's api_keys, where the client runs.")
	}
	if !running {
		setup.Notes = append(setup.Notes, "The daemon is not running. Start it with: chatgpt-web2api ensure")
	}
	if wantsJSON(command) {
		return printResult(command, setup, "")
	}
	// Only the settings go to standard output, so that they can be redirected.
	command.PrintErrf("Add this to %s:\n\n", setup.File)
	err = printResult(command, nil, setup.Settings)
	for _, note := range setup.Notes {
		command.PrintErrf("\n%s\n", note)
	}
	return err
}

// mcpAddress is where the daemon listens, or else where it would.
func mcpAddress(command *cobra.Command, cfg config.Config) (address string, running bool, err error) {
	daemon, err := client.Connect(command.Context(), cfg)
	if err == nil {
		return daemon.MCP, true, nil
	}
	if !errors.Is(err, client.ErrNotRunning) || cfg.MCPPort == 0 {
		return "", false, err
	}
	host := cfg.Host
	if net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(host, strconv.Itoa(cfg.MCPPort)) + "/mcp", false, nil
}
