package page

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"chatgpt-web2api/internal/config"
)

// OverrideName is the file in the state directory that is laid over the built-in data.
const OverrideName = "selectors.json"

// override is what has come of the file as it was last seen.
type override struct {
	// stamp tells the file's versions apart, and is empty when there is no file.
	stamp string
	// data is nil when there is nothing to use.
	data *Data
	// untried holds the selectors, by key, that no browser has parsed yet.
	untried map[string]string
	problem error
}

// Data returns the data in force. An override counts once Refresh has tried it.
func (k *Kit) Data() *Data {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.override.data == nil || len(k.override.untried) > 0 {
		return k.builtIn
	}
	return k.override.data
}

// Override reports whether there is an override file, and why it is not used if it is not.
func (k *Kit) Override() (present bool, problem error) {
	current := k.reread()
	return current.stamp != "", current.problem
}

// Refresh takes in a change to the override file, and returns the data in force.
// Only a browser can tell a selector from a typo, so findInvalid must ask one.
func (k *Kit) Refresh(findInvalid func(selectors []string) ([]string, error)) (*Data, error) {
	tried := k.reread()
	if len(tried.untried) == 0 {
		return k.Data(), nil
	}
	invalid, err := findInvalid(slices.Collect(maps.Values(tried.untried)))
	if err != nil {
		return nil, err
	}
	var problems []string
	for _, key := range slices.Sorted(maps.Keys(tried.untried)) {
		if slices.Contains(invalid, tried.untried[key]) {
			problems = append(problems, key+" is not a valid CSS selector")
		}
	}
	tried.untried = nil
	if len(problems) > 0 {
		tried.data, tried.problem = nil, errors.New(strings.Join(problems, "; "))
	}
	k.mu.Lock()
	if k.override.stamp == tried.stamp {
		k.override = tried
	}
	k.mu.Unlock()
	return k.Data(), nil
}

func (k *Kit) reread() override {
	stamp := ""
	if info, err := os.Stat(k.overrideFile); err == nil {
		stamp = fmt.Sprint(info.ModTime().UnixNano(), info.Size(), info.Mode())
	} else if !errors.Is(err, fs.ErrNotExist) {
		stamp = err.Error()
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if stamp != k.override.stamp {
		k.override = override{stamp: stamp}
		if stamp != "" {
			k.override.data, k.override.untried, k.override.problem = readOverride(k.overrideFile)
		}
	}
	return k.override
}

// BuiltIn returns the data file as it was built in.
func BuiltIn() []byte { return builtInSelectors }

func readOverride(file string) (data *Data, selectors map[string]string, err error) {
	given, err := config.ReadJSON(file)
	if err != nil {
		return nil, nil, err
	}
	var merged map[string]any
	if err := json.Unmarshal(builtInSelectors, &merged); err != nil {
		return nil, nil, err
	}
	m := merger{selectors: map[string]string{}}
	m.object("", merged, given)
	if len(m.problems) > 0 {
		return nil, nil, errors.New(strings.Join(m.problems, "; "))
	}
	encoded, err := json.Marshal(merged)
	if err != nil {
		return nil, nil, err
	}
	data, err = newData(encoded)
	return data, m.selectors, err
}
