package inbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/fsnotify/fsnotify"
)

// The bell is a file that carries nothing. A write to it tells the daemon to
// look in the store, and needs neither the daemon's address nor its key.
const bellName = "inbox.bell"

// Ring tells the daemon of stateDir, if one runs, that another process has
// stored events. A daemon that starts later finds them by itself.
func Ring(stateDir string) error {
	return os.WriteFile(filepath.Join(stateDir, bellName), []byte("\n"), 0o600)
}

func (in *Inbox) watchBell() error {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return fmt.Errorf("watch for pushed events: %w", err)
	}
	// Never the whole folder: on macOS that opens the database, and closing it drops SQLite's locks.
	hang := func() error {
		return errors.Join(Ring(in.config.StateDir), watcher.Add(filepath.Join(in.config.StateDir, bellName)))
	}
	if err := hang(); err != nil {
		return errors.Join(fmt.Errorf("watch for pushed events: %w", err), watcher.Close())
	}
	in.workers.Go(func() {
		defer watcher.Close()
		for {
			var err error
			select {
			case change := <-watcher.Events:
				if change.Has(fsnotify.Remove | fsnotify.Rename) {
					err = hang()
				}
			case err = <-watcher.Errors:
			case <-in.ctx.Done():
				return
			}
			if err != nil {
				in.log.Warn().Err(err).Msg("pushed events may be noticed late")
			}
			in.announce()
		}
	})
	return nil
}
