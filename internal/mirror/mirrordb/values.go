package mirrordb

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"

	"chatgpt-web2api/internal/mirror"
)

// The named values that this package keeps for itself.
const (
	accountsValue = "accounts"
	coverageValue = "coverage"
)

func (t *tx) loadValue(name string, into any) error {
	var value []byte
	err := t.row("SELECT value FROM named_values WHERE name = ?", name).Scan(&value)
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	}
	if err != nil {
		return err
	}
	return json.Unmarshal(value, into)
}

func (t *tx) saveValue(name string, value any) error {
	encoded, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return t.exec("INSERT OR REPLACE INTO named_values VALUES (?, ?)", name, string(encoded))
}

// LoadValue implements mirror.Store.
func (d *DB) LoadValue(ctx context.Context, name string, into any) error {
	_, err := read(ctx, d, func(t *tx) (any, error) { return nil, t.loadValue(name, into) })
	return err
}

// SaveValue implements mirror.Store.
func (d *DB) SaveValue(ctx context.Context, name string, value any) error {
	return d.write(ctx, func(t *tx) error { return t.saveValue(name, value) })
}

// Coverage implements mirror.Store.
func (d *DB) Coverage(ctx context.Context) (c mirror.Coverage, err error) {
	err = d.LoadValue(ctx, coverageValue, &c)
	return c, err
}

// UpdateCoverage implements mirror.Store.
func (d *DB) UpdateCoverage(ctx context.Context, change func(*mirror.Coverage)) error {
	return d.write(ctx, func(t *tx) error {
		var c mirror.Coverage
		if err := t.loadValue(coverageValue, &c); err != nil {
			return err
		}
		change(&c)
		return t.saveValue(coverageValue, c)
	})
}

// Accounts implements mirror.Store.
func (d *DB) Accounts(ctx context.Context) (owners []mirror.Account, err error) {
	err = d.LoadValue(ctx, accountsValue, &owners)
	return owners, err
}

// Claim implements mirror.Store. It writes only if it learns something.
func (d *DB) Claim(ctx context.Context, account mirror.Account, also bool) error {
	var owners []mirror.Account
	if err := d.LoadValue(ctx, accountsValue, &owners); err != nil || account == (mirror.Account{}) || slices.Contains(owners, account) {
		return err
	}
	return d.write(ctx, func(t *tx) error {
		if err := t.loadValue(accountsValue, &owners); err != nil {
			return err
		}
		switch at := slices.IndexFunc(owners, account.MayBe); {
		case at >= 0:
			known := owners[at]
			owners[at] = mirror.Account{ID: cmp.Or(account.ID, known.ID), Email: cmp.Or(account.Email, known.Email), Workspace: cmp.Or(account.Workspace, known.Workspace)}
		case also || len(owners) == 0:
			owners = append(owners, account)
		default:
			return fmt.Errorf("%w: it holds the chats of %s, and these are of %s", mirror.ErrOtherAccount, owners[0], account)
		}
		return t.saveValue(accountsValue, owners)
	})
}

// NameProjects implements mirror.Store.
func (d *DB) NameProjects(ctx context.Context, names map[string]string) error {
	return d.write(ctx, func(t *tx) error {
		for id, name := range names {
			if err := t.exec("INSERT OR REPLACE INTO projects VALUES (?, ?)", id, name); err != nil {
				return err
			}
		}
		return nil
	})
}

// ProjectNames implements mirror.Store.
func (d *DB) ProjectNames(ctx context.Context) (map[string]string, error) {
	pairs, err := read(ctx, d, func(t *tx) ([][2]string, error) {
		return collect(t, func(rows *sql.Rows, pair *[2]string) error { return rows.Scan(&pair[0], &pair[1]) }, "SELECT id, name FROM projects")
	})
	names := map[string]string{}
	for _, pair := range pairs {
		names[pair[0]] = pair[1]
	}
	return names, err
}

// Status implements mirror.Store.
func (d *DB) Status(ctx context.Context) (mirror.Status, error) {
	s := mirror.Status{Path: d.path(FileName), Format: format, Accounts: []mirror.Account{}}
	_, err := read(ctx, d, func(t *tx) (any, error) {
		err := t.row(`SELECT count(*), coalesce(sum(deleted), 0), count(DISTINCT gizmo_id) FILTER (WHERE gizmo_id GLOB 'g-p-*'),
			(SELECT count(*) FROM messages), (SELECT count(*) FROM files), (SELECT coalesce(sum(size), 0) FROM files) FROM conversations`).
			Scan(&s.Conversations, &s.Deleted, &s.Projects, &s.Messages, &s.Files, &s.FileBytes)
		return nil, cmp.Or(err, t.loadValue(accountsValue, &s.Accounts), t.loadValue(coverageValue, &s.Coverage))
	})
	for _, path := range []string{s.Path, s.Path + "-wal"} {
		if info, err := os.Stat(path); err == nil {
			s.Bytes += info.Size()
		}
	}
	return s, err
}
