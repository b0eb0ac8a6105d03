package main

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"chatgpt-web2api/internal/account"
	"chatgpt-web2api/internal/client"
	"chatgpt-web2api/internal/paging"
)

// listing is one page of a REST list.
type listing[T any] struct {
	Data []T `json:"data"`
	paging.Position
	Source string `json:"source"`
}

// printListing prints a list as a table, or as the daemon gave it.
func printListing[T any](command *cobra.Command, daemon *client.Client, path, what string, header []string, row func(T) []string) error {
	line := newStatusLine(command.ErrOrStderr())
	line.show("Reading the %s", what)
	var reply json.RawMessage
	err := daemon.Call(command.Context(), http.MethodGet, path, nil, &reply)
	line.clear()
	var page listing[T]
	if err == nil {
		err = json.Unmarshal(reply, &page)
	}
	if err != nil {
		return err
	}
	rows := [][]string{header}
	for _, item := range page.Data {
		rows = append(rows, row(item))
	}
	if len(page.Data) == 0 && !wantsJSON(command) {
		command.PrintErrf("There are no %s.\n", what)
		return nil
	}
	if err := printResult(command, reply, table(rows...)); err != nil {
		return err
	}
	switch {
	case page.Partial && page.Source == "mirror":
		command.PrintErrln("warning: the mirror lacks some chats; run chatgpt-web2api sync, or add --fresh to ask the site")
	case page.Partial:
		gap := page.Gap.Errorf("this is only part of the %s", what)
		if page.RetryAfter > 0 {
			gap.RetryAt = time.Now().Add(time.Duration(page.RetryAfter) * time.Second)
		}
		return gap
	case wantsJSON(command):
	case page.Stale:
		command.PrintErrf("warning: this list is %s old, because the site cannot be read now (%s)\n", formatSeconds(page.AgeSeconds), page.Gap)
	case page.HasMore:
		command.PrintErrln("There are more. To see them, raise --limit.")
	}
	return nil
}

// accountListing is a command that lists something of the account.
func accountListing(command *cobra.Command, run func(*cobra.Command, []string, *client.Client, url.Values) error) *cobra.Command {
	fresh := command.Flags().Bool("fresh", false, "skip the cache and read from the site")
	return withJSON(connected(command, func(command *cobra.Command, args []string, daemon *client.Client) error {
		return run(command, args, daemon, url.Values{"fresh": {strconv.FormatBool(*fresh)}})
	}))
}

func conversationsCommand() *cobra.Command {
	var limit int
	var project string
	var archived bool
	command := accountListing(&cobra.Command{
		Use: "conversations [SEARCH...]", Short: "List your chats, or search them", ValidArgsFunction: cobra.NoFileCompletions,
	}, func(command *cobra.Command, args []string, daemon *client.Client, query url.Values) error {
		path, what := "/v1/conversations?", "conversations"
		query.Set("limit", strconv.Itoa(limit))
		query.Set("project_id", project)
		switch {
		case len(args) == 0:
			query.Set("archived", strconv.FormatBool(archived))
		case archived:
			return usageError(command, errors.New("a search covers archived chats too; leave out --archived"))
		default:
			path, what = "/v1/conversations/search?", "matching conversations"
			query.Set("query", strings.Join(args, " "))
		}
		return printListing(command, daemon, path+query.Encode(), what, []string{"ID", "UPDATED", "TITLE"},
			func(chat account.ConversationSummary) []string {
				updated := "-"
				if at, err := time.Parse(time.RFC3339, chat.UpdateTime); err == nil {
					updated = localTime(at)
				}
				return []string{chat.ID, updated, chat.Title}
			})
	})
	command.Flags().IntVarP(&limit, "limit", "n", 20, "how many to list")
	command.Flags().StringVar(&project, "project", "", "list only this project's chats: a name, id or URL")
	command.Flags().BoolVar(&archived, "archived", false, "list the archived chats")
	return command
}

func projectsCommand() *cobra.Command {
	return accountListing(&cobra.Command{Use: "projects", Short: "List your projects", Args: cobra.NoArgs},
		func(command *cobra.Command, _ []string, daemon *client.Client, query url.Values) error {
			return printListing(command, daemon, "/v1/projects?"+query.Encode(), "projects", []string{"ID", "NAME"},
				func(project account.Project) []string { return []string{project.ID, project.Name} })
		})
}

func memoriesCommand() *cobra.Command {
	return accountListing(&cobra.Command{Use: "memories", Short: "List your saved memories", Args: cobra.NoArgs},
		func(command *cobra.Command, _ []string, daemon *client.Client, query url.Values) error {
			return printListing(command, daemon, "/v1/memories?"+query.Encode(), "memories", []string{"ID", "MEMORY"},
				func(memory account.Memory) []string { return []string{memory.ID, memory.Content} })
		})
}
