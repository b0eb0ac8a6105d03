package turn

import (
	"cmp"
	"slices"
	"strings"

	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/errcode"
)

// AutoModel leaves the page's picker alone.
const AutoModel = "auto"

// LocalModel is answered by the daemon itself, on the APIs that answer a chat.
const LocalModel = "local"

// The values of Options.Mode.
const (
	ModeChat = "chat"
	ModeWork = "work"
)

const (
	// Reports of the site's limit differ; this is the highest.
	MaxFilesPerPrompt = 20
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

	// Files are ids from files.Store.Add.
	Files []string `json:"files,omitempty"`
	// Hold leaves the prompt in the composer until SendHeld or Cancel.
	Hold bool `json:"hold,omitempty"`
}

func (o *Options) Validate() error {
	switch {
	case o.GPTID != "" && !chatgpt.IsGPTID(o.GPTID):
		return errcode.Invalid("gpt_id", "gpt_id must be g- followed by letters and digits; got %.80q", o.GPTID)
	case o.GPTID != "" && o.Project != "":
		return errcode.Invalid("gpt_id", "give gpt_id or a project, not both")
	case o.Mode != "" && o.Mode != ModeChat && o.Mode != ModeWork:
		return errcode.Invalid("mode", "mode must be chat or work; got %.40q", o.Mode)
	case o.Effort != "" && TierNamed(o.Effort) == "":
		return errcode.Invalid("reasoning_effort", "reasoning_effort must be one of none, minimal, instant, low, medium, high, xhigh and pro; got %.40q", o.Effort)
	case o.DeepResearch && (o.WebSearch || o.Image) || o.WebSearch && o.Image:
		return errcode.Invalid("", "use only one of web_search, deep_research and image in a prompt")
	case len(o.Apps) > maxApps || slices.ContainsFunc(o.Apps, func(app string) bool { return strings.TrimSpace(app) == "" }):
		return errcode.Invalid("apps", "apps must be up to %d names, none empty", maxApps)
	case len(o.Files) > MaxFilesPerPrompt:
		return errcode.Invalid("files", "a prompt takes up to %d files; got %d", MaxFilesPerPrompt, len(o.Files))
	}
	return o.checkKind()
}

// checkKind refuses what the kind of chat rules out.
func (o *Options) checkKind() error {
	switch {
	case o.Temporary && o.Project != "":
		return errcode.Invalid("temporary", "a temporary chat cannot be in a project")
	case o.Temporary && (o.DeepResearch || o.Image):
		return errcode.Invalid("temporary", "deep research and images do not work in a temporary chat, because they are read from the saved conversation")
	case o.Mode == ModeWork && o.Effort != "":
		return errcode.Invalid("reasoning_effort", "the daemon cannot set the effort in Work mode; leave it out")
	}
	return nil
}

// sameKind reports whether a request can follow a turn with those options.
func (o *Options) sameKind(was Options) bool {
	return (!o.Temporary || was.Temporary) && (o.Mode == "" || o.Mode == cmp.Or(was.Mode, ModeChat))
}

// ModelChoice is a model and an effort, as a caller wrote them.
type ModelChoice struct {
	Model  string `json:"model,omitempty"`
	Effort string `json:"effort,omitempty"`
}
