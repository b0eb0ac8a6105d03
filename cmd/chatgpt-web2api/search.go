package main

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/mirror"
)

var projectIDInText = regexp.MustCompile(`g-p-[0-9a-fA-F]{32}`)

type searcher struct {
	query                 mirror.Query
	project, since, until string
}

// searchHit is a hit as --json prints it.
type searchHit struct {
	ID           string    `json:"id"`
	Title        string    `json:"title"`
	Link         string    `json:"link"`
	Time         time.Time `json:"time,omitzero"`
	GizmoID      string    `json:"gizmo_id,omitempty"`
	Archived     bool      `json:"archived,omitempty"`
	Deleted      bool      `json:"deleted,omitempty"`
	MessageID    string    `json:"message_id,omitempty"`
	MessageIndex *int      `json:"message_index,omitempty"`
	Role         string    `json:"role,omitempty"`
	Snippet      string    `json:"snippet"`
}

func searchCommand() *cobra.Command {
	var s searcher
	command := withJSON(asRealClient(&cobra.Command{
		Use: "search WORDS...", Short: "Search the titles and messages in the mirror",
		Long: "Find the chats in the mirror that have all the words, the best match first. Quote a phrase.\n" +
			"Everything else is plain text: c++, foo-bar and AND mean themselves. It needs no daemon.",
		Example: `  chatgpt-web2api search sourdough starter
  chatgpt-web2api search "connection reset" --role user --since 2026-01-01
  chatgpt-web2api search -- --force-with-lease`,
		Args: cobra.MinimumNArgs(1), ValidArgsFunction: cobra.NoFileCompletions,
	}, s.run))
	flags := command.Flags()
	flags.StringVar(&s.project, "project", "", "only this project's chats: a name, id or URL")
	flags.StringVar(&s.query.Role, "role", "", "only the messages of user or of assistant")
	flags.StringVar(&s.since, "since", "", "only what was written on or after this day, such as 2026-01-31")
	flags.StringVar(&s.until, "until", "", "only what was written on or before this day")
	flags.IntVar(&s.query.Limit, "limit", 10, "the most chats to show")
	return command
}

func (s *searcher) run(command *cobra.Command, args []string, cfg config.Config) error {
	if err := s.readArguments(args); err != nil {
		return usageError(command, err)
	}
	ctx, db := command.Context(), findMirror(command, cfg)
	var found mirror.Results
	var coverage mirror.Coverage
	err := db.KeepOpen(ctx, func() (err error) {
		if s.query.GizmoID, err = mirroredProject(ctx, db, s.project); err != nil {
			return err
		}
		if found, err = db.Search(ctx, s.query); err != nil {
			return err
		}
		coverage, err = db.Coverage(ctx)
		return err
	})
	if err != nil {
		return err
	}
	return printHits(command, found, coverage)
}

func (s *searcher) readArguments(args []string) error {
	for _, arg := range args {
		// The shell has removed the quotation marks around a phrase.
		if strings.ContainsFunc(strings.TrimSpace(arg), unicode.IsSpace) && !strings.ContainsAny(arg, `"“”`) {
			arg = `"` + arg + `"`
		}
		s.query.Text = strings.TrimSpace(s.query.Text + " " + arg)
	}
	if s.query.Limit < 1 {
		return errors.New("--limit must be at least 1")
	}
	// The message begins with the flag's name.
	if err := s.query.SetDays(s.since, s.until); err != nil {
		return fmt.Errorf("--%s", err.Error())
	}
	return nil
}

// mirroredProject returns the id for a project's id, URL, name, or the part of a name that only it has.
func mirroredProject(ctx context.Context, db mirror.Store, project string) (string, error) {
	if id := projectIDInText.FindString(project); id != "" || project == "" {
		return strings.ToLower(id), nil
	}
	names, err := db.ProjectNames(ctx)
	if err != nil {
		return "", err
	}
	var exact, partly []string
	for id, name := range names {
		if strings.EqualFold(name, project) {
			exact = append(exact, id)
		} else if strings.Contains(strings.ToLower(name), strings.ToLower(project)) {
			partly = append(partly, id)
		}
	}
	if exact == nil {
		exact = partly
	}
	switch slices.Sort(exact); len(exact) {
	case 0:
		return "", errcode.Invalid("project", "the mirror knows no project named %.80q; an export has no project names, so give the project's URL, or run chatgpt-web2api sync", project)
	case 1:
		return exact[0], nil
	}
	return "", errcode.Invalid("project", "several projects match %.80q; give one of these ids: %s", project, strings.Join(exact, ", "))
}

func printHits(command *cobra.Command, found mirror.Results, coverage mirror.Coverage) error {
	hits := []searchHit{}
	var texts []string
	for _, h := range found.Hits {
		hit := searchHit{
			ID: h.ID, Title: h.Title, Link: "https://chatgpt.com/c/" + h.ID, Time: h.Written, GizmoID: h.GizmoID,
			Archived: h.Archived, Deleted: h.Deleted, MessageID: h.MessageID, Role: h.Role, Snippet: h.Snippet,
		}
		if h.MessageID != "" {
			hit.MessageIndex = &h.Index
		}
		hits, texts = append(hits, hit), append(texts, hit.text())
	}
	result := struct {
		Data    []searchHit `json:"data"`
		HasMore bool        `json:"has_more"`
		mirror.Coverage
	}{hits, found.HasMore, coverage}
	if err := printResult(command, result, strings.Join(texts, "\n")); err != nil || wantsJSON(command) {
		return err
	}
	if len(hits) == 0 {
		command.PrintErrln("No chat matches. Words in quotation marks must be together, in that order. To see how old the mirror is, run: chatgpt-web2api mirror status")
	}
	if found.HasMore {
		command.PrintErrln("There are more. To see them, raise --limit.")
	}
	if coverage.Partial {
		command.PrintErrln("warning:", mirrorIsPartial)
	}
	return nil
}

func (h searchHit) text() string {
	title, date, where := oneLine(h.Title), "no date", "in the title"
	if title == "" {
		title = "(no title)"
	}
	if h.Deleted {
		title += " (deleted on the site)"
	}
	if !h.Time.IsZero() {
		date = localTime(h.Time)
	}
	if h.MessageIndex != nil {
		where = fmt.Sprintf("message %d, %s: %s", *h.MessageIndex+1, h.Role, oneLine(h.Snippet))
	}
	return fmt.Sprintf("%s\n  %s  %s\n  %s\n", title, date, h.Link, where)
}
