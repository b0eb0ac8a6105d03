package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"chatgpt-web2api/internal/bundle"
	"chatgpt-web2api/internal/client"
	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/models"
	"chatgpt-web2api/internal/turn"
)

func (o *askOptions) selectFiles(ctx context.Context, cfg config.Config, patterns []string) (*bundle.Selection, error) {
	folder, err := os.Getwd()
	if err != nil && len(patterns) > 0 {
		return nil, err
	}
	query := bundle.Query{BaseDir: folder}
	for _, ours := range []string{string(o.out.path), string(o.saveFiles.path), cfg.StateDir, cfg.UserDataDir} {
		if absolute, err := filepath.Abs(ours); err == nil && ours != "" {
			query.Omit = append(query.Omit, absolute)
		}
	}
	for _, pattern := range patterns {
		name := strings.TrimPrefix(pattern, "!")
		expanded, err := config.ExpandHome(name)
		if err != nil {
			return nil, errcode.Invalid("file", "--file: %v", err)
		}
		query.Patterns = append(query.Patterns, strings.TrimSuffix(pattern, name)+expanded)
	}
	return bundle.Select(ctx, query)
}

// promptOf looks the model's limit up only if there is a daemon to ask.
func (o *askOptions) promptOf(ctx context.Context, daemon *client.Client, message string) bundle.Prompt {
	return bundle.Prompt{System: o.system, Message: message, Limit: func() int {
		var model models.Info
		path := "/v1/models/" + url.PathEscape(bundle.LimitingModel(o.model, o.effort)) + "?wait=10"
		if daemon == nil || daemon.Call(ctx, http.MethodGet, path, nil, &model) != nil {
			return 0
		}
		return model.MaxTokens
	}}
}

// upload gives the daemon the files, unless they cannot fit, and returns their bundle's id.
func (o *askOptions) upload(command *cobra.Command, daemon *client.Client, selection *bundle.Selection, message string) (string, error) {
	ctx := command.Context()
	if err := selection.Check(o.promptOf(ctx, daemon, message)); err != nil {
		return "", err
	}
	for _, note := range selection.Notes() {
		command.PrintErrln("warning:", oneLine(note))
	}
	return selection.Keep(func(name string, content io.Reader) (turn.File, error) {
		id, err := daemon.UploadContent(ctx, name, "user_data", content)
		return turn.File{ID: id}, err
	})
}

// dryRun reports what would be sent. daemon is nil if none is running.
func (o *askOptions) dryRun(command *cobra.Command, daemon *client.Client, selection *bundle.Selection, message string) error {
	ctx := command.Context()
	prompt := o.promptOf(ctx, daemon, message)
	if daemon == nil && (o.continueLast || o.conversation != "") {
		selection.Warnings = append(selection.Warnings, "the daemon is not running, so this includes files that the conversation may have already")
	} else if id, err := o.findConversation(command, daemon); err != nil {
		return err
	} else if id != "" {
		if err := daemon.Call(ctx, http.MethodGet, "/v1/sent-files?conversation_id="+url.QueryEscape(id), nil, &prompt.Known); err != nil {
			return err
		}
	}
	if o.resendFiles {
		prompt.Known = prompt.Known.WithoutDigests()
	}
	report := selection.Report(prompt)
	for _, warning := range selection.Warnings {
		command.PrintErrln("warning:", oneLine(warning))
	}
	if o.out.isSet() {
		if err := o.out.write([]byte(report.Text)); err != nil {
			return err
		}
	}
	return printResult(command, report, describeReport(&report))
}

func describeReport(report *bundle.Report) string {
	var text strings.Builder
	rows := [][]string{{"TOKENS", "BYTES", "SENT AS", "FILE"}}
	for _, file := range report.Files {
		count := strconv.Itoa(file.Tokens)
		if file.Tokens == 0 && file.Bytes > 0 {
			count = "-"
		}
		rows = append(rows, []string{count, strconv.FormatInt(file.Bytes, 10), file.As, file.Path})
	}
	if len(report.Files) > 0 {
		text.WriteString(table(rows...) + "\n")
	}
	for _, skipped := range report.Skipped {
		fmt.Fprintf(&text, "Skipped: %s (%s)\n", oneLine(skipped.Path), skipped.Reason)
	}
	for _, path := range report.Removed {
		fmt.Fprintf(&text, "Removed: %s\n", oneLine(path))
	}
	about, limit := "", "the model's limit"
	if report.Estimated {
		about = "about "
	}
	if report.LimitAssumed {
		limit = "an assumed limit"
	}
	fmt.Fprintf(&text, "Total: %s, and %s%d tokens with the prompt.\n", counted(len(report.Files), "file"), about, report.Tokens)
	if report.Fits {
		fmt.Fprintf(&text, "It fits %s of %d tokens.\n", limit, report.Limit)
	} else {
		fmt.Fprintf(&text, "It does not fit: %s.\n", oneLine(report.Problem))
	}
	return text.String() + "Nothing was sent.\n"
}
