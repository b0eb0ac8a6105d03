package apitest

import (
	"net/http"
	"strings"
	"testing"

	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/sim"
)

func TestAReadLimitCanBeNarrowedToReads(t *testing.T) {
	r := newRig(t, setup{config: func(cfg *config.Config) { cfg.ReadLimitScope = config.ScopeReads }, faults: func(f *sim.Faults) {
		f.Refuse = func(request *http.Request) *sim.Refusal {
			if strings.Contains(request.URL.Path, "/snorlax/") && request.Header.Get("oai-language") == "" {
				return sim.TooManyRequests(0)
			}
			return nil
		}
	}})
	r.Get("/v1/projects").Fails(429, "rate_limit_exceeded", "no").RetriesAfter(200, 300)
	r.Agent().Call("get_memories", nil).Want(500).Says("(rate_limit_exceeded)")
	r.Chat("still sent").Answers(echo("still sent"))
}
