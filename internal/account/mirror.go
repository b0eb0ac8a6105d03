package account

import (
	"context"
	"slices"
	"strings"
	"time"

	"chatgpt-web2api/internal/cache"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/mirror"
	"chatgpt-web2api/internal/mirrorsync"
)

// Where a result comes from.
const (
	fromSite   = "backend"
	fromMirror = "mirror"
)

const (
	mayBeStale = "The site cannot be asked now, so this is the mirror's copy, which may be stale. "
	lacksChats = "The mirror lacks some chats. To ask the site, pass fresh; to complete the mirror, run chatgpt-web2api sync. "
)

// OutOfReach reports whether an error says that the site cannot be asked now, and nothing about what was asked for.
func OutOfReach(err error) bool {
	if err == nil {
		return false
	}
	code := errcode.From(err).Code
	classes := []errcode.Class{errcode.ClassSignedOut, errcode.ClassLimited, errcode.ClassUnavailable, errcode.ClassTimeout}
	return code != errcode.ShuttingDown && slices.Contains(classes, code.Class())
}

// mirrorFreshness describes what the mirror had at a time. cause, if set, is why the site was not used.
func mirrorFreshness(asOf time.Time, cause error) (f cache.Freshness) {
	if !asOf.IsZero() {
		f.AgeSeconds = max(0, cache.AgeOf(asOf))
	}
	if cause != nil {
		gap := errcode.From(cause)
		f.Stale, f.Gap, f.RetryAfter = true, gap.Code, gap.RetryAfter()
	}
	return f
}

// whyStale returns a read's error, or else what made its result stale.
func whyStale(f cache.Freshness, err error) error {
	if err != nil || !f.Stale {
		return err
	}
	gap := f.Gap.Errorf("the site cannot be read now")
	if f.RetryAfter > 0 {
		gap.RetryAt = time.Now().Add(time.Duration(f.RetryAfter) * time.Second)
	}
	return gap
}

// projectToRead is ResolveProject with the mirror's help. A send never uses it, because the mirror's names may be old.
func (s *Service) projectToRead(ctx context.Context, v *mirrorsync.View, project string) (string, error) {
	if project == "" {
		return "", nil
	}
	if v != nil {
		if id := s.fromMirror.project(v, project); id != "" {
			return id, nil
		}
	}
	return s.ResolveProject(ctx, project)
}

// FindToRead is FindConversation with the mirror's help. A send never uses it, because the mirror's titles may be old.
func (s *Service) FindToRead(ctx context.Context, conversation string, fresh bool) (string, error) {
	if id, err := conversationID(conversation); err == nil {
		return id, nil
	}
	return s.titleToRead(ctx, conversation, fresh)
}

func (s *Service) titleToRead(ctx context.Context, title string, fresh bool) (string, error) {
	v := s.fromMirror.view(fresh)
	if v == nil || strings.TrimSpace(title) == "" {
		return s.findByTitle(ctx, title, fresh)
	}
	held, _, err := v.List(s.ctx, mirror.ListQuery{Deleted: new(false)})
	s.mirror.Report(err)
	matches, _ := matching(mapped(held, showHeld), title)
	if !v.Current || len(matches) == 0 {
		if id, err := s.findByTitle(ctx, title, false); !OutOfReach(err) || len(matches) == 0 {
			return id, err
		}
	}
	one, err := theOne("title", "conversation", title, matches, nil)
	return one.ID, err
}

// readTranscript reads from the mirror if its copy is current, or the site cannot give one. Otherwise it is cache.Get.
func (s *Service) readTranscript(ctx context.Context, id string, q ConversationQuery, enough func(transcript) bool) (cache.Result[transcript], error) {
	var held *mirrorsync.Copy
	if v := s.fromMirror.view(q.Fresh && q.AsOf.IsZero()); v != nil {
		found, err := v.Copy(s.ctx, id)
		if s.mirror.Report(err); err == nil {
			held = &found
		}
	}
	if held != nil && q.accepts(held) {
		return heldTranscript(held, nil), nil
	}
	source := s.transcriptSource(id)
	if q.Cursor != "" {
		source.TTL = cache.ResumeTTL
	}
	got, err := cache.Get(ctx, s.cache, source, q.Fresh, enough)
	switch cause := whyStale(got.Freshness, err); {
	case held == nil || q.Fresh:
	case errcode.NotFound.Is(err):
		held.Deleted = true
		return heldTranscript(held, nil), nil
	case OutOfReach(cause):
		return heldTranscript(held, cause), nil
	}
	return got, err
}

func (q *ConversationQuery) accepts(held *mirrorsync.Copy) bool {
	if q.AsOf.IsZero() {
		return held.Current
	}
	return !held.Behind && mirror.CompareUpdates(held.Updated, q.AsOf) >= 0
}

func heldTranscript(c *mirrorsync.Copy, cause error) cache.Result[transcript] {
	t := transcriptOf(c.Conversation)
	t.mirrored = true
	return cache.Result[transcript]{Freshness: mirrorFreshness(c.AsOf, cause), Value: t}
}
