package config

import "github.com/spf13/pflag"

// Flags registers the flags that Load reads.
func Flags(fs *pflag.FlagSet) {
	d := Default()
	fs.StringP("config", "c", "", "config file: JSON, YAML or TOML (default: config.json, .yaml, .yml or .toml in the state folder)")
	fs.String("host", d.Host, "address that REST and MCP listen on")
	fs.IntP("port", "p", d.Port, "REST port; 0 is any free port")
	fs.Int("mcp-port", d.MCPPort, "MCP port; 0 is any free port")
	fs.Int("cdp-port", d.CDPPort, "the browser's debugging port; if you give none and the default is taken, another is used")
	fs.String("chrome-path", "", "the browser to launch (default: Chrome, Chromium or Edge, whichever is found)")
	fs.String("user-data-dir", "", "the browser profile that holds the sign-in (default: chrome-profile in the state folder)")
	fs.Bool("headless", d.Headless, "launch the browser with no window")
	fs.String("state-dir", "", "the state folder (default: ~/"+stateDirName+")")
	fs.String("log-level", "INFO", "DEBUG, INFO, WARNING or ERROR")
}

// givenFlag returns the first of the named flags that is on the command line. A flag's default never counts.
func givenFlag(fs *pflag.FlagSet, names ...string) *pflag.Flag {
	if fs == nil {
		return nil
	}
	for _, name := range names {
		if f := fs.Lookup(name); f != nil && f.Changed {
			return f
		}
	}
	return nil
}
