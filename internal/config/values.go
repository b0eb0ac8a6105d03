package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/rs/zerolog"
)

// A parser takes a value as a flag, a variable or any of the file formats gives it.
type parser[T any] func(raw any) (T, error)

var (
	dnsName      = regexp.MustCompile(`^[a-z0-9_]([a-z0-9_.-]*[a-z0-9])?$`)
	flagBoundary = regexp.MustCompile(`[\s,]+--`)
)

func text(raw any) (string, error) {
	s, ok := raw.(string)
	if !ok {
		// The value is left out because it may be a key.
		return "", errors.New("must be text; put it in quotes")
	}
	s = strings.TrimSpace(s)
	if strings.ContainsFunc(s, unicode.IsControl) {
		return "", errors.New(`contains a control character; between double quotes a backslash is written \\`)
	}
	return s, nil
}

func word(raw any) string { return strings.ToLower(strings.TrimSpace(fmt.Sprint(raw))) }

func boolean(raw any) (bool, error) {
	switch word(raw) {
	case "true", "1", "yes", "on":
		return true, nil
	case "false", "0", "no", "off":
		return false, nil
	}
	return false, fmt.Errorf("%q is neither true nor false", fmt.Sprint(raw))
}

func number(raw any) (float64, bool) {
	n, err := strconv.ParseFloat(word(raw), 64)
	return n, err == nil && !math.IsNaN(n) && !math.IsInf(n, 0)
}

func whole(least, most int) parser[int] {
	return func(raw any) (int, error) {
		n, ok := number(raw)
		if !ok || n != math.Trunc(n) || n < float64(least) || n > float64(most) {
			return 0, fmt.Errorf("%q is not a whole number from %d to %d", fmt.Sprint(raw), least, most)
		}
		return int(n), nil
	}
}

func span(unit time.Duration) parser[time.Duration] {
	const century = 36500 * day
	return func(raw any) (time.Duration, error) {
		n, ok := number(raw)
		switch {
		case !ok || n < 0:
			return 0, fmt.Errorf("%q is not a plain number of 0 or more, such as 30 or 0.5", fmt.Sprint(raw))
		case n*float64(unit) > float64(century):
			return 0, fmt.Errorf("%v is more than a century", raw)
		}
		return time.Duration(math.Round(n * float64(unit))), nil
	}
}

func positive(parse parser[time.Duration]) parser[time.Duration] {
	return func(raw any) (time.Duration, error) {
		d, err := parse(raw)
		if err == nil && d == 0 {
			return 0, errors.New("must be more than 0")
		}
		return d, err
	}
}

func oneOf(choices ...string) parser[string] {
	return func(raw any) (string, error) {
		if !slices.Contains(choices, word(raw)) {
			return "", fmt.Errorf("%q is not one of %s", fmt.Sprint(raw), strings.Join(choices, ", "))
		}
		return word(raw), nil
	}
}

func logLevel(raw any) (zerolog.Level, error) {
	switch word(raw) {
	case "debug":
		return zerolog.DebugLevel, nil
	case "info":
		return zerolog.InfoLevel, nil
	case "warning", "warn":
		return zerolog.WarnLevel, nil
	case "error", "critical":
		return zerolog.ErrorLevel, nil
	}
	return 0, fmt.Errorf("%q is not one of DEBUG, INFO, WARNING, ERROR", fmt.Sprint(raw))
}

func hostName(raw any) (string, error) {
	s, err := text(raw)
	if err != nil {
		return "", err
	}
	if ip, err := netip.ParseAddr(strings.Trim(s, "[]")); err == nil {
		return ip.String(), nil
	}
	if name := strings.ToLower(s); dnsName.MatchString(name) {
		return name, nil
	}
	return "", fmt.Errorf("%q is not a host name or an IP address; leave out any scheme, port or wildcard", s)
}

func origin(raw any) (string, error) {
	s, err := text(raw)
	if err != nil {
		return "", err
	}
	if s = asOrigin(s); !strings.HasPrefix(s, "http://") && !strings.HasPrefix(s, "https://") {
		return "", errors.New("must be a scheme and a host with nothing after them, such as https://chatgpt.com")
	}
	return s, nil
}

// callerOrigin takes any scheme, because apps and browser extensions have their own.
func callerOrigin(raw any) (string, error) {
	s, err := text(raw)
	switch {
	case err != nil:
		return "", err
	case strings.Contains(s, "*"):
		return "", fmt.Errorf("%q has a wildcard; list each origin, because a page that you allow can use your account", s)
	case strings.EqualFold(s, "null"), strings.HasPrefix(strings.ToLower(s), "file:"):
		return "", fmt.Errorf("%q cannot be allowed: a local file has the origin null, which any site can also send; serve the page from http://localhost:PORT", s)
	case strings.ContainsFunc(s, func(r rune) bool { return r > unicode.MaxASCII }):
		return "", fmt.Errorf("%q is not ASCII; write the host as a browser sends it, in its xn-- form", s)
	case asOrigin(s) == "":
		return "", fmt.Errorf("%q is not a scheme and a host with nothing after them, such as http://localhost:3000 or app://obsidian.md", s)
	}
	return asOrigin(s), nil
}

// asOrigin writes an origin as a browser does, so that the two compare equal. For anything else it returns "".
func asOrigin(s string) string {
	u, err := url.Parse(s)
	if err != nil || u.Scheme == "" || u.Hostname() == "" || u.User != nil || strings.Trim(u.Path, "/") != "" || u.RawQuery != "" || u.Fragment != "" {
		return ""
	}
	defaultPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), defaultPort)
}

func path(raw any) (string, error) {
	s, err := text(raw)
	if err != nil {
		return "", err
	}
	if s, err = ExpandHome(s); err != nil {
		return "", err
	}
	return filepath.Abs(s)
}

// ExpandHome replaces a path's first folder with the user's home folder, if it is ~.
func ExpandHome(path string) (string, error) {
	if path != "~" && !strings.HasPrefix(path, "~/") && !strings.HasPrefix(path, `~\`) {
		return path, nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("cannot expand ~: %w", err)
	}
	return filepath.Join(home, strings.TrimLeft(path[1:], `/\`)), nil
}

// program is a path, or a bare name to look for on PATH.
func program(raw any) (string, error) {
	s, err := text(raw)
	if err != nil || !strings.ContainsAny(s, `/\`) {
		return s, err
	}
	return path(s)
}

func apiKey(raw any) (string, error) {
	s, err := text(raw)
	if err == nil && strings.ContainsFunc(s, unicode.IsSpace) {
		return "", errors.New("contains a space; separate keys with commas")
	}
	if strings.ContainsAny(s, curlyQuotes) {
		return "", errors.New("contains a curly quote; use straight ones")
	}
	return s, err
}

func browserFlag(raw any) (string, error) {
	s, err := text(raw)
	if err != nil {
		return "", err
	}
	switch name, _, _ := strings.Cut(s, "="); {
	case !strings.HasPrefix(s, "--"):
		return "", fmt.Errorf("%q does not start with --", s)
	case name == "--user-data-dir", name == "--remote-debugging-port":
		return "", fmt.Errorf("%s would stop the daemon from finding the browser; use user_data_dir and cdp_port", name)
	}
	return s, nil
}

// list takes a list, a JSON array in a string, or a string to pass to split.
func list(split func(string) []string, parse parser[string]) parser[[]string] {
	return func(raw any) ([]string, error) {
		items, err := listItems(raw, split)
		if err != nil {
			return nil, err
		}
		var values []string
		for i, item := range items {
			if isBlank(item) {
				return nil, fmt.Errorf("item %d is empty", i+1)
			}
			value, err := parse(item)
			if err != nil {
				return nil, fmt.Errorf("item %d: %w", i+1, err)
			}
			values = append(values, value)
		}
		return values, nil
	}
}

func listItems(raw any, split func(string) []string) ([]any, error) {
	switch value := raw.(type) {
	case []any:
		return value, nil
	case string:
		var items []any
		if json.Unmarshal([]byte(value), &items) == nil {
			return items, nil
		}
		for _, part := range split(strings.TrimSpace(value)) {
			if !isBlank(part) {
				items = append(items, part)
			}
		}
		if len(items) > 0 {
			return items, nil
		}
	}
	return nil, errors.New(`must be a list of text, such as ["one", "two"]`)
}

func isBlank(raw any) bool {
	s, isText := raw.(string)
	return raw == nil || isText && strings.TrimSpace(s) == ""
}

func splitCommas(s string) []string { return strings.Split(s, ",") }

func splitPaths(s string) []string { return filepath.SplitList(s) }

// splitFlags splits only before a "--", since a flag's value may hold spaces and commas.
func splitFlags(s string) []string {
	return strings.Split(flagBoundary.ReplaceAllString(s, "\x00--"), "\x00")
}
