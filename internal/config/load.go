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

// Load reads the settings: flags beat variables, which beat the file. fs may be nil or hold only some of the
// flags. The warnings are for the person, and may explain an error.
func Load(fs *pflag.FlagSet) (Config, []string, error) {
	l := loader{config: Default(), flags: fs, viper: viper.New(), origins: map[string]string{}}
	if err := l.load(); err != nil {
		return Config{}, l.warnings, err
	}
	return l.config, l.warnings, nil
}

type loader struct {
	config   Config
	flags    *pflag.FlagSet
	viper    *viper.Viper
	origins  map[string]string // the flag or variable that gives a key its value
	warnings []string
}

func (l *loader) load() error {
	all := settings(&l.config)
	if err := l.bind(all); err != nil {
		return err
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
	l.readGates()

	var problems []error
	for _, s := range all {
		problems = append(problems, l.apply(s))
	}
	if err := errors.Join(problems...); err != nil {
		return err
	}
	if isBlank(l.viper.Get("user_data_dir")) {
		l.config.UserDataDir = filepath.Join(l.config.StateDir, profileDirName)
		if found := l.existing(profileDirName); len(found) > 0 {
			l.config.UserDataDir = found[0]
		}
	}
	return l.config.check()
}

func (l *loader) bind(all []setting) error {
	for _, s := range all {
		var err error
		if f := givenFlag(l.flags, s.flags...); f != nil {
			l.origins[s.key] = "--" + f.Name
			err = l.viper.BindPFlag(s.key, f)
		} else if !isBlank(os.Getenv(s.variable())) {
			l.origins[s.key] = s.variable()
			err = l.viper.BindEnv(s.key, s.variable())
		}
		if err != nil {
			return fmt.Errorf("%s: %w", s.key, err)
		}
	}
	return nil
}

// apply stores a setting's value. Null and empty text leave the default.
func (l *loader) apply(s setting) error {
	raw := l.viper.Get(s.key)
	if isBlank(raw) {
		return nil
	}
	if err := s.set(raw); err != nil {
		origin, ok := l.origins[s.key]
		if !ok {
			origin = l.config.File
		}
		return fmt.Errorf("%s (from %s): %w", s.key, origin, err)
	}
	return nil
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

// existing returns those of the named entries that are in the state folder, then those under its older
// spelling. A state folder of the person's choosing has no older spelling.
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
			// What cannot be examined counts as there, so that using it reports why.
			if _, err := os.Stat(filepath.Join(dir, name)); err == nil || errors.Is(err, os.ErrPermission) {
				found = append(found, filepath.Join(dir, name))
			}
		}
	}
	return found
}

func (l *loader) readGates() {
	all := gates(&l.config)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		value := os.Getenv(name)
		*all[name] = value == "1"
		if value != "" && value != "0" && value != "1" {
			l.warnings = append(l.warnings, fmt.Sprintf("%s=%q leaves that gate shut: only the value 1 opens it", name, value))
		}
	}
}
