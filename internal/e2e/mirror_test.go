package e2e

import (
	"encoding/json"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"chatgpt-web2api/internal/mirror"
	"chatgpt-web2api/internal/mirror/mirrordb"
)

// offlineRig runs commands with no daemon, browser or site.
func offlineRig(t testing.TB) *rig {
	r := &rig{t: t, stateDir: filepath.Join(t.TempDir(), "state")}
	r.env = []string{"HOME=" + t.TempDir(), "W2A_STATE_DIR=" + r.stateDir, "GORACE=atexit_sleep_ms=0"}
	return r
}

func TestAKilledImportLosesNothingAndTheMirrorWorksWithNoDaemon(t *testing.T) {
	t.Parallel()
	const before, all = 3, 1200
	r, text := offlineRig(t), newProse()
	expect := func(wantCode int, want string, args ...string) string {
		t.Helper()
		stdout, stderr, code := r.cli(args...)
		if code != wantCode || !strings.Contains(stdout+stderr, want) {
			t.Fatalf("%v: exit code %d, want %d and %q\n%s%s", args, code, wantCode, want, stdout, stderr)
		}
		return stdout
	}
	expect(1, "there is no mirror", "search", "x")
	expect(0, "3 chats added", "import", text.writeExport(t, before, 2, 10, io.Discard))
	db, ctx := mirrordb.In(r.stateDir), t.Context()
	first := must(db.Get(ctx, exportedChatID(0))).Messages[0].Text

	export := text.writeExport(t, all, 2, 10, io.Discard)
	importing := r.command("chatgpt-web2api", "import", export)
	check(t, importing.Start())
	var seen int
	eventually(t, "a first batch is stored", func() bool {
		seen = must(db.Status(ctx)).Conversations
		return seen > before
	})
	_ = importing.Process.Kill() // on a very fast machine it has ended
	_ = importing.Wait()
	after := must(db.Status(ctx))
	if after.Conversations < seen || after.Messages != 2*after.Conversations {
		t.Errorf("%d chats were there, and after the kill: %+v", seen, after)
	}
	equal(t, "chats in the index", len(must(db.Search(ctx, mirror.Query{Text: "chat", Limit: all})).Hits), after.Conversations)
	expect(0, "0 updated", "import", export)
	expect(0, "1200, with 2400 messages", "mirror", "status")
	equal(t, "a message from before", must(db.Get(ctx, exportedChatID(0))).Messages[0].Text, first)

	expect(0, "https://chatgpt.com/c/"+exportedChatID(799)+"\n  in the title", "search", "chat 799")
	var found struct {
		Data []struct{ ID, Role, Snippet string }
	}
	check(t, json.Unmarshal([]byte(expect(0, `"message_index":0`, "search", "--json", "--role", "user", "--until", "2023-11-15", "--limit", "99", first)), &found))
	equal(t, "the role", found.Data[0].Role, "user")
	expect(4, "--since must be a day", "search", "x", "--since", "1/2/2026")
	expect(4, "knows no project", "search", "x", "--project", "Notes")
	expect(0, "is deleted", "mirror", "delete")
	equal(t, "the mirror exists", db.Exists(), false)
}
