package account

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"chatgpt-web2api/internal/cache"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/paging"
	"chatgpt-web2api/internal/site"
)

// maxCandidates is how many names an error lists.
const maxCandidates = 20

// Listing is one page of a list.
type Listing[T any] struct {
	Items []T
	paging.Position
	// Source is set for a list of chats.
	Source string
	gap    *errcode.Error
}

// partialList is a list as far as it has been read.
type partialList[T any] struct {
	Items []T
	// cursor asks the site for the next page.
	cursor string
	// repeats counts the items that came twice, because the list moved.
	repeats int
	// incomplete is set when the site says that it left something out.
	incomplete bool
	// olderRoute says that cursor belongs to the site's older search.
	olderRoute bool
}

type identified interface{ identity() string }

// appendPage returns the list with one more page, leaving out repeated items.
func appendPage[T identified](have partialList[T], items []T) partialList[T] {
	seen := make(map[string]bool, len(have.Items))
	for _, item := range have.Items {
		seen[item.identity()] = true
	}
	have.Items = slices.Clip(have.Items)
	for _, item := range items {
		if seen[item.identity()] {
			have.repeats++
			continue
		}
		seen[item.identity()] = true
		have.Items = append(have.Items, item)
	}
	return have
}

// appendCursorPage is appendPage for a list that the site pages by cursor.
func appendCursorPage[T identified](have partialList[T], items []T, cursor string) (partialList[T], bool, error) {
	if cursor != "" && cursor == have.cursor {
		return have, false, site.ErrSamePage
	}
	have = appendPage(have, items)
	have.cursor = cursor
	return have, cursor != "", nil
}

// onePage is the source for a list that the site gives whole.
func onePage[S, T any](s *Service, key, step string, request site.Request, ttl time.Duration, decode func([]byte) ([]S, error), show func(S) T) cache.Source[partialList[T]] {
	return cache.Source[partialList[T]]{Key: key, TTL: ttl, Next: func(ctx context.Context, _ partialList[T]) (partialList[T], bool, error) {
		items, err := site.Read(ctx, s.site, step, request, decode)
		return partialList[T]{Items: mapped(items, show)}, false, err
	}}
}

func mapped[S, T any](items []S, show func(S) T) []T {
	shown := make([]T, len(items))
	for i, item := range items {
		shown[i] = show(item)
	}
	return shown
}

// list returns a window of a source. A read that failed before it reached the
// window is an error, never an empty page.
func list[T any](ctx context.Context, s *Service, from cache.Source[partialList[T]], window paging.Window) (Listing[T], error) {
	if window.Offset > 0 {
		from.TTL = cache.ResumeTTL
	}
	got, err := cache.Get(ctx, s.cache, from, window.Fresh, func(have partialList[T]) bool {
		_, full := cut(have.Items, window)
		return full
	})
	if err != nil {
		return Listing[T]{}, err
	}
	page := pageOf(got, got.Value.Items, window)
	if got.Partial && len(page.Items) == 0 {
		return Listing[T]{}, got.Cause
	}
	if got.Value.incomplete && !page.Partial {
		page.Partial = true
		page.NextStep = strings.TrimSpace("The site says that it searched only part of the account. " + page.NextStep)
	}
	return page, nil
}

func pageOf[V, T any](got cache.Result[V], all []T, window paging.Window) Listing[T] {
	items, _ := cut(all, window)
	page := Listing[T]{Items: append([]T{}, items...), gap: got.Cause, Position: paging.Position{Offset: window.Offset, Freshness: got.Freshness}}
	if !got.More {
		page.Total = new(len(all))
	}
	if end := window.Offset + len(items); got.More || end < len(all) {
		page.HasMore, page.NextOffset = true, &end
		page.NextStep = fmt.Sprintf(paging.AskForMore, end)
	}
	if got.Partial {
		page.NextStep = whyPartial(got.Cause) + page.NextStep
	}
	return page
}

func whyPartial(gap *errcode.Error) string {
	why := "The read stopped early: " + gap.Message + ". "
	if seconds := gap.RetryAfter(); seconds > 0 {
		why += fmt.Sprintf("Wait %d s. ", seconds)
	}
	return why
}

// cut returns the window's items, at least one if there is one, and whether they fill it.
func cut[T any](all []T, window paging.Window) (items []T, full bool) {
	items = all[min(window.Offset, len(all)):]
	if window.Limit > 0 && len(items) >= window.Limit {
		items, full = items[:window.Limit], true
	}
	room := window.MaxBytes - paging.EnvelopeBytes
	for i := 0; window.MaxBytes > 0 && i < len(items); i++ {
		if room -= cache.SizeOf(items[i]) + 1; room < 0 {
			return items[:max(i, 1)], true
		}
	}
	return items, full
}

type named interface {
	identified
	label() string
}

// matching returns the items with this name, ignoring case, or else those whose name holds it.
func matching[T named](items []T, name string) (matches []T, exact bool) {
	name = strings.ToLower(strings.TrimSpace(name))
	var partly []T
	for _, item := range items {
		switch label := strings.ToLower(strings.TrimSpace(item.label())); {
		case label == name:
			matches = append(matches, item)
		case strings.Contains(label, name):
			partly = append(partly, item)
		}
	}
	if len(matches) > 0 {
		return matches, true
	}
	return partly, false
}

// theOne returns the only match. Otherwise its error lists the matches, or with none the others.
func theOne[T named](param, kind, name string, matches, others []T) (one T, err error) {
	switch {
	case len(matches) == 1:
		return matches[0], nil
	case len(matches) > 1:
		return one, errcode.Invalid(param, "%.80q matches %d %ss; give the id of one: %s", name, len(matches), kind, candidates(matches))
	case len(others) == 0:
		return one, errcode.Invalid(param, "no %s is named %.80q", kind, name)
	}
	return one, errcode.Invalid(param, "no %s is named %.80q; candidates: %s", kind, name, candidates(others))
}

func candidates[T named](items []T) string {
	lines := mapped(items[:min(len(items), maxCandidates)], func(item T) string {
		return fmt.Sprintf("%.80q (%s)", item.label(), item.identity())
	})
	if rest := len(items) - len(lines); rest > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", rest))
	}
	return strings.Join(lines, ", ")
}

// stamp is a time in RFC 3339, or "".
func stamp(at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return at.UTC().Format(time.RFC3339)
}

func indexOf[T identified](items []T, id string) int {
	return slices.IndexFunc(items, func(item T) bool { return item.identity() == id })
}
