package bridge

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	// envelopeBytes is left for the fields around a page's items.
	envelopeBytes = 700
	maxCandidates = 20
	askForMore    = "For more, ask again with offset %d."
)

var errSamePage = CodeReadFailed.Errorf("could not read the next page: the site gave the same page again")

// Window asks for part of a list.
type Window struct {
	Offset int
	// Limit and MaxBytes are 0 for no limit.
	Limit, MaxBytes int
	Fresh           bool
}

// Position says where a page lies in its list.
type Position struct {
	Offset     int  `json:"offset"`
	HasMore    bool `json:"has_more"`
	NextOffset *int `json:"next_offset,omitempty" jsonschema:"The offset of the next page"`
	Total      *int `json:"total,omitempty" jsonschema:"Absent until the list has been read to its end"`
	Freshness
}

// Listing is one page of a list.
type Listing[T any] struct {
	Items []T
	Position
	gap *Error
}

// pile is a list as far as it has been read.
type pile[T any] struct {
	Items []T
	// cursor asks the site for the next page.
	cursor string
	// repeats counts the items that came twice, because the list moved.
	repeats int
	// incomplete is the site's word that it left something out.
	incomplete bool
	// olderRoute says that cursor belongs to the site's older search.
	olderRoute bool
}

type identified interface{ identity() string }

// grown returns the pile with one more page, less what it has already.
func grown[T identified](have pile[T], items []T) pile[T] {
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

// followed is grown for a list that the site pages by cursor.
func followed[T identified](have pile[T], items []T, cursor string) (pile[T], bool, error) {
	if cursor != "" && cursor == have.cursor {
		return have, false, errSamePage
	}
	have = grown(have, items)
	have.cursor = cursor
	return have, cursor != "", nil
}

// onePage is the source for a list that the site gives whole.
func onePage[S, T any](b *Bridge, key, step, path string, life time.Duration, decode func([]byte) ([]S, error), show func(S) T) source[pile[T]] {
	return source[pile[T]]{key: key, life: life, next: func(ctx context.Context, _ pile[T]) (pile[T], bool, error) {
		items, err := read(ctx, b, step, SiteRequest{Path: path}, decode)
		return pile[T]{Items: mapped(items, show)}, false, err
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
func list[T any](ctx context.Context, b *Bridge, from source[pile[T]], window Window) (Listing[T], error) {
	if window.Offset > 0 {
		from.life = resumeLife
	}
	got, err := cached(ctx, b, from, window.Fresh, func(have pile[T]) bool {
		_, full := cut(have.Items, window)
		return full
	})
	if err != nil {
		return Listing[T]{}, err
	}
	page := pageOf(got, got.value.Items, window)
	if got.Partial && len(page.Items) == 0 {
		return Listing[T]{}, got.gap
	}
	if got.value.incomplete && !page.Partial {
		page.Partial = true
		page.NextStep = strings.TrimSpace("The site says that it searched only part of the account. " + page.NextStep)
	}
	return page, nil
}

func pageOf[V, T any](got copyOf[V], all []T, window Window) Listing[T] {
	items, _ := cut(all, window)
	page := Listing[T]{Items: append([]T{}, items...), gap: got.gap, Position: Position{Offset: window.Offset, Freshness: got.Freshness}}
	if !got.more {
		page.Total = new(len(all))
	}
	if end := window.Offset + len(items); got.more || end < len(all) {
		page.HasMore, page.NextOffset = true, &end
		page.NextStep = fmt.Sprintf(askForMore, end)
	}
	if got.Partial {
		page.NextStep = whyPartial(got.gap) + page.NextStep
	}
	return page
}

func whyPartial(gap *Error) string {
	why := "The read stopped early: " + gap.Message + ". "
	if seconds := gap.RetryAfter(); seconds > 0 {
		why += fmt.Sprintf("Wait %d s. ", seconds)
	}
	return why
}

// cut returns the window's items, at least one if there is one, and whether they fill it.
func cut[T any](all []T, window Window) (items []T, full bool) {
	items = all[min(window.Offset, len(all)):]
	if window.Limit > 0 && len(items) >= window.Limit {
		items, full = items[:window.Limit], true
	}
	room := window.MaxBytes - envelopeBytes
	for i := 0; window.MaxBytes > 0 && i < len(items); i++ {
		if room -= sizeOf(items[i]) + 1; room < 0 {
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
		return one, Invalid(param, "%.80q fits %d %ss; give the id of one: %s", name, len(matches), kind, candidates(matches))
	case len(others) == 0:
		return one, Invalid(param, "no %s is named %.80q", kind, name)
	}
	return one, Invalid(param, "no %s is named %.80q; candidates: %s", kind, name, candidates(others))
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
