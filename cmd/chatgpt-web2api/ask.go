package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/google/uuid"
	"github.com/spf13/cobra"

	"chatgpt-web2api/internal/bundle"
	"chatgpt-web2api/internal/client"
	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/plaintext"
	"chatgpt-web2api/internal/turn"
	"chatgpt-web2api/internal/view"
)

const (
	// askPrefix starts the id of a turn that was given no name.
	askPrefix = "ask-"
	// askOrigin marks this command's turns, so that --continue can tell them from other callers' turns.
	askOrigin = "ask"
)

type askOptions struct {
	model, effort, project, conversation, system, name, mode, gpt string
	apps                                                          []string
	temporary, webSearch, deepResearch, image, requireModel       bool
	continueLast, detach, isDryRun, resendFiles                   bool
	files                                                         fileFlag
	promptFile                                                    pathFlag
	out                                                           outFile
	saveFiles                                                     saveFolder
}

func askCommand() *cobra.Command {
	var o askOptions
	command := withJSON(asClient(&cobra.Command{
		Use: "ask [PROMPT...]", Short: "Send a prompt and stream the answer",
		Long: "Send a prompt and stream the answer.\n\n" +
			"The prompt is the arguments, or standard input when there are none. An argument \"-\" stands for standard input.\n" +
			"With --prompt-file, the file's text follows the arguments. --prompt-file and --out keep text away from the console's code page.\n" +
			"Your prompt is never sent twice: if the daemon restarts, the command finds the same turn again.\n" +
			"Ctrl-C cancels a prompt that is still queued. If it was already sent, you can get the answer later.",
		Example: `  chatgpt-web2api ask "Why is the sky blue?"
  git diff | chatgpt-web2api ask "Review this change:" -
  chatgpt-web2api ask --file report.pdf "Summarise this"
  chatgpt-web2api ask "Review this" --file src --file '!*_test.go' --dry-run
  chatgpt-web2api ask "Review this" --file 'src/**/*.go' --detach --name review
  chatgpt-web2api ask --prompt-file question.txt --out answer.md
  chatgpt-web2api ask --continue "Shorter, please"`,
		ValidArgsFunction: cobra.NoFileCompletions,
	}, o.run))
	flags := command.Flags()
	flags.BoolVar(&o.resendFiles, "resend-files", false, "send all the files, even those that the chat has already")
	flags.BoolVar(&o.isDryRun, "dry-run", false, "send nothing, and list the files and their tokens; --out gets the exact prompt")
	flags.Var(&o.promptFile, "prompt-file", "read the prompt from this file: UTF-8, or UTF-16 with a byte order mark")
	o.out.addFlag(command, outUsage)
	flags.StringVarP(&o.model, "model", "m", "", "the model (default: default_model, or the one that you chose on the site)")
	flags.StringVar(&o.effort, "effort", "", "the reasoning effort")
	flags.StringVar(&o.project, "project", "", "start the chat in this project: a name, id or URL")
	flags.StringVar(&o.conversation, "conversation", "", "continue this chat: a title, id or URL, or a turn in it")
	flags.BoolVar(&o.continueLast, "continue", false, "continue the chat that your last ask used")
	flags.StringVar(&o.system, "system", "", "instructions to type above the prompt")
	flags.BoolVar(&o.temporary, "temporary", false, "use a chat that the site does not save")
	flags.BoolVar(&o.webSearch, "web-search", false, "search the web")
	flags.BoolVar(&o.deepResearch, "deep-research", false, "get a deep research report, which takes minutes")
	flags.BoolVar(&o.image, "image", false, "make a picture")
	flags.StringArrayVar(&o.apps, "app", nil, "use the connected app with this `name`; may be repeated")
	flags.StringVar(&o.mode, "mode", "", "chat or work, for a new chat")
	flags.StringVar(&o.gpt, "gpt", "", "start the chat with the custom GPT that has this `id`")
	flags.BoolVar(&o.requireModel, "require-model", false, "fail if the site answers with another model")
	flags.BoolVar(&o.detach, "detach", false, "print the turn's id and return; the turn waits out any limit")
	flags.StringVar(&o.name, "name", "", "the turn's id; repeating the command with it never sends twice")
	o.saveFiles.addFlag(command)
	o.files.addFlag(command)
	command.MarkFlagsMutuallyExclusive("continue", "conversation")
	command.MarkFlagsMutuallyExclusive("web-search", "deep-research", "image")
	return command
}

func (o *askOptions) run(command *cobra.Command, args []string, cfg config.Config) error {
	if err := o.check(command); err != nil {
		return err
	}
	daemon, err := client.Connect(command.Context(), cfg)
	if err != nil && (!o.isDryRun || !client.Unreachable(err)) {
		return err
	}
	patterns, words := o.files.split(command, args)
	prompt, err := readPrompt(command, words, string(o.promptFile))
	if err != nil {
		return err
	}
	selection, err := o.selectFiles(command.Context(), cfg, patterns)
	if err != nil {
		return err
	}
	if o.isDryRun {
		return o.dryRun(command, daemon, selection, prompt)
	}
	if err := o.saveFiles.prepare(); err != nil {
		return err
	}
	p := newTurnPrinter(command, cfg, o.out, cmp.Or(o.name, askPrefix+strings.ReplaceAll(uuid.NewString(), "-", "")[:16]))
	if p.request, err = o.request(command, daemon, selection, prompt); err != nil {
		return err
	}
	p.request["operation_id"], p.ours, p.detach, p.folder = p.operationID, true, o.detach, o.saveFiles
	return p.run(daemon)
}

func (o *askOptions) check(command *cobra.Command) error {
	switch {
	case o.detach && !o.isDryRun && (o.out.isSet() || o.saveFiles.path != ""):
		return usageError(command, errors.New("with --detach there is no answer to save yet; give --out or --save-files to turns show"))
	case o.name == lastTurn:
		return usageError(command, errors.New("--name cannot be last, which means the newest turn"))
	case !utf8.ValidString(o.system):
		return usageError(command, errors.New("--system is not UTF-8 text"))
	}
	return o.out.check()
}

// readPrompt reads standard input only when asked to: a script's own input is
// not a prompt, and one that is left open would never end.
func readPrompt(command *cobra.Command, args []string, file string) (prompt string, err error) {
	if len(args) == 0 && file == "" {
		args = []string{"-"}
	}
	for i, arg := range args {
		if i > 0 && (arg == "-" || args[i-1] == "-") {
			prompt += "\n\n"
		} else if i > 0 {
			prompt += " "
		}
		if arg == "-" {
			if arg, err = readInput(command); err != nil {
				return "", err
			}
		}
		prompt += arg
	}
	if file != "" {
		text, err := readPromptFile(file)
		if err != nil {
			return "", errcode.Invalid("prompt-file", "--prompt-file: %v", err)
		}
		if prompt != "" {
			prompt += "\n\n"
		}
		prompt += text
	}
	if strings.TrimSpace(prompt) == "" {
		return "", usageError(command, errors.New("the prompt is empty"))
	}
	// JSON would put U+FFFD in place of the bad bytes. NUL is a sign of UTF-16 with no byte order mark.
	if !utf8.ValidString(prompt) || strings.ContainsRune(prompt, 0) {
		return "", usageError(command, errors.New("the prompt is not UTF-8 text; save it as UTF-8, or as UTF-16 with a byte order mark, or attach it with --file"))
	}
	return prompt, nil
}

func readInput(command *cobra.Command) (string, error) {
	if isTerminal(command.InOrStdin()) {
		command.PrintErrln("Type the prompt, then Ctrl-D on a line of its own (on Windows, Ctrl-Z and Enter).")
	}
	input, release := interruptible(command.Context(), command.InOrStdin())
	defer release()
	return readText(input)
}

func readPromptFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := readText(file)
	if err == nil && strings.TrimSpace(text) == "" {
		err = fmt.Errorf("%s is empty", path)
	}
	return text, err
}

func readText(input io.Reader) (string, error) {
	text, err := io.ReadAll(plaintext.NewReader(input))
	return strings.TrimRight(string(text), "\r\n"), err
}

// request finds the conversation and uploads the files, and returns the chat completion to submit.
func (o *askOptions) request(command *cobra.Command, daemon *client.Client, selection *bundle.Selection, prompt string) (object, error) {
	conversationID, err := o.findConversation(command, daemon)
	bundleID := ""
	if err == nil && len(selection.Files) > 0 {
		bundleID, err = o.upload(command, daemon, selection, prompt)
	}
	if err != nil {
		return nil, err
	}
	messages := []object{{"role": "user", "content": prompt}}
	if o.system != "" {
		messages = slices.Insert(messages, 0, object{"role": "system", "content": o.system})
	}
	// The user has named the conversation, which is all that require_confirm asks.
	// A user who is waiting hears of a limit at once.
	return object{
		"messages": messages, "wait": false, "unattended": o.detach, "confirm": true, "origin": askOrigin,
		"model": o.model, "reasoning_effort": o.effort, "require_model": o.requireModel,
		"conversation_id": conversationID, "project_id": o.project, "gpt_id": o.gpt, "mode": o.mode, "temporary": o.temporary,
		"web_search": o.webSearch, "deep_research": o.deepResearch, "image": o.image, "apps": o.apps,
		"bundle": bundleID, "resend_files": o.resendFiles,
	}, nil
}

// findConversation returns "" for a new chat.
func (o *askOptions) findConversation(command *cobra.Command, daemon *client.Client) (string, error) {
	switch {
	case o.continueLast:
		return lastAsked(command.Context(), daemon)
	case o.conversation == "":
		return "", nil
	}
	line := newStatusLine(command.ErrOrStderr())
	line.show("Finding the conversation")
	defer line.clear()
	return conversationNamed(command.Context(), daemon, o.conversation)
}

func findConversation(ctx context.Context, daemon *client.Client, name string) (string, error) {
	var found struct{ ID string }
	err := daemon.Call(ctx, http.MethodGet, "/v1/conversations/find?query="+url.QueryEscape(name), nil, &found)
	return found.ID, err
}

// lastAsked skips prompts that were not sent. It fails if the last sent prompt has no known chat.
func lastAsked(ctx context.Context, daemon *client.Client) (conversationID string, err error) {
	for query := (url.Values{"limit": {"50"}}); ; {
		var turns listing[view.ListedTurn]
		if err := daemon.Call(ctx, http.MethodGet, "/v1/turns?"+query.Encode(), nil, &turns); err != nil {
			return "", err
		}
		for _, t := range turns.Data {
			query.Set("after", t.OperationID)
			switch {
			case t.Origin != askOrigin && !strings.HasPrefix(t.OperationID, askPrefix), t.Status.Ended() && t.Sent == errcode.SentNo:
			case t.ConversationID == "":
				return "", errcode.Invalid("continue", "your last ask, %s, is %s and has no conversation; wait for it, or give --conversation", t.OperationID, t.Status)
			default:
				return t.ConversationID, nil
			}
		}
		if !turns.HasMore {
			return "", errcode.Invalid("continue", "there is no earlier ask to continue; leave out --continue, or give --conversation")
		}
	}
}

// interrupted cancels the turn if it is still queued, and tells the user what happened to it.
func (p *turnPrinter) interrupted() error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(p.command.Context()), replyTimeout)
	defer cancel()
	var t view.Turn
	daemon, err := client.Connect(ctx, p.config)
	if err == nil {
		err = daemon.Call(ctx, http.MethodGet, client.TurnPath(p.operationID)+"?collect=false", nil, &t)
	}
	if err == nil && p.ours && t.Status == turn.Queued {
		err = daemon.Call(ctx, http.MethodPost, client.TurnPath(p.operationID)+"/cancel?collect=false&wait=10", nil, &t)
	}
	outcome := ""
	switch id := p.operationID; {
	case errcode.NotFound.Is(err):
		outcome = "the prompt never reached the daemon, and was not sent"
	case err != nil:
		outcome = "the daemon did not answer, so the prompt may have been sent, or may be sent when the daemon restarts.\n" + howToCollect(id)
	case !t.Status.Ended():
		outcome = fmt.Sprintf("the turn is %s (sent: %s) and continues.\n%s\nTo stop it:        chatgpt-web2api turns cancel %s", t.Status, t.Sent, howToCollect(id), id)
	case t.Sent == errcode.SentNo:
		outcome = "the prompt was cancelled, and not sent"
	default:
		outcome = fmt.Sprintf("the turn is %s (sent: %s).\n%s", t.Status, t.Sent, howToCollect(id))
	}
	return &exitError{errors.New("interrupted: " + outcome), exitInterrupted}
}

func howToCollect(operationID string) string {
	return "To get the answer: chatgpt-web2api turns show " + operationID
}
