package engine

import (
	"context"
	"fmt"
	"strings"

	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/models"
	"chatgpt-web2api/internal/turn"
)

func isModelUnavailable(err error) bool {
	return errcode.ModelNotFound.Is(err) || errcode.ModelUnavailable.Is(err) || errcode.ModelAllowance.Is(err)
}

// chooseModel resolves the turn's models before a tab is leased, since that can take a paced read.
func (s *sender) chooseModel(ctx context.Context, draft *Draft) (err error) {
	options := draft.Options
	if inherited := s.active.snapshot().Inherited; inherited != (turn.ModelChoice{}) {
		choice, err := s.models.Choose(ctx, inherited.Model, inherited.Effort, options.Mode)
		if err == nil {
			draft.inherited = &choice
		} else if ctx.Err() == nil {
			s.warnModelNotKept(err)
		}
	}
	if draft.Choice, err = s.models.Choose(ctx, options.Model, options.Effort, options.Mode); err != nil && (draft.inherited != nil || s.mayFallBack(options, err)) {
		draft.refusal, err = err, nil
	}
	return err
}

// prepareModel prepares the tab with the first model that is available: the
// conversation's, the turn's own, and then each configured fallback.
func (s *sender) prepareModel(ctx context.Context, draft Draft) error {
	if draft.inherited != nil {
		err := s.prepareWith(ctx, draft, *draft.inherited, "")
		if !isModelUnavailable(err) {
			return err
		}
		s.warnModelNotKept(err)
	}
	refusal := draft.refusal
	if refusal == nil {
		refusal = s.prepareWith(ctx, draft, draft.Choice, "")
	}
	if !s.mayFallBack(draft.Options, refusal) {
		return refusal
	}
	for _, name := range s.options.ModelFallbacks {
		choice, err := s.models.Choose(ctx, name, "", draft.Options.Mode)
		if err == nil {
			err = s.prepareWith(ctx, draft, choice, fmt.Sprintf("the fallback %s was used, because %s", name, firstClause(refusal)))
		}
		if !isModelUnavailable(err) {
			return err
		}
	}
	return refusal
}

func (s *sender) prepareWith(ctx context.Context, draft Draft, choice models.Choice, fallback string) error {
	draft.Choice = choice
	s.capture.expectModel(choice)
	s.active.update(func(t *turn.Turn) { t.Fallback = fallback })
	return s.tab.Prepare(ctx, draft)
}

func (s *sender) warnModelNotKept(cause error) {
	s.active.warn("this follow-up could not keep the conversation's model, because " + firstClause(cause) + "; name a model to choose another")
}

// firstClause leaves out the list of choices that follows a model's error.
func firstClause(err error) string {
	clause, _, _ := strings.Cut(err.Error(), ";")
	return clause
}

func (s *sender) mayFallBack(options turn.Options, err error) bool {
	return isModelUnavailable(err) && !options.RequireModel && len(s.options.ModelFallbacks) > 0
}

// swapOf says how the model that served differs from the one asked for, if it does.
func swapOf(t *turn.Turn, served chatgpt.Answer) string {
	// Pictures and reports come from models of their own.
	alike := t.SentModel != "" && t.SentModel != turn.AutoModel && !t.Options.Image && !t.Options.DeepResearch
	swap := ""
	switch {
	case alike && served.Model != "" && served.Model != t.SentModel:
		swap = fmt.Sprintf("the site answered with %s in place of %s", served.Model, t.SentModel)
	case len(served.Adjustments) > 0:
		swap = "the site changed the model"
	case alike && served.Effort != "" && t.SentEffort != "" && served.Effort != t.SentEffort:
		swap = fmt.Sprintf("the site answered at effort %s in place of %s", turn.EffortTier(served.Effort), turn.EffortTier(t.SentEffort))
	}
	if len(served.Adjustments) > 0 {
		swap += " (" + strings.Join(served.Adjustments, ", ") + ")"
	}
	return strings.Trim(t.Fallback+"; "+swap, "; ")
}

// checkServed checks a finished answer against require_model.
func checkServed(t *turn.Turn, served chatgpt.Answer) error {
	if !t.Options.RequireModel {
		return nil
	}
	if swap := swapOf(t, served); swap != "" {
		return errcode.ModelSwapped.Errorf("%s", swap)
	}
	if served.Model == "" || t.SentModel == "" {
		return errcode.ModelSwapped.Errorf("it could not be confirmed which model answered")
	}
	return nil
}
