package page

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"
)

// Data is one version of the selectors, labels, paths and waits. It never changes.
type Data struct {
	// JSON is the argument for the script's configure. It has a list of variants for every selector.
	JSON  json.RawMessage `json:"-"`
	Paths Paths           `json:"paths"`
	Waits Waits           `json:"waits"`

	notices map[Meaning][]string
	// given holds the overrides, and selectors has each of their selectors with its key.
	given     []map[string]any
	selectors map[string]string
}

// Waits are the times that the page gets. docs/site.md gives the reason for each.
type Waits struct {
	Editor, Touch, Text, SendButton, Send, PressAgain Wait
	Controls, ModeSwitch, Menu, Dialog, Challenge     Wait
}

// Wait is a number of seconds.
type Wait float64

// Duration returns the wait.
func (w Wait) Duration() time.Duration { return time.Duration(float64(w) * float64(time.Second)) }

// newData lays overrides over the built-in data. A later one comes before an earlier one.
func newData(given []map[string]any) (*Data, error) {
	var merged map[string]any
	if err := json.Unmarshal(builtInSelectors, &merged); err != nil {
		return nil, err
	}
	listVariants(merged)
	m := merger{selectors: map[string]string{}}
	for _, override := range given {
		m.object("", merged, override)
	}
	if len(m.problems) > 0 {
		return nil, errors.New(strings.Join(m.problems, "; "))
	}
	encoded, err := json.Marshal(merged)
	if err != nil {
		return nil, err
	}
	data := &Data{JSON: encoded, notices: map[Meaning][]string{}, given: given, selectors: m.selectors}
	for meaning, labels := range merged["labels"].(map[string]any) {
		list, _ := labels.([]any)
		for _, label := range list {
			data.notices[Meaning(meaning)] = append(data.notices[Meaning(meaning)], label.(string))
		}
	}
	return data, json.Unmarshal(encoded, data)
}

// listVariants makes a list of every lone selector and path.
func listVariants(group map[string]any) {
	for key, value := range group {
		switch value := value.(type) {
		case string:
			if key != "name" {
				group[key] = []any{value}
			}
		case map[string]any:
			listVariants(value)
		case []any:
			for _, entry := range value {
				if layout, ok := entry.(map[string]any); ok {
					listVariants(layout)
				}
			}
		}
	}
}

// With returns the data with more selectors in front. Their keys are like "picker.trigger".
func (d *Data) With(selectors map[string]string) (*Data, error) {
	return newData(append(slices.Clip(d.given), addSelectors(nil, selectors)))
}

// addSelectors puts selectors in front of those that an override has for the same keys.
func addSelectors(override map[string]any, selectors map[string]string) map[string]any {
	result := map[string]any{}
	maps.Copy(result, override)
	for key, selector := range selectors {
		groupName, name, _ := strings.Cut(key, ".")
		old, _ := result[groupName].(map[string]any)
		group := map[string]any{}
		maps.Copy(group, old)
		group[name], result[groupName] = inFront([]any{selector}, asList(old[name])), group
	}
	return result
}
