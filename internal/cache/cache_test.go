package cache

import (
	"maps"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"
)

// store plays a read that a caller asked for.
func (c *Cache) store(key string, size int) {
	time.Sleep(time.Second)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entry(key, "").content = content{value: key, size: size}
	c.trim()
}

func (c *Cache) holds(t *testing.T, want ...string) {
	t.Helper()
	c.mu.Lock()
	defer c.mu.Unlock()
	if got := slices.Sorted(maps.Keys(c.entries)); !slices.Equal(got, want) {
		t.Fatalf("the cache holds %q, want %q", got, want)
	}
}

func TestTheCacheDropsTheLeastRecentlyUsedBeyondItsSize(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := New(t.Context(), nil, zerolog.Nop())
		for _, key := range []string{"first", "second", "first", "third"} {
			c.store(key, cacheBytes/3)
		}
		c.store("too large", cacheBytes+1)
		c.holds(t, "first", "third")
		c.entry("first", "Ada")
		if c.entry("first", "Bo").value != nil {
			t.Fatal("one user's read was kept for the next")
		}
	})
}
