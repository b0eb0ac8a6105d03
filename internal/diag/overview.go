package diag

import (
	"slices"

	"chatgpt-web2api/internal/batches"
	"chatgpt-web2api/internal/turn"
	"chatgpt-web2api/internal/view"
)

// An overview shows this many of the latest ended turns, and of the latest ended batches.
const overviewTurns, overviewBatches = 20, 5

// Overview returns what the status page shows. It makes no request to the browser or the site,
// and marks no answer as delivered.
func (s *Service) Overview() (view.Overview, error) {
	turns, err := s.overviewTurns()
	if err != nil {
		return view.Overview{}, err
	}
	progress, err := s.overviewBatches()
	if err != nil {
		return view.Overview{}, err
	}
	browser := s.browser.Status()
	overview := view.Overview{Health: s.Health(), Site: s.options.SiteURL, User: browser.User, ReadOnly: s.options.ReadOnly, Batches: progress, Turns: make([]view.TurnSummary, len(turns))}
	for i := range turns {
		message, err := s.turns.Message(&turns[i])
		if err != nil {
			return view.Overview{}, err
		}
		overview.Turns[i] = view.SummaryOf(&turns[i], message)
	}
	overview.Tabs = make([]view.OverviewTab, len(browser.Tabs))
	for i, tab := range browser.Tabs {
		overview.Tabs[i].TabStatus = tab
		at := slices.IndexFunc(turns, func(t turn.Turn) bool { return t.ConversationID == tab.ConversationID && t.Answer.Title != "" })
		if at >= 0 && tab.ConversationID != "" {
			overview.Tabs[i].Title = turns[at].Answer.Title
		}
	}
	return overview, nil
}

// overviewTurns returns, newest first, the turns that are unresolved and those that ended last.
// A batch's items are left to its own row, unless they are being answered or their outcome is unknown.
func (s *Service) overviewTurns() ([]turn.Turn, error) {
	unfinished := s.turns.Unfinished(func(t *turn.Turn) bool { return t.Batch == "" || t.Status != turn.Queued })
	slices.Reverse(unfinished)
	unknown, err := s.turns.List(turn.Query{Status: turn.Unknown, Unresolved: true})
	if err != nil {
		return nil, err
	}
	ended, err := s.turns.List(turn.Query{Resolved: true, NoBatches: true, Limit: overviewTurns})
	// A turn that ends meanwhile is found twice. The later reading is kept.
	seen := map[string]bool{}
	turns := slices.DeleteFunc(slices.Concat(ended, unknown, unfinished), func(t turn.Turn) bool {
		again := seen[t.OperationID]
		seen[t.OperationID] = true
		return again
	})
	slices.SortStableFunc(turns, func(a, b turn.Turn) int { return b.Times.Created.Compare(a.Times.Created) })
	return turns, err
}

// overviewBatches returns, newest first, the latest batches and every unfinished one.
func (s *Service) overviewBatches() ([]view.BatchProgress, error) {
	found, err := s.batches.List(batches.Query{Limit: overviewBatches})
	if err == nil && len(found) == overviewBatches {
		var older []batches.Batch
		older, err = s.batches.List(batches.Query{Unfinished: true, Before: found[len(found)-1].ID})
		found = append(found, older...)
	}
	progress := make([]view.BatchProgress, len(found))
	for i := range found {
		progress[i] = s.batches.Progress(&found[i])
	}
	return progress, err
}
