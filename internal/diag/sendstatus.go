package diag

import (
	"context"

	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/turn"
	"chatgpt-web2api/internal/view"
)

// SendStatus reports on one turn. If operationID is empty, it reports on the latest turns, up
// to limit. With refresh, it first checks the site again for a turn whose outcome is unknown,
// until ctx ends.
func (s *Service) SendStatus(ctx context.Context, operationID string, refresh bool, limit int) (view.SendStatus, error) {
	if operationID == "" {
		turns, err := s.turns.List(turn.Query{Limit: limit})
		status := view.SendStatus{Receipts: make([]view.Receipt, len(turns))}
		for i := range turns {
			status.Receipts[i] = view.ReceiptOf(&turns[i])
		}
		return status, err
	}
	t, err := s.turns.Get(operationID)
	if errcode.NotFound.Is(err) {
		return view.SendStatus{Receipt: &view.Receipt{
			OperationID: operationID, State: "not_found",
			NextAction: "No turn has this id. It never reached the daemon, or is older than turn_retention_days.",
		}}, nil
	}
	if err == nil && refresh {
		t, err = s.engine.Recheck(ctx, operationID)
	}
	return view.SendStatus{Receipt: new(view.ReceiptOf(&t))}, err
}
