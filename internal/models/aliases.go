package models

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"chatgpt-web2api/internal/turn"
)

// builtInAliases are the Python tool's. Its others only put hyphens for dots, which every name gets.
var builtInAliases = map[string]string{"gpt-4o": turn.AutoModel, "gpt-4": "gpt-5", "gpt-3.5-turbo": "gpt-5-mini"}

// builtInPatterns serve Anthropic's clients as they come.
var builtInPatterns = map[string]string{"claude-*": turn.AutoModel}

// pattern is an alias whose name has a *.
type pattern struct {
	names *regexp.Regexp
	model string
}

// patternsOf returns the patterns among the aliases, the longest first.
func patternsOf(aliases map[string]string) (patterns []pattern) {
	longestFirst := func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }
	for _, name := range slices.SortedFunc(maps.Keys(aliases), longestFirst) {
		if strings.Contains(name, "*") {
			expression := "(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(name), `\*`, ".*") + "$"
			patterns = append(patterns, pattern{regexp.MustCompile(expression), aliases[name]})
		}
	}
	return patterns
}

// ResolveAlias follows one alias. The user's aliases override the built-in ones.
// A pattern stands only for names that the account lacks, so it waits for a catalogue to be read.
func (s *Service) ResolveAlias(name string) string {
	name = strings.ToLower(strings.TrimSpace(name))
	if model, c := s.matchPattern(name), s.lastCatalogue.Load(); model != "" && c != nil {
		known := newCatalogue(*c)
		if _, _, found := known.find(name); !found {
			return model
		}
	}
	return cmp.Or(s.options.Aliases[name], builtInAliases[name], name)
}

// matchPattern returns "" for a name that no pattern applies to.
func (s *Service) matchPattern(name string) string {
	if name == "" || name == turn.AutoModel || name == turn.LocalModel || s.options.Aliases[name] != "" {
		return ""
	}
	for _, p := range s.patterns {
		if p.names.MatchString(name) {
			return p.model
		}
	}
	return ""
}

// IsAuto reports whether a model's name, after aliases, leaves the picker alone.
func (s *Service) IsAuto(name string) bool {
	return name == "" || s.ResolveAlias(name) == turn.AutoModel
}

// IsLocal reports whether a model's name, after aliases, is the one that the daemon answers itself.
func (s *Service) IsLocal(ctx context.Context, name string) (bool, error) {
	if s.lastCatalogue.Load() == nil && s.matchPattern(strings.ToLower(strings.TrimSpace(name))) == turn.LocalModel {
		if _, _, err := s.catalogue(ctx, false); err != nil {
			return false, err
		}
	}
	return s.ResolveAlias(name) == turn.LocalModel, nil
}
