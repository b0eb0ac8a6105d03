package history

import (
	"cmp"
	"slices"
	"strings"

	"chatgpt-web2api/internal/turn"
)

// narrowByCalls chooses among conversations whose text is the same, so that a
// tool's result never goes to one that made the call with other arguments.
func (m *Matcher) narrowByCalls(found []match, calls turn.LastCalls) ([]match, error) {
	madeThem := func(t turn.Turn) bool {
		return strings.HasPrefix(turn.Digest(cmp.Or(t.History.Repairs, t.OperationID)), calls.Mark)
	}
	switch {
	case calls.EndHistory && calls.Mark != "":
		return slices.DeleteFunc(found, func(candidate match) bool { return !madeThem(candidate.previous) }), nil
	case calls.EndHistory && len(found) > 1:
		return nil, nil
	case calls.Mark == "" || len(found) < 2:
		return found, nil
	}
	for i, candidate := range found {
		turns, err := m.turns.List(turn.Query{ConversationID: candidate.previous.ConversationID, MaybeSent: true})
		if err != nil || slices.ContainsFunc(turns, madeThem) {
			return found[i : i+1], err
		}
	}
	return found, nil
}
