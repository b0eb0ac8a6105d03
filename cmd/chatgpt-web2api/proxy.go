package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
)

// Claude Code uses HTTPS_PROXY for http addresses too.
var proxyVariables = []string{"HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "https_proxy", "ALL_PROXY", "all_proxy"}

// proxyProblem says whether the proxy variables would make a client send its requests for 127.0.0.1 to a proxy,
// and how to fix that. It never gives the proxy's address, which may hold a password.
func proxyProblem() (problem, fix string) {
	set := slices.IndexFunc(proxyVariables, func(name string) bool { return os.Getenv(name) != "" })
	if set < 0 {
		return "", ""
	}
	var hosts []string
	covered := true
	for _, name := range []string{"NO_PROXY", "no_proxy"} {
		listed := strings.FieldsFunc(os.Getenv(name), func(r rune) bool { return r == ',' || r == ' ' })
		// Not every client understands a range such as 127.0.0.0/8, and localhost does not cover the address.
		covered = covered && (len(listed) == 0 || os.Getenv(name) == "*" || slices.Contains(listed, "127.0.0.1"))
		hosts = append(hosts, listed...)
	}
	if covered && len(hosts) > 0 {
		return "", ""
	}
	var unique []string
	for _, host := range append(hosts, "127.0.0.1", "localhost") {
		if !slices.Contains(unique, host) {
			unique = append(unique, host)
		}
	}
	return fmt.Sprintf("%s is set and NO_PROXY does not list 127.0.0.1, so your clients may send the daemon's requests to the proxy", proxyVariables[set]),
		"Before you start a client, run: " + userShell().setNoProxy(strings.Join(unique, ","))
}
