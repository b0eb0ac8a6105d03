package bridge

import (
	"cmp"
	"slices"
	"strings"

	"chatgpt-web2api/internal/chatgpt"
)

// AutoModel leaves the page's picker alone.
const AutoModel = "auto"

// The values of Options.Mode.
const (
	ModeChat = "chat"
	ModeWork = "work"
)

const (
	// Reports of the site's limit differ; this is the highest.
	maxFilesPerPrompt = 20
	maxApps           = 10
)

// Options are a request's choices. They are stored with its turn.
type Options struct {
	// Project is an id or a name.
	Project string `json:"project,omitempty"`
	// GPTID starts the chat with a custom GPT.
	GPTID string `json:"gpt_id,omitempty"`
	// IfLastMessageID refuses the send when the conversation ends otherwise.
	IfLastMessageID string `json:"if_last_message_id,omitempty"`

	// Model and Effort are as the caller wrote them; aliases are resolved here.
	Model  string `json:"model,omitempty"`
	Effort string `json:"effort,omitempty"`
	// RequireModel fails the turn unless the model asked for is the one that answers.
	RequireModel bool `json:"require_model,omitempty"`

	// Mode is ModeChat when empty. It applies to a new conversation.
	Mode         string   `json:"mode,omitempty"`
	Temporary    bool     `json:"temporary,omitempty"`
	WebSearch    bool     `json:"web_search,omitempty"`
	DeepResearch bool     `json:"deep_research,omitempty"`
	Image        bool     `json:"image,omitempty"`
	Apps         []string `json:"apps,omitempty"`

	// Files are ids that AddFile gave.
	Files []string `json:"files,omitempty"`
	// Hold leaves the prompt in the composer until SendHeld or Cancel.
	Hold bool `json:"hold,omitempty"`
}

func (o *Options) validate() error {
	switch {
	case o.GPTID != "" && !chatgpt.IsGPTID(o.GPTID):
		return Invalid("gpt_id", "gpt_id must be g- followed by letters and digits; got %.80q", o.GPTID)
	case o.GPTID != "" && o.Project != "":
		return Invalid("gpt_id", "a chat is with a GPT or in a project, not both")
	case o.Mode != "" && o.Mode != ModeChat && o.Mode != ModeWork:
		return Invalid("mode", "mode must be chat or work; got %.40q", o.Mode)
	case o.Effort != "" && TierNamed(o.Effort) == "":
		return Invalid("reasoning_effort", "reasoning_effort must be one of none, minimal, instant, low, medium, high, xhigh and pro; got %.40q", o.Effort)
	case o.DeepResearch && (o.WebSearch || o.Image) || o.WebSearch && o.Image:
		return Invalid("", "a prompt takes one of web_search, deep_research and image")
	case len(o.Apps) > maxApps || slices.ContainsFunc(o.Apps, func(app string) bool { return strings.TrimSpace(app) == "" }):
		return Invalid("apps", "apps must be up to %d names, none empty", maxApps)
	case len(o.Files) > maxFilesPerPrompt:
		return Invalid("files", "a prompt takes up to %d files; got %d", maxFilesPerPrompt, len(o.Files))
	}
	return o.checkKind()
}

// checkKind refuses what the kind of chat rules out.
func (o *Options) checkKind() error {
	switch {
	case o.Temporary && o.Project != "":
		return Invalid("temporary", "a temporary chat cannot be in a project")
	case o.Temporary && (o.DeepResearch || o.Image):
		return Invalid("temporary", "reports and pictures come through the saved conversation, which a temporary chat does not have")
	case o.Mode == ModeWork && o.Effort != "":
		return Invalid("reasoning_effort", "the effort cannot be set in Work mode, whose picker is not known")
	}
	return nil
}

// takeOptions gives a new turn the request's choices, its conversation's and the configured ones.
func (b *Bridge) takeOptions(turn *Turn, request *Request, previous *Turn) (err error) {
	turn.Options = request.Options
	if err := inheritKind(turn, previous); err != nil {
		return err
	}
	turn.Options = b.withDefaults(turn.Options, turn.Continued)
	if turn.Uploads, err = b.useFiles(turn.Options.Files); err != nil {
		return err
	}
	if b.rotates(turn) {
		turn.Standing = standingOf(request, previous)
	}
	return b.checkHolds(turn)
}

func (b *Bridge) withDefaults(options Options, continuing bool) Options {
	if options.Mode != ModeWork {
		if options.Model == "" || b.unalias(options.Model) == AutoModel {
			options.Effort = cmp.Or(options.Effort, b.config.DefaultEffort)
		}
		options.Model = cmp.Or(options.Model, b.config.DefaultModel)
	}
	options.Model = cmp.Or(options.Model, AutoModel)
	if continuing {
		return options
	}
	options.Mode = cmp.Or(options.Mode, ModeChat)
	if options.GPTID == "" && !options.Temporary {
		options.Project = cmp.Or(options.Project, b.config.DefaultProjectID)
	}
	return options
}
