// Package cache keeps what was read from the site, and shares each read among
// the callers that wait for it.
package cache

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"chatgpt-web2api/internal/errcode"
)

const (
	cacheBytes = 24 << 20
	// EntryBytes is charged for any entry, so that empty ones are bounded too.
	EntryBytes = 1 << 10
	// At the usual pace this many reads take over four minutes.
	maxPendingReads = 32

	// What the user changes elsewhere shows after this long at most.
	ShortTTL = time.Minute
	LongTTL  = 10 * time.Minute
	// A caller that continues a read gets the copy that it started with,
	// even after a cooldown.
	ResumeTTL = time.Hour
)

// Freshness says how far a result can be relied on.
type Freshness struct {
	AgeSeconds float64      `json:"age_seconds" jsonschema:"How long ago this was read from the site"`
	Stale      bool         `json:"stale,omitempty" jsonschema:"An old copy, because the site could not be read now"`
	Partial    bool         `json:"partial" jsonschema:"The read stopped before it had all that was asked for"`
	Gap        errcode.Code `json:"gap,omitempty" jsonschema:"The error code of what made this stale or partial"`
	RetryAfter int          `json:"retry_after,omitempty"`
	NextStep   string       `json:"next_step,omitempty"`
}

// Source is something that is read from the site, in one step or several.
type Source[T any] struct {
	Key string
	TTL time.Duration
	// next reads one more step onto have, which is zero at first and which it must not change.
	Next func(ctx context.Context, have T) (value T, more bool, err error)
}

// Result is what the cache has of a source.
type Result[T any] struct {
	Freshness
	Value T
	// more is set while the source has further steps.
	More   bool
	ReadAt time.Time
	// Cause is what stopped a partial read.
	Cause *errcode.Error
}

// Cache is limited in size, and evicts the least recently used entries. An
// entry's age is checked when it is asked for.
type Cache struct {
	ctx     context.Context
	user    func() string
	log     zerolog.Logger
	workers sync.WaitGroup

	mu           sync.Mutex
	entries      map[string]*entry
	pendingReads int
	// owner is the user whose data the entries hold.
	owner string
}

// New returns a cache whose reads run until ctx ends. user names who is signed in.
func New(ctx context.Context, user func() string, log zerolog.Logger) *Cache {
	return &Cache{ctx: ctx, user: user, log: log, entries: map[string]*entry{}}
}

// Wait returns when every read has stopped. Call it after the context has ended.
func (c *Cache) Wait() {
	// Reads start under the mutex after checking the context, so none starts after this.
	c.mu.Lock()
	c.mu.Unlock() //nolint:staticcheck // The empty critical section is the point.
	c.workers.Wait()
}

// Values returns the values whose keys have this prefix, however old, without a read.
func Values[T any](c *Cache, prefix string) (values []T) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for key, e := range c.entries {
		if value, ok := e.value.(T); ok && strings.HasPrefix(key, prefix) {
			values = append(values, value)
		}
	}
	return values
}

type entry struct {
	content
	usedAt  time.Time
	pending *pendingRead
}

type content struct {
	value         any
	size          int
	more, invalid bool
	// interrupted is set once a caller has had to leave with only a part.
	interrupted bool
	// readAt is the time of the first step, and grewAt that of the latest.
	readAt, grewAt time.Time
}

// pendingRead is one step being read, for everybody who waits for it.
type pendingRead struct {
	first bool
	done  chan struct{}
	err   error
}

// alive counts from the latest step. Otherwise a long read would expire before it ended.
func (c *content) alive(life time.Duration) bool {
	return c.value != nil && !c.invalid && time.Since(c.grewAt) < life
}

// Get returns a source's value, reading until it is whole or enough (which
// may be nil). When a later step fails or ctx ends, the copy is partial and
// the error nil. Steps run on the daemon's context, so none is wasted.
func Get[T any](ctx context.Context, c *Cache, from Source[T], fresh bool, enough func(T) bool) (Result[T], error) {
	user := c.user()
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.entry(from.Key, user)
	wanting := func() bool { return e.more && (enough == nil || !enough(e.value.(T))) }
	usable := !fresh && (e.alive(from.TTL) || e.interrupted && wanting() && e.alive(ResumeTTL))
	for {
		value, _ := e.value.(T)
		result := Result[T]{Value: value, More: e.more, ReadAt: e.readAt, Freshness: Freshness{AgeSeconds: AgeOf(e.readAt)}}
		if usable && !wanting() {
			return result, nil
		}
		f, err := join(c, e, from, !usable)
		if err == nil {
			c.mu.Unlock()
			err = f.wait(ctx)
			c.mu.Lock()
		}
		if err == nil {
			usable = usable || f.first
			continue
		}
		gap := errcode.NotSent(err)
		if !usable && (fresh || e.value == nil || !postponed(gap)) {
			return Result[T]{}, gap
		}
		result.Stale, result.Gap, result.RetryAfter = !usable, gap.Code, gap.RetryAfter()
		if wanting() {
			result.Partial, result.Cause, e.interrupted = true, gap, true
		}
		return result, nil
	}
}

// postponed reports whether a failure says only "not now".
func postponed(err *errcode.Error) bool {
	return err.Code == errcode.RateLimited || err.Code == errcode.BreakerOpen || err.Code == errcode.Timeout
}

// AgeOf is the time since a read, in seconds.
func AgeOf(readAt time.Time) float64 {
	return time.Since(readAt).Round(100 * time.Millisecond).Seconds()
}

// join returns the entry's pending read, and starts one if there is none. It needs the cache's lock.
func join[T any](c *Cache, e *entry, from Source[T], first bool) (*pendingRead, error) {
	switch {
	case e.pending != nil:
		return e.pending, nil
	case c.ctx.Err() != nil:
		return nil, context.Cause(c.ctx)
	case c.pendingReads >= maxPendingReads:
		full := errcode.QueueFull.Errorf("%d reads are already waiting because of pacing", maxPendingReads)
		full.Next = "Let them finish, then ask again."
		return nil, full
	}
	var have T
	if !first {
		have = e.value.(T)
	}
	f := &pendingRead{first: first, done: make(chan struct{})}
	e.pending = f
	c.pendingReads++
	c.workers.Go(func() {
		defer close(f.done)
		value, more, err := readStep(c, from, have)
		size := SizeOf(value)
		c.mu.Lock()
		defer c.mu.Unlock()
		c.pendingReads--
		e.pending, f.err = nil, err
		switch {
		case err == nil:
			if first {
				e.content = content{readAt: time.Now()}
			}
			e.value, e.size, e.more, e.grewAt, e.usedAt = value, size, more, time.Now(), time.Now()
		case c.ctx.Err() != nil:
			f.err = context.Cause(c.ctx)
		case errcode.NotFound.Is(err) && c.entries[from.Key] == e:
			delete(c.entries, from.Key)
		}
		c.trim()
	})
	return f, nil
}

func (f *pendingRead) wait(ctx context.Context) error {
	select {
	case <-f.done:
		return f.err
	case <-ctx.Done():
		err := errcode.Timeout.Errorf("the read timed out while it waited for pacing or for the site")
		err.Next = "Ask again, without fresh: what has been read is kept."
		return err
	}
}

// readStep reads one step. A panic in it fails that read, not the daemon.
func readStep[T any](c *Cache, from Source[T], have T) (value T, more bool, err error) {
	defer func() {
		if recovered := recover(); recovered != nil {
			err = errcode.FromPanic(c.log, recovered)
		}
	}()
	return from.Next(c.ctx, have)
}

// SizeOf is a value's size in bytes: what its Size method says, or else its length as JSON.
func SizeOf(value any) int {
	if sized, ok := value.(interface{ Size() int }); ok {
		return sized.Size()
	}
	// Only plain data is cached, which always encodes.
	encoded, _ := json.Marshal(value)
	return len(encoded)
}

// entry needs the lock. Nothing is kept from one signed-in user to the next.
func (c *Cache) entry(key, user string) *entry {
	if user != "" && c.owner != "" && user != c.owner {
		c.entries = map[string]*entry{}
	}
	if user != "" {
		c.owner = user
	}
	if c.entries[key] == nil {
		c.entries[key] = &entry{}
	}
	e := c.entries[key]
	e.usedAt = time.Now()
	return e
}

// trim evicts the least recently used entries beyond the size limit. It needs the mutex.
func (c *Cache) trim() {
	keys := slices.SortedFunc(maps.Keys(c.entries), func(a, b string) int { return c.entries[b].usedAt.Compare(c.entries[a].usedAt) })
	total := 0
	for _, key := range keys {
		e := c.entries[key]
		if cost := EntryBytes + e.size; e.pending == nil && total+cost > cacheBytes {
			delete(c.entries, key)
		} else {
			total += cost
		}
	}
}

// Invalidate has every key with this prefix read again. The old copy still answers during a cooldown.
func (c *Cache) Invalidate(prefix string) {
	c.rewrite(prefix, func(old content) content {
		old.invalid = true
		return old
	})
}

// Forget drops every key with this prefix.
func (c *Cache) Forget(prefix string) {
	c.rewrite(prefix, func(content) content { return content{} })
}

// Revise updates what is cached under a key after a change of ours
// that adds about this many bytes. If edit cannot, it is read again.
func Revise[T any](c *Cache, key string, growth int, edit func(T) (T, bool)) {
	c.rewrite(key, func(old content) content {
		if value, done := edit(old.value.(T)); done {
			old.value, old.size = value, old.size+growth
		} else {
			old.invalid = true
		}
		return old
	})
	c.mu.Lock()
	defer c.mu.Unlock()
	c.trim()
}

// Put stores a whole value that is known without a read.
func (c *Cache) Put(key string, value any) {
	now := time.Now()
	known := content{value: value, size: SizeOf(value), readAt: now, grewAt: now}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries[key] = &entry{content: known, usedAt: now}
	c.trim()
}

// rewrite replaces entries, so that a read in flight, which may predate the
// change, serves only those who already wait for it.
func (c *Cache) rewrite(prefix string, change func(content) content) {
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
			c.entries[key] = &entry{content: changed, usedAt: e.usedAt}
		}
	}
}
