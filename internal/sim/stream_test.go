package sim_test

import (
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"chatgpt-web2api/internal/sim"
)

const messageID = "11111111-1111-4111-8111-111111111111"

func (c *client) send() io.ReadCloser {
	c.t.Helper()
	status, body := c.open(http.MethodPost, "/f/conversation", object{
		"action": "next", "model": "gpt-5-6", "parent_message_id": "client-created-root",
		"messages": []object{{
			"id": messageID, "author": object{"role": "user"}, "recipient": "all",
			"content": object{"content_type": "text", "parts": []string{"Hello"}},
		}},
	})
	if status != http.StatusOK {
		c.t.Fatalf("send: status %d", status)
	}
	return body
}

func (c *client) readAll(body io.Reader) string {
	c.t.Helper()
	data, err := io.ReadAll(body)
	c.check(err)
	return string(data)
}

func (c *client) script(reply sim.Reply) { c.Script(func(sim.Prompt) sim.Reply { return reply }) }

// savedAnswer returns the first prompt's answer, and its stream status.
func (c *client) savedAnswer() (sim.Message, string) {
	c.t.Helper()
	saved, _ := c.Conversation(c.Prompts()[0].ConversationID)
	if len(saved.Messages) != 2 {
		c.t.Fatalf("saved %v, want a question and an answer", saved.Messages)
	}
	var stream struct{ Status string }
	c.get("/conversation/"+saved.ID+"/stream_status", &stream)
	return saved.Messages[1], stream.Status
}

func TestARepeatedPostIsOnePrompt(t *testing.T) {
	c := serve(t)
	c.readAll(c.send())
	c.readAll(c.send())
	if prompts := c.Prompts(); len(prompts) != 1 || prompts[0].Attempts != 2 || prompts[0].Text != "Hello" {
		t.Errorf("prompts %+v, want one with two attempts", prompts)
	}
	if answer, _ := c.savedAnswer(); answer.Text != "Simulated answer to: Hello" {
		t.Errorf("answer %q", answer.Text)
	}
}

func TestGenerationOutlivesItsRequest(t *testing.T) {
	c, hold := serve(t), sim.NewHold()
	c.script(sim.Reply{Chunks: []string{"Good", " morning"}, BeforeChunk: hold.At(1)})
	c.check(c.send().Close())
	<-hold.Reached()
	if answer, status := c.savedAnswer(); answer.Text != "Good" || !answer.InProgress || status != "IS_STREAMING" {
		t.Errorf("while held: %+v, %s", answer, status)
	}
	hold.Release()
	c.check(c.Wait(t.Context(), func() bool { return c.Prompts()[0].Finished }))
	if answer, status := c.savedAnswer(); answer.Text != "Good morning" || answer.InProgress || status != "COMPLETE" {
		t.Errorf("at the end: %+v, %s", answer, status)
	}
}

func TestStopInterruptsTheAnswer(t *testing.T) {
	c, hold := serve(t), sim.NewHold()
	c.script(sim.Reply{Chunks: []string{"Good", " morning"}, BeforeChunk: hold.At(1)})
	body := c.send()
	<-hold.Reached()
	c.open(http.MethodPost, "/stop_conversation", object{"conversation_id": c.Prompts()[0].ConversationID})
	if stream := c.readAll(body); !strings.Contains(stream, `"type":"interrupted"`) || strings.Contains(stream, "morning") {
		t.Errorf("stream:\n%s", stream)
	}
}

func TestResumeContinuesWhereThePostWasCut(t *testing.T) {
	c := serve(t)
	c.script(sim.Reply{Chunks: []string{"one", "two", "three"}, Route: sim.RouteResume, CutAt: 1})
	first, err := io.ReadAll(c.send())
	if err == nil || !strings.Contains(string(first), `"one"`) {
		t.Fatalf("want a broken body holding the first chunk, got error %v and:\n%s", err, first)
	}
	_, body := c.open(http.MethodPost, "/f/conversation/resume", object{
		"conversation_id": c.Prompts()[0].ConversationID, "offset": strings.Count(string(first), "data: "),
	})
	_, rest, _ := strings.Cut(c.readAll(body), "data: ")
	if !strings.HasPrefix(rest, `{"v":"two"}`) || !strings.HasSuffix(rest, "data: [DONE]\n\n") {
		t.Errorf("resumed with:\n%s", rest)
	}
}

func TestHandoffPutsTheAnswerInCatchups(t *testing.T) {
	c := serve(t)
	c.script(sim.Reply{Text: "morning", Route: sim.RouteSocket})
	posted := c.readAll(c.send())
	topic := regexp.MustCompile(`conversation-turn-[0-9a-f-]+`).FindString(posted)
	if topic == "" || strings.Contains(posted, "morning") {
		t.Fatalf("want a hand-off and no answer:\n%s", posted)
	}
	c.check(c.Wait(t.Context(), func() bool { return c.Prompts()[0].Finished }))

	conn, _, err := websocket.Dial(t.Context(), c.url+"/p1/ws/user/u", nil) //nolint:bodyclose // Dial owns the body.
	c.check(err)
	defer func() { _ = conn.CloseNow() }()
	c.check(wsjson.Write(t.Context(), conn, []object{{"id": 1, "command": object{"type": "subscribe", "topic_id": topic, "offset": "0"}}}))
	var frame []struct {
		Reply struct{ Catchups []json.RawMessage }
	}
	c.check(wsjson.Read(t.Context(), conn, &frame))
	var all, last string
	repeats := 0
	for _, envelope := range frame[0].Reply.Catchups {
		if string(envelope) == last {
			repeats++
		}
		last = string(envelope)
		all += last
	}
	if repeats == 0 || !strings.Contains(all, "morning") || !strings.Contains(last, `"type":"done"`) {
		t.Errorf("%d repeats in:\n%s", repeats, all)
	}
}

func TestACitationIsSplitAndResolvedLate(t *testing.T) {
	c := serve(t)
	c.script(sim.Reply{Text: "See " + sim.Cite(0) + ".", Sources: []sim.Source{{Title: "Ferries", URL: "https://example.com/f"}}})
	stream := c.readAll(c.send())
	opened, stub, link := strings.Index(stream, "See \ue200\""), strings.Index(stream, `"invalid":true`), strings.Index(stream, "[Ferries](")
	if opened < 0 || stub < opened || link < stub {
		t.Errorf("marker opened at %d, stub at %d, link at %d in:\n%s", opened, stub, link, stream)
	}
}

func TestAnImageIsSavedOnlyAfterTheStream(t *testing.T) {
	c, hold := serve(t), sim.NewHold()
	c.script(sim.Reply{Image: &sim.File{Name: "a.png", Data: []byte("png")}, BeforeResult: hold.Wait})
	c.readAll(c.send())
	pointer := func() []string {
		_, body := c.open(http.MethodGet, "/conversation/"+c.Prompts()[0].ConversationID, nil)
		return regexp.MustCompile(`sediment://(file_\w+)`).FindStringSubmatch(c.readAll(body))
	}
	if early := pointer(); early != nil {
		t.Fatalf("%s was saved before its job ended", early[0])
	}
	hold.Release()
	c.check(c.Wait(t.Context(), func() bool { return c.Prompts()[0].Finished }))
	saved := pointer()
	if saved == nil {
		t.Fatal("no image was saved")
	}
	var link struct {
		Size int `json:"file_size_bytes"`
	}
	if c.get("/files/download/"+saved[1], &link); link.Size != 3 {
		t.Errorf("the image has %d bytes, want 3", link.Size)
	}
}

func TestASandboxFailureComesInTheBody(t *testing.T) {
	c := serve(t)
	c.script(sim.Reply{Text: "Here.", Files: []sim.File{{Name: "good.csv", Data: []byte("a,b")}, {Name: "gone.csv"}}})
	c.readAll(c.send())
	answer, _ := c.savedAnswer()
	for name, want := range map[string]string{"good.csv": "success", "gone.csv": "error"} {
		var link struct{ Status string }
		c.get("/conversation/"+c.Prompts()[0].ConversationID+"/interpreter/download?message_id="+answer.ID+"&sandbox_path=/mnt/data/"+name, &link)
		if link.Status != want {
			t.Errorf("%s: status %q, want %q", name, link.Status, want)
		}
	}
}
