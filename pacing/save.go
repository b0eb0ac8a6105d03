package pacing

import (
	"math"
	"slices"
	"time"
)

// save stores the state as it is now. If it fails, the state still applies in
// memory, and the next read, send or limit stores it.
func (p *Pacer) save() error {
	p.saveMu.Lock()
	defer p.saveMu.Unlock()
	return p.write()
}

// write is save for a caller that holds saveMu.
func (p *Pacer) write() error {
	p.lock()
	state, rewrite := p.state, p.sendsMoved
	var sends []time.Time
	if rewrite {
		sends, p.sendsMoved = slices.Clone(p.sends), false
	}
	p.mu.Unlock()

	err := p.store.SavePacing(state)
	// The first RecordSend drops all the stored sends. The newest goes first, because it matters most after a crash.
	keepFrom := time.Unix(0, math.MaxInt64)
	for i := len(sends) - 1; i >= 0 && err == nil; i-- {
		err = p.store.RecordSend(sends[i], keepFrom)
		keepFrom = sends[0]
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	p.saveFailed = err != nil
	p.sendsMoved = p.sendsMoved || rewrite && err != nil
	return err
}
