package mirrorsync

import (
	"context"
	"maps"
	"slices"
	"time"

	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/mirror"
	"chatgpt-web2api/internal/site"
)

const (
	// These name the account's two lists. A project's list has the project's id.
	recentList   = "recent"
	archivedList = "archived"

	chatsPerPage    = 100
	projectsPerPage = 50
	// Pages overlap, because a chat that is deleted meanwhile moves every later one up.
	pageOverlap = 5
)

type chatPage = []chatgpt.ConversationSummary

// nextPage reads a list's next page. It can be called again after an error.
type nextPage func(context.Context) (page chatPage, more bool, err error)

func (p *pass) listAll(ctx context.Context) error {
	if err := p.walk(ctx, recentList, p.accountPages(false)); err != nil {
		return err
	}
	if err := p.walk(ctx, archivedList, p.accountPages(true)); err != nil {
		return err
	}
	// The account's list may leave out the chats of projects.
	projects, err := p.listProjects(ctx)
	if err != nil {
		return err
	}
	for _, id := range slices.Sorted(maps.Keys(projects)) {
		// Until its list has been read, none of its chats can be missed from it.
		p.reached[id] = time.Now().Add(time.Hour)
		if err := p.walk(ctx, id, p.projectPages(id)); err != nil && !p.skip(id, err) {
			return err
		}
	}
	return nil
}

func (p *pass) listProjects(ctx context.Context) (map[string]string, error) {
	names, cursors := map[string]string{}, map[string]bool{}
	for cursor := ""; !cursors[cursor]; {
		var page chatgpt.Page[chatgpt.Project]
		_, err := p.ask(ctx, func() (err error) {
			page, err = site.Read(ctx, p.site, "list projects", site.ListProjects(cursor, projectsPerPage), chatgpt.ParseProjects)
			return err
		})
		if err != nil {
			return nil, err
		}
		maps.Copy(names, namesOf(page.Items))
		if cursors[cursor], cursor = true, page.Cursor; cursor == "" {
			return names, p.store.NameProjects(ctx, names)
		}
	}
	return nil, site.ErrSamePage
}

func (p *pass) accountPages(archived bool) nextPage {
	offset := 0
	return func(ctx context.Context) (chatPage, bool, error) {
		page, err := site.Read(ctx, p.site, "list conversations", site.ListConversations(offset, chatsPerPage, archived), chatgpt.ParseConversationList)
		if err == nil {
			offset += chatsPerPage - pageOverlap
		}
		return page, len(page) >= chatsPerPage, err
	}
}

func (p *pass) projectPages(id string) nextPage {
	cursor := ""
	return func(ctx context.Context) (chatPage, bool, error) {
		page, err := site.Read(ctx, p.site, "list the project's chats", site.ProjectConversations(id, cursor), chatgpt.ParseProjectConversations)
		if err != nil {
			return nil, false, err
		}
		cursor = page.Cursor
		return AsListedIn(id, page.Items), cursor != "", nil
	}
}

// AsListedIn gives each chat on a page of a project's list that project, which the site may not repeat there.
func AsListedIn(projectID string, page []chatgpt.ConversationSummary) []chatgpt.ConversationSummary {
	page = slices.Clone(page)
	for i := range page {
		page[i].GizmoID = projectID
	}
	return page
}

// walk reads a list from its newest chat back to its mark, and adds what has changed to Pending.
func (p *pass) walk(ctx context.Context, list string, next nextPage) error {
	mark, marked := p.Marks[list]
	if !marked {
		mark = p.Imported
	}
	toEnd, seen := p.full || mark.IsZero(), map[string]bool{}
	var newest, reached time.Time
	for more := true; more; {
		var page chatPage
		asked, err := p.ask(ctx, func() (err error) {
			page, more, err = next(ctx)
			return err
		})
		if err != nil {
			return err
		}
		first := len(seen) == 0
		page = slices.DeleteFunc(page, func(chat chatgpt.ConversationSummary) bool { return seen[chat.ID] })
		if more && len(page) == 0 {
			return site.ErrSamePage
		}
		gap, err := p.take(ctx, page, asked, mark)
		if err != nil {
			return err
		}
		var times []time.Time
		for _, chat := range page {
			if seen[chat.ID] = true; !chat.Pinned {
				times = append(times, chat.Updated)
			}
			// A chat on a later page can have changed after one on the first did.
			if first {
				newest = latest(newest, chat.Updated)
			}
		}
		inOrder := !slices.ContainsFunc(times, time.Time.IsZero) && slices.IsSortedFunc(times, func(a, b time.Time) int { return b.Compare(a) })
		toEnd = toEnd || gap || !inOrder
		if more && !toEnd && len(times) > 0 && mirror.CompareUpdates(times[len(times)-1], mark) <= 0 {
			reached, more = times[len(times)-1], false
		}
	}
	p.Marks[list], p.reached[list] = latest(mark, newest), reached
	return p.save(ctx)
}

// take handles one page. gap reports a chat that the mark says is held, and that is not.
func (p *pass) take(ctx context.Context, page chatPage, asked, mark time.Time) (gap bool, err error) {
	// A chat that an earlier list showed keeps what that one said, because a project's list does not tell of pins.
	page = slices.Clone(page)
	for i, chat := range page {
		page[i].Pinned = chat.Pinned || p.listed[chat.ID].Pinned
	}
	p.keeper.Wait(ctx)
	wanted, held, err := p.keeper.compare(ctx, page, asked)
	for _, chat := range wanted {
		_, found := held[chat.ID]
		_, pending := p.Pending[chat.ID]
		gap = gap || !found && !pending && !chat.Updated.After(mark)
		p.Pending[chat.ID] = chat.Updated
	}
	for _, chat := range page {
		p.listed[chat.ID] = chat
		p.OwnsImport = p.OwnsImport || held[chat.ID].Source == mirror.FromImport
		delete(p.Unlisted, chat.ID)
	}
	p.report(func(status *Status) { status.Listed, status.Remaining = len(p.listed), len(p.Pending) })
	return gap, err
}

// findDeleted reads each chat that the lists should have shown and did not. It may only have been moved or archived.
func (p *pass) findDeleted(ctx context.Context) error {
	owners, err := p.store.Accounts(ctx)
	if err != nil || len(owners) > 1 {
		return err
	}
	held, _, err := p.store.List(ctx, mirror.ListQuery{Deleted: new(false)})
	if err != nil {
		return err
	}
	var unpinned []mirror.Change
	held = slices.DeleteFunc(held, func(chat mirror.Summary) bool {
		_, listed := p.listed[chat.ID]
		if chat.Pinned && !listed {
			unpinned = append(unpinned, mirror.Change{ID: chat.ID, Pinned: new(false)})
		}
		return listed || !p.shouldBeListed(chat)
	})
	for i, chat := range held {
		p.report(func(status *Status) { status.State, status.Remaining = Reading, len(held)-i })
		if err := p.checkUnlisted(ctx, chat); err != nil && !p.skip(chat.ID, err) {
			return err
		}
	}
	p.report(func(status *Status) { status.Remaining = 0 })
	return p.store.Amend(ctx, unpinned...)
}

func (p *pass) checkUnlisted(ctx context.Context, chat mirror.Summary) error {
	if err := p.readChat(ctx, chat.ID); err != nil {
		return err
	}
	now, err := p.store.Summaries(ctx, chat.ID)
	if again, found := now[chat.ID]; found && !again.Deleted && again.Archived == chat.Archived && again.GizmoID == chat.GizmoID {
		p.Unlisted[chat.ID] = true
	}
	return err
}

func (p *pass) shouldBeListed(chat mirror.Summary) bool {
	if chat.Checked.After(p.began) || p.Unlisted[chat.ID] && !p.full || chat.Source == mirror.FromImport && !p.OwnsImport {
		return false
	}
	list := recentList
	if chat.Archived {
		list = archivedList
	} else if chatgpt.IsProjectID(chat.GizmoID) {
		// A project that is gone has no entry, and so counts as read to its end.
		list = chat.GizmoID
	}
	return p.reached[list].IsZero() || mirror.CompareUpdates(chat.Updated, p.reached[list]) > 0
}
