package config

import (
	"fmt"
	"maps"
	"strings"
)

// ReadJSON reads a hand-written JSON object by the same rules as the config
// file, and leaves out the keys that are comments. An empty file gives nil.
func ReadJSON(name string) (map[string]any, error) {
	data, err := readText(name)
	if err != nil {
		return nil, err
	}
	values, err := decodeJSON(data)
	if err != nil {
		return nil, fmt.Errorf("%w%s", err, pastingHint(data))
	}
	dropNotes(values)
	return values, nil
}

func dropNotes(value any) {
	switch value := value.(type) {
	case map[string]any:
		maps.DeleteFunc(value, func(key string, _ any) bool { return isNote(key) })
		for _, inner := range value {
			dropNotes(inner)
		}
	case []any:
		for _, inner := range value {
			dropNotes(inner)
		}
	}
}

// Suggest returns the end of a message about a wrong name: the closest valid name, or else all of them.
func Suggest(wrong string, names []string) string {
	spellings := map[string]string{}
	for _, name := range names {
		spellings[strings.ToLower(name)] = name
	}
	if meant := nearest(strings.ToLower(wrong), spellings); meant != "" {
		return fmt.Sprintf(" (did you mean %q?)", meant)
	}
	return " (choose from " + strings.Join(names, ", ") + ")"
}
