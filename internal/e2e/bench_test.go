package e2e

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"chatgpt-web2api/internal/sim"
	"chatgpt-web2api/internal/sim/simtest"
)

var (
	benchRounds = flag.Int("bench.rounds", 21, "samples of each measure; a third as many of the slow ones")
	benchOracle = flag.String("bench.oracle", "", "the oracle command to compare with")
)

const (
	benchChunks = 200
	// Between samples the machine is left to go quiet, as the pace would leave it.
	benchRest     = 700 * time.Millisecond
	slowHydration = 10 * time.Second
)

type samples []time.Duration

func (s *samples) measure(act func()) {
	began := time.Now()
	act()
	*s = append(*s, time.Since(began))
}

func (s samples) percentile(p int) time.Duration {
	return slices.Sorted(slices.Values(s))[(len(s)-1)*p/100]
}

func ms(d time.Duration) string { return fmt.Sprintf("%.1f ms", d.Seconds()*1000) }

func stopwatchChunk(i int) string { return fmt.Sprintf("w%03d ", i) }

// stopwatch scripts a 200-chunk answer and notes when the site let each part go.
type stopwatch struct {
	mu     sync.Mutex
	chunks [benchChunks]time.Time
	end    time.Time
}

func (w *stopwatch) script(sim.Prompt) sim.Reply {
	reply := sim.Reply{}
	for i := range benchChunks {
		reply.Chunks = append(reply.Chunks, stopwatchChunk(i))
	}
	note := func(at *time.Time) {
		w.mu.Lock()
		defer w.mu.Unlock()
		*at = time.Now()
	}
	reply.BeforeChunk = func(_ context.Context, i int) {
		time.Sleep(5 * time.Millisecond)
		note(&w.chunks[i])
	}
	reply.BeforeEnd = func(context.Context) { note(&w.end) }
	return reply
}

// delays gives how long after the site let it go each chunk of the last answer arrived.
func (w *stopwatch) delays(t testing.TB, arrivals []time.Time) (delays samples) {
	equal(t, "chunks", len(arrivals), benchChunks)
	for i, at := range arrivals {
		delays = append(delays, at.Sub(w.chunks[i]))
	}
	return delays
}

// reportStolenTime says how much of the benchmark's processor time a virtual machine's host kept back.
func reportStolenTime(b *testing.B) {
	ticks := func() (working, stolen float64) {
		var user, nice, system, skip float64
		must(fmt.Sscanf(string(must(os.ReadFile("/proc/stat"))), "cpu %f %f %f %f %f %f %f %f", &user, &nice, &system, &skip, &skip, &skip, &skip, &stolen))
		return user + nice + system + stolen, stolen
	}
	workingBefore, stolenBefore := ticks()
	b.Cleanup(func() {
		working, stolen := ticks()
		fmt.Printf("Stolen by the host: %.0f%% of the processor time\n", 100*(stolen-stolenBefore)/(working-workingBefore))
	})
}

// benchRig serves layout B as https://chatgpt.com, since oracle knows no other
// address. The browser sends every host to the simulator.
func benchRig(b *testing.B, env ...string) (*rig, *stopwatch) {
	site := sim.New(sim.Options{Layout: sim.LayoutB, Bundle: must(simtest.Bundle())})
	server := httptest.NewUnstartedServer(site)
	server.EnableHTTP2 = true
	// The browser's own plain-HTTP requests end up here too.
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	b.Cleanup(func() {
		site.Close()
		server.CloseClientConnections()
		server.Close()
	})
	browser := &chromium{profile: must(os.MkdirTemp(scratchDir, "profile-")), port: "0", args: []string{
		"--ignore-certificate-errors", "--window-size=1280,900",
		"--host-resolver-rules=MAP * " + server.Listener.Addr().String() + ", EXCLUDE 127.0.0.1, EXCLUDE localhost",
	}}
	browser.start(b)
	b.Cleanup(browser.kill)
	const origin = "https://chatgpt.com"
	r := newRig(b, setup{chrome: browser, stopped: true, env: append(env, "W2A_SITE_URL="+origin, "W2A_LOG_LEVEL=info")})
	r.site, r.siteURL = site, origin
	watch := &stopwatch{}
	site.Script(watch.script)
	r.start()
	r.awaitReady()
	return r, watch
}

// contender is one way of asking, and its samples.
type contender struct {
	name, prompt string
	// slow ones run in every third round.
	slow                  bool
	prepare               func()
	ask                   func(prompt string)
	toSend, toLast, whole samples
}

func (c *contender) sample(r *rig, watch *stopwatch) {
	if c.prepare != nil {
		c.prepare()
	}
	time.Sleep(benchRest)
	before, began := len(r.site.Prompts()), time.Now()
	c.ask(c.prompt)
	ended := time.Now()
	prompts := r.site.Prompts()[before:]
	equal(r.t, c.name+": prompts", len(prompts), 1)
	equal(r.t, c.name+": the text", prompts[0].Text, c.prompt)
	watch.mu.Lock()
	defer watch.mu.Unlock()
	toSend, toLast := prompts[0].At.Sub(began), ended.Sub(watch.end)
	c.toSend, c.toLast, c.whole = append(c.toSend, toSend), append(c.toLast, toLast), append(c.whole, toSend+toLast)
}

func (r *rig) askOracle(prompt string) {
	home := r.t.TempDir()
	command := exec.CommandContext(bounded(r.t), *benchOracle, "--engine", "browser", "--remote-chrome", "127.0.0.1:"+r.chrome.port,
		"--browser-model-strategy", "ignore", "--browser-archive", "never", "-p", prompt)
	command.Dir, command.Env = home, append(os.Environ(), "HOME="+home, "ORACLE_HOME_DIR="+home)
	if output, err := command.CombinedOutput(); err != nil || !strings.Contains(string(output), "w199") {
		r.t.Fatalf("oracle: %v\n%.2000s", err, output)
	}
}

// BenchmarkOverhead prints what each contender adds to the site's own time.
// They take turns, so that a noisy moment falls on all alike.
func BenchmarkOverhead(b *testing.B) {
	reportStolenTime(b)
	r, watch := benchRig(b, "W2A_MAX_TABS=3")
	bare, a := newFloor(b, r.chrome), r.agent()
	fresh := func() { bare.load(r.siteURL + "/") }
	conversation := ""
	overREST := func(prompt string) { conversation = r.chat(prompt).want(200).str("conversation_id") }
	overMCP := func(isNew bool) func(string) {
		return func(prompt string) {
			a.call("chat_completion", obj{"message": prompt, "new_conversation": isNew}).want(200, "status", "completed")
		}
	}
	const short = "Please say hello to the simulator."
	long := codeLike(100_000)
	contenders := []*contender{
		{name: "Floor, new chat", prompt: short, prepare: fresh, ask: bare.ask},
		{name: "Floor, follow-up", prompt: short, ask: bare.ask},
		{name: "REST, new chat", prompt: short, ask: overREST},
		{name: "REST, follow-up", prompt: short, ask: func(prompt string) { r.chat(prompt, obj{"conversation_id": conversation}).want(200) }},
		{name: "MCP, new chat", prompt: short, ask: overMCP(true)},
		{name: "MCP, follow-up", prompt: short, ask: overMCP(false)},
		{name: "Floor, 100,000 characters", prompt: long, slow: true, prepare: fresh, ask: bare.ask},
		{name: "REST, 100,000 characters", prompt: long, slow: true, ask: overREST},
		{name: "Floor, 500,000 characters", prompt: codeLike(500_000), slow: true, prepare: fresh, ask: bare.ask},
		{name: "REST, 500,000 characters", prompt: codeLike(500_000), slow: true, ask: overREST},
	}
	if *benchOracle != "" {
		contenders = append(contenders,
			&contender{name: "oracle, new chat", prompt: short, slow: true, ask: r.askOracle},
			&contender{name: "oracle, 100,000 characters", prompt: strings.Repeat("0123456789", 10_000), slow: true, ask: r.askOracle})
	}
	for round := range *benchRounds {
		for _, c := range contenders {
			if !c.slow || round%3 == 0 {
				c.sample(r, watch)
			}
		}
	}
	printOverheads(contenders, "at most 2 times the floor")
}

// printOverheads compares each contender with the floor that did the same job.
func printOverheads(contenders []*contender, target string) {
	fmt.Println("\n| Median | Call to send | Last byte to caller | Whole overhead | Times the floor | Samples |\n| --- | --- | --- | --- | --- | --- |")
	floors := map[string]time.Duration{}
	for _, c := range contenders {
		way, job, _ := strings.Cut(c.name, ", ")
		whole := c.whole.percentile(50)
		if way == "Floor" {
			floors[job] = whole
		}
		fmt.Printf("| %s | %s | %s | %s | %.1f | %d |\n",
			c.name, ms(c.toSend.percentile(50)), ms(c.toLast.percentile(50)), ms(whole), whole.Seconds()/floors[job].Seconds(), len(c.whole))
	}
	fmt.Println("Target:", target)
}

// BenchmarkSlowPage prints what an idle daemon adds on a page that takes 10 s to hydrate.
func BenchmarkSlowPage(b *testing.B) {
	reportStolenTime(b)
	r, watch := benchRig(b, "W2A_MAX_TABS=3")
	r.awaitSpare()
	r.site.Set(func(f *sim.Faults) { f.MountDelay = slowHydration })
	// This uses up the spare that was loaded while the page was fast.
	conversation := r.chat("warm up").want(200).str("conversation_id")
	bare := newFloor(b, r.chrome)
	idle := func() {
		r.awaitSpare()
		eventually(b, "every tab has its editor", func() bool {
			return !slices.ContainsFunc(r.inEveryTab(hasEditor), func(mounted string) bool { return mounted != "true" })
		})
	}
	const short = "Please say hello to the simulator."
	contenders := []*contender{
		{name: "Floor, new chat", prompt: short, prepare: func() { bare.load(r.siteURL + "/") }, ask: bare.ask},
		{name: "Floor, follow-up", prompt: short, ask: bare.ask},
		{name: "REST, new chat", prompt: short, prepare: idle, ask: func(prompt string) { conversation = r.chat(prompt).want(200).str("conversation_id") }},
		{name: "REST, follow-up", prompt: short, ask: func(prompt string) { r.chat(prompt, obj{"conversation_id": conversation}).want(200) }},
	}
	for range (*benchRounds + 2) / 3 {
		for _, c := range contenders {
			c.sample(r, watch)
		}
	}
	printOverheads(contenders, "under 300 ms of whole overhead")
}

// BenchmarkLatencies prints the delays of a chunk, a paced send, a cached read and a start.
func BenchmarkLatencies(b *testing.B) {
	reportStolenTime(b)
	r, watch := benchRig(b)
	report := func(name string, s samples) {
		fmt.Printf("| %s | %s | %s | %d |\n", name, ms(s.percentile(50)), ms(s.percentile(95)), len(s))
	}
	fmt.Println("\n| | Median | 95th percentile | Samples |\n| --- | --- | --- | --- |")
	var bareChunks, chunks, reads, starts, slots samples
	bare := newFloor(b, r.chrome)
	for range *benchRounds {
		bare.load(r.siteURL + "/")
		time.Sleep(benchRest)
		bare.arrivals = nil
		bare.ask("stream")
		bareChunks = append(bareChunks, watch.delays(b, bare.arrivals)...)

		time.Sleep(benchRest)
		var arrivals []time.Time
		for event := range r.stream("/v1/chat/completions", chatBody("stream")) {
			for range strings.Count(event.str("choices.0.delta.content"), "w") {
				arrivals = append(arrivals, time.Now())
			}
		}
		chunks = append(chunks, watch.delays(b, arrivals)...)
		time.Sleep(benchRest)
	}
	report("A chunk, from the site to the floor", bareChunks)
	report("A chunk, from the site to the client", chunks)
	equal(b, "backend reads of ours", len(r.reads()), 0)

	r.get("/v1/projects").want(200)
	for range 200 {
		reads.measure(func() { r.get("/v1/projects").want(200) })
	}
	report("A cached read", reads)

	const pace = 2 * time.Second
	r.env = append(r.env, "W2A_PACE_SEND_S=2")
	for range *benchRounds {
		r.stop()
		time.Sleep(benchRest)
		starts.measure(func() {
			r.start()
			r.awaitReady()
		})
	}
	report("From starting to ready", starts)

	var ids []string
	for i := range *benchRounds + 1 {
		ids = append(ids, r.submit(fmt.Sprint("paced ", i)))
	}
	for _, id := range ids {
		r.ended(id).want(200, "status", "completed")
	}
	prompts := r.site.Prompts()
	for i := len(prompts) - *benchRounds; i < len(prompts); i++ {
		slots = append(slots, prompts[i].At.Sub(prompts[i-1].At)-pace)
	}
	report("A paced send, after its slot", slots)
}

// procField reads a number from the daemon's /proc status.
func (r *rig) procField(name string) (value float64) {
	_, rest, _ := strings.Cut(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/status", r.PID)))), "\n"+name+":")
	must(fmt.Sscan(rest, &value))
	return value
}

func (r *rig) memoryMB() float64 { return r.procField("VmRSS") / 1024 }

// BenchmarkFootprint prints the daemon's memory, and what it does while idle.
func BenchmarkFootprint(b *testing.B) {
	reportStolenTime(b)
	r, _ := benchRig(b)
	r.stop()
	link, messages := r.relayed(), 0
	link.set(func() { link.watch = func([]byte) { link.set(func() { messages++ }) } })
	r.start()
	r.awaitReady()
	r.chat("warm up").want(200)
	time.Sleep(5 * time.Second)
	link.set(func() { messages = 0 })
	reads, loads := len(r.reads()), r.loadsOf("/")
	time.Sleep(20 * time.Second)
	link.set(func() {
		fmt.Printf("\nIdle after one turn: %.1f MB resident, of which %.1f MB is not the program's file; in 20 s, %d debugging messages, %d reads, %d page loads\n",
			r.memoryMB(), r.procField("RssAnon")/1024, messages, len(r.reads())-reads, r.loadsOf("/")-loads)
	})
	r.reply(sim.Reply{Text: strings.Repeat("Some words of a long answer. ", 1000), Delay: time.Millisecond})
	var callers sync.WaitGroup
	for i := range 3 {
		events := r.stream("/v1/chat/completions", chatBody(fmt.Sprint("long ", i)))
		callers.Go(func() { drain(events) })
	}
	callers.Wait()
	fmt.Printf("Peak with three turns streaming: %.1f MB resident\nTarget: at most 90 MB\n", r.procField("VmHWM")/1024)
}
