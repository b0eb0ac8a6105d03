package engine

import (
	"cmp"

	"chatgpt-web2api/internal/history"
	"chatgpt-web2api/internal/turn"
)

// takeOptions gives a new turn the request's choices, its conversation's and the configured ones.
func (e *Engine) takeOptions(t *turn.Turn, request *turn.Request, previous *turn.Turn) (err error) {
	t.Options = request.Options
	if err := turn.InheritKind(t, previous); err != nil {
		return err
	}
	t.Inherited = e.inheritedModel(t, previous)
	t.Options = e.withDefaults(t.Options, t.Continued)
	if t.Continued && t.Options.Project == "" {
		t.ProjectID = previous.ProjectID
	}
	if t.Uploads, err = e.files.Use(t.Options.Files); err != nil {
		return err
	}
	if e.options.rotates(t) {
		t.Preamble = history.PreambleOf(request, previous)
	}
	return e.checkHolds(t)
}

// inheritedModel returns what a follow-up that names no model takes over from
// the turn before it. The page's picker cannot be relied on for this, because it
// is put back to the user's own choice after every turn.
func (e *Engine) inheritedModel(t, previous *turn.Turn) turn.ModelChoice {
	if !t.Continued || !e.models.IsAuto(t.Options.Model) {
		return turn.ModelChoice{}
	}
	was := cmp.Or(previous.Inherited, turn.ModelChoice{Model: previous.Options.Model, Effort: previous.Options.Effort})
	if e.models.IsAuto(was.Model) && (was.Effort == "" || t.Options.Effort != "") {
		return turn.ModelChoice{}
	}
	return turn.ModelChoice{Model: was.Model, Effort: cmp.Or(t.Options.Effort, was.Effort)}
}

func (e *Engine) withDefaults(options turn.Options, continuing bool) turn.Options {
	if options.Mode != turn.ModeWork {
		if e.models.IsAuto(options.Model) {
			options.Effort = cmp.Or(options.Effort, e.options.DefaultEffort)
		}
		options.Model = cmp.Or(options.Model, e.options.DefaultModel)
	}
	options.Model = cmp.Or(options.Model, turn.AutoModel)
	if continuing {
		return options
	}
	options.Mode = cmp.Or(options.Mode, turn.ModeChat)
	if options.GPTID == "" && !options.Temporary {
		options.Project = cmp.Or(options.Project, e.options.DefaultProject)
	}
	return options
}

// ModelVerified reports whether the gate checked the chosen model, and that model answered.
func (e *Engine) ModelVerified(t *turn.Turn) bool {
	return t.Status == turn.Completed && !e.models.IsAuto(t.Options.Model) && e.options.EnforceGate &&
		t.Answer.Model != "" && t.Answer.Swap == ""
}
