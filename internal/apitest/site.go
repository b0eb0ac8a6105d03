package apitest

import (
	"net/http"
	"strings"
	"sync"

	"chatgpt-web2api/internal/sim"
)

// HoldAnswers has the site stop after each answer's first chunk.
func (r *Caller) HoldAnswers() *sim.Hold {
	hold := sim.NewHold()
	r.Site.Script(func(prompt sim.Prompt) sim.Reply {
		return sim.Reply{Chunks: []string{"About ", prompt.Text, "."}, BeforeChunk: hold.At(1)}
	})
	return hold
}

// Intercept answers the daemon's requests below a backend path in the site's place, until the test ends or it is called again.
func (r *Caller) Intercept(path string, answer func(*http.Request) *sim.Refusal) {
	r.Site.Set(func(f *sim.Faults) {
		f.Refuse = func(request *http.Request) *sim.Refusal {
			if fromPage := request.Header.Get("Oai-Did") != ""; fromPage || answer == nil || !strings.HasPrefix(request.URL.Path, "/backend-api"+path) {
				return nil
			}
			return answer(request)
		}
	})
}

// LimitAt answers the nth request below path with 429.
func (r *Caller) LimitAt(path string, nth int) {
	var mu sync.Mutex
	r.Intercept(path, func(*http.Request) *sim.Refusal {
		mu.Lock()
		defer mu.Unlock()
		if nth--; nth == 0 {
			return sim.TooManyRequests(0)
		}
		return nil
	})
}

// Sent checks that the site got exactly these prompts, in this order.
func (r *Caller) Sent(texts ...string) []sim.Prompt {
	r.T.Helper()
	prompts := r.Site.Prompts()
	equal(r.T, "prompts that the site got", len(prompts), len(texts))
	for i, text := range texts {
		equal(r.T, "the prompt that the site got", prompts[i].Text, text)
	}
	return prompts
}

// Reads lists the backend requests that the daemon made, not the page.
func (r *Caller) Reads() (reads []sim.Request) {
	for _, request := range r.Site.Requests() {
		if !request.FromPage && strings.HasPrefix(request.Path, "/backend-api/") {
			reads = append(reads, request)
		}
	}
	return reads
}

// Reply has the site answer every prompt alike.
func (r *Caller) Reply(reply sim.Reply) { r.Site.Script(func(sim.Prompt) sim.Reply { return reply }) }

func (r *Caller) LastPrompt() sim.Prompt {
	r.T.Helper()
	prompts := r.Site.Prompts()
	if len(prompts) == 0 {
		r.T.Fatal("the site got no prompt")
	}
	return prompts[len(prompts)-1]
}

// CallBlock is a tool call as the model writes it.
func CallBlock(name, arguments string) string {
	return "```tool_call\n{\"name\": \"" + name + "\", \"arguments\": " + arguments + "}\n```"
}

// AnswerInOrder has the site give these answers to its next prompts.
func (r *Caller) AnswerInOrder(texts ...string) {
	var mu sync.Mutex
	r.Site.Script(func(sim.Prompt) sim.Reply {
		mu.Lock()
		defer mu.Unlock()
		if len(texts) == 0 {
			r.T.Error("the site got one prompt too many")
			return sim.Reply{Text: "unscripted"}
		}
		text := texts[0]
		texts = texts[1:]
		return sim.Reply{Text: text}
	})
}
