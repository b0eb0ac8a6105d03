package sim

import (
	"context"
	"sync"
	"time"
)

// state is what all parts of the site share. mu guards the fields below it.
type state struct {
	// ctx ends when the site is closed.
	ctx context.Context
	// work counts requests, sockets and turns, for Close to wait on.
	work sync.WaitGroup

	mu sync.Mutex
	account
	faults   Faults
	script   func(Prompt) Reply
	tokens   []string
	turns    map[string]*turn // by user message id
	topics   map[string]*turn
	sockets  map[*socket]struct{}
	pages    map[*openPage]struct{}
	revision int // of faults
	// challengeEnds is zero until a page load has met Faults.ChallengeFor.
	challengeEnds time.Time

	prompts  []Prompt
	requests []Request
	changes  []Change
	presses  []string
	sends    int // presses of Send
	changed  signal
}

func newState(ctx context.Context) *state {
	return &state{
		ctx: ctx, faults: defaultFaults(), script: DefaultReply, tokens: []string{newToken()},
		account: account{chats: map[string]*chat{}, files: map[string]*File{}, choice: choice{Model: defaultModel}},
		turns:   map[string]*turn{}, topics: map[string]*turn{},
		sockets: map[*socket]struct{}{}, pages: map[*openPage]struct{}{},
	}
}

func (s *state) currentFaults() Faults {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.faults
}

// update changes the records under the lock, and wakes whoever waits on them.
func (s *state) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	s.changed.fire()
}
