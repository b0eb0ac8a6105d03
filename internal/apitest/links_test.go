package apitest

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/sim"
)

func TestALinkServesOneFileWithNoKey(t *testing.T) {
	r := newRig(t, setup{config: func(cfg *config.Config) { cfg.APIKeys = []string{"key"} }})
	r.Key = "key"
	r.Reply(sim.Reply{
		Text:  "[one](sandbox:/mnt/data/a%20%281%29%23.txt) [two](sandbox:/mnt/data/b.txt)",
		Files: []sim.File{{Name: "a (1)#.txt", Data: []byte("one")}, {Name: "b.txt", Data: []byte("two")}},
	})
	got := r.Chat("write").Want(200)
	link, id, otherID := strings.TrimPrefix(got.Str("files.0.url"), r.REST), got.Str("files.0.id"), got.Str("files.1.id")
	equal(t, "whether the link would break Markdown", strings.ContainsAny(link, " ()#"), false)
	content := "/v1/files/" + id + "/content"
	equal(t, "the file by its id", r.Get(content).Want(200).Text, "one")
	r.Get(strings.Replace(link, id, otherID, 1)).Fails(404, "not_found", "no")

	r.restart()
	r.Key = ""
	fromPage := func(path string) Reply { return r.Do(http.MethodGet, path, nil, "Sec-Fetch-Site", "cross-site") }
	equal(t, "the file by its link", fromPage(link).Want(200).Text, "one")
	for _, path := range []string{content, strings.Replace(link, id, otherID, 1), strings.Replace(link, "/links/", "/links/0", 1), link + "/../../../../" + otherID + "/content"} {
		r.Get(path).Fails(401, "invalid_local_key", "no")
		fromPage(path).Fails(403, "origin_not_allowed", "no")
	}

	check(t, os.Remove(filepath.Join(r.core.Config.StateDir, "link-key")))
	r.restart()
	r.Get(link).Fails(401, "invalid_local_key", "no")
	r.Key = "key"
	link = r.Ended(got.Str("operation_id")).Str("files.0.url")
	equal(t, "the file by its new link", fromPage(link).Want(200).Text, "one")
	r.Do(http.MethodDelete, "/v1/files/"+id, nil).Want(200)
	fromPage(link).Fails(404, "not_found", "no")
}
