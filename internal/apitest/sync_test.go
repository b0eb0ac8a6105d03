package apitest

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/mirror"
	"chatgpt-web2api/internal/mirror/importer"
	"chatgpt-web2api/internal/mirror/mirrordb"
	"chatgpt-web2api/internal/sim"
)

// The simulated account has three projects.
const listReads = 3 + 3

func (r *rig) mirror() *mirrordb.DB { return mirrordb.In(r.core.Config.StateDir) }

func (r *rig) held(id string) mirror.Conversation {
	r.T.Helper()
	r.Get("/v1/sync") // this waits for the daemon's writes
	held, err := r.mirror().Get(bounded(r.T), id)
	check(r.T, err)
	return held
}

func (r *rig) holds(count int) {
	r.T.Helper()
	r.Get("/v1/sync")
	equal(r.T, "chats in the mirror", must(r.mirror().Status(bounded(r.T))).Conversations, count)
}

// sync checks that a sync completes at a cost, and then pairs as Want does.
func (r *rig) sync(request obj, reads int, pairs ...any) {
	r.T.Helper()
	r.costs(reads, func() { r.Post("/v1/sync?wait=60", request).Want(200, "state", "completed").Want(200, pairs...) })
}

func (r *rig) addOldChats(count int) (ids []string) {
	for i := range count {
		ids = append(ids, r.Site.AddConversation(sim.Conversation{
			Title: fmt.Sprint("Chat ", i), Updated: time.Now().AddDate(0, 0, -10-i), Messages: []sim.Message{{Text: "Hi"}, {Text: "Hello"}},
		}))
	}
	return ids
}

// importChats imports the site's chats as an export would hold them.
func (r *rig) importChats(ids ...string) {
	var chats []string
	for _, id := range ids {
		chats = append(chats, string(must(r.browser.fetch(bounded(r.T), http.MethodGet, r.SiteURL+"/backend-api/conversation/"+id, nil, true)).Body))
	}
	file := filepath.Join(r.T.TempDir(), "conversations.json")
	check(r.T, os.WriteFile(file, []byte("["+strings.Join(chats, ",")+"]"), 0o600))
	must(importer.Run(bounded(r.T), r.mirror(), file, importer.Options{}))
}

var seededChats = []string{sim.TripChat, sim.TeaChat, sim.NotesChat, sim.ArchivedChat}

func TestASyncAfterAnImportReadsOnlyWhatChanged(t *testing.T) {
	r := newRig(t, setup{})
	old := r.addOldChats(110)
	r.importChats(append(old, seededChats...)...)
	r.sync(nil, listReads, "added", 0, "updated", 0)

	must(r.Site.AddMessages(old[105], "", sim.Message{Role: "user", Text: "Back again"}))
	added := r.Site.AddConversation(sim.Conversation{Title: "New", ProjectID: sim.ResearchProject, Messages: []sim.Message{{Text: "First"}}})
	r.changeElsewhere(sim.TeaChat, obj{"title": "Sencha", "is_starred": true})
	r.changeElsewhere(sim.TripChat, obj{"is_archived": true})
	r.sync(nil, listReads+2, "added", 1, "updated", 1)
	reads := r.Reads()
	equal(t, "the first chat that was read", reads[len(reads)-2].Path, "/backend-api/conversation/"+added)
	equal(t, "the details", fmt.Sprint(r.held(sim.TeaChat).Title, r.held(sim.TeaChat).Pinned, r.held(sim.TripChat).Archived), "Senchatrue true")
	r.sync(nil, listReads)

	// Each deletion is confirmed in both forms. An old one is past where a sync stops.
	r.changeElsewhere(old[3], obj{"is_visible": false})
	r.changeElsewhere(old[109], obj{"is_visible": false})
	r.sync(nil, listReads+2, "deleted", 1)
	r.sync(obj{"full": true}, listReads+1+2, "deleted", 1)
	r.sync(nil, listReads, "deleted", 0)
	r.holds(115)
	r.costs(0, func() {
		r.Get("/v1/conversations/"+old[109]).Want(200, "deleted", true, "source", "mirror", "messages.1.content", "Hello")
		r.Get("/v1/conversations?limit=2").lists("data", "id", sim.TeaChat, added).Want(200, "total", 111)
	})
}

func TestASyncFillsTheGapsOfAnImport(t *testing.T) {
	r := newRig(t, setup{})
	old := r.addOldChats(104)
	r.importChats(append(old[1:103:103], seededChats...)...)
	r.sync(nil, listReads+1+2, "added", 2)
	r.holds(108)
}

func TestASyncResumesAndWaitsOutLimits(t *testing.T) {
	r := newRig(t, setup{config: func(cfg *config.Config) { cfg.PaceCooldown = 100 * time.Millisecond }})
	holdAt := func(id string) *sim.Hold {
		hold := sim.NewHold()
		r.Intercept("/conversation/"+id, func(request *http.Request) *sim.Refusal {
			hold.Wait(request.Context())
			return nil
		})
		r.Post("/v1/sync", nil).Want(200, "mirror", true)
		receive(t, "the read of "+id, hold.Reached())
		return hold
	}
	hold := holdAt(sim.TeaChat)
	r.Get("/v1/conversations/search?query=Oslo").lists("data", "id", sim.TripChat).Want(200, "source", "mirror", "partial", true).Says("lacks some chats")
	r.Post("/v1/sync", obj{"full": true}).Want(400, "error.param", "full")
	r.Post("/v1/sync/stop", nil).Want(200, "state", "stopped", "added", 1)
	hold.Release()

	hold = holdAt(sim.NotesChat)
	r.crash()
	hold.Release()
	r.LimitAt("/conversation/"+sim.ArchivedChat, 1)
	r.costs(listReads+2+1, func() {
		r.start()
		r.Get("/v1/sync?wait=60").Want(200, "state", "completed", "added", 2)
	})
	r.Get("/v1/conversations/search?query=pancakes").lists("data", "id", sim.ArchivedChat).Want(200, "partial", false)
	r.restart()
	r.Get("/v1/sync").Want(200, "state", "idle")

	// A chat that cannot be read holds up no other, and an answer that is running is read again.
	broken := r.Site.AddConversation(sim.Conversation{Title: "Broken", Messages: []sim.Message{{Text: "a"}}})
	running := sim.Conversation{Title: "Long", Updated: time.Now(), Messages: []sim.Message{{Text: "Go"}, {Text: "Half", InProgress: true}}}
	running.ID = r.Site.AddConversation(running)
	r.Intercept("/conversation/"+broken, always(500, `{}`))
	r.sync(nil, listReads+2, "added", 1, "failed.0.id", broken)
	r.Get("/v1/conversations/search?query=tea").Want(200, "partial", true)
	r.Intercept("", nil)
	running.Messages[1] = sim.Message{Text: "Half and the rest"}
	r.Site.AddConversation(running)
	r.sync(nil, listReads+2, "added", 1, "updated", 1, "failed", "[]")
	r.sync(nil, listReads)
}

func TestAgentsReadTheMirror(t *testing.T) {
	r := newRig(t, setup{})
	a := r.Agent()
	a.Call("search_conversations", obj{"query": "ferry"}).Want(200, "source", "backend")
	r.Get("/v1/conversations/search?query=ferry&role=user").Want(400).Says("mirror")
	r.Get("/v1/conversations/"+sim.TeaChat).Want(200, "source", "backend")
	r.Chat("Before any mirror").Want(200)
	equal(t, "whether there is a mirror", r.mirror().Exists(), false)
	r.sync(nil, listReads+5, "added", 5)

	r.costs(0, func() {
		hit := a.Call("search_conversations", obj{"query": "ferry", "role": "assistant", "since": "2020-01-01"}).
			Want(200, "source", "mirror", "partial", false, "total", 1, "conversations.0.id", sim.TripChat, "conversations.0.message.offset", 3)
		a.Call("get_conversation", obj{"title": "trip plan", "offset": 3}).
			Want(200, "source", "mirror", "stale", nil, "messages.0.id", hit.At("conversations.0.message.id"))
		a.Call("list_conversations", obj{"project_id": "Notes"}).lists("conversations", "id", sim.NotesChat).Want(200, "source", "mirror")
		for query, total := range map[string]int{"ferry&role=user": 0, "ferry&until=2020-01-01": 0, "meeting&project_id=Notes": 1, "ferry&project_id=Notes": 0, "c%2B%2B+AND": 0} {
			r.Get("/v1/conversations/search?query="+query).Want(200, "total", total)
		}
		r.Get("/v1/conversations/search?query=the&limit=1").Want(200, "next_offset", 1)
		r.Get("/v1/conversations/search?query=a&since=yesterday").Want(400, "error.param", "since")
		r.Get("/v1/conversations/search?query=a&role=tool").Want(400, "error.param", "role")
	})
	r.costs(1, func() {
		a.Call("search_conversations", obj{"query": "ferry", "fresh": true}).Want(200, "source", "backend")
	})

	// The check before a send asks the site, and what it reads goes into the mirror.
	last := r.Get("/v1/conversations/" + sim.TeaChat).Str("last_message_id")
	must(r.Site.AddMessages(sim.TeaChat, "", sim.Message{Text: "And oolong?"}, sim.Message{Text: "Hotter."}))
	r.Chat("More", obj{"conversation_id": sim.TeaChat, "if_last_message_id": last}).Fails(409, "conversation_moved_on", "no")
	r.costs(0, func() { r.Get("/v1/conversations/search?query=oolong").lists("data", "id", sim.TeaChat) })

	// A list that shows a change ends the trust in that chat's copy.
	must(r.Site.AddMessages(sim.TripChat, "", sim.Message{Text: "And Bergen?"}))
	r.Get("/v1/conversations?fresh=true").Want(200, "source", "backend")
	r.Get("/v1/conversations/"+sim.TripChat).Want(200, "source", "backend", "total", 5)

	r.restart()
	r.Get("/v1/conversations/"+sim.NotesChat).Want(200, "source", "backend")
	for code, status := range map[errcode.Code]int{errcode.BrowserUnavailable: 503, errcode.SignedOut: 401} {
		r.browser.SetProblem(code.Errorf("not now"))
		r.Agent().Call("get_conversation", obj{"title": "Trip plan"}).Want(200, "source", "mirror", "stale", true, "gap", code, "total", 5).Says("may be stale")
		r.Get("/v1/conversations").Want(200, "source", "mirror", "stale", true, "total", 4)
		r.Get("/v1/conversations/" + sim.TripChat + "?fresh=true").Want(status)
		r.Post("/v1/sync", nil).Want(status)
	}
	r.browser.SetProblem(nil)
	r.LimitAt("/conversation/", 1)
	r.Get("/v1/conversations/"+sim.TeaChat).Want(200, "source", "mirror", "gap", "rate_limit_exceeded").Says("retry_after")
}

func TestOwnTurnsAndChangesGoIntoTheMirror(t *testing.T) {
	r := newRig(t, setup{config: func(cfg *config.Config) { cfg.EnableWrite, cfg.EnableDestructive = true, true }})
	r.sync(nil, listReads+4)
	r.Chat("Warm up the models").Want(200)
	var id string
	r.costs(0, func() {
		id = r.Chat("About narwhals").Want(200).Str("conversation_id")
		r.Chat("And belugas", obj{"conversation_id": id}).Want(200)
		r.Chat("And matcha", obj{"conversation_id": sim.TeaChat}).Want(200)
		r.Chat("A secret", obj{"temporary": true}).Want(200)
		r.Get("/v1/conversations/search?query=belugas+narwhals").lists("data", "id", id)
		r.Get("/v1/conversations/search?query=secret").Want(200, "total", 0, "partial", false)
		r.Get("/v1/conversations/"+sim.TeaChat).Want(200, "source", "mirror", "total", 4)
	})
	r.sync(nil, listReads)

	// A change just after our own turn is not hidden by it.
	r.Chat("And orcas", obj{"conversation_id": id}).Want(200)
	time.Sleep(time.Until(r.held(id).Updated.Add(5 * time.Millisecond)))
	must(r.Site.AddMessages(id, "", sim.Message{Text: "From my phone"}))
	r.sync(nil, listReads+1, "updated", 1)

	hold := r.HoldAnswers()
	operation := r.Submit("Slowly", obj{"conversation_id": sim.TripChat})
	receive(t, "the answer's start", hold.Reached())
	r.Get("/v1/conversations/"+sim.TripChat).Want(200, "source", "backend").Says("Slowly")
	hold.Release()
	r.Ended(operation)
	r.costs(0, func() {
		r.Get("/v1/conversations/"+sim.TripChat).Want(200, "messages.5.content", "About Slowly.", "total", 6)
	})

	r.Do(http.MethodPatch, "/v1/conversations/"+id, obj{"title": "Whales"}).Want(200)
	r.Do(http.MethodPatch, "/v1/conversations/"+id, obj{"archived": true}).Want(200)
	r.Get("/v1/conversations?archived=true").Want(200, "source", "mirror", "data.0.title", "Whales")
	r.Do(http.MethodDelete, "/v1/conversations/"+id, nil).Want(200)
	r.Do(http.MethodDelete, "/v1/projects/"+sim.NotesProject, nil).Want(200)
	r.holds(4)
	r.Get("/v1/conversations/" + id).Want(404)

	r.changeElsewhere(sim.TeaChat, obj{"is_visible": false})
	r.Get("/v1/conversations/" + sim.TeaChat + "?fresh=true").Want(404)
	r.Get("/v1/conversations/search?query=matcha").Want(200, "data.0.deleted", true)
}

func TestTheMirrorKeepsToItsAccount(t *testing.T) {
	r := newRig(t, setup{})
	r.browser.SignIn(mirror.Account{ID: "user-a", Workspace: "personal"})
	r.sync(nil, listReads+4)
	r.browser.SignIn(mirror.Account{ID: "user-a", Workspace: "work"})
	r.changeElsewhere(sim.TeaChat, obj{"is_visible": false})
	r.Chat("For work").Want(200)
	r.Get("/v1/conversations/search?query=Oslo").Want(200, "source", "backend")
	r.Get("/v1/conversations/" + sim.TeaChat).Want(404)
	r.Post("/v1/sync", nil).Want(403).Says("--other-account")
	r.holds(4)
	r.sync(obj{"other_account": true}, listReads+1, "added", 1, "deleted", 0)
	equal(t, "whether the other account's chat is marked as deleted", r.held(sim.TeaChat).Deleted, false)
}

func TestLongChatsInAWorkspaceAreMirroredWhole(t *testing.T) {
	r := newRig(t, setup{faults: func(f *sim.Faults) { f.TreeNotFound = true }})
	long := sim.Conversation{Title: "Long", Messages: make([]sim.Message, 210)}
	for i := range long.Messages {
		long.Messages[i].Text = fmt.Sprint("Message ", i)
	}
	synced := r.Site.AddConversation(long)
	r.sync(nil, listReads+5+1+2)
	read := r.Site.AddConversation(long)
	r.Get("/v1/conversations/"+read).Want(200, "total", 210)
	must(r.Site.AddMessages(synced, "", sim.Message{Text: "One more"}))
	r.costs(1, func() { r.Get("/v1/conversations/" + synced + "?tail=1&fresh=true").Says("One more") })
	equal(t, "messages", fmt.Sprint(len(r.held(read).Messages), len(r.held(synced).Messages)), "210 211")
}

func TestAPeriodicSyncNeedsAMirror(t *testing.T) {
	r := newRig(t, setup{config: func(cfg *config.Config) { cfg.SyncInterval = 20 * time.Millisecond }})
	r.Chat("Hello").Want(200)
	r.Get("/v1/sync").Want(200, "state", "idle", "mirror", false)
	r.importChats(sim.TeaChat)
	eventually(t, "a sync finds the trip", func() bool { return r.Get("/v1/conversations/search?query=Oslo").Count("data") == 1 })
	r.Site.AddConversation(sim.Conversation{Title: "Narwhals"})
	eventually(t, "a later one finds the new chat", func() bool { return r.Get("/v1/conversations/search?query=narwhals").Count("data") == 1 })
	check(t, r.mirror().Delete(bounded(t)))
	r.Get("/v1/sync?wait=60").Want(200, "mirror", false)
}

func TestAnExportReadsTheMirror(t *testing.T) {
	r := newRig(t, setup{})
	r.importChats(seededChats...)
	const png = "\x89PNG\r\n\x1a\n picture"
	check(t, r.mirror().PutFile(bounded(t), mirror.File{ID: "file_1", Name: "cup.png", ConversationID: sim.TeaChat, MessageID: "gone"}, strings.NewReader(png)))
	folder := t.TempDir()
	r.costs(listReads, func() { r.export(folder, "notes", 4) })
	r.fileText(folder, "Green-tea_"+sim.TeaChat+".md").Says("80 °C.\n\n![cup.png](file_1.png)")
	equal(t, "the picture", r.fileText(folder, "file_1.png").Text, png)
	r.fileText(folder, "Notes_000001", "Meeting-outline_"+sim.NotesChat+".md").Says("project: Notes", "Blockers")
	r.costs(listReads, func() { r.export(folder, "notes", 0) })
	must(r.Site.AddMessages(sim.TeaChat, "", sim.Message{Text: "And oolong?"}))
	r.costs(listReads+1, func() { r.export(folder, "notes", 1) })
	r.fileText(folder, "Green-tea_"+sim.TeaChat+".md").Says("oolong")

	r.restart()
	r.browser.SetProblem(errcode.BrowserUnavailable.Errorf("no browser"))
	Reply{T: t, Text: strings.Join(r.export(t.TempDir(), "notes", 4), "")}.Says("may be stale", "no browser")
}
