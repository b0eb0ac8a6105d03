package inbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/fsnotify/fsnotify"
)

// notifyFile holds no data. A write to it tells the daemon to
// look in the store, and needs neither the daemon's address nor its key.
const notifyFile = "inbox.bell"

// Notify tells the daemon of stateDir, if one runs, that another process has
// stored events. A daemon that starts later finds them by itself.
func Notify(stateDir string) error {
	return os.WriteFile(filepath.Join(stateDir, notifyFile), []byte("\n"), 0o600)
}

func (in *Inbox) watchNotifyFile() error {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return fmt.Errorf("watch for pushed events: %w", err)
	}
	// Never the whole folder: on macOS that opens the database, and closing it drops SQLite's locks.
	watch := func() error {
		return errors.Join(Notify(in.config.StateDir), watcher.Add(filepath.Join(in.config.StateDir, notifyFile)))
	}
	if err := watch(); err != nil {
		return errors.Join(fmt.Errorf("watch for pushed events: %w", err), watcher.Close())
	}
	in.workers.Go(func() {
		defer watcher.Close()
		for {
			var err error
			select {
			case change := <-watcher.Events:
				if change.Has(fsnotify.Remove | fsnotify.Rename) {
					err = watch()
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
