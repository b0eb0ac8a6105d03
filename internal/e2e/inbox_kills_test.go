package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"chatgpt-web2api/internal/statedir"
	"chatgpt-web2api/internal/store"
)

var consumeAll = flag.Bool("consume-all", false, "take all 10,000 events through MCP, rather than 400 and the rest from the store")

const (
	producerCount      = 4
	batchesPerProducer = 10
	eventsPerBatch     = 250
	eventTotal         = producerCount * batchesPerProducer * eventsPerBatch
)

func TestTenThousandEventsSurviveKillsInOrder(t *testing.T) {
	r := newRig(t, setup{unready: true, env: withInbox()})
	var producers sync.WaitGroup
	defer producers.Wait()
	var kills atomic.Int64
	// Each turn of the daemon's lets every producer push two more batches, so that the kills fall among pushes.
	const lives = batchesPerProducer / 2
	allowed := make([]chan struct{}, lives)
	for life := range allowed {
		allowed[life] = make(chan struct{})
	}
	for producer := range producerCount {
		producers.Go(func() { kills.Add(produce(r, producer, allowed)) })
	}

	ledger := eventLedger{t: t}
	for life := range lives {
		close(allowed[life])
		chat := r.agentAt(r.Inbox, "")
		ledger.consume(chat, 40)
		// The consumer dies holding an event, and the next one gets that event again.
		held := chat.call("wait_for_event", nil).want(200, "sequence", ledger.count+1)
		check(t, chat.Close())
		chat = r.agentAt(r.Inbox, "")
		chat.call("wait_for_event", nil).want(200, "event", held.at("event"))
		ledger.consume(chat, 40)
		r.kill()
		r.start()
	}
	producers.Wait()
	if kills.Load() == 0 {
		t.Error("no producer was killed")
	}
	chat := r.agentAt(r.Inbox, "")
	chat.call("get_event_status", nil).want(200, "latest_sequence", eventTotal, "backlog", eventTotal-ledger.count)
	if *consumeAll {
		ledger.consume(chat, eventTotal-ledger.count)
	}
	r.kill()
	db := must(store.Open(r.stateDir))
	defer db.Close()
	for _, event := range must(db.PendingEvents(0, eventTotal)) {
		ledger.note(int(event.Sequence), event.Body)
	}
	equal(t, "events", ledger.count, eventTotal)
}

// produce pushes each batch until it is told of success: even producers by the
// command line, whose first attempt it kills, and odd ones over REST.
func produce(r *rig, producer int, allowed []chan struct{}) (kills int64) {
	random := rand.New(rand.NewPCG(7, uint64(producer)))
	lastTook := 100 * time.Millisecond
	for batch := range batchesPerProducer {
		select {
		case <-allowed[batch/2]:
		case <-time.After(waitTimeout):
			return kills
		}
		var lines strings.Builder
		for n := batch * eventsPerBatch; n < (batch+1)*eventsPerBatch; n++ {
			fmt.Fprintf(&lines, "{\"id\":\"%d-%d\",\"producer\":%[1]d,\"n\":%[2]d}\n", producer, n)
		}
		if producer%2 == 1 {
			pushOverREST(r, lines.String())
			continue
		}
		doomed := r.command("chatgpt-web2api", "inbox", "push")
		doomed.Stdin = strings.NewReader(lines.String())
		if err := doomed.Start(); err != nil {
			r.t.Error(err)
			return kills
		}
		killer := time.AfterFunc(time.Duration(random.Int64N(int64(lastTook))), func() { _ = doomed.Process.Kill() }) // it may have ended
		err := doomed.Wait()
		killer.Stop()
		if err == nil {
			continue
		}
		if doomed.ProcessState.Exited() {
			r.t.Errorf("inbox push failed by itself: %v", err)
		}
		kills++
		began := time.Now()
		if output, err := r.push(lines.String()); err != nil {
			r.t.Errorf("inbox push: %v: %s", err, output)
		}
		lastTook = time.Since(began)
	}
	return kills
}

func pushOverREST(r *rig, lines string) {
	for deadline := time.Now().Add(waitTimeout); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if address, err := statedir.ReadAddress(r.stateDir); err == nil && r.post(address.REST+eventsPath, lines).at("sequences") != nil {
			return
		}
	}
	r.t.Error("the daemon never took a batch")
}

// eventLedger checks that sequences have no gap, and that each producer's events come once and in order.
type eventLedger struct {
	t     testing.TB
	count int
	next  [producerCount]int
}

func (l *eventLedger) note(sequence int, body []byte) {
	l.t.Helper()
	var event struct{ Producer, N int }
	check(l.t, json.Unmarshal(body, &event))
	l.count++
	equal(l.t, "the sequence", sequence, l.count)
	equal(l.t, fmt.Sprint("the next event of producer ", event.Producer), event.N, l.next[event.Producer])
	l.next[event.Producer]++
}

func (l *eventLedger) consume(chat agent, count int) {
	l.t.Helper()
	for range count {
		got := chat.call("wait_for_event", nil).want(200, "status", "event")
		l.note(int(got.at("sequence").(float64)), must(json.Marshal(got.at("event"))))
		chat.call("acknowledge_event", obj{"sequence": l.count}).want(200, "already_acknowledged", false)
	}
}
