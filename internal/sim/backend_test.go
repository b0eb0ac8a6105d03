package sim_test

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"testing"

	"chatgpt-web2api/internal/sim"
)

func TestRefusals(t *testing.T) {
	tree := "/conversation/" + sim.TripChat
	for _, tc := range []struct {
		name, path string
		prepare    func(*client)
		want       int
	}{
		{"a chat with no bearer", tree, func(c *client) { c.token = "" }, 404},
		{"an expired token", tree, func(c *client) { c.ExpireToken() }, 401},
		{"a workspace with no header", "/models", func(c *client) { c.Set(func(f *sim.Faults) { f.Workspace = true }) }, 401},
		{"no tree form", tree, func(c *client) { c.Set(func(f *sim.Faults) { f.TreeNotFound = true }) }, 404},
		{"a challenge", "/models", func(c *client) { c.Set(func(f *sim.Faults) { f.Challenge = true }) }, 403},
		{"the hook", tree, func(c *client) {
			c.Set(func(f *sim.Faults) { f.Refuse = func(*http.Request) *sim.Refusal { return sim.TooManyRequests(0) } })
		}, 429},
		{"a provisional id", "/conversation/WEB:" + sim.TripChat, nil, 400},
		{"too many chats", "/conversations?limit=101", nil, 422},
		{"too many projects", "/gizmos/snorlax/sidebar?limit=100", nil, 422},
		{"another order", "/conversations?order=created", nil, 500},
	} {
		t.Run(tc.name, func(t *testing.T) {
			c := serve(t)
			if tc.prepare != nil {
				tc.prepare(c)
			}
			status, _ := c.open(http.MethodGet, tc.path, nil)
			if recorded := c.Requests()[0].Status; status != tc.want || recorded != tc.want {
				t.Errorf("status %d, recorded as %d, want %d", status, recorded, tc.want)
			}
		})
	}
}

func TestListTotalIsNotACount(t *testing.T) {
	c := serve(t)
	for range 30 {
		c.AddConversation(sim.Conversation{})
	}
	var page struct{ Total int }
	if c.get("/conversations?offset=10&limit=10", &page); page.Total != 21 {
		t.Errorf("total %d, want the 20 seen plus one", page.Total)
	}
}

func TestPagedFormWalksOnlyTheCurrentBranch(t *testing.T) {
	c := serve(t)
	id := c.AddConversation(sim.Conversation{})
	old, err := c.AddMessages(id, "", make([]sim.Message, 50)...)
	c.check(err)
	fork, err := c.AddMessages(id, old[45], make([]sim.Message, 2)...)
	c.check(err)

	var got []string
	pages := 0
	for path := "/conversations/" + id + "?num_turns=10"; path != ""; pages++ {
		var page struct {
			Messages []struct{ ID string }
			Info     struct {
				Start string `json:"start_cursor"`
				More  bool   `json:"has_previous_page"`
			} `json:"page_info"`
		}
		c.get(path, &page)
		for _, m := range slices.Backward(page.Messages) {
			got = slices.Insert(got, 0, m.ID)
		}
		if path = ""; page.Info.More {
			path = "/conversations/" + id + "/messages?num_turns=10&before=" + page.Info.Start
		}
	}
	const hidden = 2
	if want := slices.Concat(old[:46], fork); pages != 3 || !slices.Equal(got[hidden:], want) {
		t.Errorf("%d pages gave %v, want 3 giving %v", pages, got[hidden:], want)
	}
}

func TestProjectPagesCoverEveryProject(t *testing.T) {
	c := serve(t)
	for i := range 50 {
		c.AddProject(sim.Project{Name: fmt.Sprint("Project ", i)})
	}
	seen := map[string]bool{}
	for cursor, more := "", true; more; more = cursor != "" {
		var page struct {
			Items []struct {
				Gizmo struct{ Gizmo struct{ ID string } }
			}
			Cursor string
		}
		c.get("/gizmos/snorlax/sidebar?conversations_per_gizmo=0&limit=20&cursor="+url.QueryEscape(cursor), &page)
		for _, item := range page.Items {
			seen[item.Gizmo.Gizmo.ID] = true
		}
		cursor = page.Cursor
	}
	if len(seen) != 53 {
		t.Errorf("saw %d projects, want 53", len(seen))
	}
}

func TestDeletionsReachAsFarAsOnTheSite(t *testing.T) {
	for _, tc := range []struct {
		method, path, kind string
		left               []string
	}{
		{http.MethodPatch, "/conversation/" + sim.TeaChat, "delete", []string{sim.TripChat, sim.NotesChat}},
		{http.MethodDelete, "/gizmos/" + sim.NotesProject, "project-delete", []string{sim.TripChat, sim.TeaChat}},
		{http.MethodPatch, "/conversations", "delete-all", nil},
	} {
		c := serve(t)
		c.open(tc.method, tc.path, object{"is_visible": false})
		left := slices.DeleteFunc([]string{sim.TripChat, sim.TeaChat, sim.NotesChat}, func(id string) bool {
			_, ok := c.Conversation(id)
			return !ok
		})
		if changes := c.Changes(); !slices.Equal(left, tc.left) || len(changes) != 1 || changes[0].Kind != tc.kind {
			t.Errorf("%s left %v and recorded %v", tc.kind, left, changes)
		}
	}
}

func TestSearchFindsTitlesAndMessages(t *testing.T) {
	c := serve(t)
	var found struct {
		Items []struct {
			ID string `json:"conversation_id"`
		}
	}
	c.get("/conversations/search?query=GREEN+tea", &found)
	if len(found.Items) != 2 || found.Items[0].ID != sim.TeaChat || found.Items[1].ID != sim.TeaChat {
		t.Errorf("found %v, want the tea chat twice", found.Items)
	}
}
