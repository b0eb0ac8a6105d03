package mirrordb

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/gofrs/flock"
)

// tx is a transaction. It lives for one call, and stops when that call's context ends.
type tx struct {
	ctx context.Context
	sql *sql.Tx
}

// read runs work on one unchanging view of the mirror.
func read[T any](ctx context.Context, d *DB, work func(*tx) (T, error)) (result T, err error) {
	err = d.KeepOpen(ctx, func() error {
		begun, err := d.pool.BeginTx(context.WithoutCancel(ctx), &sql.TxOptions{ReadOnly: true})
		if err != nil {
			return err
		}
		result, err = work(&tx{ctx, begun})
		return errors.Join(err, begun.Rollback())
	})
	return result, err
}

func (d *DB) write(ctx context.Context, work func(*tx) error) error {
	return d.KeepOpen(ctx, func() error { return d.transact(ctx, work) })
}

// transact queues for the write lock. SQLite alone would let an import take that lock again and
// again, while another writer slept.
func (d *DB) transact(ctx context.Context, work func(*tx) error) error {
	next, err := d.take(ctx, queueLock, (*flock.Flock).TryLockContext)
	if err != nil {
		return err
	}
	// A cancelled context would roll back in the background, and leave the file open after we return.
	begun, err := d.pool.BeginTx(context.WithoutCancel(ctx), nil)
	if err != nil {
		return errors.Join(err, next.Close())
	}
	if err = next.Close(); err == nil {
		err = work(&tx{ctx, begun})
	}
	if err != nil {
		_ = begun.Rollback() // SQLite has already rolled back after some errors, and then fails this
		return err
	}
	return begun.Commit()
}

// The driver starts a goroutine for each statement that can be cancelled, so a transaction
// checks its context between statements instead.
func (t *tx) exec(query string, args ...any) error {
	if err := t.ctx.Err(); err != nil {
		return err
	}
	_, err := t.sql.Exec(query, args...)
	return err
}

func (t *tx) row(query string, args ...any) *sql.Row { return t.sql.QueryRow(query, args...) }

// collect runs a query and scans each of its rows.
func collect[T any](t *tx, scan func(*sql.Rows, *T) error, query string, args ...any) (items []T, err error) {
	if err := t.ctx.Err(); err != nil {
		return nil, err
	}
	rows, err := t.sql.Query(query, args...)
	if err != nil {
		return nil, err
	}
	for err == nil && rows.Next() {
		var item T
		err = scan(rows, &item)
		items = append(items, item)
	}
	return items, errors.Join(err, rows.Err(), rows.Close())
}

func scanValue[T any](rows *sql.Rows, value *T) error { return rows.Scan(value) }

func micros(at time.Time) int64 {
	if at.IsZero() {
		return 0
	}
	return at.UnixMicro()
}

func moment(micros int64) time.Time {
	if micros == 0 {
		return time.Time{}
	}
	return time.UnixMicro(micros).UTC()
}
