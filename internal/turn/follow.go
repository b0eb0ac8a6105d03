package turn

import (
	"cmp"
	"strings"

	"chatgpt-web2api/internal/errcode"
)

func HasConversation(turn *Turn) bool {
	return turn.ConversationID != "" || !turn.Status.Ended() || turn.BlocksConversation()
}

func sameProject(request *Request, previous *Turn) bool {
	project := request.Options.Project
	return project == "" || project == previous.ProjectID || strings.EqualFold(project, previous.Options.Project)
}

func SameKindOfChat(request *Request, previous *Turn) bool {
	return sameProject(request, previous) && request.Options.Temporary == previous.Options.Temporary &&
		cmp.Or(request.Options.Mode, ModeChat) == cmp.Or(previous.Options.Mode, ModeChat)
}

// Continues reports whether a session's request belongs after its last turn.
func Continues(request *Request, previous *Turn) bool {
	return HasConversation(previous) && sameProject(request, previous) && request.Options.sameKind(previous.Options) &&
		(request.System == "" || Digest(request.System) == previous.SystemDigest)
}

// InheritKind gives a turn its conversation's kind, which only the first turn can choose.
func InheritKind(turn, previous *Turn) error {
	options, was := &turn.Options, previous.Options
	switch {
	case !turn.Continued:
		return nil
	case options.Temporary && !was.Temporary:
		return errcode.Invalid("temporary", "that conversation is not a temporary chat that this daemon started")
	case options.Mode != "" && was.Mode != "" && options.Mode != was.Mode:
		return errcode.Invalid("mode", "that conversation is in %s mode, which cannot be changed", was.Mode)
	}
	options.Temporary, options.Mode = was.Temporary, cmp.Or(options.Mode, was.Mode)
	return options.checkKind()
}
