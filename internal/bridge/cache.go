package bridge

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const (
	cacheBytes = 24 << 20
	// coldBytes is the share for what nobody has asked for within resumeLife, such
	// as our own turns. It keeps a daemon that has run for a week as small as a new one.
	coldBytes = 512 << 10
	// entryBytes is charged for any entry, so that empty ones are bounded too.
	entryBytes = 1 << 10
	// At the usual pace this many reads take over four minutes.
	maxFlights = 32

	// What the person changes elsewhere shows after this long at most.
	shortLife = time.Minute
	longLife  = 10 * time.Minute
	// A caller that is going on with a read gets the copy that it began with,
	// even after a cooldown.
	resumeLife = time.Hour
)

// Freshness says how far a result can be relied on.
type Freshness struct {
	AgeSeconds float64 `json:"age_seconds" jsonschema:"How long ago this was read from the site"`
	Stale      bool    `json:"stale,omitempty" jsonschema:"An old copy, because the site could not be read now"`
	Partial    bool    `json:"partial" jsonschema:"The read stopped before it had all that was asked for"`
	Gap        Code    `json:"gap,omitempty" jsonschema:"The error code of what made this stale or partial"`
	RetryAfter int     `json:"retry_after,omitempty"`
	NextStep   string  `json:"next_step,omitempty"`
}

// source is something that is read from the site, in one step or several.
type source[T any] struct {
	key  string
	life time.Duration
	// next reads one more step onto have, which is zero at first and which it must not change.
	next func(ctx context.Context, have T) (value T, more bool, err error)
}

// copyOf is what the cache has of a source.
type copyOf[T any] struct {
	Freshness
	value T
	// more is set while the source has further steps.
	more   bool
	readAt time.Time
	// gap is what stopped a partial read.
	gap *Error
}

// cache keeps reads, the least recently used going first. Age is judged when
// an entry is asked for.
type cache struct {
	mu      sync.Mutex
	entries map[string]*entry
	flights int
	owner   string
	// cooling trims once more, when all has gone cold.
	cooling *time.Timer
	// treeMisses counts conversations in a row that had only the paged form.
	treeMisses atomic.Int32
}

type entry struct {
	content
	usedAt time.Time
	// unasked is set for what was put here with no caller wanting it yet.
	unasked bool
	flight  *flight
}

type content struct {
	value          any
	size           int
	more, outdated bool
	// interrupted is set once a caller has had to leave with only a part.
	interrupted bool
	// readAt is the time of the first step, and grewAt that of the latest.
	readAt, grewAt time.Time
}

// flight is one step being read, for everybody who waits for it.
type flight struct {
	first bool
	done  chan struct{}
	err   error
}

// alive counts from the latest step, or a read longer than its life would never end.
func (c *content) alive(life time.Duration) bool {
	return c.value != nil && !c.outdated && time.Since(c.grewAt) < life
}

// cached returns a source's value, reading until it is whole or enough (which
// may be nil). When a later step fails or ctx ends, the copy is partial and
// the error nil. Steps run on the daemon's context, so none is wasted.
func cached[T any](ctx context.Context, b *Bridge, from source[T], fresh bool, enough func(T) bool) (copyOf[T], error) {
	c, user := &b.cache, b.browser.Status().User
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.entry(from.key, user)
	wanting := func() bool { return e.more && (enough == nil || !enough(e.value.(T))) }
	usable := !fresh && (e.alive(from.life) || e.interrupted && wanting() && e.alive(resumeLife))
	for {
		value, _ := e.value.(T)
		result := copyOf[T]{value: value, more: e.more, readAt: e.readAt, Freshness: Freshness{AgeSeconds: ageOf(e.readAt)}}
		if usable && !wanting() {
			return result, nil
		}
		f, err := join(b, e, from, !usable)
		if err == nil {
			c.mu.Unlock()
			err = f.wait(ctx)
			c.mu.Lock()
		}
		if err == nil {
			usable = usable || f.first
			continue
		}
		gap := AsError(err)
		if !usable && (fresh || e.value == nil || !postponed(gap)) {
			return copyOf[T]{}, gap
		}
		result.Stale, result.Gap, result.RetryAfter = !usable, gap.Code, gap.RetryAfter()
		if wanting() {
			result.Partial, result.gap, e.interrupted = true, gap, true
		}
		return result, nil
	}
}

// postponed reports whether a failure says only "not now".
func postponed(err *Error) bool {
	return err.Code == CodeRateLimited || err.Code == CodeBreakerOpen || err.Code == CodeTimeout
}

func ageOf(readAt time.Time) float64 {
	return time.Since(readAt).Round(100 * time.Millisecond).Seconds()
}

// join returns the entry's flight, starting one if need be. It needs the cache's lock.
func join[T any](b *Bridge, e *entry, from source[T], first bool) (*flight, error) {
	c := &b.cache
	switch {
	case e.flight != nil:
		return e.flight, nil
	case b.ctx.Err() != nil:
		return nil, context.Cause(b.ctx)
	case c.flights >= maxFlights:
		full := CodeQueueFull.Errorf("%d reads are waiting for the pace already", maxFlights)
		full.Next = "Let them finish, then ask again."
		return nil, full
	}
	var have T
	if !first {
		have = e.value.(T)
	}
	f := &flight{first: first, done: make(chan struct{})}
	e.flight = f
	c.flights++
	b.workers.Go(func() {
		defer close(f.done)
		value, more, err := from.next(b.ctx, have)
		size := sizeOf(value)
		c.mu.Lock()
		defer c.mu.Unlock()
		c.flights--
		e.flight, f.err = nil, err
		switch {
		case err == nil:
			if first {
				e.content = content{readAt: time.Now()}
			}
			e.value, e.size, e.more, e.grewAt, e.usedAt = value, size, more, time.Now(), time.Now()
			c.trimLater()
		case b.ctx.Err() != nil:
			f.err = context.Cause(b.ctx)
		case CodeNotFound.Is(err) && c.entries[from.key] == e:
			delete(c.entries, from.key)
		}
		c.trim()
	})
	return f, nil
}

func (f *flight) wait(ctx context.Context) error {
	select {
	case <-f.done:
		return f.err
	case <-ctx.Done():
		err := CodeTimeout.Errorf("the time ran out while the read waited for the account's pace or for the site")
		err.Next = "Ask again, without fresh: what has been read is kept."
		return err
	}
}

func sizeOf(value any) int {
	if file, ok := value.(SiteFile); ok {
		return len(file.Data)
	}
	// Only plain data is cached, which always encodes.
	encoded, _ := json.Marshal(value)
	return len(encoded)
}

// entry needs the lock. Nothing is kept from one signed-in person to the next.
func (c *cache) entry(key, user string) *entry {
	if c.entries == nil || user != "" && c.owner != "" && user != c.owner {
		c.entries = map[string]*entry{}
		c.treeMisses.Store(0)
	}
	if user != "" {
		c.owner = user
	}
	if c.entries[key] == nil {
		c.entries[key] = &entry{}
	}
	e := c.entries[key]
	e.usedAt, e.unasked = time.Now(), false
	c.trimLater()
	return e
}

// trim needs the lock.
func (c *cache) trim() {
	keys := slices.SortedFunc(maps.Keys(c.entries), func(a, b string) int { return c.entries[b].usedAt.Compare(c.entries[a].usedAt) })
	total, coldTotal := 0, 0
	for _, key := range keys {
		e := c.entries[key]
		cost, coldCost := entryBytes+e.size, 0
		if e.unasked || time.Since(e.usedAt) >= resumeLife {
			coldCost = cost
		}
		if e.flight == nil && (total+cost > cacheBytes || coldTotal+coldCost > coldBytes) {
			delete(c.entries, key)
			continue
		}
		total, coldTotal = total+cost, coldTotal+coldCost
	}
}

// trimLater needs the lock.
func (c *cache) trimLater() {
	if c.cooling != nil {
		c.cooling.Reset(resumeLife)
		return
	}
	c.cooling = time.AfterFunc(resumeLife, c.lockAndTrim)
}

func (c *cache) lockAndTrim() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.trim()
}

// outdate has every key with this prefix read again. The old copy still answers during a cooldown.
func (c *cache) outdate(prefix string) {
	c.rewrite(prefix, func(old content) content {
		old.outdated = true
		return old
	})
}

// forget drops every key with this prefix.
func (c *cache) forget(prefix string) {
	c.rewrite(prefix, func(content) content { return content{} })
}

// revise brings what is cached under a key into line with a change of ours
// that adds about this many bytes. If edit cannot, it is read again.
func revise[T any](c *cache, key string, growth int, edit func(T) (T, bool)) {
	c.rewrite(key, func(old content) content {
		if value, done := edit(old.value.(T)); done {
			old.value, old.size = value, old.size+growth
		} else {
			old.outdated = true
		}
		return old
	})
	c.lockAndTrim()
}

// put stores a whole value that is known without a read.
func (c *cache) put(key string, value any) {
	now := time.Now()
	known := content{value: value, size: sizeOf(value), readAt: now, grewAt: now}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries == nil {
		c.entries = map[string]*entry{}
	}
	c.entries[key] = &entry{content: known, usedAt: now, unasked: true}
	c.trim()
}

// rewrite replaces entries, so that a read in flight, which may predate the
// change, serves only those who already wait for it.
func (c *cache) rewrite(prefix string, change func(content) content) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for key, e := range c.entries {
		if !strings.HasPrefix(key, prefix) {
			continue
		}
		delete(c.entries, key)
		if e.value == nil {
			continue
		}
		if changed := change(e.content); changed.value != nil {
			c.entries[key] = &entry{content: changed, usedAt: e.usedAt, unasked: e.unasked}
		}
	}
}
