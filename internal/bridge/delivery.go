package bridge

import "time"

// Carrier is a result that may complete the delivery of a turn's answer.
type Carrier interface {
	// Carried is the turn to hand over with the result, or nil.
	Carried() *Turn
}

type carrying struct{ turn *Turn }

func (c carrying) Carried() *Turn { return c.turn }

// HandOver begins the write that gives a turn to a caller. The function that it
// returns must be told, once, whether the write went out.
func (b *Bridge) HandOver(turn *Turn) (end func(written bool)) {
	if turn.Status == Completed {
		b.noteAnswer(turn.OperationID, AnswerIdentity(turn.Answer.Text), false)
	}
	return b.handOver(turn)
}

// HandOverAs is HandOver for an answer that its caller gets in another form
// than the site's. identity is what Dialogue.Earlier will hold for it.
func (b *Bridge) HandOverAs(turn *Turn, identity string) (end func(written bool)) {
	b.noteAnswer(turn.OperationID, identity, true)
	return b.handOver(turn)
}

// handOver stores a delivery only after the write, so that a crash leaves the
// answer to be replayed rather than the prompt to be sent again. Meanwhile it
// counts as delivered: the caller's next request can arrive before the write returns.
func (b *Bridge) handOver(turn *Turn) func(written bool) {
	if turn.Status != Completed || !turn.Times.Delivered.IsZero() {
		return func(bool) {}
	}
	id := turn.OperationID
	b.countHandOver(id, +1)
	return func(written bool) {
		defer b.countHandOver(id, -1)
		if !written {
			return
		}
		_, err := b.amend(id, func(turn *Turn) error {
			turn.Times.Delivered = time.Now()
			return nil
		})
		if err != nil {
			b.log.Error().Err(err).Str("operation_id", id).Msg("a delivery was not recorded")
		}
	}
}

func (b *Bridge) countHandOver(operationID string, change int) {
	b.admission.Lock()
	defer b.admission.Unlock()
	if b.handOvers[operationID] += change; b.handOvers[operationID] == 0 {
		delete(b.handOvers, operationID)
	}
}

// deliveredAt is zero for an answer that has reached nobody. It needs the admission lock.
func (b *Bridge) deliveredAt(turn *Turn) time.Time {
	if b.handOvers[turn.OperationID] > 0 {
		return time.Now()
	}
	return turn.Times.Delivered
}
