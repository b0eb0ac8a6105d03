package mcp

import (
	"context"
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"chatgpt-web2api/internal/config"
)

func TestAPanicInAToolSaysSentUnknown(t *testing.T) {
	s := newServer("test", config.Default(), zerolog.Nop())
	add(s, tool[struct{}, struct{}]{name: "crash", handle: func(*call, struct{}) (struct{}, error) { panic("a bug") }})
	reply := asJSON(s.tools.HandleMessage(context.WithValue(t.Context(), routeKey{}, &route{}), []byte(`{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "crash"}}`)))
	if !strings.Contains(reply, `"isError":true`) || !strings.Contains(reply, "sent: unknown") {
		t.Errorf("got %s", reply)
	}
}
