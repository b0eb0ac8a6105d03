package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/google/uuid"
	"github.com/spf13/cobra"

	"chatgpt-web2api/internal/client"
	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/plaintext"
	"chatgpt-web2api/internal/turn"
	"chatgpt-web2api/internal/view"
)

// askPrefix starts the ids of this command's turns, so that --continue can tell them from other callers' turns.
const askPrefix = "ask-"

type askOptions struct {
	model, effort, project, conversation string
	files                                []string
	continueLast                         bool
	promptFile                           pathFlag
	out                                  outFile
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
  chatgpt-web2api ask --prompt-file question.txt --out answer.md
  chatgpt-web2api ask --continue "Shorter, please"`,
		ValidArgsFunction: cobra.NoFileCompletions,
	}, o.run))
	flags := command.Flags()
	flags.StringArrayVarP(&o.files, "file", "f", nil, "attach the file at this `path`; may be repeated")
	flags.Var(&o.promptFile, "prompt-file", "read the prompt from this file: UTF-8, or UTF-16 with a byte order mark")
	o.out.addFlag(command, outUsage)
	flags.StringVarP(&o.model, "model", "m", "", "the model (default: default_model, or the one that you chose on the site)")
	flags.StringVar(&o.effort, "effort", "", "the reasoning effort")
	flags.StringVar(&o.project, "project", "", "start the chat in this project: a name, id or URL")
	flags.StringVar(&o.conversation, "conversation", "", "continue this chat: a title, id or URL")
	flags.BoolVar(&o.continueLast, "continue", false, "continue the chat that your last ask used")
	command.MarkFlagsMutuallyExclusive("continue", "conversation")
	return command
}

func (o *askOptions) run(command *cobra.Command, args []string, cfg config.Config) error {
	daemon, err := client.Connect(command.Context(), cfg)
	if err != nil {
		return err
	}
	prompt, err := readPrompt(command, args, string(o.promptFile))
	if err == nil {
		err = o.out.check()
	}
	if err != nil {
		return err
	}
	p := newTurnPrinter(command, cfg, o.out, askPrefix+strings.ReplaceAll(uuid.NewString(), "-", "")[:16])
	p.request, err = o.request(command.Context(), daemon, p.line, prompt)
	p.line.clear()
	if err != nil {
		return err
	}
	p.request["operation_id"], p.ours = p.operationID, true
	return p.run(daemon)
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
func (o *askOptions) request(ctx context.Context, daemon *client.Client, line *statusLine, prompt string) (_ map[string]any, err error) {
	conversationID := ""
	if o.continueLast {
		conversationID, err = lastAsked(ctx, daemon)
	} else if o.conversation != "" {
		line.show("Finding the conversation")
		conversationID, err = findConversation(ctx, daemon, o.conversation)
	}
	if err != nil {
		return nil, err
	}
	parts := []any{map[string]string{"type": "text", "text": prompt}}
	for _, path := range o.files {
		line.show("Reading %s", path)
		path, err := config.ExpandHome(path)
		if err != nil {
			return nil, errcode.Invalid("file", "--file: %v", err)
		}
		id, err := daemon.Upload(ctx, path)
		if err != nil {
			return nil, err
		}
		parts = append(parts, map[string]any{"type": "file", "file": map[string]string{"file_id": id}})
	}
	// The user has named the conversation, which is all that require_confirm asks.
	// The user is waiting too, and so hears of a limit at once.
	request := map[string]any{
		"messages": []any{map[string]any{"role": "user", "content": parts}}, "wait": false, "unattended": false, "confirm": true,
	}
	for name, value := range map[string]string{"model": o.model, "reasoning_effort": o.effort, "project_id": o.project, "conversation_id": conversationID} {
		if value != "" {
			request[name] = value
		}
	}
	return request, nil
}

func findConversation(ctx context.Context, daemon *client.Client, name string) (string, error) {
	var found struct{ ID string }
	err := daemon.Call(ctx, http.MethodGet, "/v1/conversations/find?query="+url.QueryEscape(name), nil, &found)
	return found.ID, err
}

// lastAsked skips prompts that were not sent. It fails if the last sent prompt has no known chat.
func lastAsked(ctx context.Context, daemon *client.Client) (conversationID string, err error) {
	for query := (url.Values{"limit": {"50"}}); ; {
		var turns listing[view.Turn]
		if err := daemon.Call(ctx, http.MethodGet, "/v1/turns?"+query.Encode(), nil, &turns); err != nil {
			return "", err
		}
		for _, t := range turns.Data {
			query.Set("after", t.OperationID)
			switch {
			case !strings.HasPrefix(t.OperationID, askPrefix), t.Status.Ended() && t.Sent == errcode.SentNo:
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
