package importer_test

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/mirror"
	"chatgpt-web2api/internal/mirror/importer"
	"chatgpt-web2api/internal/mirror/mirrordb"
)

// claiming is a zip whose directory has the header, over a few bytes.
func claiming(header zip.FileHeader) string {
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	header.Name, header.CompressedSize64 = "conversations.json", 2
	must(must(archive.CreateRaw(&header)).Write([]byte("[]")))
	must(0, archive.Close())
	return content.String()
}

func TestAWrongFileIsRefusedAndMakesNoMirror(t *testing.T) {
	good := zipped(zip.Deflate, tree{"conversations.json": array(plainChat(1))})
	wrap := func(inner string) string { return zipped(zip.Store, tree{"inner.zip": inner}) }
	for _, c := range []struct{ content, want string }{
		{good[:len(good)-30], "is cut short or damaged"},
		{wrap(good[:40]), "the zip inner.zip is cut short"},
		{wrap(wrap(wrap(good))), "deeper than the limit of 3"},
		{claiming(zip.FileHeader{UncompressedSize64: 5 << 30}), "limit of 100 times its size"},
		{claiming(zip.FileHeader{Flags: 1}), "has a password"},
		{claiming(zip.FileHeader{Method: 9}), "rare kind of compression"},
		{zipped(zip.Store, tree{"shared_conversations.json": "[]"}), "it has no conversations.json"},
		{"<html>var jsonData = []", "neither a zip nor JSON"},
		{"", "holds no conversations"},
		{"[]", "holds no conversations"},
		{user, "is not a ChatGPT export"},
		{`[{"uuid":"1","name":"Of another product","chat_messages":[]}]`, "is not a ChatGPT export"},
		{`{"id":"1","title":"Saved by the export command","messages":[{"id":"m","role":"user","content":"x"}]}`, "no mapping"},
		{"[" + strings.Repeat("0,", 5000) + "0]", "is not a ChatGPT export"},
		{strings.Repeat("[", 5000), "cut short"},
	} {
		db := mirrordb.In(t.TempDir())
		result, err := importer.Run(t.Context(), db, saved(t, c.content), importer.Options{})
		if !errcode.InvalidRequest.Is(err) || !strings.Contains(err.Error(), c.want) || result != nil || db.Exists() {
			t.Errorf("%.60q: got %v and %v, want %q", c.content, result, err, c.want)
		}
	}
}

func TestABadConversationIsSkippedAndNamed(t *testing.T) {
	item := func(c object) string { return strings.TrimSuffix(array(c)[1:], "]") }
	db, result := imported(t, folder(t, tree{"conversations.json": "[" + strings.Join([]string{
		item(with(plainChat(1), object{"mapping": nil})),
		"null",
		strings.Replace(item(plainChat(3)), `"Hello"`, "Hello", 1),
		strings.Replace(item(plainChat(4)), `"Hello"`, strings.Repeat("[", 300)+strings.Repeat("]", 300), 1),
		strings.Replace(item(plainChat(5)), "Hello", "caf\xe9", 1),
		item(with(plainChat(6), object{"id": "../x", "conversation_id": "../x"})),
		item(plainChat(7)),
	}, ",") + "]"}), importer.Options{})
	equal(t, "result", *result, importer.Result{Added: 1, Skipped: 6, Problems: []string{
		`skipped item 1 of conversations.json ("Chat 1", ` + id(1) + `): it has no mapping of messages`,
		`skipped item 2 of conversations.json: it has no mapping of messages`,
		`skipped item 3 of conversations.json ("Chat 3", ` + id(3) + `): it is not valid JSON`,
		`skipped item 4 of conversations.json ("Chat 4", ` + id(4) + `): it is nested deeper than the limit of 200 levels`,
		`skipped item 5 of conversations.json ("Chat 5", ` + id(5) + `): it is not in UTF-8`,
		`skipped item 6 of conversations.json ("Chat 6"): it has no valid id`,
	}})
	equal(t, "partial", must(db.Coverage(t.Context())).Partial, true)
}

func TestDamageKeepsTheRestAndIsReported(t *testing.T) {
	cut := array(plainChat(1), plainChat(2))
	content := zipped(zip.Store, tree{"conversations-000.json": cut[:len(cut)-20], "conversations-001.json": array(plainChat(3)), "file-1-a.txt": "intact"})
	db := mirrordb.In(t.TempDir())
	result, err := importer.Run(t.Context(), db, saved(t, strings.Replace(content, "intact", "broken", 1)), importer.Options{})
	if err == nil || err.Error() != "conversations-000.json cannot be read to its end: the JSON is cut short" {
		t.Errorf("got %v", err)
	}
	equal(t, "result", *result, importer.Result{Added: 2, Problems: []string{`skipped the file file-1-a.txt ("a.txt"): zip: checksum error`}})
	equal(t, "coverage", must(db.Coverage(t.Context())), mirror.Coverage{Partial: true})
}

func TestAnInterruptedImportIsPartialUntilItIsRepeated(t *testing.T) {
	db, location := mirrordb.In(t.TempDir()), folder(t, tree{"conversations.json": array(plainChat(1))})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if _, err := importer.Run(ctx, db, location, importer.Options{Progress: func(importer.Progress) { cancel() }}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	equal(t, "partial", must(db.Coverage(t.Context())).Partial, true)
	equal(t, "kept", must(importer.Run(t.Context(), db, location, importer.Options{})).Unchanged, 1)
	equal(t, "partial after a repeat", must(db.Coverage(t.Context())).Partial, false)
}

func TestAnotherAccountIsRefusedUnlessTold(t *testing.T) {
	mine := tree{"user.json": user, "conversations.json": array(plainChat(1))}
	theirs := tree{"user.json": `{"id":"user-B","email":"b@example.com"}`, "conversations.json": array(with(plainChat(2), object{"update_time": start + 9000}))}
	db, _ := imported(t, folder(t, mine), importer.Options{})
	for _, location := range []string{folder(t, theirs), filepath.Join(folder(t, theirs), "conversations.json")} {
		if _, err := importer.Run(t.Context(), db, location, importer.Options{}); !errors.Is(err, mirror.ErrOtherAccount) {
			t.Errorf("got %v", err)
		}
	}
	both := folder(t, join(under("a/", mine), under("b/", theirs)))
	if _, err := importer.Run(t.Context(), mirrordb.In(t.TempDir()), both, importer.Options{}); err == nil || !strings.Contains(err.Error(), "both a@example.com and b@example.com") {
		t.Errorf("got %v", err)
	}
	equal(t, "added when told", must(importer.Run(t.Context(), db, both, importer.Options{OtherAccount: true})).Added, 1)
	equal(t, "the age of my own export", must(db.Coverage(t.Context())).ExportedAt, must(db.Get(t.Context(), id(1))).Updated)
}
