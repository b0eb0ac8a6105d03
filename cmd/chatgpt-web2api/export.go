package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"chatgpt-web2api/internal/account"
	"chatgpt-web2api/internal/client"
	"chatgpt-web2api/internal/export"
	"chatgpt-web2api/internal/mirrorsync"
	"chatgpt-web2api/internal/sleep"
)

const defaultExportFolder = "chatgpt-export"

type exporter struct {
	project, format string
	out             outFile
	all             bool

	command *cobra.Command
	line    *statusLine
}

func exportCommand() *cobra.Command {
	var e exporter
	command := withJSON(connected(&cobra.Command{
		Use: "export [CONVERSATION]", Short: "Export one chat, a project or everything",
		Long: "Export one chat (a title, id or URL) to standard output or a file, or a project or everything to a folder.\n\n" +
			"If the site limits your account, the command waits. It skips chats that are already in the folder and unchanged,\n" +
			"so you can run it again to resume after an interruption, or to update the folder.",
		Example: `  chatgpt-web2api export "Trip plan" --out trip.md
  chatgpt-web2api export --project Notes --out notes
  chatgpt-web2api export --all --format notes`,
		Args: e.checkArguments, ValidArgsFunction: cobra.NoFileCompletions,
	}, e.run))
	flags := command.Flags()
	flags.StringVar(&e.project, "project", "", "export this project's chats: a name, id or URL")
	flags.BoolVar(&e.all, "all", false, "export every chat, archived ones and those in projects included")
	flags.StringVar(&e.format, "format", account.FormatMarkdown, "markdown, json, or notes: Markdown with front matter and pictures, in a folder for each project")
	e.out.addFlag(command, "the file for one chat, or the folder for --project or --all (default \""+defaultExportFolder+"\")")
	return command
}

func (e *exporter) checkArguments(_ *cobra.Command, args []string) error {
	chosen := len(args)
	for _, given := range []bool{e.project != "", e.all} {
		if given {
			chosen++
		}
	}
	switch {
	case chosen != 1:
		return errors.New("give one conversation (in quotes if it has spaces), or --project, or --all")
	case export.Extensions[e.format] == "":
		return fmt.Errorf("--format must be markdown, notes or json, not %q", e.format)
	}
	return nil
}

func (e *exporter) run(command *cobra.Command, args []string, daemon *client.Client) error {
	e.command, e.line = command, newStatusLine(command.ErrOrStderr())
	defer e.line.clear()
	ctx, chats := command.Context(), export.Exporter{Daemon: daemon, Format: e.format, Progress: e}
	chats.FollowSync = func() (mirrorsync.Status, error) { return followSync(command, daemon) }
	if len(args) == 1 {
		return e.oneChat(chats, args[0])
	}
	result, err := chats.ToFolder(ctx, cmp.Or(string(e.out.path), defaultExportFolder), e.project)
	if result == nil {
		return err
	}
	e.line.clear()
	summary := fmt.Sprintf("%s written to %s; %d already up to date.\n", counted(len(result.Written), "chat"), result.Folder, result.UpToDate)
	printErr := printResult(command, result, summary)
	switch {
	case command.Context().Err() != nil:
		return errors.New("interrupted; run the same command to resume the export")
	case err != nil && result.Listed > 0:
		return fmt.Errorf("the export stopped (run the same command to resume it): %w", err)
	case err == nil && len(result.Failed) > 0:
		return fmt.Errorf("%s could not be exported; run the same command to retry only those", counted(len(result.Failed), "chat"))
	}
	return cmp.Or(err, printErr)
}

func (e *exporter) oneChat(chats export.Exporter, name string) error {
	if err := e.out.check(); err != nil {
		return err
	}
	if wantsJSON(e.command) {
		chats.Format = account.FormatJSON
	}
	ctx := e.command.Context()
	pictureFolder := ""
	if e.out.isSet() && chats.Format == export.FormatNotes {
		pictureFolder = filepath.Dir(string(e.out.path))
	}
	document, err := chats.Chat(ctx, pictureFolder, func() (string, error) {
		var found struct{ ID string }
		err := chats.Daemon.Call(ctx, http.MethodGet, "/v1/conversations/find?mirror=true&query="+url.QueryEscape(name), nil, &found)
		return found.ID, err
	})
	if err != nil {
		return err
	}
	e.line.clear()
	if wantsJSON(e.command) || chats.Format == account.FormatJSON && !e.out.isSet() {
		document = asciiJSON(document)
	}
	if e.out.isSet() {
		return e.out.write(document)
	}
	return printText(e.command.OutOrStdout(), string(document))
}

// Show implements export.Progress.
func (e *exporter) Show(doing string) { e.line.show("%s", doing) }

// Warn implements export.Progress.
func (e *exporter) Warn(message string) { e.say("warning: " + message) }

// WaitUntil implements export.Progress.
func (e *exporter) WaitUntil(until time.Time, doing string) error {
	e.say("The site has rate-limited your account. Waiting " + formatDuration(time.Until(until)) + " before continuing.")
	for time.Now().Before(until) {
		e.line.show("Cooling down, %s left: %s", countdown(until), doing)
		if err := sleep.For(e.command.Context(), min(time.Second, time.Until(until))); err != nil {
			return err
		}
	}
	return nil
}

func (e *exporter) say(message string) {
	e.line.clear()
	e.command.PrintErrln(oneLine(message))
}
