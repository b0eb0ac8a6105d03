package apitest

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/sim"
)

func TestALargeAccountInAWorkspace(t *testing.T) {
	r := newRig(t, setup{config: func(cfg *config.Config) { cfg.PaceCooldown, cfg.ReadLimitScope = time.Second, config.ScopeReads }, faults: func(f *sim.Faults) { f.Workspace = true }})
	var ids []string
	for i := range 2000 {
		chat := sim.Conversation{Title: fmt.Sprint("Chat ", i), Updated: time.Now().Add(-time.Duration(i) * time.Second), Messages: []sim.Message{{Text: "Hi"}}}
		if i < 120 {
			chat.ProjectID = sim.ResearchProject
		}
		ids = append(ids, r.Site.AddConversation(chat))
	}
	a := r.Agent()
	readsBackOffAndResume(r, ids[:200])
	listTwoThousandChats(r, a, ids)
	readFiveThousandMessages(r, a)
}

func (r *rig) awaitReadsAgain() {
	eventually(r.T, "the cooldown ends", func() bool { return r.Get("/health").At("pacing.read_cooldown_remaining_seconds") == 0.0 })
}

func readsBackOffAndResume(r *rig, ids []string) {
	r.LimitAt("/conversation/", 60)
	r.costs(len(ids)+1, func() {
		for i, id := range ids {
			if i == 59 {
				refused := r.Get("/v1/conversations/"+id).Fails(429, "rate_limit_exceeded", "no")
				equal(r.T, "Retry-After is given", refused.Header.Get("Retry-After") != "", true)
				for _, earlier := range ids[:i] {
					r.Get("/v1/conversations/"+earlier).Want(200, "total", 1)
				}
				r.awaitReadsAgain()
			}
			r.Get("/v1/conversations/"+id).Want(200, "title", fmt.Sprint("Chat ", i))
		}
	})
}

func listTwoThousandChats(r *rig, a Agent, ids []string) {
	r.costs(3, func() {
		r.Get("/v1/conversations?limit=500&project_id="+sim.ResearchProject).lists("data", "id", ids[:120]...)
	})
	r.LimitAt("/conversations", 8)
	r.costs(22, func() {
		first := r.Get("/v1/conversations?limit=2000").lists("data", "id", ids[:700]...).
			Want(200, "partial", true, "gap", "rate_limit_exceeded", "next_offset", 700, "total", nil).Says("offset 700", `"retry_after"`)
		// A chat that is begun meanwhile moves every later page by one.
		r.Site.AddConversation(sim.Conversation{Title: "Newcomer"})
		r.awaitReadsAgain()
		got := first.column("data", "id")
		for page := first; page.Is("has_more"); got = append(got, page.column("conversations", "id")...) {
			page = a.Call("list_conversations", obj{"offset": page.At("next_offset"), "limit": 500}).Want(200, "partial", false)
			equal(r.T, "the page fits", len(page.Text) <= 10_000, true)
		}
		equal(r.T, "the chats", fmt.Sprint(got), fmt.Sprint(append(ids, sim.TripChat, sim.TeaChat, sim.NotesChat)))
	})
}

func readFiveThousandMessages(r *rig, a Agent) {
	chat := sim.Conversation{Title: "Long"}
	var want strings.Builder
	for i := range 5000 {
		chat.Messages = append(chat.Messages, sim.Message{Text: fmt.Sprint("消息 ", i)})
		fmt.Fprintf(&want, "## %s\n\n消息 %d\n\n", []string{"user", "assistant"}[i%2], i)
	}
	id := r.Site.AddConversation(chat)
	address := "/v1/conversations/" + id
	r.costs(1, func() { equal(r.T, "the tree form's export", r.Get(address+"/export").Text, want.String()) })

	r.Site.Set(func(f *sim.Faults) { f.TreeNotFound = true })
	var tail Reply
	r.costs(2, func() {
		tail = a.Call("get_conversation", obj{"conversation_id": id, "tail": 2, "fresh": true}).lists("messages", "content", "消息 4998", "消息 4999").
			Want(200, "total", nil, "has_earlier", true, "partial", false)
	})
	hold := sim.NewHold()
	defer hold.Release()
	r.Intercept("/conversations/"+id+"/messages", func(request *http.Request) *sim.Refusal { hold.Wait(request.Context()); return nil })
	r.costs(24, func() {
		a.Call("get_conversation", obj{"conversation_id": id, "limit": 1, "timeout_seconds": 0.05}).lists("messages", "content", "消息 4999").
			Want(200, "reason", "partial", "gap", "request_timeout", "offset", nil).Says("repeat the call")
		r.Get(address+"/export?wait=0.05").Fails(504, "request_timeout", "no").Says("only the last 200 messages")
		hold.Release()
		r.Get(address+"?limit=300&cursor="+tail.Str("next_cursor")).Want(200, "messages.0.content", "消息 4698", "messages.299.content", "消息 4997")
		equal(r.T, "the paged form's export", r.Get(address+"/export").Text, want.String())
	})
	r.costs(2, func() { r.Get("/v1/conversations/"+sim.TeaChat).Want(200, "total", 2) })
	r.costs(1, func() { r.Get("/v1/conversations/"+sim.TripChat).Want(200, "total", 4) })
}

func TestAnOldCopyAnswersDuringACooldown(t *testing.T) {
	r := newRig(t, setup{})
	r.Get("/v1/memories").Want(200, "stale", nil)
	// A turn may write a memory, so it outdates the list.
	r.Chat("Hello").Want(200)
	r.LimitAt("/memories", 1)
	r.costs(1, func() {
		for range 3 {
			r.Get("/v1/memories").Want(200, "stale", true, "gap", "rate_limit_exceeded", "total", 2)
			r.Get("/v1/memories?fresh=true").Fails(429, "rate_limit_exceeded", "no")
			r.Get("/v1/gpts").Fails(429, "rate_limit_exceeded", "no")
		}
	})
}
