package trace

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

const secret = "plantedsecret"

func encode(t *testing.T, trace Trace) string {
	t.Helper()
	encoded, err := json.Marshal(trace)
	if err != nil {
		t.Fatal(err)
	}
	return string(encoded)
}

func TestATraceHasShapesAndNoValues(t *testing.T) {
	r := NewRecorder()
	r.Step("get the page to send", "clicking Send", time.Now(), "reached")
	r.RequestBody(secret, []byte(`{"messages": [{"id": "`+secret+`", "content": {"parts": ["`+secret+`"]}}], "0a1b-`+secret+`": 1}`))
	r.Request(secret, "POST", "/backend-api/f/conversation")
	r.Response(secret, 200)
	stream := "event: " + secret + "\ndata: \"" + secret + "\"\n\ndata: {\"type\": \"title_generation\", \"title\": \"" + secret + "\"}\r\n\r\n" +
		`data: {"v": {"message": {"metadata": {"args": {"` + secret + `": 1}}}}}` + "\n\n" + `data: {"type": "Said ` + secret + `"}` + "\n\n" + secret + "\n"
	for piece := range slices.Chunk([]byte(stream+stream), 7) {
		r.Stream(piece)
	}
	r.Frame([]byte(`[{"type": "message", "payload": {"token": "` + secret + `"}}]`))

	trace := r.Finish("failed", "turn_failed", "yes")
	encoded := encode(t, trace)
	if strings.Contains(encoded, secret) {
		t.Errorf("the trace holds the secret: %s", encoded)
	}
	for _, want := range []string{
		`"tried":"clicking Send"`, `"status":200`, "messages[].content.parts[]: string", "[].payload.token: string",
		`"type":"title_generation","shape":["title: string","type: string"],"count":2`,
	} {
		if !strings.Contains(encoded, want) {
			t.Errorf("%s is missing from %s", want, encoded)
		}
	}
}

func TestALongTurnKeepsItsStartAndItsEnd(t *testing.T) {
	r := NewRecorder()
	r.Stream([]byte(`data: {"type": "first"}` + "\n\n"))
	for i := range 50_000 {
		r.Stream([]byte(`data: {"v": "data: {\"` + secret + `\": 1}"}` + "\n\n"))
		r.Step("goal", fmt.Sprint(i), time.Now(), "not reached")
		r.Request(fmt.Sprint(i), "GET", "/*")
	}
	r.Stream([]byte(`data: {"type": "last"}` + "\n\n"))
	trace := r.Finish("unknown", "outcome_unknown", "unknown")
	var types []string
	for _, event := range trace.Events {
		types = append(types, event.Type)
	}
	if !slices.Equal(types, []string{"first", "", "last"}) || trace.Steps[len(trace.Steps)-1].Tried != "49999" || len(encode(t, trace)) > 20_000 {
		t.Errorf("the trace is %.2000s", encode(t, trace))
	}
}
