package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/mirror"
	"chatgpt-web2api/internal/mirror/mirrordb"
)

func mirrorCommand() *cobra.Command {
	command := withJSON(&cobra.Command{Use: "mirror", Short: "Show or delete the mirror"})
	command.AddCommand(
		asRealClient(&cobra.Command{Use: "status", Short: "Show the mirror's size, counts and age", Args: cobra.NoArgs}, showMirror),
		asRealClient(&cobra.Command{Use: "delete", Short: "Delete the mirror and its files; your chats stay on the site", Args: cobra.NoArgs}, deleteMirror),
	)
	return command
}

// findMirror returns the user's mirror. If there is none, it may be that of a running demo.
func findMirror(command *cobra.Command, cfg config.Config) *mirrordb.DB {
	if !mirrordb.In(cfg.StateDir).Exists() {
		useDemoIfNoDaemon(command, &cfg)
	}
	return mirrordb.In(cfg.StateDir)
}

func showMirror(command *cobra.Command, _ []string, cfg config.Config) error {
	s, err := findMirror(command, cfg).Status(command.Context())
	if errors.Is(err, mirror.ErrNone) {
		return printResult(command, object{"exists": false}, "There is no mirror. To make one, run `chatgpt-web2api import` or `chatgpt-web2api sync`.\n")
	}
	if err != nil {
		return err
	}
	accounts := []string{"unknown"}
	for i, account := range s.Accounts {
		accounts = append(accounts[:i], account.String())
	}
	rows := [][]string{
		{"Mirror", s.Path},
		{"Account", strings.Join(accounts, ", ")},
		{"Chats", fmt.Sprintf("%d, with %s, in %s; %d deleted on the site", s.Conversations, counted(s.Messages, "message"), counted(s.Projects, "project"), s.Deleted)},
		{"Size", fmt.Sprintf("%s, and %s in %s", formatBytes(s.Bytes), formatBytes(s.FileBytes), counted(s.Files, "file"))},
		{"Export up to", timeAndAge(s.ExportedAt)},
		{"Last sync", timeAndAge(s.SyncedAt)},
	}
	if s.Partial {
		rows = append(rows, []string{"Partial", mirrorIsPartial})
	}
	return printResult(command, struct {
		Exists bool `json:"exists"`
		mirror.Status
	}{true, s}, table(rows...))
}

const mirrorIsPartial = "the mirror lacks some chats; to add them, run chatgpt-web2api sync"

func timeAndAge(at time.Time) string {
	if at.IsZero() {
		return "none"
	}
	return localTime(at) + " (" + humanize.Time(at) + ")"
}

func formatBytes(n int64) string { return humanize.Bytes(uint64(max(n, 0))) }

func deleteMirror(command *cobra.Command, _ []string, cfg config.Config) error {
	err := findMirror(command, cfg).Delete(command.Context())
	if errors.Is(err, mirror.ErrNone) {
		return printResult(command, object{"deleted": false}, "There is no mirror.\n")
	}
	if err != nil {
		return err
	}
	return printResult(command, object{"deleted": true}, "The mirror is deleted. Nothing is mirrored until you import or sync again.\n")
}
