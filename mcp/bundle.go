package mcp

import (
	"cmp"
	"context"
	"io"
	"path/filepath"
	"slices"
	"time"

	"chatgpt-web2api/internal/bundle"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/files"
	"chatgpt-web2api/internal/turn"
	"chatgpt-web2api/internal/view"
)

// choosingFiles are the arguments of the tools that send local files.
type choosingFiles struct {
	Files       []string `json:"files,omitempty" jsonschema:"Files, folders and globs (**, and ! to exclude) on the daemon's machine, or file ids. Folders and globs honour .gitignore and skip secrets. A follow-up sends only what changed"`
	BaseDir     string   `json:"base_dir,omitempty" jsonschema:"The absolute folder that relative paths in files start from"`
	ResendFiles bool     `json:"resend_files,omitempty" jsonschema:"Send unchanged files too"`
}

// statusDryRun is the status of a call that only reports what it would send.
const statusDryRun turn.Status = "dry_run"

// dryRun is a report whose lists are cut to fit a result.
type dryRun struct {
	bundle.Report
	FileCount   int `json:"file_count"`
	MoreFiles   int `json:"more_files,omitempty" jsonschema:"How many of the smallest files are not listed. max_inline_bytes: 0 lists all"`
	MoreSkipped int `json:"more_skipped,omitempty"`
}

// selectFiles reads the files that a call names, leaving out the one that it will write.
func (c *call) selectFiles(in choosingFiles, outFile string) (*bundle.Selection, error) {
	if in.BaseDir != "" && !filepath.IsAbs(in.BaseDir) {
		return nil, errcode.Invalid("base_dir", "base_dir must be an absolute path; got %.300q", in.BaseDir)
	}
	if in.BaseDir != "" {
		in.BaseDir = filepath.Clean(in.BaseDir)
	}
	return bundle.Select(c.ctx, bundle.Query{
		Patterns: in.Files, BaseDir: in.BaseDir, TakesIDs: true, Omit: []string{filepath.Clean(outFile)},
		Allow: func(path string) (files.LocalFile, error) {
			return c.server.core.LocalFiles.Allow(c.local, "files", path)
		},
	})
}

func (c *call) promptOf(request *turn.Request) bundle.Prompt {
	return bundle.Prompt{System: request.System, Message: request.Message, Limit: func() int {
		// This leaves the call time for its usual wait.
		const lookUpTimeout = 10 * time.Second
		ctx, cancel := context.WithTimeout(c.ctx, lookUpTimeout)
		defer cancel()
		model, err := c.server.core.Models.Get(ctx, bundle.LimitingModel(request.Options.Model, request.Options.Effort))
		if err != nil {
			c.server.log.Debug().Err(err).Msg("a model's limit is not known")
		}
		return model.MaxTokens
	}}
}

// addFiles copies a call's local files to the daemon, so that a queued turn sends
// them as they are now. It returns what the caller should know about them.
func (c *call) addFiles(request *turn.Request, in choosingFiles, outFile string) (warnings []string, _ error) {
	if !slices.ContainsFunc(in.Files, func(name string) bool { return !files.IsID(name) }) {
		request.Options.Files = in.Files
		return nil, nil
	}
	selection, err := c.selectFiles(in, outFile)
	if err == nil {
		err = selection.Check(c.promptOf(request))
	}
	if err != nil {
		return nil, err
	}
	store := c.server.core.Files
	id, err := selection.Keep(func(name string, content io.Reader) (turn.File, error) { return store.Add(name, "", content) })
	if err != nil {
		return nil, err
	}
	request.Bundle, err = bundle.Ref(store, id, in.ResendFiles)
	return selection.Notes(), err
}

func (c *call) dryRun(request turn.Request, in *chatArguments) (out chatResult, err error) {
	request.Session = c.session
	if err := request.Validate(); err != nil {
		return out, err
	}
	selection, err := c.selectFiles(in.choosingFiles, in.OutFile)
	if err != nil {
		return out, err
	}
	prompt := c.promptOf(&request)
	if prompt.Known, err = c.server.core.Engine.KnownFiles(request); err != nil {
		return out, err
	}
	if in.ResendFiles {
		prompt.Known = prompt.Known.WithoutDigests()
	}
	report := selection.Report(prompt)
	out.Turn = view.Turn{Status: statusDryRun, Sent: errcode.SentNo, Warnings: selection.Warnings, Files: []turn.File{}, PromptExact: true}
	out.DryRun = shorten(report, *cmp.Or(in.MaxInlineBytes, new(pageBytes)))
	if in.OutFile != "" {
		out.savedFile, err = c.save(in.OutFile, report.Text)
	}
	return out, err
}

// shorten keeps the largest files and the first skipped ones, in about this many bytes. 0 keeps all.
func shorten(report bundle.Report, bytes int) *dryRun {
	short := &dryRun{Report: report, FileCount: len(report.Files)}
	if bytes == 0 || len(asJSON(report)) <= bytes {
		return short
	}
	short.Skipped = firstWithin(report.Skipped, bytes/3)
	slices.SortStableFunc(short.Files, func(a, b bundle.FileSize) int { return b.Tokens - a.Tokens })
	short.Files = firstWithin(short.Files, bytes-len(asJSON(short.Skipped)))
	short.MoreFiles, short.MoreSkipped = len(report.Files)-len(short.Files), len(report.Skipped)-len(short.Skipped)
	return short
}

func firstWithin[T any](items []T, bytes int) []T {
	for i, item := range items {
		if bytes -= len(asJSON(item)) + 1; bytes < 0 {
			return items[:i]
		}
	}
	return items
}
