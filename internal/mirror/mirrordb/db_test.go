package mirrordb_test

import (
	"errors"
	"os"
	"reflect"
	"testing"
	"time"

	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/mirror"
	"chatgpt-web2api/internal/mirror/mirrordb"
)

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal(t *testing.T, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func created(t *testing.T) (*mirrordb.DB, string) {
	dir := t.TempDir()
	db := mirrordb.In(dir)
	check(t, db.Create(t.Context()))
	return db, dir
}

// chat has the texts as prompts and answers in turn, a day apart.
func chat(id, title string, texts ...string) mirror.Conversation {
	c := mirror.Conversation{Summary: mirror.Summary{ID: id, Title: title, Created: noon, Updated: noon, Source: mirror.FromSite}}
	for i, text := range texts {
		c.Updated = noon.AddDate(0, 0, i)
		c.Messages = append(c.Messages, chatgpt.Message{
			ID: "m" + string(rune('0'+i)), Role: []string{"user", "assistant"}[i%2], Text: text, Created: c.Updated, Finished: true,
		})
	}
	return c
}

func fullChat() mirror.Conversation {
	c := chat("a", "Whales 鲸鱼", "How big is a\x00 blue whale?", "About 30 m. 蓝鲸很大。")
	c.GizmoID, c.Archived, c.Pinned, c.Checked = "g-p-1", true, true, noon.Add(time.Microsecond)
	c.Messages[0].Attachments = []chatgpt.Attachment{{ID: "file-1", Name: "notes.txt", MimeType: "text/plain", Size: 5, BigPaste: true}}
	answer := &c.Messages[1]
	answer.Status, answer.Model, answer.Warning = "finished_successfully", "gpt-5", "a map is missing"
	answer.Files = []chatgpt.FileRef{{ID: "file_2", SandboxPath: "/mnt/data/a.csv", Name: "a.csv", MessageID: "m1", Size: 7}}
	return c
}

func TestAConversationComesBackWhole(t *testing.T) {
	db, _ := created(t)
	want := fullChat()
	prompt, answer := reflect.ValueOf(want.Messages[0]), reflect.ValueOf(want.Messages[1])
	for i := range prompt.NumField() {
		if prompt.Field(i).IsZero() && answer.Field(i).IsZero() {
			t.Errorf("store and test the new field %s", prompt.Type().Field(i).Name)
		}
	}
	temporary := chat("t", "Secret", "hush")
	temporary.Temporary = true
	equal(t, "outcomes", must(db.Put(t.Context(), want, temporary)), []mirror.Outcome{mirror.Added, mirror.Ignored})
	equal(t, "the chat", must(db.Get(t.Context(), "a")), want)
	if _, err := db.Get(t.Context(), "t"); !errors.Is(err, mirror.ErrNotHeld) {
		t.Errorf("a temporary chat: %v", err)
	}
	equal(t, "the hit", must(db.Search(t.Context(), mirror.Query{Text: "蓝鲸"})).Hits,
		[]mirror.Hit{{Summary: want.Summary, MessageID: "m1", Role: "assistant", Index: 1, Written: want.Updated, Snippet: "About 30 m. 蓝鲸很大。"}})
}

func TestNothingIsWrittenUntilItIsCreated(t *testing.T) {
	dir := t.TempDir()
	if _, err := mirrordb.In(dir).Put(t.Context(), fullChat()); !errors.Is(err, mirror.ErrNone) {
		t.Errorf("got %v", err)
	}
	equal(t, "files in the folder", len(must(os.ReadDir(dir))), 0)
}

func TestListAmendAndRemove(t *testing.T) {
	db, _ := created(t)
	ctx := t.Context()
	must(db.Put(ctx, fullChat(), chat("b", "Old name", "one"), chat("c", "Third", "one", "two", "three")))
	ids := func(q mirror.ListQuery) (listed string) {
		page, total, err := db.List(ctx, q)
		check(t, err)
		for _, s := range page {
			listed += s.ID
		}
		return listed + string(rune('0'+total))
	}
	equal(t, "all", ids(mirror.ListQuery{}), "cab3")
	equal(t, "a page", ids(mirror.ListQuery{Offset: 1, Limit: 1}), "a3")
	equal(t, "a project", ids(mirror.ListQuery{GizmoID: "g-p-1"}), "a1")
	equal(t, "outside projects", ids(mirror.ListQuery{OutsideProjects: true}), "cb2")
	equal(t, "not archived", ids(mirror.ListQuery{Archived: new(false)}), "cb2")

	check(t, db.Amend(ctx, mirror.Change{ID: "b", Title: new("Renamed"), Deleted: new(true), Checked: noon}, mirror.Change{ID: "unknown"}))
	equal(t, "deleted", ids(mirror.ListQuery{Deleted: new(true)}), "b1")
	equal(t, "checked", must(db.Summaries(ctx, "b", "unknown"))["b"].Checked, noon)
	equal(t, "by the new title", found(t, db, mirror.Query{Text: "renamed one"}), "b")
	equal(t, "by the old title", found(t, db, mirror.Query{Text: "old"}), "")

	check(t, db.Remove(ctx, "c"))
	equal(t, "put again", must(db.Put(ctx, chat("c", "Third", "one"))), []mirror.Outcome{mirror.Ignored})
	equal(t, "after a removal", ids(mirror.ListQuery{})+found(t, db, mirror.Query{Text: "three"}), "ab2")
	status := must(db.Status(ctx))
	equal(t, "counts", []int{status.Conversations, status.Deleted, status.Messages, status.Projects}, []int{2, 1, 3, 1})
}

// found joins the ids of the hits.
func found(t *testing.T, db *mirrordb.DB, q mirror.Query) (ids string) {
	for _, hit := range must(db.Search(t.Context(), q)).Hits {
		ids += hit.ID
	}
	return ids
}
