package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"chatgpt-web2api/internal/bridge"
	"chatgpt-web2api/internal/client"
	"chatgpt-web2api/internal/sleep"
)

const (
	usualExportFolder = "chatgpt-export"
	// A long chat takes many paced reads.
	exportWaitSeconds = "3600"
	barColumns        = 20
)

var exportExtensions = map[string]string{bridge.FormatMarkdown: ".md", bridge.FormatJSON: ".json"}

type exporter struct {
	project, format, out string
	all                  bool

	command *cobra.Command
	daemon  *client.Client
	line    *statusLine
}

type exportResult struct {
	Folder   string          `json:"folder"`
	Written  []string        `json:"written"`
	UpToDate int             `json:"up_to_date"`
	Failed   []exportFailure `json:"failed"`
}

type exportFailure struct {
	ID    string        `json:"id"`
	Error *bridge.Error `json:"error"`
}

func exportCommand() *cobra.Command {
	var e exporter
	command := withJSON(connected(&cobra.Command{
		Use: "export [CONVERSATION]", Short: "Export one chat, a project or everything",
		Long: "Export one chat (a title, id or address) to standard output, or a project or everything to a folder.\n\n" +
			"A rate limit is waited out. Chats that the folder already has, unchanged, are skipped, so the same\n" +
			"command resumes after an interruption, and later brings the folder up to date.",
		Example: `  chatgpt-web2api export "Trip plan" > trip.md
  chatgpt-web2api export --project Notes --out notes
  chatgpt-web2api export --all --format json`,
		Args: e.checkArguments, ValidArgsFunction: cobra.NoFileCompletions,
	}, e.run))
	flags := command.Flags()
	flags.StringVar(&e.project, "project", "", "export this project's chats: a name, id or address")
	flags.BoolVar(&e.all, "all", false, "export every chat, archived ones and those in projects included")
	flags.StringVar(&e.format, "format", bridge.FormatMarkdown, "markdown or json")
	flags.StringVarP(&e.out, "out", "o", "", "the `folder` for --project or --all (default \""+usualExportFolder+"\")")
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
	case exportExtensions[e.format] == "":
		return fmt.Errorf("--format must be markdown or json, not %q", e.format)
	case len(args) == 1 && e.out != "":
		return errors.New("one conversation goes to standard output; redirect that in place of --out")
	}
	return nil
}

func (e *exporter) run(command *cobra.Command, args []string, daemon *client.Client) error {
	e.command, e.daemon, e.line = command, daemon, newStatusLine(command.ErrOrStderr())
	defer e.line.clear()
	if len(args) == 1 {
		return e.printChat(args[0])
	}
	folder, err := openExportFolder(cmp.Or(e.out, usualExportFolder), exportExtensions[e.format])
	if err != nil {
		return err
	}
	result := exportResult{Folder: folder.path, Written: []string{}, Failed: []exportFailure{}}
	chats, err := e.chats()
	if err == nil {
		err = e.save(chats, folder, &result)
	}
	e.line.clear()
	summary := fmt.Sprintf("%s written to %s; %d already up to date.\n", counted(len(result.Written), "chat"), folder.path, result.UpToDate)
	printErr := printResult(command, result, summary)
	switch {
	case command.Context().Err() != nil:
		return errors.New("interrupted; the same command resumes the export")
	case err != nil && len(chats) > 0:
		return fmt.Errorf("the export stopped, and the same command resumes it: %w", err)
	case err == nil && len(result.Failed) > 0:
		return fmt.Errorf("%s could not be exported; the same command tries only those again", counted(len(result.Failed), "chat"))
	}
	return cmp.Or(err, printErr)
}

func (e *exporter) printChat(name string) error {
	if wantsJSON(e.command) {
		e.format = bridge.FormatJSON
	}
	var id string
	err := e.patiently("Finding the conversation", func(bool) (err error) {
		id, err = findConversation(e.command.Context(), e.daemon, name)
		return err
	})
	if err != nil {
		return err
	}
	document, _, err := e.read("Reading the conversation", id)
	if err != nil {
		return err
	}
	e.line.clear()
	return printText(e.command.OutOrStdout(), string(document))
}

// chats lists what is to be exported. Projects are listed too, since the
// account's own list need not hold their chats.
func (e *exporter) chats() (chats []bridge.ConversationSummary, err error) {
	lists := []url.Values{{"project_id": {e.project}}}
	if e.all {
		projects, err := readWhole[bridge.Project](e, "projects", url.Values{})
		if err != nil {
			return nil, err
		}
		lists = []url.Values{{}, {"archived": {"true"}}}
		for _, project := range projects {
			lists = append(lists, url.Values{"project_id": {project.ID}})
		}
	}
	seen := map[string]bool{}
	for _, query := range lists {
		listed, err := readWhole[bridge.ConversationSummary](e, "conversations", query)
		if err != nil {
			return nil, err
		}
		for _, chat := range listed {
			if !seen[chat.ID] {
				seen[chat.ID], chats = true, append(chats, chat)
			}
		}
	}
	return chats, nil
}

func readWhole[T any](e *exporter, what string, query url.Values) (items []T, err error) {
	query.Set("limit", "100")
	query.Set("wait", exportWaitSeconds)
	for more := true; more; {
		var page listing[T]
		query.Set("offset", strconv.Itoa(len(items)))
		query.Set("fresh", strconv.FormatBool(len(items) == 0))
		err := e.patiently(fmt.Sprintf("Listing the %s (%d so far)", what, len(items)), func(bool) error {
			return e.daemon.Call(e.command.Context(), http.MethodGet, "/v1/"+what+"?"+query.Encode(), nil, &page)
		})
		if err != nil {
			return nil, err
		}
		items, more = append(items, page.Data...), page.HasMore
	}
	return items, nil
}

func (e *exporter) save(chats []bridge.ConversationSummary, folder *exportFolder, result *exportResult) error {
	wanted := slices.DeleteFunc(slices.Clone(chats), folder.isCurrent)
	result.UpToDate = len(chats) - len(wanted)
	for i, chat := range wanted {
		done := result.UpToDate + i
		filled := barColumns * done / len(chats)
		bar := fmt.Sprintf("[%s%s] %d/%d", strings.Repeat("#", filled), strings.Repeat("-", barColumns-filled), done, len(chats))
		document, readAt, err := e.read(bar+" "+chat.Title, chat.ID)
		if failure, ok := errors.AsType[*bridge.Error](err); ok && concernsOneChat(failure) {
			result.Failed = append(result.Failed, exportFailure{chat.ID, failure})
			e.say(fmt.Sprintf("warning: %s (%s): %s", chat.Title, chat.ID, failure.Message))
			continue
		}
		if err != nil {
			return err
		}
		name, err := folder.write(chat, document, readAt)
		if err != nil {
			return err
		}
		result.Written = append(result.Written, name)
	}
	return nil
}

func concernsOneChat(failure *bridge.Error) bool {
	return slices.Contains([]bridge.Class{bridge.ClassNotFound, bridge.ClassBadRequest, bridge.ClassSite}, failure.Code.Class())
}

// read returns a whole chat, and a moment at which the site had no more of it.
func (e *exporter) read(doing, id string) (document []byte, readAt time.Time, err error) {
	if err := bridge.CheckConversationID(id); err != nil {
		return nil, readAt, err
	}
	err = e.patiently(doing, func(again bool) error {
		// Asked again, the daemon goes on from the pages that it has read.
		query := url.Values{"format": {e.format}, "wait": {exportWaitSeconds}, "fresh": {strconv.FormatBool(!again)}}
		response, err := e.daemon.Open(e.command.Context(), http.MethodGet, "/v1/conversations/"+id+"/export?"+query.Encode(), nil)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		age, err := strconv.Atoi(response.Header.Get("Age"))
		if err != nil {
			return fmt.Errorf("the age of the daemon's copy: %w", err)
		}
		readAt = time.Now().Add(-time.Duration(age) * time.Second)
		document, err = io.ReadAll(response.Body)
		return err
	})
	return document, readAt, err
}

// patiently repeats a read once a rate limit's cooldown has ended. It cannot
// hammer the site: a limit that returns opens the breaker, which is another error.
func (e *exporter) patiently(doing string, read func(again bool) error) error {
	for again := false; ; again = true {
		e.line.show("%s", doing)
		err := read(again)
		if !bridge.CodeRateLimited.Is(err) {
			return err
		}
		until := time.Now().Add(time.Duration(max(1, bridge.AsError(err).RetryAfter())) * time.Second)
		e.say("The site has rate-limited the account. Waiting " + spell(time.Until(until)) + ", then going on.")
		for time.Now().Before(until) {
			e.line.show("Cooling down, %s left: %s", countdown(until), doing)
			if err := sleep.For(e.command.Context(), min(time.Second, time.Until(until))); err != nil {
				return err
			}
		}
	}
}

func (e *exporter) say(message string) {
	e.line.clear()
	e.command.PrintErrln(oneLine(message))
}
