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
		Use: "install DIR", Args: cobra.ExactArgs(1), Short: "Write the skill to DIR/" + skill.Name + "/SKILL.md",
		Example: "  chatgpt-web2api skill install ~/.claude/skills",
		RunE: func(command *cobra.Command, args []string) error {
			path, err := installSkill(args[0], force)
			if err == nil {
				err = printResult(command, object{"path": path}, path+"\n")
			}
			return err
		},
	}
	install.Flags().BoolVar(&force, "force", false, "replace a SKILL.md that differs")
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
	path := filepath.Join(dir, "SKILL.md")
	switch installed, err := os.ReadFile(path); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return "", err
	case !force && !bytes.Equal(installed, skill.Text):
		return "", fmt.Errorf("%s is a different version, or has been edited; to replace it, add --force", path)
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	return path, os.WriteFile(path, skill.Text, 0o644)
}
