package bridge

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

// store plays a read that a caller asked for.
func (c *cache) store(key string, size int) {
	time.Sleep(time.Second)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entry(key, "").content = content{value: key, size: size}
	c.trim()
}

func (c *cache) holds(t *testing.T, want ...string) {
	t.Helper()
	c.mu.Lock()
	defer c.mu.Unlock()
	if got := slices.Sorted(maps.Keys(c.entries)); !slices.Equal(got, want) {
		t.Fatalf("the cache holds %q, want %q", got, want)
	}
}

func TestTheCacheDropsTheLeastRecentlyUsedBeyondItsSize(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var c cache
		for _, key := range []string{"first", "second", "first", "third"} {
			c.store(key, cacheBytes/3)
		}
		c.store("too large", cacheBytes+1)
		c.holds(t, "first", "third")
		c.entry("first", "Ada")
		if c.entry("first", "Bo").value != nil {
			t.Fatal("one person's read was kept for the next")
		}
	})
}

func TestTheCacheKeepsLittleThatNobodyAsksFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var c cache
		c.store("large", 2*coldBytes)
		for i := range 100 {
			time.Sleep(time.Second)
			c.put(fmt.Sprint("own turn ", i), SiteFile{Data: make([]byte, coldBytes/3)})
		}
		c.store("small", 1)
		c.holds(t, "large", "own turn 98", "own turn 99", "small")
		revise(&c, "own turn 99", coldBytes, func(file SiteFile) (SiteFile, bool) { return file, true })
		c.holds(t, "large", "own turn 98", "small")

		time.Sleep(resumeLife + time.Second)
		c.holds(t, "own turn 98", "small")
	})
}
