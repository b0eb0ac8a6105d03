package config

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"github.com/spf13/viper"
)

var fileNames = []string{"config.json", "config.yaml", "config.yml", "config.toml"}

// Load reads the settings. A flag overrides an environment variable, which overrides the file. fs may be nil, or
// hold only some of the flags. Show the warnings to the user even if there is an error, because they may explain it.
func Load(fs *pflag.FlagSet) (Config, []string, error) {
	l := loader{config: Default(), flags: fs, viper: viper.New()}
	if err := l.load(); err != nil {
		return Config{}, l.warnings, err
	}
	return l.config, l.warnings, nil
}

// loader lets viper choose each key's value from the flags, the variables and the file, and parses that value over
// the default. viper's Unmarshal cannot do the parsing: its hooks see a value's type but not its key, so it cannot
// apply a setting's own range, unit or list separator, or say where a bad value came from.
type loader struct {
	config   Config
	flags    *pflag.FlagSet
	viper    *viper.Viper
	warnings []string
}

func (l *loader) load() error {
	all := settings(&l.config)
	for _, s := range all {
		if err := l.bind(s); err != nil {
			return fmt.Errorf("%s: %w", s.key, err)
		}
	}
	// The state folder comes first, because the file is looked for in it.
	stateDir := all[slices.IndexFunc(all, func(s setting) bool { return s.key == "state_dir" })]
	if err := l.apply(stateDir); err != nil {
		return err
	}
	fileKeys, err := l.mergeFile()
	if err != nil {
		return err
	}
	l.warnings = append(l.warnings, unusedNames(l.config.File, fileKeys)...)
	l.readPermissions()

	var problems []error
	for _, s := range all {
		problems = append(problems, l.apply(s))
		if !isBlank(l.viper.Get(s.key)) {
			l.config.Given = append(l.config.Given, s.key)
		}
	}
	if err := errors.Join(problems...); err != nil {
		return err
	}
	if !l.config.IsGiven("user_data_dir") {
		l.config.UserDataDir = filepath.Join(l.config.StateDir, ProfileDirName)
		if found := l.existing(ProfileDirName); len(found) > 0 {
			l.config.UserDataDir = found[0]
		}
	}
	l.warnings = append(l.warnings, l.config.risks()...)
	return l.config.check()
}

func (l *loader) bind(s setting) (err error) {
	// viper would take a variable that holds only spaces as a value, and hide the file's.
	if !isBlank(os.Getenv(s.variable())) {
		err = l.viper.BindEnv(s.key, s.variable())
	}
	// viper binds one flag to a key, and some keys have two.
	if f := givenFlag(l.flags, s.flags...); f != nil && err == nil {
		err = l.viper.BindPFlag(s.key, f)
	}
	return err
}

// apply stores a setting's value. Null and empty text leave the default.
func (l *loader) apply(s setting) error {
	raw := l.viper.Get(s.key)
	if isBlank(raw) {
		return nil
	}
	if err := s.set(raw); err != nil {
		return fmt.Errorf("%s (from %s): %w", s.key, l.source(s), err)
	}
	return nil
}

// source names where a setting's value came from, which viper does not report.
func (l *loader) source(s setting) string {
	if f := givenFlag(l.flags, s.flags...); f != nil {
		return "--" + f.Name
	}
	if !isBlank(os.Getenv(s.variable())) {
		return s.variable()
	}
	return l.config.File
}

// mergeFile finds and reads the file, and returns its keys.
func (l *loader) mergeFile() ([]string, error) {
	if f := givenFlag(l.flags, "config"); f != nil && !isBlank(f.Value.String()) {
		named, err := path(f.Value.String())
		if err != nil {
			return nil, fmt.Errorf("--config: %w", err)
		}
		l.config.File = named
	} else if found := l.existing(fileNames...); len(found) > 0 {
		l.config.File = found[0]
		if len(found) > 1 {
			l.warnings = append(l.warnings, fmt.Sprintf("reading %s and ignoring %s", found[0], strings.Join(found[1:], ", ")))
		}
	} else {
		return nil, nil
	}
	values, err := readFile(l.config.File)
	if err == nil {
		err = l.viper.MergeConfigMap(values)
	}
	if err != nil {
		return nil, fmt.Errorf("config file %s: %w", l.config.File, err)
	}
	if values == nil {
		l.warnings = append(l.warnings, l.config.File+" is empty")
	}
	return slices.Sorted(maps.Keys(values)), nil
}

// existing returns the paths of the named files that exist in the state folder. If that is the default folder, it
// also looks in the Python tool's folder.
func (l *loader) existing(names ...string) []string {
	dir := l.config.StateDir
	if dir == "" {
		return nil
	}
	dirs := []string{dir}
	if dir == Default().StateDir {
		dirs = append(dirs, filepath.Join(filepath.Dir(dir), olderStateDirName))
	}
	var found []string
	for _, dir := range dirs {
		for _, name := range names {
			// A file that we may not read counts as found, so that the user gets an error about it.
			if _, err := os.Stat(filepath.Join(dir, name)); err == nil || errors.Is(err, os.ErrPermission) {
				found = append(found, filepath.Join(dir, name))
			}
		}
	}
	return found
}

func (l *loader) readPermissions() {
	all := permissions(&l.config)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		value := os.Getenv(name)
		if *all[name] = value == "1"; *all[name] {
			l.config.Given = append(l.config.Given, name)
		}
		if value != "" && value != "0" && value != "1" {
			l.warnings = append(l.warnings, fmt.Sprintf("%s=%q does not give this permission; to give it, set the variable to 1", name, value))
		}
	}
}
