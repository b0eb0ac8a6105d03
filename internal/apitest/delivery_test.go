//go:build linux

package apitest

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"strings"
	"syscall"
	"testing"

	mcpclient "github.com/mark3labs/mcp-go/client"

	"chatgpt-web2api/internal/sim"
)

func (r *rig) sseAddress() string { return strings.TrimSuffix(r.MCP, "/mcp") + "/sse" }

// stalledCall calls a tool, reads the start of its result, and reads no more.
func (r *rig) stalledCall(transport string, arguments obj) {
	// Small segments keep the sender's buffer small too.
	narrow := net.Dialer{Control: func(_, _ string, conn syscall.RawConn) error {
		return conn.Control(func(fd uintptr) {
			check(r.T, syscall.SetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_RCVBUF, 4096))
			check(r.T, syscall.SetsockoptInt(int(fd), syscall.IPPROTO_TCP, syscall.TCP_MAXSEG, 536))
		})
	}}
	client := http.Client{Transport: &http.Transport{DialContext: narrow.DialContext}}
	open := func(method, address string, body any, headers ...string) *bufio.Reader {
		response := must(client.Do(r.Request(bounded(r.T), method, address, body, headers...))) //nolint:bodyclose // it stays open until the test ends
		r.T.Cleanup(func() { response.Body.Close() })
		return bufio.NewReader(response.Body)
	}
	call := obj{"jsonrpc": "2.0", "id": "stalled", "method": "tools/call", "params": obj{"name": "chat_completion", "arguments": arguments}}
	var result *bufio.Reader
	if transport == "sse" {
		result = open(http.MethodGet, r.sseAddress(), nil)
		must(result.ReadString('/'))
		open(http.MethodPost, strings.TrimSuffix(r.MCP, "mcp")+strings.TrimSpace(must(result.ReadString('\n'))), call)
	} else {
		result = open(http.MethodPost, r.MCP, call, "Mcp-Session-Id", r.Agent().GetSessionId())
	}
	must(io.CopyN(io.Discard, result, 1000))
}

func TestAnMCPResultIsDeliveredOnlyOnceItIsWritten(t *testing.T) {
	for _, transport := range []string{"streamable", "sse"} {
		t.Run(transport, func(t *testing.T) {
			r := newRig(t, setup{})
			connect := func() Agent {
				if transport == "sse" {
					return Initialise(t, must(mcpclient.NewSSEMCPClient(r.sseAddress())))
				}
				return r.Agent()
			}
			arguments := obj{"message": "continue", "conversation_id": sim.TeaChat}
			// JSON spells each of these in six bytes, so the result is more than that socket holds.
			long := strings.Repeat("&", 30_000)
			r.Reply(sim.Reply{Chunks: []string{long}})
			r.stalledCall(transport, arguments)
			r.crash()
			r.start()

			r.Reply(sim.Reply{Text: "more"})
			a := connect()
			id := a.Call("chat_completion", arguments).Want(200, "content", long).Str("operation_id")
			r.Sent("continue")
			eventually(t, "the delivery is stored", func() bool {
				return r.Get("/v1/turns/"+id+"?collect=false").Str("times.delivered") != ""
			})
			a.Call("chat_completion", arguments).Want(200, "content", "more")
			r.Sent("continue", "continue")
		})
	}
}
