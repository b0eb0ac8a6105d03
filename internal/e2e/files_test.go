package e2e

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"mime/multipart"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"chatgpt-web2api/internal/sim"
)

var picture = sim.DefaultReply(sim.Prompt{Hints: []string{"picture_v2"}}).Image.Data

func (r *rig) upload(name, content string) reply {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	check(r.t, form.WriteField("purpose", "user_data"))
	must(must(form.CreateFormFile("file", name)).Write([]byte(content)))
	check(r.t, form.Close())
	return r.post("/v1/files", body.String(), "Content-Type", form.FormDataContentType())
}

func localFile(t *testing.T, name string, content []byte) string {
	path := filepath.Join(t.TempDir(), name)
	check(t, os.WriteFile(path, content, 0o600))
	return path
}

func TestAPromptWaitsForItsUploadsAndAFailureNamesTheFile(t *testing.T) {
	t.Parallel()
	for _, layout := range layouts {
		t.Run(string(layout), func(t *testing.T) {
			slow := sim.NewHold()
			r := newRig(t, setup{layout: layout, faults: func(f *sim.Faults) {
				f.RenameUploads, f.ControlsDelay, f.KeepDrafts = true, lateMount, true
				f.Upload = func(ctx context.Context, name string) error {
					if strings.HasPrefix(name, "broken") {
						return errors.New("refused")
					}
					slow.Wait(ctx)
					return nil
				}
			}})
			a := r.agent()
			files := []string{localFile(t, "报告.md", []byte("# Report")), r.upload("photo", string(picture)).want(200, "filename", "photo.png").str("id")}
			a.ask("read these", obj{"files": files, "wait": false, "operation_id": "files"}).want(200)
			receive(t, "the upload", slow.Reached())
			r.chat("meanwhile").want(200)
			r.get("/v1/turns/files").want(200, "status", "queued")
			// The next start finds its own chip and text in the tab, and the file in its store.
			r.kill()
			check(t, os.Remove(files[0]))
			slow.Release()
			r.start()
			here := obj{"conversation_id": r.ended("files").want(200, "status", "completed").str("conversation_id")}
			got := r.lastPrompt().Attachments
			equal(t, "attachments", len(got), 2)
			equal(t, "the first file", string(got[0].Data), "# Report")
			equal(t, "the second file", got[1].MIME+string(got[1].Data), "image/png"+string(picture))

			a = r.agent()
			a.ask("x", here, obj{"files": []string{files[1], localFile(t, "broken.txt", []byte("b"))}}).refused("upload_failed", `"broken.txt"`)
			a.ask("bare", here).want(200)
			equal(t, "attachments that leaked", len(r.lastPrompt().Attachments), 0)
			r.site.Set(func(f *sim.Faults) { f.Misdirect.DropFiles = true })
			a.ask("x", here, obj{"files": files[1:]}).refused("send_mismatch", "photo.png")
			r.sent("meanwhile", "read these", "bare")
		})
	}
}

func TestFilesAreCheckedKeptAndPruned(t *testing.T) {
	r := newRig(t, setup{})
	id := r.upload("../../notes.txt", "some notes").want(200, "object", "file", "filename", "notes.txt", "bytes", 10).str("id")
	r.upload("notes.txt", "some notes").want(200, "id", id)
	large := r.upload("large.bin", strings.Repeat("x", 11<<20)).want(200).str("id")
	r.upload("empty.txt", "").fails(400, "invalid_request", "no").says("empty.txt")
	r.upload("fake.png", "text").fails(400, "invalid_request", "no").says("fake.png")
	r.upload("tool", "\x7fELF").fails(400, "invalid_request", "no").says("program")
	r.upload("huge.png", string(picture)+strings.Repeat("x", 20<<20)).fails(400, "invalid_request", "no").says("huge.png", "20 MB")
	r.post("/v1/files", obj{}).fails(400, "invalid_request", "no")
	equal(t, "files listed", r.get("/v1/files").want(200, "data.0.id", large).count("data"), 2)
	equal(t, "the content", r.get("/v1/files/"+id+"/content").text, "some notes")
	equal(t, "the mode", must(os.Stat(filepath.Join(r.stateDir, "files", id, "notes.txt"))).Mode().Perm(), 0o600)

	a := r.agent()
	a.ask("x", obj{"files": []string{r.siteURL + "/a.png"}}).refused("invalid_request", "does not download URLs")
	a.ask("x", obj{"files": []string{filepath.Join(r.stateDir, "daemon.json")}}).refused("permission_denied")
	a.ask("x", obj{"files": []string{t.TempDir()}}).refused("invalid_request")
	r.do(http.MethodDelete, "/v1/files/"+large, nil).want(200, "deleted", true)
	a.ask("x", obj{"files": []string{large}}).refused("not_found")
	r.sent()

	kept := r.upload("kept.txt", "k").want(200).str("id")
	check(t, os.Chtimes(filepath.Join(r.stateDir, "files", id+".json"), time.Time{}, time.Now().AddDate(0, 0, -31)))
	r.restart()
	eventually(t, "the old file is pruned", func() bool { return r.get("/v1/files/"+id).status == 404 })
	r.get("/v1/files/" + kept).want(200)
}

func TestAnAnswersFilesAreFetchedOnceOrSaidToHaveFailed(t *testing.T) {
	r := newRig(t, setup{faults: func(f *sim.Faults) { f.PollEvery = 100 * time.Millisecond }})
	a := r.agent()
	result := must(a.CallTool(bounded(t), mcp.CallToolRequest{Params: mcp.CallToolParams{
		Name: "chat_completion", Arguments: obj{"message": "draw", "image": true, "operation_id": "draw"},
	}}))
	inline, _ := result.Content[len(result.Content)-1].(mcp.ImageContent)
	equal(t, "the picture in the result", inline.MIMEType+inline.Data, "image/png"+base64.StdEncoding.EncodeToString(picture))
	drawn := r.ended("draw")
	drawn.want(200, "content", "![Generated image]("+drawn.str("files.0.url")+")")
	here := obj{"conversation_id": drawn.str("conversation_id")}

	page := "<script>alert(1)</script>"
	r.reply(sim.Reply{
		Text:  "[page](sandbox:/mnt/data/a%22b.html) and [lost](sandbox:/mnt/data/lost.csv)",
		Files: []sim.File{{Name: `a"b.html`, MIME: "text/html", Data: []byte(page)}, {Name: "lost.csv"}},
	})
	got := a.ask("write", here, obj{"operation_id": "write"}).
		want(200, "files.0.name", "a_b.html", "files.1.name", "lost.csv", "files.1.url", nil).says("a download failed")
	equal(t, "files of the second turn", got.count("files"), 2)

	r.reply(sim.Reply{Text: "[late](sandbox:/mnt/data/late.txt)", Files: []sim.File{{Name: "late.txt", Data: []byte("late")}}})
	r.site.Set(func(f *sim.Faults) {
		f.Refuse = func(request *http.Request) *sim.Refusal {
			return map[bool]*sim.Refusal{true: {Status: 500}}[strings.HasSuffix(request.URL.Path, "/download")]
		}
	})
	a.ask("later", here, obj{"operation_id": "later"}).want(200, "files.0.url", nil)
	r.site.Set(func(f *sim.Faults) { f.Refuse = nil })
	equal(t, "the file after a recheck", r.get(r.post("/v1/turns/later/recheck", nil).want(200, "warnings", nil).str("files.0.url")).text, "late")

	r.reply(sim.Reply{Text: "none"})
	a.ask("nothing", here).want(200, "files", []any{})

	reads := len(r.reads())
	r.restart()
	equal(t, "the picture by its address", r.get(r.ended("draw").str("files.0.url")).text, string(picture))
	served := r.get(r.ended("write").str("files.0.url"))
	equal(t, "the file", served.text, page)
	equal(t, "its type", served.header.Get("Content-Type"), "application/octet-stream")
	equal(t, "its disposition", served.header.Get("Content-Disposition"), "attachment; filename=a_b.html")

	a = r.agent()
	save := obj{"file_id": got.str("files.0.id"), "out_dir": t.TempDir()}
	equal(t, "the saved file", string(must(os.ReadFile(a.call("get_file", save).want(200).str("path")))), page)
	a.call("get_file", save).refused("invalid_request", "exists")
	equal(t, "reads since the files were fetched", len(r.reads()), reads)
}
