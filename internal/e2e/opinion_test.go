package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"chatgpt-web2api/internal/sim"
)

// carries checks that the site's last prompt has exactly these files of the folder, each whole and under its path.
func (r *rig) carries(base string, paths ...string) {
	r.t.Helper()
	prompt := r.lastPrompt()
	text := prompt.Text
	for _, attachment := range prompt.Attachments {
		text += string(attachment.Data)
	}
	for _, path := range paths {
		contains(r.t, text, fmt.Sprintf(" path=%q>\n%s\n</file-", path, must(os.ReadFile(filepath.Join(base, path)))))
	}
	equal(r.t, "the files that the site got", strings.Count(text, "\n</file-"), len(paths))
}

func TestASecondOpinionOnAPackage(t *testing.T) {
	r := newRig(t, setup{stopped: true})
	base := t.TempDir()
	check(t, os.CopyFS(filepath.Join(base, "chatgpt"), os.DirFS(filepath.Join(repoRoot, "internal", "chatgpt"))))
	var paths []string
	for _, path := range must(filepath.Glob(filepath.Join(base, "chatgpt", "*.go"))) {
		paths = append(paths, "chatgpt/"+filepath.Base(path))
	}
	r.dir = base
	dry := r.shell("ask", "--dry-run", "--json", "Review", "-f", filepath.Join(repoRoot, "internal")).want(0, "fits", false, "limit_assumed", true)
	dry.says(`"path":"internal/engine/queue.go"`, `"path":"internal/e2e/opinion_test.go"`)
	r.start()
	r.awaitReady()
	r.site.Script(func(sim.Prompt) sim.Reply {
		return sim.Reply{Text: "[Notes](sandbox:/mnt/data/notes.txt)", Files: []sim.File{{Name: "notes.txt", Data: []byte("the notes")}}}
	})

	// This is how a shell passes -f chatgpt/*.go.
	expanded := append([]string{"ask", "--detach", "--name", "review-1", "--system", "Be brief.", "Review", "-f"}, paths...)
	stdout, stderr, _ := r.cli(append(expanded, "this")...)
	equal(t, "the output after "+stderr, stdout, "review-1\n")
	r.shell("wait", "rev").want(0).says("review-1 completed")
	r.carries(base, paths...)
	contains(t, r.lastPrompt().Text, "Be brief.\n\n[User]\nReview this\n\n")
	r.shell("turns", "show", "last", "--follow", "--save-files", "saved").want(0).says("saved:")
	equal(t, "the saved file", string(must(os.ReadFile(filepath.Join(base, "saved", "notes.txt")))), "the notes")

	edited := "chatgpt/models.go"
	edit := func(line string) {
		path := filepath.Join(base, edited)
		check(t, os.WriteFile(path, append(must(os.ReadFile(path)), line...), 0o600))
	}
	edit("// *An* edit: <b>&amp; `x`  \n")
	r.shell("ask", "--continue", "--dry-run", "--out", "prompt.txt", "Again", "-f", "chatgpt/*.go").want(0).says("unchanged", "It fits")
	r.shell("ask", "--conversation", "review-", "--name", "review-2", "Again", "-f", "chatgpt/*.go").want(0).says("files: 1 sent")
	r.carries(base, edited)
	equal(t, "the dry run's prompt", string(must(os.ReadFile(filepath.Join(base, "prompt.txt")))), r.lastPrompt().Text)
	r.shell("turns").want(0).says("Review this", "MODEL")
	r.shell("turns", "show", "review").want(4).says("review-1", "review-2")
	r.shell("ask", "--dry-run", "--conversation", "review-", "x").want(4).says("review-1", "review-2")
	r.shell("models").want(0).says("gpt-5-6-thinking", "137000")

	a, arguments := r.agent(), obj{"files": []string{"chatgpt/*.go"}, "base_dir": base}
	arguments["conversation_id"] = a.ask("Review", arguments).want(200).str("conversation_id")
	r.carries(base, paths...)
	edit("// Another\n")
	a.ask("Again", arguments).want(200, "prompt_files.unchanged", len(paths)-1)
	r.carries(base, edited)
}
