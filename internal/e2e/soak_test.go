package e2e

import (
	"context"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"chatgpt-web2api/internal/sim"
)

var soakTurns = flag.Int("soak.turns", 5000, "how many turns the soak runs")

const (
	soakClients       = 50
	soakConversations = 200
	soakStages        = 10
)

// BenchmarkSoak prints the daemon's state at rest after each tenth of a long run.
func BenchmarkSoak(b *testing.B) {
	r := newRig(b, setup{chrome: newChromium(b, ""), env: []string{"W2A_MAX_TABS=50", "W2A_LOG_LEVEL=warn", "W2A_PAGE_TIMEOUT_SECONDS=180"}})
	r.site.Script(func(prompt sim.Prompt) sim.Reply {
		return sim.Reply{Chunks: []string{"About ", prompt.Text, strings.Repeat(" words", 100)}}
	})
	conversations := make([]string, soakConversations)
	turnsEach := *soakTurns / soakClients
	perStage := turnsEach / soakStages
	fmt.Println("\n| Turns | Resident | Goroutines | File handles | Tabs | A follow-up, median |\n| --- | --- | --- | --- | --- | --- |")
	for stage := range soakStages {
		var clients sync.WaitGroup
		for client := range soakClients {
			clients.Go(func() {
				dice := rand.New(rand.NewPCG(uint64(stage), uint64(client)))
				for turn := stage * perStage; turn < (stage+1)*perStage; turn++ {
					// Each client works through its own conversations, one after another.
					conversation := &conversations[client+soakClients*(turn*soakConversations/soakClients/turnsEach)]
					r.soakTurn(fmt.Sprintf("c%d-t%d", client, turn), conversation, dice.IntN(10))
				}
			})
		}
		clients.Wait()
		r.reportAtRest((stage + 1) * perStage * soakClients)
	}
	seen := map[string]bool{}
	for _, prompt := range r.site.Prompts() {
		if seen[prompt.Text] {
			b.Errorf("%q was sent twice", prompt.Text)
		}
		seen[prompt.Text] = true
	}
}

// soakTurn makes one turn. One caller in ten vanishes, and one opens a stream and reads nothing.
func (r *rig) soakTurn(name string, conversation *string, manner int) {
	ctx, hangUp := context.WithTimeout(context.Background(), 10*time.Minute)
	defer hangUp()
	body := chatBody(name, obj{"conversation_id": *conversation, "operation_id": name, "stream": true})
	response, err := r.open(ctx, http.MethodPost, "/v1/chat/completions", body)
	if err != nil {
		r.t.Errorf("%s: %v", name, err)
		return
	}
	defer response.Body.Close()
	switch manner {
	case 0:
		hangUp()
	case 1:
	default:
		if text, err := io.ReadAll(response.Body); err != nil || !strings.HasSuffix(string(text), "[DONE]\n\n") {
			r.t.Errorf("%s: %v: %.500s", name, err, text)
		}
	}
	turn := r.ended(name)
	for turn.status == 200 && turn.str("times.ended") == "" {
		turn = r.ended(name)
	}
	if !strings.HasPrefix(turn.str("content"), "About "+name+" ") {
		r.t.Errorf("%s: %.500s", name, turn.text)
	}
	*conversation = turn.str("conversation_id")
}

var goroutinesLine = regexp.MustCompile(`(?m)^go_goroutines (\d+)`)

func (r *rig) reportAtRest(turns int) {
	http.DefaultClient.CloseIdleConnections()
	id := r.chat(fmt.Sprint("probe ", turns)).want(200).str("conversation_id")
	time.Sleep(3 * time.Second)
	var latencies samples
	for i := range 9 {
		latencies.measure(func() { r.chat(fmt.Sprint("probe ", turns, " ", i), obj{"conversation_id": id}).want(200) })
	}
	fmt.Printf("| %d | %.1f MB | %s | %d | %d | %s |\n", turns, r.memoryMB(), goroutinesLine.FindStringSubmatch(r.get("/metrics").text)[1],
		len(must(os.ReadDir(fmt.Sprintf("/proc/%d/fd", r.PID)))), len(r.tabs("")), ms(latencies.percentile(50)))
}
