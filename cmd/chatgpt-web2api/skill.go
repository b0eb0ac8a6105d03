package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/skill"
)

func skillCommand() *cobra.Command {
	var force bool
	install := &cobra.Command{
		Use: "install DIR", Args: cobra.ExactArgs(1), Short: "Write the skill to DIR/" + skill.Name,
		Example: "  chatgpt-web2api skill install ~/.claude/skills",
		RunE: func(command *cobra.Command, args []string) error {
			path, err := installSkill(args[0], force)
			if err == nil {
				err = printResult(command, object{"path": path}, path+"\n")
			}
			return err
		},
	}
	install.Flags().BoolVar(&force, "force", false, "replace files that differ")
	command := &cobra.Command{Use: "skill", Short: "Install the skill that teaches an agent to work with a ChatGPT conversation"}
	command.AddCommand(withJSON(install))
	return command
}

// installSkill makes a folder of the skill's own name, as the Agent Skills format requires.
func installSkill(dir string, force bool) (string, error) {
	if dir == "" {
		return "", errors.New("the folder's name is empty")
	}
	dir, err := config.ExpandHome(dir)
	if err != nil {
		return "", err
	}
	if filepath.Base(dir) != skill.Name {
		dir = filepath.Join(dir, skill.Name)
	}
	contents := map[string][]byte{}
	err = fs.WalkDir(skill.Files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		path := filepath.Join(dir, filepath.FromSlash(name))
		if contents[path], err = skill.Files.ReadFile(name); err != nil || force {
			return err
		}
		return checkUnedited(path, contents[path])
	})
	if err != nil {
		return "", err
	}
	for path, content := range contents {
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return "", err
		}
		if err := os.WriteFile(path, content, 0o644); err != nil {
			return "", err
		}
	}
	return filepath.Join(dir, "SKILL.md"), nil
}

func checkUnedited(path string, ours []byte) error {
	installed, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err == nil && !bytes.Equal(installed, ours):
		return fmt.Errorf("%s is a different version, or has been edited; to replace it, add --force", path)
	}
	return err
}
