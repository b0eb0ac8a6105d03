package importer_test

import (
	"archive/zip"
	"encoding/json"
	"maps"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/mirror"
	"chatgpt-web2api/internal/mirror/importer"
)

func chatWithFiles() object {
	prompt := with(says("user", picture("file_0a"), "Look"), object{"metadata": object{"attachments": []any{object{"id": "file-Up1", "name": "报告.zip"}}}})
	return chat(1, prompt, says("assistant", "Seen"))
}

func join(trees ...tree) tree {
	all := tree{}
	for _, files := range trees {
		maps.Copy(all, files)
	}
	return all
}

func under(prefix string, files tree) tree {
	moved := tree{}
	for name, content := range files {
		moved[prefix+name] = content
	}
	return moved
}

func TestEveryLayoutGivesTheSameMirror(t *testing.T) {
	upload := zipped(zip.Store, tree{"conversations.json": array(plainChat(9))})
	decoys := tree{
		"user.json": user, "shared_conversations.json": array(object{"id": "s", "conversation_id": id(1), "title": "Shared"}),
		"sectioned_conversations.json": "[]", "group_chats.json": `{"chats":[]}`, "index.html": "<html>", "chat.html": "var jsonData = []",
		"sites/export_manifest.json": `{"logical_files":{"conversations.json":{"files":["absent.json"]}}}`,
	}
	oldFiles := tree{"file-Up1-_.zip": upload, "dalle-generations/file_0a-cat.png": png}
	newFiles := tree{
		"file-Up1.dat": upload, "file_0a.dat": png,
		"conversation_asset_file_names.json": `{"file_0a.dat":"dalle-generations/cat"}`,
	}
	first, second := tree{"conversations-000.json": array(chatWithFiles())}, tree{"conversations-001.json": array(plainChat(2))}
	shards := join(decoys, first, second, tree{
		"export_manifest.json": `{"version":1,"logical_files":{"conversations.json":{"files":["conversations-000.json","conversations-001.json"],"sharded":true}}}`,
	})
	single := join(decoys, oldFiles, tree{"conversations.json": array(chatWithFiles(), plainChat(2))})
	portal := join(tree{"report.html": "<html>", "Financial/a.csv": "1", "User Profile/user.json": "[]"}, under("User Online Activity/", tree{
		"Conversations__ab-chatgpt-0001-part-0001.zip": zipped(zip.Deflate, join(decoys, first)),
		"Conversations__ab-chatgpt-0001-part-0002.zip": zipped(zip.Deflate, second),
		"Files__ab-files-0001.zip":                     zipped(zip.Deflate, newFiles),
	}))
	for name, location := range map[string]string{
		"one array":              saved(t, zipped(zip.Deflate, single)),
		"shards":                 saved(t, zipped(zip.Deflate, join(shards, oldFiles))),
		"dat files":              saved(t, zipped(zip.Deflate, join(shards, newFiles))),
		"portal":                 saved(t, zipped(zip.Deflate, portal)),
		"portal, not compressed": saved(t, zipped(zip.Store, portal)),
		"portal, unpacked":       folder(t, portal),
		"folder":                 folder(t, single),
		"zip in a folder":        folder(t, tree{"export.zip": zipped(zip.Deflate, single)}),
		"zipped on Windows":      saved(t, zipped(zip.Deflate, under(`My export\`, single))),
		"zipped on macOS":        saved(t, zipped(zip.Deflate, join(under("x/", single), tree{"__MACOSX/x/._conversations.json": "\x00\x05"}))),
	} {
		t.Run(name, func(t *testing.T) {
			db, result := imported(t, location, importer.Options{})
			equal(t, "result", *result, importer.Result{Added: 2, Files: 2, Problems: []string{}})
			equal(t, "texts", append(texts(t, db, 1), texts(t, db, 2)...), []string{"user: Look", "assistant: Seen", "user: Hello", "assistant: 你好"})
			equal(t, "files", filesOf(t, db, 1), tree{"报告.zip": upload, "cat.png": png})
			status := must(db.Status(t.Context()))
			equal(t, "account", status.Accounts, []mirror.Account{{ID: "user-A", Email: "a@example.com"}})
			equal(t, "coverage", status.Coverage, mirror.Coverage{ExportedAt: time.UnixMilli(1000 * (start + 3600)).UTC()})
			equal(t, "again", *must(importer.Run(t.Context(), db, location, importer.Options{})), importer.Result{Unchanged: 2, Files: 2, Problems: []string{}})
		})
	}
	db, result := imported(t, saved(t, zipped(zip.Deflate, portal)), importer.Options{NoFiles: true})
	equal(t, "with no files", []int{result.Added, must(db.Status(t.Context())).Files}, []int{2, 0})
}

func TestOneJSONFileInAnyForm(t *testing.T) {
	whole := array(plainChat(1))
	for name, content := range map[string]string{
		"as exported": whole, "with a byte order mark": "\ufeff" + whole, "one chat": whole[1 : len(whole)-1],
		"in UTF-16": must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(whole)),
		"indented":  strings.ReplaceAll(string(must(json.MarshalIndent([]any{plainChat(1)}, "", "\t"))), "\n", "\r\n"),
	} {
		db, _ := imported(t, saved(t, content), importer.Options{})
		equal(t, name, texts(t, db, 1), []string{"user: Hello", "assistant: 你好"})
	}
}

func TestShardsAddUpAndAMissingOneIsNamed(t *testing.T) {
	dir := folder(t, tree{
		"conversations-000.json": array(plainChat(1)), "conversations-001.json": array(plainChat(2)),
		"export_manifest.json": `{"logical_files":{"conversations.json":{"files":["conversations-000.json","conversations-002.json"]}}}`,
	})
	db, _ := imported(t, filepath.Join(dir, "conversations-000.json"), importer.Options{})
	must(importer.Run(t.Context(), db, filepath.Join(dir, "conversations-001.json"), importer.Options{}))
	equal(t, "chats", must(db.Status(t.Context())).Conversations, 2)
	result := must(importer.Run(t.Context(), db, dir, importer.Options{}))
	equal(t, "problems", result.Problems, []string{"some chats are missing, because the export lacks conversations-002.json"})
	equal(t, "coverage", must(db.Coverage(t.Context())), mirror.Coverage{Partial: true})
}

func TestOnlyAWholeExportGivesTheMirrorAnAge(t *testing.T) {
	for name, whole := range map[string]bool{"conversations.json": true, "conversations (1).json": true, "one chat.json": false, "conversations-000.json": false} {
		db, _ := imported(t, filepath.Join(folder(t, tree{name: array(plainChat(1))}), name), importer.Options{})
		coverage := must(db.Coverage(t.Context()))
		equal(t, name, []bool{!coverage.Partial, !coverage.ExportedAt.IsZero()}, []bool{whole, whole})
	}
	_, result := imported(t, folder(t, tree{"conversations-001.json": array(plainChat(1))}), importer.Options{})
	equal(t, "a gap in the numbers", result.Problems, []string{"some chats are missing, because the export lacks conversations-000.json"})
}

func TestFilesKeepTheirNamesAndStayInTheirFolder(t *testing.T) {
	temporary := with(chat(2, says("user", picture("file_tmp"))), object{"is_temporary_chat": true})
	made := func(file, name string) object {
		return object{"file_id": file, "file_name": name, "origination_thread_id": id(1), "origination_message_id": nil}
	}
	db, result := imported(t, saved(t, zipped(zip.Deflate, tree{
		"conversations.json":                 array(plainChat(1), temporary),
		"conversation_asset_file_names.json": `{"file_01.dat":"` + id(1) + `/audio/voice.wav"}`,
		"library_files.json":                 array(made("file_02", "Sunset.png"), made("file_03", `../..\x/a:b?.txt`), made("file_04", "NUL.txt"), made("file_05", "no bytes"), made("file_06", "..")),
		"file_01.dat":                        "1", "file_02.dat": "2", "../file_03.dat": "3", "file_04.dat": "4", "file_06.dat": "6",
		"file_07.dat": png, "file_tmp.dat": png, "textdocs/plan.json": "{}",
	})), importer.Options{})
	equal(t, "files", filesOf(t, db, 1), tree{"voice.wav": "1", "Sunset.png": "2", "a_b_.txt": "3", "_NUL.txt": "4", "file_06": "6"})
	equal(t, "a file that nothing names", must(db.File(t.Context(), "file_07")).Name, "file_07.png")
	equal(t, "result", *result, importer.Result{Added: 1, LeftOut: 1, Files: 7, Problems: []string{}})
}

func TestAnImportedChatReadsAsAFetchedOne(t *testing.T) {
	const marker = "\ue200cite\ue202turn0search0\ue201"
	answer := with(says("assistant", "Blue whales"+marker+" sing."), object{"metadata": object{"model_slug": "gpt-5-mini", "content_references": []any{
		object{"matched_text": marker, "type": "grouped_webpages", "alt": ""},
	}}})
	hidden := object{"author": object{"role": "user"}, "content": object{"content_type": "user_editable_context", "user_instructions": "Be brief"}}
	fields := object{"conversation_template_id": "g-p-1", "default_model_slug": "gpt-5", "is_archived": true}
	db, _ := imported(t, saved(t, array(with(chat(1, hidden, says("user", "Who sings?"), answer), fields))), importer.Options{})

	done := object{"status": "finished_successfully", "recipient": "all"}
	onSite := with(chat(1, hidden, with(says("user", "Who sings?"), done), with(answer, with(done, object{"end_turn": true}))), fields)
	got := must(db.Get(t.Context(), id(1)))
	equal(t, "the chat", got, mirror.Copy(must(chatgpt.ParseConversation(must(json.Marshal(onSite)))), mirror.FromImport, time.Time{}))
	equal(t, "its details", []any{len(got.Messages), got.Messages[1].Model, got.Messages[1].Finished, got.GizmoID, got.Created.UnixMilli()},
		[]any{2, "gpt-5-mini", true, "g-p-1", int64(1000 * start)})
	equal(t, "a phrase across a citation", len(must(db.Search(t.Context(), mirror.Query{Text: `"whales sing"`})).Hits), 1)
}

func TestOddConversations(t *testing.T) {
	branched := chat(2, says("user", "Q"), with(says("assistant", "kept"), object{"create_time": start - 500}))
	branched["mapping"].(object)["other"] = object{"parent": "m0", "message": with(says("assistant", "abandoned"), object{"create_time": start + 500})}
	db, result := imported(t, saved(t, array(
		chat(1, says("user", `a "}]\`), with(says("user", "b"), object{"create_time": nil}), says("assistant", ""), says("user", "c"), says("assistant", "d")),
		branched,
		with(plainChat(3), object{"title": nil, "create_time": nil, "update_time": nil}),
		with(plainChat(4), object{"create_time": "1600000000.5"}),
	)), importer.Options{})
	equal(t, "added", result.Added, 4)
	equal(t, "a time as text", must(db.Get(t.Context(), id(4))).Created.UnixMilli(), int64(1600000000500))
	equal(t, "adjacent prompts", texts(t, db, 1), []string{`user: a "}]\`, "user: b", "user: c", "assistant: d"})
	equal(t, "a branch, and a child older than its parent", texts(t, db, 2), []string{"user: Q", "assistant: kept"})
	undated := must(db.Get(t.Context(), id(3)))
	equal(t, "times from the messages", []int64{undated.Created.UnixMilli(), undated.Updated.UnixMilli()}, []int64{1000 * start, 1000 * (start + 60)})
}
