package main

import (
	"fmt"
	"strconv"
	"strings"
)

const (
	// serverName is short, since clients put it before each tool's name and limit the whole.
	serverName = "chatgpt"
	// keyVariable is the variable that the printed settings refer to, so that they never contain the key.
	keyVariable = "CHATGPT_WEB2API_KEY"

	// claudeDesktop is the one client that only supports stdio.
	claudeDesktop = "claude-desktop"
	claudeCode    = "claude-code"
	opencodeFile  = "~/.config/opencode/opencode.json"
)

// mcpServer is how a client reaches the daemon: at a URL, or by running a command.
type mcpServer struct {
	url      string
	needsKey bool
	command  []string
}

// clientSetup is what to put where, for one MCP client. Settings is ASCII, so that any code page keeps its paths.
type clientSetup struct {
	File     string   `json:"file"`
	Settings string   `json:"settings"`
	Notes    []string `json:"notes"`
}

var setups = map[string]func(mcpServer) clientSetup{
	claudeCode:    claudeCodeSetup,
	claudeDesktop: claudeDesktopSetup,
	"codex":       codexSetup,
	"cursor": func(server mcpServer) clientSetup {
		fields := server.withKey(object{"url": server.url}, "${env:"+keyVariable+"}")
		if server.command != nil {
			fields = server.stdioFields()
		}
		return clientSetup{File: "~/.cursor/mcp.json", Settings: underKey("mcpServers", fields)}
	},
	"opencode": func(server mcpServer) clientSetup {
		return clientSetup{opencodeFile, indented(object{"mcp": object{"servers": object{serverName: server.opencodeFields()}}}), []string{
			"This is for opencode 2. For opencode 1, give opencode-v1 as the client.",
		}}
	},
	"opencode-v1": func(server mcpServer) clientSetup {
		return clientSetup{File: opencodeFile, Settings: underKey("mcp", server.opencodeFields())}
	},
}

func claudeCodeSetup(server mcpServer) clientSetup {
	fields := server.withKey(object{"type": "http", "url": server.url}, "${"+keyVariable+"}")
	line := "claude mcp add --transport http --scope user " + serverName + " " + server.url
	if server.needsKey {
		line += " --header 'Authorization: Bearer ${" + keyVariable + "}'"
	}
	if server.command != nil {
		// Without the quotes, PowerShell takes -- for itself when claude is a script.
		fields, line = server.stdioFields(), "claude mcp add --transport stdio --scope user "+serverName+" '--'"
		for _, word := range server.command {
			line += " " + userShell().quote(word)
		}
	}
	return clientSetup{".mcp.json in your project", underKey("mcpServers", fields), []string{
		"Or, for every project, run: " + line,
		"To make ChatGPT the model of Claude Code instead, see: chatgpt-web2api setup claude-code --as-model",
	}}
}

func codexSetup(server mcpServer) clientSetup {
	settings := fmt.Sprintf("[mcp_servers.%s]\n", serverName)
	if server.command == nil {
		settings += fmt.Sprintf("url = %q\n", server.url)
	} else {
		// For printable text, Go's escapes are also TOML's.
		var words []string
		for _, word := range server.command {
			words = append(words, strconv.QuoteToASCII(word))
		}
		settings += fmt.Sprintf("command = %s\nargs = [%s]\n", words[0], strings.Join(words[1:], ", "))
	}
	if server.needsKey {
		settings += fmt.Sprintf("bearer_token_env_var = %q\n", keyVariable)
	}
	return clientSetup{"~/.codex/config.toml", settings, []string{
		`Unattended runs (codex exec) refuse to send a prompt unless you add: default_tools_approval_mode = "approve"`,
	}}
}

func (s mcpServer) stdioFields() object {
	return object{"command": s.command[0], "args": s.command[1:]}
}

func (s mcpServer) opencodeFields() object {
	if s.command != nil {
		return object{"type": "local", "command": s.command}
	}
	return s.withKey(object{"type": "remote", "url": s.url, "oauth": false}, "{env:"+keyVariable+"}")
}

// withKey adds the header, in which reference is the client's way to name a variable.
func (s mcpServer) withKey(fields object, reference string) object {
	if s.needsKey {
		fields["headers"] = object{"Authorization": "Bearer " + reference}
	}
	return fields
}

func underKey(key string, fields object) string {
	return indented(object{key: object{serverName: fields}})
}

func indented(settings object) string {
	var text strings.Builder
	_ = encodeJSON(&text, settings, "  ") // maps of strings always encode
	return text.String()
}
