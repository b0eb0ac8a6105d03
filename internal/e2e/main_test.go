package e2e

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// waitTimeout bounds every wait. It is long because a busy machine is not a fault.
const waitTimeout = 60 * time.Second

var (
	// binDir holds the built commands, and repoRoot the checkout.
	binDir, repoRoot string
	scratchDir       string
)

func TestMain(m *testing.M) {
	flag.Parse()
	// Most tests mostly wait, so more of them than there are cores can run at once.
	explicit := false
	flag.Visit(func(f *flag.Flag) { explicit = explicit || f.Name == "test.parallel" })
	if !explicit {
		_ = flag.Set("test.parallel", "4") // the flag exists and takes a number
	}
	code, err := runTests(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func runTests(m *testing.M) (code int, err error) {
	if repoRoot, err = filepath.Abs("../.."); err != nil {
		return 0, err
	}
	if scratchDir, err = os.MkdirTemp("", "w2a-e2e-"); err != nil {
		return 0, err
	}
	defer os.RemoveAll(scratchDir)
	// A browser that is killed leaves its temporary files.
	if err := os.Setenv("TMPDIR", scratchDir); err != nil {
		return 0, err
	}
	binDir = filepath.Join(scratchDir, "bin")
	args := []string{"build", "-o", binDir + string(filepath.Separator)}
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		args = append(args, "-race")
	}
	build := exec.Command("go", append(args, "./cmd/...")...)
	build.Dir = repoRoot
	if output, err := build.CombinedOutput(); err != nil {
		return 0, fmt.Errorf("building the commands: %w\n%s", err, output)
	}
	defer stopSharedChromium()
	return m.Run(), nil
}

// runTogether runs subtests that mostly wait, up to limit at once, in one test's
// share of the parallel run. Their rigs must be serial.
func runTogether(t *testing.T, limit int, subtests map[string]func(*testing.T)) {
	var running sync.WaitGroup
	slots := make(chan struct{}, limit)
	for _, name := range slices.Sorted(maps.Keys(subtests)) {
		slots <- struct{}{}
		running.Go(func() {
			defer func() { <-slots }()
			t.Run(name, subtests[name])
		})
	}
	running.Wait()
}

var portsTaken atomic.Int32

// steadyPort is a free port that stays free while its user restarts: it lies
// below those that the system hands out to everybody else.
func steadyPort(t testing.TB) string {
	const first, count = 20000, 12000
	for range count {
		// Runs that share a machine begin far apart.
		port := strconv.Itoa(first + (os.Getpid()*101+int(portsTaken.Add(1)))%count)
		if listener, err := net.Listen("tcp", "127.0.0.1:"+port); err == nil {
			check(t, listener.Close())
			return port
		}
	}
	t.Fatal("no port is free")
	return ""
}

// bounded is a context for one wait.
func bounded(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(context.Background(), waitTimeout)
	t.Cleanup(cancel)
	return ctx
}

// eventually waits for a condition that sends no signal.
func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(waitTimeout); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting until %s", what)
		}
	}
}

// receive waits for a channel.
func receive[T any](t testing.TB, what string, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(waitTimeout):
		t.Fatalf("timed out waiting for %s", what)
	}
	return value
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s = %.600v, want %.600v", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}
