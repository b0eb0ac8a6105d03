package browser

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"chatgpt-web2api/internal/errcode"
)

// readPauses holds the kinds of read that the site has rate-limited for its own page.
// That is common while sending still works, so only our reads of the same kind wait.
type readPauses struct {
	mu    sync.Mutex
	until map[string]time.Time
}

// pauseReads is called when a request that the page made by itself gets 429.
func (env *environment) pauseReads(address string, retryAfter time.Duration) {
	kind := env.paths().ReadKind(env.config.SiteURL, address)
	if kind == "" {
		return
	}
	until := time.Now().Add(max(retryAfter, env.pacer.Status().Cooldown))
	p := &env.readPauses
	p.mu.Lock()
	known := time.Now().Before(p.until[kind])
	if p.until == nil {
		p.until = map[string]time.Time{}
	}
	if until.After(p.until[kind]) {
		p.until[kind] = until
	}
	p.mu.Unlock()
	if !known {
		env.log.Warn().Str("path", kind).Time("until", until).Msg("the site rate-limited a request of its own page, so our reads of that kind are paused")
	}
}

// check refuses a read of a kind that is paused.
func (p *readPauses) check(kind string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	until := p.until[kind]
	if !time.Now().Before(until) {
		return nil
	}
	err := withNext(errcode.RateLimited.Errorf("%s", describePause(kind, until)), "Try this read again after that time. You can still send.")
	err.RetryAt = until
	return err
}

func (p *readPauses) warnings() (warnings []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	maps.DeleteFunc(p.until, func(_ string, until time.Time) bool { return !time.Now().Before(until) })
	for _, kind := range slices.Sorted(maps.Keys(p.until)) {
		warnings = append(warnings, describePause(kind, p.until[kind]))
	}
	return warnings
}

func describePause(kind string, until time.Time) string {
	return fmt.Sprintf("the site answered its own page's request for %s with 429, so reads of that kind are paused until %s", kind, until.Format(time.RFC3339))
}
