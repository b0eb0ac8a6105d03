package store

import (
	"sync"
	"testing"
)

// A producer of events may make the database at the moment that the daemon does.
func TestSeveralMayMakeTheDatabaseAtOnce(t *testing.T) {
	for range 10 {
		dir := t.TempDir()
		var openers sync.WaitGroup
		for range 4 {
			openers.Go(func() {
				s, err := Open(dir)
				if err == nil {
					err = s.Close()
				}
				if err != nil {
					t.Error(err)
				}
			})
		}
		openers.Wait()
	}
}
