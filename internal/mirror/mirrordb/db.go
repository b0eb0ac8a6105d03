// Package mirrordb keeps the mirror in an SQLite file and a folder of attachments.
//
// The daemon and any number of commands can use it at once. A DB has the file open only while one
// of its calls runs, and holds a shared lock meanwhile. So a daemon keeps one DB for its whole
// life, and has nothing to close or reload. Its next call sees what `import` has added, or that
// there now is a mirror. `mirror delete` waits for the calls that are running, which lets it remove
// the file on Windows too, and later calls return mirror.ErrNone. A write waits for at most one of
// an import's short transactions, and a read waits for none.
package mirrordb

import (
	"context"
	"database/sql"
	_ "embed" // the schema
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/mirror"
	"chatgpt-web2api/internal/sqlitefile"
	"chatgpt-web2api/internal/statedir"
)

// The mirror's names in the state folder.
const (
	FileName  = "mirror.sqlite3"
	filesName = "mirror-files"
	// useLock is shared by all who have the file open. Delete takes it alone.
	useLock = "mirror.lock"
	// queueLock is held by the writer that is next.
	queueLock = "mirror-queue.lock"
)

const (
	format        = 1
	lockTimeout   = 10 * time.Second
	lockPollEvery = 2 * time.Millisecond
)

// Once released, the schema is never edited: a change is a new format, with a migration.
//
//go:embed schema.sql
var schema string

var errBusy = errors.New("another program is using the mirror; if an import is running, wait for it or stop it")

// DB is the mirror in a state folder, whether or not it exists yet.
type DB struct {
	dir string

	mu sync.Mutex
	// users counts the running calls. pool and lock are set while there are any.
	users int
	pool  *sql.DB
	lock  *flock.Flock
}

var _ mirror.Store = (*DB)(nil)

// In returns the mirror in a state folder. It touches no file.
func In(stateDir string) *DB {
	if absolute, err := filepath.Abs(stateDir); err == nil {
		stateDir = absolute
	}
	return &DB{dir: stateDir}
}

func (d *DB) path(name string) string { return filepath.Join(d.dir, name) }

// Exists implements mirror.Store.
func (d *DB) Exists() bool {
	_, err := os.Stat(d.path(FileName))
	return !errors.Is(err, os.ErrNotExist)
}

// Create implements mirror.Store.
func (d *DB) Create(ctx context.Context) error {
	if err := statedir.MakePrivate(d.dir); err != nil {
		return err
	}
	lock, err := d.take(ctx, useLock, (*flock.Flock).TryRLockContext)
	if err != nil {
		return err
	}
	if err = sqlitefile.CreatePrivate(d.path(FileName)); err == nil {
		err = d.KeepOpen(ctx, func() error { return nil })
	}
	return errors.Join(err, lock.Close())
}

// Delete removes the mirror and its files, even if it is damaged or of a newer format.
func (d *DB) Delete(ctx context.Context) (err error) {
	if _, err := os.Stat(d.path(filesName)); err != nil && !d.Exists() {
		return mirror.ErrNone
	}
	lock, err := d.take(ctx, useLock, (*flock.Flock).TryLockContext)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, lock.Close()) }()
	// The database goes last, so that an interrupted delete can be seen and repeated.
	for _, name := range []string{filesName, FileName + "-wal", FileName + "-shm", FileName + "-journal", FileName} {
		if err := os.RemoveAll(d.path(name)); err != nil {
			return err
		}
	}
	return nil
}

func (d *DB) take(ctx context.Context, name string, try func(*flock.Flock, context.Context, time.Duration) (bool, error)) (*flock.Flock, error) {
	limited, cancel := context.WithTimeout(ctx, lockTimeout)
	defer cancel()
	lock := flock.New(d.path(name), flock.SetPermissions(0o600))
	_, err := try(lock, limited, lockPollEvery)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		err = errBusy
	}
	return lock, err
}

// KeepOpen keeps the file open while work runs, which makes a long series of calls faster.
// The mirror cannot be deleted meanwhile.
func (d *DB) KeepOpen(ctx context.Context, work func() error) (err error) {
	if err := d.enter(ctx); err != nil {
		return d.explain(err)
	}
	defer func() {
		if closeErr := d.leave(); err == nil {
			err = closeErr
		}
	}()
	return d.explain(work())
}

func (d *DB) enter(ctx context.Context) (err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.users == 0 {
		if !d.Exists() {
			return mirror.ErrNone
		}
		if d.lock, err = d.take(ctx, useLock, (*flock.Flock).TryRLockContext); err != nil {
			return err
		}
		if err := d.open(ctx); err != nil {
			return errors.Join(err, d.lock.Close())
		}
	}
	d.users++
	return nil
}

func (d *DB) leave() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.users--; d.users > 0 {
		return nil
	}
	return errors.Join(d.pool.Close(), d.lock.Close())
}

func (d *DB) open(ctx context.Context) (err error) {
	if !d.Exists() { // it was deleted while we waited for the lock
		return mirror.ErrNone
	}
	// With NORMAL, a power cut can undo the last writes but cannot damage the file.
	if d.pool, err = sqlitefile.Connect(d.path(FileName), "synchronous(NORMAL)", "secure_delete(ON)"); err != nil {
		return err
	}
	if err := d.prepare(ctx); err != nil {
		return errors.Join(err, d.pool.Close())
	}
	return nil
}

// prepare gives an empty file its tables. It writes nothing to a file of a newer format.
func (d *DB) prepare(ctx context.Context) error {
	var version int
	if err := d.pool.QueryRowContext(ctx, "PRAGMA user_version").Scan(&version); err != nil || version == format {
		return err
	}
	if version > format {
		return fmt.Errorf("%w (format %d; this release knows %d): upgrade chatgpt-web2api, or run chatgpt-web2api mirror delete", mirror.ErrNewerFormat, version, format)
	}
	// Large pages waste less room at the ends of long messages.
	if _, err := d.pool.ExecContext(ctx, "PRAGMA page_size = 16384"); err != nil {
		return err
	}
	if err := sqlitefile.UseWAL(d.pool); err != nil {
		return err
	}
	return d.transact(ctx, func(t *tx) error {
		// Another process may have been first.
		if err := t.row("PRAGMA user_version").Scan(&version); err != nil || version != 0 {
			return err
		}
		return t.exec(schema)
	})
}

func (d *DB) explain(err error) error {
	if !sqlitefile.IsDamaged(err) || errcode.StorageDamaged.Is(err) {
		return err
	}
	damaged := errcode.StorageDamaged.Errorf("the mirror %s is damaged: %w", d.path(FileName), err)
	damaged.Sent, damaged.Next = errcode.SentNo, "Run chatgpt-web2api mirror delete, then import or sync again."
	return damaged
}
