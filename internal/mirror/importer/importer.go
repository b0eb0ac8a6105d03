// Package importer reads ChatGPT's data export into the mirror. docs/mirror.md lists the layouts.
package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/mirror"
)

const (
	// A batch is one transaction. An interruption loses at most one, and other writers wait for at most one.
	batchBytes = 4 << 20
	batchChats = 500
	// maxNamed limits Result.Problems.
	maxNamed = 1000
)

// Store is the mirror, with what makes a long series of writes possible.
type Store interface {
	mirror.Store
	KeepOpen(ctx context.Context, work func() error) error
	// Scratch returns a private folder for temporary files.
	Scratch() (string, error)
}

// Options are the user's choices.
type Options struct {
	NoFiles bool
	// OtherAccount accepts an export of an account that the mirror does not belong to.
	OtherAccount bool
	// Progress is called as the work goes on, one call at a time. It may be nil.
	Progress func(Progress)
}

// Progress is a step, and how many of its bytes are done.
type Progress struct {
	Step        string
	Done, Total int64
}

// Result counts conversations, except for Files.
type Result struct {
	Added     int `json:"added"`
	Updated   int `json:"updated"`
	Unchanged int `json:"unchanged"`
	// LeftOut counts temporary chats, and those that the user deleted through the daemon.
	LeftOut int `json:"left_out"`
	Skipped int `json:"skipped"`
	// Files counts the export's files that the mirror now has.
	Files int `json:"files"`
	// Problems names what was skipped or is missing, and why.
	Problems []string `json:"problems"`
}

// job is one import.
type job struct {
	Options
	store  Store
	export *export
	result Result
	// newest is the latest update of any chat.
	newest time.Time
	// mentions has what the chats say about files, by id.
	mentions map[string]mention
}

// Run imports the zip, folder or JSON file at location. It makes the mirror once it has read a
// conversation. The result is nil if it failed before that, and otherwise says what was stored.
func Run(ctx context.Context, store Store, location string, options Options) (_ *Result, err error) {
	if options.Progress == nil {
		options.Progress = func(Progress) {}
	}
	j := &job{Options: options, store: store, result: Result{Problems: []string{}}, mentions: map[string]mention{}}
	j.export = &export{options: options, scratch: store.Scratch}
	defer func() { err = errors.Join(err, j.export.close()) }()
	if err := j.export.open(ctx, location); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	batches := make(chan batch, 1)
	var reader errgroup.Group
	reader.Go(func() error {
		defer close(batches)
		return readChats(ctx, j.export.chats, batches)
	})
	started, err := j.storeAll(ctx, batches)
	cancel()
	if readErr := reader.Wait(); err == nil {
		err = readErr
	}
	if !started {
		return nil, err
	}
	return &j.result, err
}

func (j *job) storeAll(ctx context.Context, batches <-chan batch) (started bool, err error) {
	// Only the last batch, or one with a great many bad items, can be without a chat.
	first := <-batches
	if len(first.chats) == 0 {
		return false, cmp.Or(ctx.Err(), first.damage, nothingFound(j.export.name, first.skipped))
	}
	if err := j.begin(ctx); err != nil {
		return false, err
	}
	return true, j.store.KeepOpen(ctx, func() error {
		var damage error
		for b, more := first, true; more; b, more = <-batches {
			if err := j.put(ctx, b); err != nil {
				return err
			}
			damage = errors.Join(damage, b.damage)
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := j.recordCoverage(ctx, damage == nil); err != nil {
			return err
		}
		return cmp.Or(j.putFiles(ctx), damage)
	})
}

func nothingFound(name string, skipped []string) error {
	if len(skipped) == 0 {
		return badInput("%s holds no conversations", name)
	}
	return badInput("%s is not a ChatGPT export: it holds no conversation that can be read (%s)", name, skipped[0])
}

func badInput(format string, args ...any) error { return errcode.Invalid("path", format, args...) }

func (j *job) begin(ctx context.Context) error {
	accounts, err := j.export.accounts()
	if err != nil && !j.OtherAccount {
		return err
	}
	if err := j.store.Create(ctx); err != nil {
		return err
	}
	for _, account := range accounts {
		if err := j.store.Claim(ctx, account, j.OtherAccount); err != nil {
			return err
		}
	}
	return j.store.UpdateCoverage(ctx, func(c *mirror.Coverage) { c.Partial = c.Partial || c.AsOf().IsZero() })
}

func (j *job) put(ctx context.Context, b batch) error {
	outcomes, err := j.store.Put(ctx, b.chats...)
	if err != nil {
		return err
	}
	counts := map[mirror.Outcome]*int{
		mirror.Added: &j.result.Added, mirror.Replaced: &j.result.Updated, mirror.Kept: &j.result.Unchanged, mirror.Ignored: &j.result.LeftOut,
	}
	for i, c := range b.chats {
		*counts[outcomes[i]]++
		if c.Updated.After(j.newest) && c.Updated.Before(time.Now()) {
			j.newest = c.Updated
		}
		j.noteMentions(c)
	}
	j.result.Skipped += len(b.skipped)
	for _, skipped := range b.skipped {
		j.problem("skipped %s", skipped)
	}
	j.Progress(Progress{"Importing chats", b.done, totalSize(j.export.chats)})
	return nil
}

func (j *job) problem(format string, args ...any) {
	if len(j.result.Problems) < maxNamed {
		j.result.Problems = append(j.result.Problems, fmt.Sprintf(format, args...))
	}
}

// recordCoverage moves the mirror's age only for the whole export of its only account. A sync
// looks no further back than that age.
func (j *job) recordCoverage(ctx context.Context, undamaged bool) error {
	missing := j.export.missingShards()
	if len(missing) > 0 {
		j.problem("some chats are missing, because the export lacks %.500s", strings.Join(missing, ", "))
	}
	status, err := j.store.Status(ctx)
	onePart := j.export.loneFile && !wholeName.MatchString(j.export.chats[0].name)
	if err != nil || !undamaged || len(missing) > 0 || onePart || len(status.Accounts) > 1 {
		return err
	}
	return j.store.UpdateCoverage(ctx, func(c *mirror.Coverage) {
		if c.SyncedAt.IsZero() && !j.newest.Before(c.ExportedAt) {
			c.Partial = j.result.Skipped > 0
		}
		if j.newest.After(c.ExportedAt) {
			c.ExportedAt = j.newest
		}
	})
}
