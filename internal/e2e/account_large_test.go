package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"chatgpt-web2api/internal/sim"
)

func TestALargeAccountInAWorkspace(t *testing.T) {
	r := newRig(t, setup{env: []string{"W2A_PACE_COOLDOWN_S=1", "W2A_READ_LIMIT_SCOPE=reads"}, faults: func(f *sim.Faults) { f.Workspace = true }})
	var ids []string
	for i := range 2000 {
		chat := sim.Conversation{Title: fmt.Sprint("Chat ", i), Updated: time.Now().Add(-time.Duration(i) * time.Second), Messages: []sim.Message{{Text: "Hi"}}}
		if i < 120 {
			chat.ProjectID = sim.ResearchProject
		}
		ids = append(ids, r.site.AddConversation(chat))
	}
	a := r.strictAgent()
	h20ReadsBackOffAndResume(r, ids[:200])
	listTwoThousandChats(r, a, ids)
	readFiveThousandMessages(r, a)
}

// limitAt answers the nth request below path with 429.
func (r *rig) limitAt(path string, nth int) {
	var mu sync.Mutex
	r.intercept(path, func(*http.Request) *sim.Refusal {
		mu.Lock()
		defer mu.Unlock()
		if nth--; nth == 0 {
			return sim.TooManyRequests(0)
		}
		return nil
	})
}

func (r *rig) awaitReadsAgain() {
	eventually(r.t, "the cooldown ends", func() bool { return r.get("/health").at("pacing.read_cooldown_remaining_seconds") == 0.0 })
}

func h20ReadsBackOffAndResume(r *rig, ids []string) {
	r.limitAt("/conversation/", 60)
	r.costs(len(ids)+1, func() {
		for i, id := range ids {
			if i == 59 {
				refused := r.get("/v1/conversations/"+id).fails(429, "rate_limit_exceeded", "no")
				equal(r.t, "Retry-After is given", refused.header.Get("Retry-After") != "", true)
				for _, earlier := range ids[:i] {
					r.get("/v1/conversations/"+earlier).want(200, "total", 1)
				}
				r.awaitReadsAgain()
			}
			r.get("/v1/conversations/"+id).want(200, "title", fmt.Sprint("Chat ", i))
		}
	})
}

func listTwoThousandChats(r *rig, a strictAgent, ids []string) {
	r.costs(3, func() {
		r.get("/v1/conversations?limit=500&project_id="+sim.ResearchProject).lists("data", "id", ids[:120]...)
	})
	r.limitAt("/conversations", 8)
	r.costs(22, func() {
		first := r.get("/v1/conversations?limit=2000").lists("data", "id", ids[:700]...).
			want(200, "partial", true, "gap", "rate_limit_exceeded", "next_offset", 700, "total", nil).says("offset 700", `"retry_after"`)
		// A chat that is begun meanwhile moves every later page by one.
		r.site.AddConversation(sim.Conversation{Title: "Newcomer"})
		r.awaitReadsAgain()
		got := first.column("data", "id")
		for page := first; page.is("has_more"); got = append(got, page.column("conversations", "id")...) {
			page = a.call("list_conversations", obj{"offset": page.at("next_offset"), "limit": 500}).want(200, "partial", false)
			equal(r.t, "the page fits", len(page.text) <= 10_000, true)
		}
		equal(r.t, "the chats", fmt.Sprint(got), fmt.Sprint(append(ids, sim.TripChat, sim.TeaChat, sim.NotesChat)))
	})
}

func readFiveThousandMessages(r *rig, a strictAgent) {
	chat := sim.Conversation{Title: "Long"}
	var want strings.Builder
	for i := range 5000 {
		chat.Messages = append(chat.Messages, sim.Message{Text: fmt.Sprint("消息 ", i)})
		fmt.Fprintf(&want, "## %s\n\n消息 %d\n\n", []string{"user", "assistant"}[i%2], i)
	}
	id := r.site.AddConversation(chat)
	address := "/v1/conversations/" + id
	r.costs(1, func() { equal(r.t, "the tree form's export", r.get(address+"/export").text, want.String()) })

	r.site.Set(func(f *sim.Faults) { f.TreeNotFound = true })
	var tail reply
	r.costs(2, func() {
		tail = a.call("get_conversation", obj{"conversation_id": id, "tail": 2, "fresh": true}).lists("messages", "content", "消息 4998", "消息 4999").
			want(200, "total", nil, "has_earlier", true, "partial", false)
	})
	hold := sim.NewHold()
	defer hold.Release()
	r.intercept("/conversations/"+id+"/messages", func(request *http.Request) *sim.Refusal { hold.Wait(request.Context()); return nil })
	r.costs(24, func() {
		a.call("get_conversation", obj{"conversation_id": id, "limit": 1, "timeout_seconds": 0.05}).lists("messages", "content", "消息 4999").
			want(200, "reason", "partial", "gap", "request_timeout", "offset", nil).says("repeat the call")
		r.get(address+"/export?wait=0.05").fails(504, "request_timeout", "no").says("only the last 200 messages")
		hold.Release()
		r.get(address+"?limit=300&cursor="+tail.str("next_cursor")).want(200, "messages.0.content", "消息 4698", "messages.299.content", "消息 4997")
		equal(r.t, "the paged form's export", r.get(address+"/export").text, want.String())
	})
	r.costs(2, func() { r.get("/v1/conversations/"+sim.TeaChat).want(200, "total", 2) })
	r.costs(1, func() { r.get("/v1/conversations/"+sim.TripChat).want(200, "total", 4) })
}

func TestAnOldCopyAnswersDuringACooldown(t *testing.T) {
	r := newRig(t, setup{})
	r.get("/v1/memories").want(200, "stale", nil)
	// A turn may write a memory, so it outdates the list.
	r.chat("Hello").want(200)
	r.limitAt("/memories", 1)
	r.costs(1, func() {
		for range 3 {
			r.get("/v1/memories").want(200, "stale", true, "gap", "rate_limit_exceeded", "total", 2)
			r.get("/v1/memories?fresh=true").fails(429, "rate_limit_exceeded", "no")
			r.get("/v1/gpts").fails(429, "rate_limit_exceeded", "no")
		}
	})
}
