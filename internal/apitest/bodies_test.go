package apitest

import (
	"strings"
	"testing"
)

func TestEveryRouteLimitsTheValuesInABody(t *testing.T) {
	r := newRig(t, setup{})
	many := "[" + strings.Repeat("{},", 130_000) + "{}]"
	sse := strings.TrimSuffix(r.MCP, "/mcp") + "/messages"
	for _, address := range []string{"/v1/chat/completions", "/v1/responses", "/v1/doctor", "/v1/agents", r.MCP, sse} {
		r.Post(address, `{"messages":`+many+`}`).Fails(413, "body_too_large", "no").Says("250000 JSON values")
		r.Post(address, strings.Repeat("[", 65)).Fails(400, "invalid_json", "no").Says("64 deep")
	}
	r.Post("/v1/inbox/events", strings.Repeat("{}\n", 100_001)).Fails(400, "invalid_request", "no").Says("100000 events")
}
