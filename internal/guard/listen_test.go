package guard_test

import (
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"chatgpt-web2api/internal/guard"
)

func TestListenRefusesPastItsLimitAndRecovers(t *testing.T) {
	defer goleak.VerifyNone(t)
	listener, err := guard.Listen("127.0.0.1", 0, "--port")
	if err != nil {
		t.Fatal(err)
	}
	var held []net.Conn
	for range 512 {
		client, err := net.Dial("tcp", listener.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		defer client.Close()
		accepted, err := listener.Accept()
		if err != nil {
			t.Fatal(err)
		}
		defer accepted.Close()
		held = append(held, accepted)
	}
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.NotFoundHandler()}}
	server.Start()
	defer server.Close()
	client := server.Client()
	client.Timeout = 30 * time.Second

	refused, err := client.Post(server.URL, "application/json", strings.NewReader(strings.Repeat(" ", 1<<20)))
	if err != nil {
		t.Fatal(err)
	}
	defer refused.Body.Close()
	if e := readError(t, refused.Body); refused.StatusCode != http.StatusServiceUnavailable || e.Code != "too_many_connections" {
		t.Errorf("got %d %+v", refused.StatusCode, e)
	}

	if err := held[0].Close(); err != nil {
		t.Fatal(err)
	}
	served, err := client.Get(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	defer served.Body.Close()
	if served.StatusCode != http.StatusNotFound {
		t.Errorf("with a place free the status is %d", served.StatusCode)
	}
}

func TestListenExplainsAPortInUse(t *testing.T) {
	first, err := guard.Listen("127.0.0.1", 0, "--port")
	if err != nil {
		t.Fatal(err)
	}
	defer first.Close()
	_, err = guard.Listen("127.0.0.1", first.Addr().(*net.TCPAddr).Port, "--port")
	if !errors.Is(err, guard.ErrPortInUse) || !strings.Contains(err.Error(), first.Addr().String()) {
		t.Errorf("got %v", err)
	}
}
