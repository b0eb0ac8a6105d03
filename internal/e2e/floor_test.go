package e2e

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"
)

// floor is the least that any driver must do on a loaded tab: insert, wait for
// Send, click, and read the stream to its end marker. It checks and stores nothing.
type floor struct {
	t       testing.TB
	client  *cdp.Client
	session proto.TargetSessionID
	script  string
	ended   chan struct{}
	// arrivals are when the chunks of the stopwatch's answers came. Read it after ask.
	arrivals []time.Time
}

func newFloor(t testing.TB, c *chromium) *floor {
	socket := &cdp.WebSocket{}
	check(t, socket.Connect(bounded(t), c.socket, nil))
	f := &floor{t: t, client: cdp.New().Start(socket), script: string(must(os.ReadFile("testdata/floor.js"))), ended: make(chan struct{}, 8)}
	done := make(chan struct{})
	go func() {
		defer close(done)
		f.listen()
	}()
	t.Cleanup(func() {
		check(t, socket.Close())
		<-done
	})
	var created proto.TargetCreateTargetResult
	f.call(proto.TargetCreateTarget{URL: "about:blank", Background: true}, &created)
	var attached proto.TargetAttachToTargetResult
	f.call(proto.TargetAttachToTarget{TargetID: created.TargetID, Flatten: true}, &attached)
	f.session = attached.SessionID
	f.call(proto.EmulationSetFocusEmulationEnabled{Enabled: true}, nil)
	f.call(proto.NetworkEnable{}, nil)
	return f
}

func (f *floor) call(request proto.Request, result any) {
	reply, err := f.client.Call(bounded(f.t), string(f.session), request.ProtoReq(), request)
	check(f.t, err)
	if result != nil {
		check(f.t, json.Unmarshal(reply, result))
	}
}

func (f *floor) listen() {
	for event := range f.client.Event() {
		var fields struct {
			RequestID proto.NetworkRequestID
			Request   struct{ URL string }
			Data      []byte
		}
		_ = json.Unmarshal(event.Params, &fields) // other events have other shapes
		switch {
		case event.Method == "Network.requestWillBeSent" && strings.HasSuffix(fields.Request.URL, "/f/conversation"):
			request := proto.NetworkStreamResourceContent{RequestID: fields.RequestID}
			go f.client.Call(f.t.Context(), event.SessionID, request.ProtoReq(), request) //nolint:errcheck // a miss shows as a timeout
		case event.Method == "Network.dataReceived":
			// The stream may give the whole text again at its end, so only the next chunk counts.
			for bytes.Contains(fields.Data, []byte(stopwatchChunk(len(f.arrivals)))) {
				f.arrivals = append(f.arrivals, time.Now())
			}
			if bytes.Contains(fields.Data, []byte("message_stream_complete")) {
				f.ended <- struct{}{}
			}
		}
	}
}

func (f *floor) evaluate(function string, argument any) *proto.RuntimeRemoteObject {
	var result proto.RuntimeEvaluateResult
	f.call(proto.RuntimeEvaluate{
		Expression: f.script + ";" + function + "(" + string(must(json.Marshal(argument))) + ")", AwaitPromise: true, ReturnByValue: true,
	}, &result)
	if result.ExceptionDetails != nil {
		f.t.Fatal(result.ExceptionDetails.Exception.Description)
	}
	return result.Result
}

func (f *floor) load(address string) {
	f.call(proto.PageNavigate{URL: address}, nil)
	f.evaluate("editor", nil)
}

func (f *floor) ask(prompt string) {
	at := f.evaluate("prepare", prompt).Value
	for _, kind := range []proto.InputDispatchMouseEventType{proto.InputDispatchMouseEventTypeMousePressed, proto.InputDispatchMouseEventTypeMouseReleased} {
		f.call(proto.InputDispatchMouseEvent{Type: kind, X: at.Get("x").Num(), Y: at.Get("y").Num(), Button: proto.InputMouseButtonLeft, ClickCount: 1}, nil)
	}
	receive(f.t, "the floor's answer", f.ended)
}
