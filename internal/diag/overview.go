package diag

import (
	"slices"

	"chatgpt-web2api/internal/turn"
	"chatgpt-web2api/internal/view"
)

// overviewTurns is how many of the latest turns an overview shows.
const overviewTurns = 20

// Overview returns what the status page shows. It makes no request to the browser or the site,
// and marks no answer as delivered.
func (s *Service) Overview() (view.Overview, error) {
	turns, err := s.turns.List(turn.Query{Limit: overviewTurns})
	if err != nil {
		return view.Overview{}, err
	}
	if len(turns) == overviewTurns {
		older, err := s.turns.List(turn.Query{Unresolved: true, Before: turns[len(turns)-1].OperationID})
		if err != nil {
			return view.Overview{}, err
		}
		turns = append(turns, older...)
	}
	browser := s.browser.Status()
	overview := view.Overview{Health: s.Health(), Site: s.options.SiteURL, User: browser.User, ReadOnly: s.options.ReadOnly, Batches: []view.BatchProgress{}, Turns: make([]view.TurnSummary, len(turns))}
	for i := range turns {
		prompt, err := s.journal.Prompt(turns[i].OperationID)
		if turn.IgnoreNotFound(err) != nil {
			return view.Overview{}, err
		}
		overview.Turns[i] = view.SummaryOf(&turns[i], prompt)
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
