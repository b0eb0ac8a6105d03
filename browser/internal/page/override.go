package page

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"chatgpt-web2api/internal/atomicfile"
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
	// untried holds the selectors, each with its key, that no browser has parsed yet.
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
	invalid, err := findInvalid(slices.Sorted(maps.Keys(tried.untried)))
	if err != nil {
		return nil, err
	}
	var problems []string
	for _, selector := range invalid {
		problems = append(problems, tried.untried[selector]+" is not a valid CSS selector")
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
	if data, err = newData([]map[string]any{given}); err != nil {
		return nil, nil, err
	}
	return data, data.selectors, nil
}

// OverrideFile returns the file's full path.
func (k *Kit) OverrideFile() string { return k.overrideFile }

// AddToOverride writes selectors into the override file, in front of those that it has.
// The file loses its comments, so an old one is first copied to backup.
func (k *Kit) AddToOverride(selectors map[string]string) (backup string, err error) {
	var given map[string]any
	old, err := os.ReadFile(k.overrideFile)
	if err == nil {
		if given, err = config.ReadJSON(k.overrideFile); err == nil {
			backup, err = writeBackup(k.overrideFile, old)
		}
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	var content bytes.Buffer
	encoder := json.NewEncoder(&content)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(addSelectors(given, selectors)); err != nil {
		return backup, err
	}
	return backup, atomicfile.Write(k.overrideFile, content.Bytes(), time.Time{})
}

// writeBackup never replaces an earlier backup.
func writeBackup(original string, content []byte) (string, error) {
	file, err := os.CreateTemp(filepath.Dir(original), filepath.Base(original)+"."+time.Now().Format(time.DateOnly)+"-*.bak")
	if err != nil {
		return "", err
	}
	_, err = file.Write(content)
	return file.Name(), errors.Join(err, file.Sync(), file.Close())
}
