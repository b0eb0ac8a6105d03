package guard_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"chatgpt-web2api/internal/guard"
)

const (
	shortStall = 100 * time.Millisecond
	unfinished = "POST / HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: 100000\r\n\r\n{"
)

// serve starts a server as the daemon does, and returns a function that connects to it and sends some text.
func serve(t *testing.T, options guard.Options, handler http.HandlerFunc) func(text string) net.Conn {
	listener, err := guard.Listen("127.0.0.1", 0, "--port")
	if err != nil {
		t.Fatal(err)
	}
	server, ended := guard.NewServer(guard.New(options)(handler)), make(chan error)
	go func() { ended <- server.Serve(listener) }()
	t.Cleanup(func() {
		if err := errors.Join(server.Close(), <-ended); !errors.Is(err, http.ErrServerClosed) {
			t.Error(err)
		}
	})
	return func(text string) net.Conn {
		conn, err := net.Dial("tcp", listener.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { conn.Close() })
		if _, err := io.WriteString(conn, text); errors.Join(err, conn.SetDeadline(time.Now().Add(30*time.Second))) != nil {
			t.Fatal(err)
		}
		return conn
	}
}

func wantReply(t *testing.T, conn net.Conn, status int, text string) {
	t.Helper()
	reply, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	if body, err := io.ReadAll(reply.Body); err != nil || reply.StatusCode != status || !strings.Contains(string(body), text) {
		t.Fatalf("got %d %s, %v; want %d with %q", reply.StatusCode, body, err, status, text)
	}
}

// readAll says nothing when the body fails, like a handler that takes its caller for gone.
func readAll(w http.ResponseWriter, r *http.Request) {
	if size, err := io.Copy(io.Discard, r.Body); err == nil {
		fmt.Fprint(w, size, " bytes")
	}
}

func TestAStalledBodyTimesOut(t *testing.T) {
	send := serve(t, guard.Options{MaxStall: shortStall}, readAll)
	wantReply(t, send(unfinished), 408, "body_timeout")
	wantReply(t, send("POST / HTTP/1.1\r\nHost: 127.0.0.1\r\nTransfer-Encoding: chunked\r\n\r\n5\r\n{"), 408, "body_timeout")

	send = serve(t, guard.Options{MaxStall: shortStall}, guard.CheckedJSON(http.NotFoundHandler()).ServeHTTP)
	wantReply(t, send(unfinished), 408, "body_timeout")

	ownForm := func(_ *http.Request, _ int, code, _ string) any { return "own " + code }
	wantReply(t, serve(t, guard.Options{MaxStall: shortStall, RefusalBody: ownForm}, readAll)(unfinished), 408, "own body_timeout")

	// net/http waits for the body of a refused request too.
	wantReply(t, serve(t, guard.Options{MaxStall: shortStall, APIKeys: []string{"one"}}, readAll)(unfinished), 401, "invalid_local_key")
}

func TestABodyThatTricklesTimesOut(t *testing.T) {
	failed := make(chan struct{})
	conn := serve(t, guard.Options{MaxStall: shortStall}, func(w http.ResponseWriter, r *http.Request) {
		readAll(w, r)
		close(failed)
	})(unfinished)
	for deadline := time.After(30 * time.Second); ; {
		select {
		case <-failed:
			return
		case <-deadline:
			t.Fatal("the body is still being read")
		case <-time.After(shortStall / 10):
			_, _ = io.WriteString(conn, " ") // it fails once the server has given up
		}
	}
}

func TestASlowHandlerIsNotAStalledBody(t *testing.T) {
	send := serve(t, guard.Options{MaxStall: 3 * shortStall}, func(w http.ResponseWriter, r *http.Request) {
		for range 2 {
			select {
			case <-r.Context().Done():
				return
			case <-time.After(4 * shortStall):
				readAll(w, r)
			}
		}
	})
	post, get := send(unfinished+strings.Repeat(" ", 99_999)), send("GET / HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n")
	wantReply(t, post, 200, "100000 bytes0 bytes")
	wantReply(t, get, 200, "0 bytes0 bytes")
}

func TestStalledConnectionsGiveWayAndServedOnesDoNot(t *testing.T) {
	const health = "GET /health HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n"
	for name, stalled := range map[string]string{
		"silent": "", "in the headers": "POST / HT", "in the body": unfinished, "idle": health,
		"refused": strings.Replace(unfinished, "127.0.0.1", "page.test", 1),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			arrived, release := make(chan struct{}), make(chan struct{})
			send := serve(t, guard.Options{}, func(w http.ResponseWriter, r *http.Request) {
				if readAll(w, r); r.URL.Path == "/wait" {
					arrived <- struct{}{}
					<-release
				}
			})
			var waiting []net.Conn
			for _, text := range []string{"GET /wait HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n", "POST /wait HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: 2\r\n\r\n{}"} {
				waiting = append(waiting, send(text))
				<-arrived
			}
			for range 520 {
				send(stalled)
			}
			wantReply(t, send(health), 200, "0 bytes")
			close(release)
			for _, conn := range waiting {
				wantReply(t, conn, 200, "bytes")
			}
		})
	}
}
