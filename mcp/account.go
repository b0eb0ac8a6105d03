package mcp

import (
	"context"
	"math"

	"chatgpt-web2api/internal/account"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/paging"
	"chatgpt-web2api/internal/turn"
	"chatgpt-web2api/internal/view"
)

// pageBytes is under the smallest cap that a known client puts on a result, 12 KB.
const pageBytes = 10_000

// reading are the arguments of every tool that reads the account.
type reading struct {
	Fresh          bool    `json:"fresh,omitempty" jsonschema:"Skip the cache and read from the site. This is slow, because reads are paced"`
	TimeoutSeconds float64 `json:"timeout_seconds,omitempty" jsonschema:"How long to wait. The default is 45"`
}

// listing are the arguments of every tool that gives a list.
type listing struct {
	Offset int `json:"offset,omitempty" jsonschema:"next_offset from the previous page"`
	reading
}

func (in listing) window() paging.Window {
	return paging.Window{Offset: in.Offset, MaxBytes: pageBytes, Fresh: in.Fresh}
}

var listBounds = map[string][2]float64{"timeout_seconds": waitBounds["timeout_seconds"], "offset": {0, math.MaxInt32}}

// listed reads one page of a list within the call's time.
func listed[T any](c *call, in listing, list func(context.Context, paging.Window) (account.Listing[T], error)) (account.Listing[T], error) {
	return timed(c, in.TimeoutSeconds, func(ctx context.Context) (account.Listing[T], error) { return list(ctx, in.window()) })
}

// timed runs a read or a change within the default wait, or within timeoutSeconds if that is set.
func timed[T any](c *call, timeoutSeconds float64, run func(context.Context) (T, error)) (T, error) {
	ctx, cancel := c.within(timeoutSeconds)
	defer cancel()
	return run(ctx)
}

type gptsResult struct {
	GPTs []account.GPT `json:"gpts"`
	paging.Position
}

type memoriesResult struct {
	Memories []account.Memory `json:"memories"`
	paging.Position
}

type gptArguments struct {
	GPTID   string `json:"gpt_id" jsonschema:"An id from list_gpts"`
	Message string `json:"message" jsonschema:"The prompt, sent exactly as given"`
	waiting
}

type gptResult struct {
	chatResult
	GPTID string `json:"gpt_id"`
}

func (s *Server) addAccountTools() {
	s.addModelTools()
	s.addProjectTools()
	s.addConversationTools()
	s.addChangeTools()
	s.addResources()
	s.addPrompts()
	add(s, tool[listing, memoriesResult]{
		name: "get_memories", aliases: []string{"list_memories"}, title: "Read saved memories", effect: reads, bounds: listBounds,
		description: "List what ChatGPT has saved to memory about the user. ChatGPT may also use past chats, which this list does not show.",
		handle: func(c *call, in listing) (memoriesResult, error) {
			page, err := listed(c, in, s.core.Account.Memories)
			return memoriesResult{page.Items, page.Position}, err
		},
	})
	add(s, tool[listing, gptsResult]{
		name: "list_gpts", title: "List custom GPTs", effect: reads, bounds: listBounds,
		description: "List the account's custom GPTs, for chat_with_gpt. They are neither models nor projects.",
		handle: func(c *call, in listing) (gptsResult, error) {
			page, err := listed(c, in, s.core.Account.GPTs)
			return gptsResult{page.Items, page.Position}, err
		},
	})
	add(s, tool[gptArguments, gptResult]{
		name: "chat_with_gpt", title: "Start a chat with a custom GPT", effect: adds, hidden: s.config.ReadOnly, bounds: waitBounds, optional: true,
		description: "Start a new conversation with a custom GPT and return its answer. To continue it, call chat_completion with the conversation_id. " +
			"If status is running, do not resend: call wait_reply with the operation_id.",
		handle: func(c *call, in gptArguments) (gptResult, error) {
			if in.GPTID == "" {
				return gptResult{}, errcode.Invalid("gpt_id", "gpt_id is empty")
			}
			result, err := c.send(turn.Request{Message: in.Message, Options: turn.Options{GPTID: in.GPTID}}, in.waiting)
			return gptResult{result, in.GPTID}, err
		},
		text: gptResult.text,
	})
	add(s, tool[struct{}, view.Runtime]{
		name: "runtime_info", title: "See which build is running", effect: looks,
		description: "Show the daemon's version and permissions, and whether it needs a restart because its program file was replaced. For whether it is ready, use get_status.",
		handle:      func(*call, struct{}) (view.Runtime, error) { return s.core.Diag.Runtime(), nil },
	})
}
