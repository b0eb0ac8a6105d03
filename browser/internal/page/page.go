// Package page is all that is known of the site's page: its selectors and
// labels, the scripts that read and fill it, its addresses and its notices.
package page

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
)

//go:embed *.js
var scripts embed.FS

//go:embed selectors.json
var builtInSelectors []byte

var exportedName = regexp.MustCompile(`^export (?:async )?function (\w+)`)

// Kit is the page's scripts with the selectors that they use.
type Kit struct {
	// Script is an expression whose value holds every exported function.
	Script string

	builtIn      *Data
	overrideFile string

	mu       sync.Mutex
	override override
}

// Load returns the Kit, which follows the override file in the state directory.
func Load(stateDir string) (*Kit, error) {
	builtIn, err := newData(nil)
	if err != nil {
		return nil, fmt.Errorf("read the selectors: %w", err)
	}
	script, scriptErr := bundle()
	overrideFile, err := filepath.Abs(filepath.Join(stateDir, OverrideName))
	return &Kit{Script: script, builtIn: builtIn, overrideFile: overrideFile}, errors.Join(scriptErr, err)
}

// bundle joins the modules into one scope, since an evaluation cannot import.
// So top-level names are unique across the files, and an import takes one line.
func bundle() (string, error) {
	names, err := fs.Glob(scripts, "*.js")
	if err != nil {
		return "", err
	}
	var source strings.Builder
	var exported []string
	for _, name := range names {
		module, err := scripts.ReadFile(name)
		if err != nil {
			return "", err
		}
		for line := range strings.Lines(string(module)) {
			if match := exportedName.FindStringSubmatch(line); match != nil {
				exported = append(exported, match[1])
			}
			if !strings.HasPrefix(line, "import ") {
				source.WriteString(strings.TrimPrefix(line, "export "))
			}
		}
	}
	return fmt.Sprintf("(() => {'use strict';\n%s\nreturn {%s};})()", source.String(), strings.Join(exported, ", ")), nil
}
