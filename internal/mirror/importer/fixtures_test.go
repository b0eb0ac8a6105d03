package importer_test

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"chatgpt-web2api/internal/mirror/importer"
	"chatgpt-web2api/internal/mirror/mirrordb"
)

type (
	object = map[string]any
	// tree maps a file's name to its content.
	tree = map[string]string
)

const (
	start = 1700000000.25
	user  = `{"id":"user-A","email":"a@example.com","chatgpt_plus_user":true,"phone_number":"+15550100"}`
	png   = "\x89PNG\r\n\x1a\npixels"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal(t *testing.T, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func id(n int) string { return fmt.Sprintf("00000000-0000-4000-8000-%012d", n) }

// says is a message as exports have had it since 2026-05, with no status, recipient or metadata.
func says(role string, parts ...any) object {
	return object{"author": object{"role": role}, "content": object{"content_type": "multimodal_text", "parts": parts}}
}

func with(base object, fields object) object {
	merged := maps.Clone(base)
	maps.Copy(merged, fields)
	return merged
}

func picture(id string) object {
	return object{"content_type": "image_asset_pointer", "asset_pointer": "sediment://" + id}
}

// chat links the messages by parent only, a minute apart. Every chat has the same message ids.
func chat(n int, messages ...object) object {
	mapping, parent := object{"root": object{"id": "root", "message": nil, "parent": nil}}, "root"
	for i, m := range messages {
		m = with(object{"id": fmt.Sprint("m", i), "create_time": start + 60*float64(i)}, m)
		mapping[m["id"].(string)], parent = object{"id": m["id"], "parent": parent, "message": m}, m["id"].(string)
	}
	return object{
		"id": id(n), "conversation_id": id(n), "title": fmt.Sprint("Chat ", n), "create_time": start, "update_time": start + 3600,
		"mapping": mapping, "current_node": parent,
	}
}

func plainChat(n int) object { return chat(n, says("user", "Hello"), says("assistant", "你好")) }

func array(items ...any) string { return string(must(json.Marshal(items))) }

func zipped(method uint16, files tree) string {
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		must(must(archive.CreateHeader(&zip.FileHeader{Name: name, Method: method})).Write([]byte(files[name])))
	}
	must(0, archive.Close())
	return content.String()
}

func folder(t *testing.T, files tree) string {
	dir := t.TempDir()
	for name, content := range files {
		must(0, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		must(0, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	return dir
}

func saved(t *testing.T, content string) string {
	return filepath.Join(folder(t, tree{"download": content}), "download")
}

// imported imports into a new mirror, which must succeed.
func imported(t *testing.T, location string, options importer.Options) (*mirrordb.DB, *importer.Result) {
	t.Helper()
	db := mirrordb.In(t.TempDir())
	result, err := importer.Run(t.Context(), db, location, options)
	if err != nil {
		t.Fatal(err)
	}
	return db, result
}

// texts gives each message of a chat as "role: text".
func texts(t *testing.T, db *mirrordb.DB, n int) (all []string) {
	for _, m := range must(db.Get(t.Context(), id(n))).Messages {
		all = append(all, m.Role+": "+m.Text)
	}
	return all
}

// filesOf gives a chat's files by their names on disk.
func filesOf(t *testing.T, db *mirrordb.DB, n int) tree {
	files := tree{}
	for _, file := range must(db.Files(t.Context(), id(n))) {
		files[filepath.Base(file.Path)] = string(must(os.ReadFile(file.Path)))
	}
	return files
}
