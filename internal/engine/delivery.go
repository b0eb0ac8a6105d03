package engine

import (
	"time"

	"chatgpt-web2api/internal/history"
	"chatgpt-web2api/internal/turn"
)

// BeginDelivery begins the write that gives a turn to a caller. The function that it
// returns must be told, once, whether the write went out.
func (e *Engine) BeginDelivery(t *turn.Turn) (end func(written bool)) {
	if t.Status == turn.Completed {
		e.history.RecordAnswer(t.OperationID, history.AnswerIdentity(t.Answer.Text), false)
	}
	return e.beginDelivery(t)
}

// BeginDeliveryAs is BeginDelivery for an answer that its caller gets in another form
// than the site's. identity is what ClientHistory.Earlier will hold for it.
func (e *Engine) BeginDeliveryAs(t *turn.Turn, identity string) (end func(written bool)) {
	e.history.RecordAnswer(t.OperationID, identity, true)
	return e.beginDelivery(t)
}

// beginDelivery stores a delivery only after the write, so that a crash leaves the
// answer to be replayed rather than the prompt to be sent again. Meanwhile it
// counts as delivered: the caller's next request can arrive before the write returns.
func (e *Engine) beginDelivery(t *turn.Turn) func(written bool) {
	if t.Status != turn.Completed || !t.Times.Delivered.IsZero() {
		return func(bool) {}
	}
	id := t.OperationID
	e.countDelivery(id, +1)
	return func(written bool) {
		defer e.countDelivery(id, -1)
		if !written {
			return
		}
		_, err := e.updateEnded(id, func(t *turn.Turn) error {
			t.Times.Delivered = time.Now()
			return nil
		})
		if err != nil {
			e.log.Error().Err(err).Str("operation_id", id).Msg("a delivery was not recorded")
		}
	}
}

func (e *Engine) countDelivery(operationID string, change int) {
	e.deliveriesMu.Lock()
	defer e.deliveriesMu.Unlock()
	if e.deliveries[operationID] += change; e.deliveries[operationID] == 0 {
		delete(e.deliveries, operationID)
	}
}

// deliveredAt is zero for an answer that has reached nobody.
func (e *Engine) deliveredAt(t *turn.Turn) time.Time {
	e.deliveriesMu.Lock()
	defer e.deliveriesMu.Unlock()
	if e.deliveries[t.OperationID] > 0 {
		return time.Now()
	}
	return t.Times.Delivered
}
