package main

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/mirror"
	"chatgpt-web2api/internal/mirror/importer"
	"chatgpt-web2api/internal/mirror/mirrordb"
)

func importCommand() *cobra.Command {
	var options importer.Options
	command := withJSON(asRealClient(&cobra.Command{
		Use: "import PATH", Short: "Import ChatGPT's data export into the mirror, a copy of your chats on disk",
		Long: "Import ChatGPT's data export into the mirror. PATH is the zip, the privacy portal's zip of zips, an unpacked\n" +
			"folder or one JSON file. It needs no daemon, and reads nothing from the site.\n\n" +
			"You can interrupt it or repeat it. It never replaces a newer or fuller copy of a chat.",
		Example: "  chatgpt-web2api import ~/Downloads/export.zip",
		Args:    cobra.ExactArgs(1),
	}, func(command *cobra.Command, args []string, cfg config.Config) error {
		var location pathFlag
		if err := location.Set(args[0]); err != nil {
			return usageError(command, err)
		}
		return runImport(command, mirrordb.In(cfg.StateDir), string(location), options)
	}))
	command.Flags().BoolVar(&options.NoFiles, "no-files", false, "leave out attachments and pictures")
	command.Flags().BoolVar(&options.OtherAccount, "other-account", false, "import even if the mirror belongs to another account")
	return command
}

func runImport(command *cobra.Command, db *mirrordb.DB, location string, options importer.Options) error {
	line := newStatusLine(command.ErrOrStderr())
	options.Progress = importProgress(command, line)
	result, err := importer.Run(command.Context(), db, location, options)
	line.clear()
	switch {
	case command.Context().Err() != nil:
		err = errors.New("interrupted; what was imported is kept, and the same command imports the rest")
	case errors.Is(err, mirror.ErrOtherAccount):
		err = errcode.Invalid("path", "%w. To keep them apart, use another --state-dir; to mix them, add --other-account", err)
	}
	if result == nil {
		return err
	}
	if !wantsJSON(command) {
		for _, problem := range result.Problems {
			command.PrintErrln("warning:", oneLine(problem))
		}
	}
	summary := fmt.Sprintf("%s added, %d updated, %d already in the mirror", counted(result.Added, "chat"), result.Updated, result.Unchanged)
	if result.LeftOut > 0 {
		summary += fmt.Sprintf(", %d left out as temporary or deleted", result.LeftOut)
	}
	if result.Skipped > 0 {
		summary += fmt.Sprintf(", %d skipped", result.Skipped)
	}
	return cmp.Or(err, printResult(command, result, fmt.Sprintf("%s; %s kept.\n", summary, counted(result.Files, "file"))))
}

// importProgress writes over one line of a terminal. Anywhere else it adds a line now and then.
func importProgress(command *cobra.Command, line *statusLine) func(importer.Progress) {
	shown := time.Now()
	return func(p importer.Progress) {
		text := func() string {
			return fmt.Sprintf("%s: %d%% of %s", p.Step, 100*p.Done/max(p.Total, 1), formatBytes(p.Total))
		}
		switch waited := time.Since(shown); {
		case line.terminal != nil && waited > 100*time.Millisecond:
			line.show("%s", text())
		case line.terminal == nil && waited > 5*time.Second && !wantsJSON(command):
			command.PrintErrln(text())
		default:
			return
		}
		shown = time.Now()
	}
}
