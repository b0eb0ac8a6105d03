package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"chatgpt-web2api/internal/inbox"
	"chatgpt-web2api/internal/store"
)

const eventsPath = "/v1/inbox/events"

func withInbox(more ...string) []string {
	return append([]string{"W2A_ENABLE_INBOX=1", "W2A_INBOX_PORT=0"}, more...)
}

// push runs the command line with this input. Any goroutine may call it.
func (r *rig) push(input string) (output string, err error) {
	command := r.command("chatgpt-web2api", "inbox", "push")
	command.Stdin = strings.NewReader(input)
	printed, err := command.CombinedOutput()
	return string(printed), err
}

func (r *rig) mustPush(input string) string {
	r.t.Helper()
	output, err := r.push(input)
	if err != nil {
		r.t.Fatalf("inbox push: %v: %s", err, output)
	}
	return strings.TrimSpace(output)
}

// waitingForEvent starts a wait, and returns once the daemon counts it.
func (a agent) waitingForEvent() <-chan reply {
	a.t.Helper()
	result := later(func() reply { return a.call("wait_for_event", nil) })
	eventually(a.t, "the call waits", func() bool { return a.call("get_event_status", nil).at("waiters") == 1.0 })
	return result
}

func TestAnEventComesUntilItIsAcknowledged(t *testing.T) {
	r := newRig(t, setup{stopped: true, env: withInbox()})

	// With no daemon yet, and several producers making the state folder at once.
	var producers sync.WaitGroup
	for range 4 {
		producers.Go(func() {
			if output, err := r.push("{\n  \"id\": \"build-1\",\n  \"run\": 9007199254740993, \"log\": \"<ok> 继续\"\n}\n"); err != nil {
				t.Errorf("inbox push: %v: %s", err, output)
			}
		})
	}
	producers.Wait()
	equal(t, "the state folder's mode", must(os.Stat(r.stateDir)).Mode().Perm(), 0o700)
	for _, file := range must(os.ReadDir(r.stateDir)) {
		equal(t, "the mode of "+file.Name(), must(file.Info()).Mode().Perm(), 0o600)
	}

	r.start()
	chat := r.agentAt(r.Inbox, "")
	for range 2 {
		chat.call("wait_for_event", nil).want(200, "status", "event", "sequence", 1, "event.log", "<ok> 继续").says(`"run":9007199254740993`)
	}
	status := chat.call("get_event_status", nil).want(200, "healthy", true, "latest_sequence", 1, "backlog", 1, "waiters", 0)
	equal(t, "whether the status shows the event", strings.Contains(status.text, "build-1"), false)
	chat.call("acknowledge_event", obj{"sequence": 2}).want(500).says("no event 2", "not_found")
	chat.call("acknowledge_event", obj{"sequence": 1}).want(200, "already_acknowledged", false)
	chat.call("acknowledge_event", obj{"sequence": 1}).want(200, "already_acknowledged", true)
	chat.call("wait_for_event", obj{"timeout_seconds": 0}).want(200, "status", "timeout")
	chat.call("wait_for_event", obj{"timeout_seconds": -1}).want(500).says("negative")

	// Bad input stores nothing, by either way in.
	bad := "{\"id\":\"lost\"}\n\n{oops\n[1]\n"
	r.post(eventsPath, bad).fails(400, "invalid_request", "no").says("line 3: it is not valid JSON", "line 4: an event must be a JSON object")
	if output, err := r.push(bad); err == nil || !strings.Contains(output, "line 3") {
		t.Fatalf("bad input gave %v: %s", err, output)
	}

	// Either way in wakes a waiter: one that was not woken would time out with no event.
	waiter := chat.waitingForEvent()
	r.post(eventsPath, "{\"id\":\"build-1\"}\n{\"id\":7}\n{\"id\":7}").want(200, "stored", 1, "duplicates", 2, "sequences", []int{1, 2, 2})
	receive(t, "the event", waiter).want(200, "sequence", 2)
	chat.call("acknowledge_event", obj{"sequence": 2}).want(200)
	for sequence := 3; sequence <= 4; sequence++ {
		waiter = chat.waitingForEvent()
		equal(t, "the receipt", r.mustPush(`{"same":"with no id"}`), fmt.Sprintf(`{"stored":1,"duplicates":0,"sequences":[%d]}`, sequence))
		receive(t, "the event", waiter).want(200, "sequence", sequence)
		chat.call("acknowledge_event", obj{"sequence": sequence}).want(200)
		check(t, os.Remove(filepath.Join(r.stateDir, "inbox.bell")))
	}

	// A waiter that leaves is not counted, and one that stays is told of a shutdown.
	ctx, leave := context.WithCancel(bounded(t))
	waiter = later(func() reply { return chat.callWithin(ctx, "wait_for_event", nil) })
	eventually(t, "the call waits", func() bool { return chat.call("get_event_status", nil).at("waiters") == 1.0 })
	leave()
	receive(t, "the end of the call", waiter)
	eventually(t, "nobody waits", func() bool { return chat.call("get_event_status", nil).at("waiters") == 0.0 })
	waiter = chat.waitingForEvent()
	r.stop()
	receive(t, "the refusal", waiter).want(500).says("shutting_down")

	// Pruning forgets acknowledged ids, but no pending event and no sequence number.
	r.mustPush(`{"id":"pending"}`)
	r.env = append(r.env, "W2A_INBOX_RETENTION_DAYS=0.000000001")
	r.start()
	eventually(t, "the id is forgotten", func() bool { return r.post(eventsPath, obj{"id": 7}).at("stored") == 1.0 })
	chat = r.agentAt(r.Inbox, "")
	chat.call("get_event_status", nil).want(200, "latest_sequence", 6, "backlog", 2)
	chat.call("acknowledge_event", obj{"sequence": 1}).want(200, "already_acknowledged", true)
	chat.call("wait_for_event", nil).want(200, "sequence", 5, "event.id", "pending")
}

// BenchmarkInboxWake times from the start of a push, its write to disk included,
// until a waiting MCP client has the event.
func BenchmarkInboxWake(b *testing.B) {
	const pushes = 300
	r := newRig(b, setup{env: withInbox()})
	chat := r.agentAt(r.Inbox, "")
	event := obj{"text": strings.Repeat("x", 200)}
	db := must(store.Open(r.stateDir))
	defer db.Close()
	measure := func(way string, push func() error) {
		var delays []time.Duration
		for range pushes * b.N {
			waiter, pushed := chat.waitingForEvent(), make(chan error, 1)
			began := time.Now()
			go func() { pushed <- push() }()
			got := receive(b, "the event", waiter)
			delays = append(delays, time.Since(began))
			check(b, receive(b, "the push", pushed))
			chat.call("acknowledge_event", obj{"sequence": got.want(200, "status", "event").at("sequence")}).want(200)
		}
		slices.Sort(delays)
		b.ReportMetric(delays[len(delays)/2].Seconds()*1000, way+"-p50-ms")
		b.ReportMetric(delays[len(delays)*95/100].Seconds()*1000, way+"-p95-ms")
	}
	measure("rest", func() error {
		if receipt := r.post(eventsPath, event); receipt.status != 200 {
			return errors.New(receipt.text)
		}
		return nil
	})
	// What the command does once its process has started and opened the store.
	measure("bell", func() error {
		_, err := db.AddEvents([]inbox.Event{{Body: must(json.Marshal(event))}})
		return errors.Join(err, inbox.Notify(r.stateDir))
	})
	b.ReportMetric(0, "ns/op")
}
