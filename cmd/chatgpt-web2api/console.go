package main

import (
	"bytes"
	"fmt"
	"io"
	stdlog "log"
	"os"
	"sync"
	"time"

	"github.com/spf13/cobra"
)

const (
	consoleQueueLength = 1000
	// consoleFlushTimeout is how long an exit waits for a console that is blocked.
	consoleFlushTimeout = 2 * time.Second
)

// queuedWriter never blocks its caller. A console stops accepting output while text is selected in it, and so
// does a pipe that nobody reads. When the queue is full, it drops lines and later says how many. zerolog's diode
// does not fit: its Close blocks with the console, and it reports some of its own problems on standard error.
type queuedWriter struct {
	out   io.Writer
	lines chan []byte
	done  chan struct{}

	mu      sync.Mutex
	dropped int
	closed  bool
}

func newQueuedWriter(out io.Writer) *queuedWriter {
	w := &queuedWriter{out: out, lines: make(chan []byte, consoleQueueLength), done: make(chan struct{})}
	// A blocked write cannot be interrupted, so after Close this may end only with the process.
	go func() {
		defer close(w.done)
		for line := range w.lines {
			_, _ = out.Write(line) // there is nowhere to report a console that is gone
			if dropped := w.takeDropped(); dropped > 0 {
				fmt.Fprintf(out, "warning: %s dropped while this console was blocked; set log_file to keep them all\n", counted(dropped, "log line"))
			}
		}
	}()
	return w
}

// takeDropped returns the count only once the queue is empty, so that a long block is reported once.
func (w *queuedWriter) takeDropped() (dropped int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.lines) == 0 {
		dropped, w.dropped = w.dropped, 0
	}
	return dropped
}

func (w *queuedWriter) Write(line []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return 0, os.ErrClosed
	}
	select {
	case w.lines <- bytes.Clone(line):
	default:
		w.dropped++
	}
	return len(line), nil
}

// Close waits a short time for the queue to be written.
func (w *queuedWriter) Close() {
	w.mu.Lock()
	w.closed = true
	close(w.lines)
	w.mu.Unlock()
	select {
	case <-w.done:
	case <-time.After(consoleFlushTimeout):
	}
}

// queueOutput keeps a blocked console from stopping the daemon, until restore is called.
func queueOutput(command *cobra.Command) (restore func()) {
	var queues []*queuedWriter
	queued := func(stream io.Writer) io.Writer {
		// A file does not block, and should get the last lines before a crash.
		if file, ok := stream.(*os.File); ok {
			if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
				return stream
			}
		}
		queues = append(queues, newQueuedWriter(stream))
		return queues[len(queues)-1]
	}
	stdout, stderr := command.OutOrStdout(), command.ErrOrStderr()
	use := func(stdout, stderr io.Writer) {
		command.SetOut(stdout)
		command.SetErr(stderr)
		// net/http and mcp-go log through the standard logger.
		stdlog.SetOutput(stderr)
	}
	use(queued(stdout), queued(stderr))
	return func() {
		use(stdout, stderr)
		for _, queue := range queues {
			queue.Close()
		}
	}
}
