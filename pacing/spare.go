package pacing

import (
	"context"
	"time"
)

// WaitSpareRead is WaitRead for background work. It takes only a slot that no caller of WaitRead is waiting for.
//
// It is also refused for a while after a cooldown, because a limit in that time would open the breaker, and stop the user's own work.
func (p *Pacer) WaitSpareRead(ctx context.Context) error {
	queue := p.lanes[Read].queue
	for {
		// Waiting in the queue lets everybody who is in it go first.
		if err := queue.Acquire(ctx, 1); err != nil {
			return context.Cause(ctx)
		}
		queue.Release(1)
		if err := p.checkSpare(); err != nil {
			return err
		}
		select {
		case <-time.After(p.Delay(Read)):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		if !queue.TryAcquire(1) {
			continue
		}
		if p.Delay(Read) <= 0 && p.checkSpare() == nil {
			return p.useReadSlot()
		}
		queue.Release(1)
	}
}

func (p *Pacer) checkSpare() error {
	if err := p.Check(Read); err != nil || p.options.NarrowReadLimits {
		return err
	}
	now := p.lock()
	defer p.mu.Unlock()
	// At the default cooldown this is the whole time in which a limit counts as a repeat.
	if until := p.state.CooldownUntil.Add(min(repeatWindow, 2*p.options.Cooldown)); until.After(now) {
		return &Refusal{Reason: CoolingDown, Until: until}
	}
	return nil
}
