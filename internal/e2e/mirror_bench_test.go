package e2e

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"chatgpt-web2api/internal/mirror"
	"chatgpt-web2api/internal/mirror/mirrordb"
)

// timed runs a command, and adds its time on the clock and on the processor to the samples.
func timed(b *testing.B, command *exec.Cmd, clock, cpu *samples) {
	clock.measure(func() {
		// rg exits with 1 if it finds nothing.
		if output, err := command.CombinedOutput(); err != nil && len(output) > 0 || command.ProcessState == nil {
			b.Fatalf("%v: %v\n%s", command.Args, err, output)
		}
	})
	*cpu = append(*cpu, command.ProcessState.UserTime()+command.ProcessState.SystemTime())
}

// BenchmarkMirror imports 200 MB of chats, and searches them beside rg. No daemon or site is running.
func BenchmarkMirror(b *testing.B) {
	text := newProse()
	var r *rig
	var plainPath string
	for _, chats := range []int{1000, 10_000} {
		r, plainPath = offlineRig(b), filepath.Join(b.TempDir(), "all.txt")
		file := must(os.Create(plainPath))
		plain := bufio.NewWriter(file)
		command := r.command("chatgpt-web2api", "import", text.writeExport(b, chats, 20, 1000, plain))
		check(b, plain.Flush())
		check(b, file.Close())
		var clock, cpu samples
		timed(b, command, &clock, &cpu)
		status := must(mirrordb.In(r.stateDir).Status(b.Context()))
		equal(b, "messages", status.Messages, 20*chats)
		fmt.Printf("import of %d chats, %d MB of text: %.1f s, %.1f s of CPU, %d MB resident at most, mirror of %d MB\n", chats, must(os.Stat(plainPath)).Size()/1e6,
			clock[0].Seconds(), cpu[0].Seconds(), command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss*1024/1e6, status.Bytes/1e6)
	}

	// Words of every frequency, from the commonest to those in a few chats.
	var queries []string
	for rank := 1; rank < len(text.english); rank *= 2 {
		english, chinese := text.english[rank-1], text.chinese[rank-1]
		queries = append(queries, english, chinese, string([]rune(chinese)[:1]), text.identifier(), english+" "+text.word(), `"`+english+" "+text.word()+`"`)
	}
	names := []string{"search, as the daemon calls it", "the search command", "its CPU", "rg -i -F -c", "its CPU"}
	results, db := make([]samples, len(names)), mirrordb.In(r.stateDir)
	for range 3 {
		for _, query := range queries {
			results[0].measure(func() { must(db.Search(b.Context(), mirror.Query{Text: query})) })
			timed(b, r.command("chatgpt-web2api", "search", query), &results[1], &results[2])
			timed(b, exec.Command("rg", "-i", "-F", "-c", "--", strings.Trim(query, `"`), plainPath), &results[3], &results[4])
		}
	}
	for i, name := range names {
		fmt.Printf("%s: median %s, 95th percentile %s, most %s\n", name, ms(results[i].percentile(50)), ms(results[i].percentile(95)), ms(results[i].percentile(100)))
	}
}
