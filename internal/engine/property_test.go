package engine_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/engine"
	"chatgpt-web2api/internal/engine/enginetest"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/site"
	"chatgpt-web2api/internal/sleep"
	"chatgpt-web2api/internal/turn"
)

var (
	propertyTurns = flag.Int("property.turns", 300, "the least number of turns that the property test runs")
	propertySeed  = flag.Uint64("property.seed", 1, "the seed of the property test's first sequence")
)

const turnsPerSequence = 10

// Callers submit, retry, cancel and resend at random, while the page, the site
// and the disk fail and the daemon restarts. No prompt may reach the site twice,
// and the answer to every prompt that did reach it must be there in the end.
func TestNoPromptIsSentTwiceAndNoAnswerIsLost(t *testing.T) {
	var mu sync.Mutex
	total, outcomes := 0, map[string]int{}
	t.Run("seed", func(t *testing.T) {
		for i := range (*propertyTurns + turnsPerSequence - 1) / turnsPerSequence {
			seed := *propertySeed + uint64(i)
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				t.Parallel()
				synctest.Test(t, func(t *testing.T) {
					ended := runSequence(t, seed)
					mu.Lock()
					defer mu.Unlock()
					for _, final := range ended {
						total++
						outcomes[fmt.Sprintf("%s, sent: %s", final.Status, final.Sent)]++
					}
				})
			})
		}
	})
	t.Logf("%d turns: %v", total, outcomes)
}

// job is one prompt that a caller wants answered. Its text is unique.
type job struct {
	request turn.Request
	began   time.Time
	// operationID names its latest turn, if a submit was accepted.
	operationID string
	cancelled   bool
}

type sequence struct {
	*enginetest.Rig
	t      *testing.T
	seed   uint64
	random *rand.Rand
	jobs   []*job
	// told has the last state that a caller was told of each turn.
	told map[string]turn.Turn
	// resent has the turns whose caller heard "sent: no" and started another.
	resent map[string]bool
	steps  []string
	healed atomic.Bool
}

func runSequence(t *testing.T, seed uint64) []turn.Turn {
	s := &sequence{t: t, seed: seed, random: rand.New(rand.NewPCG(seed, 0)), told: map[string]turn.Turn{}, resent: map[string]bool{}}
	s.Rig = enginetest.Start(t, func(cfg *config.Config) {
		cfg.StallAfter, cfg.PaceRead = 3*time.Second, time.Second
		cfg.PaceSend, cfg.Rotate = time.Duration(s.random.IntN(3))*time.Second, s.random.IntN(3) == 0
	})
	defer func() {
		if t.Failed() {
			t.Logf("to repeat this sequence, add -property.seed %d -property.turns 1. Its steps:\n%s", seed, strings.Join(s.steps, "\n"))
		}
	}()
	s.Browser.Script(s.pageBehaviour())
	for len(s.told) < turnsPerSequence {
		s.step()
	}
	return s.settle()
}

func (s *sequence) note(format string, args ...any) {
	s.steps = append(s.steps, time.Now().Format("04:05.000 ")+fmt.Sprintf(format, args...))
}

// roll returns a number below 100 that depends only on the seed and its
// arguments, so that the order in which goroutines ask does not matter.
func (s *sequence) roll(about ...any) uint64 {
	hash := fnv.New64a()
	fmt.Fprintln(hash, about...)
	return rand.NewPCG(s.seed, hash.Sum64()).Uint64() % 100
}

func (s *sequence) pageBehaviour() func(engine.Draft) enginetest.Script {
	slow := func(ctx context.Context) error { return sleep.For(ctx, time.Second) }
	failWith := func(err error) func(context.Context) error { return func(context.Context) error { return err } }
	tabLost, pressed := errcode.TabLost.Errorf("the tab was closed"), make(chan struct{})
	close(pressed)
	faults := []enginetest.Script{
		{PrepareError: tabLost},
		{PrepareError: errcode.PageUnusable.Errorf("the page has no editor")},
		{BeforeCommit: failWith(engine.ErrPageChanged)},
		{BeforeCommit: slow},
		{AfterCommit: slow},
		{AfterCommit: failWith(tabLost)},
		{Click: enginetest.Ignored},
		{Click: enginetest.Ignored, DiscardError: tabLost},
		{Click: enginetest.UnseenAndLost},
		{Click: enginetest.UnseenAndSent},
		{Click: enginetest.UnseenAndSent, AfterCommit: slow},
		{Click: enginetest.SentTwice},
		{EditRequest: func(request enginetest.Message) { request["conversation_id"] = otherConversation }},
		{Refusal: &chatgpt.Failure{Kind: chatgpt.FailConversationFull}},
		{Refusal: &chatgpt.Failure{Kind: chatgpt.FailServer}},
		{Refusal: &chatgpt.Failure{Kind: chatgpt.FailChallenge}, HeadersTake: time.Second},
		{Refusal: &chatgpt.Failure{Kind: chatgpt.FailChallenge}, DiscardError: tabLost},
		{Refusal: &chatgpt.Failure{Kind: chatgpt.FailModelCap, RetryAfter: 2 * time.Second}},
		{PrepareError: errcode.SignedOut.Errorf("nobody is signed in")},
		{LoseTab: true},
		{LoseResponse: true},
		{UserSends: pressed},
	}
	return func(draft engine.Draft) (script enginetest.Script) {
		if s.healed.Load() {
			return script
		}
		now := time.Now().UnixNano()
		if pick := int(s.roll("page", draft.Text, now)) / 3; pick < len(faults) {
			script = faults[pick]
		}
		script.AnswerTakes = time.Duration(s.roll("answer", draft.Text)%4) * time.Second
		return script
	}
}

func (s *sequence) step() {
	pick := s.random.IntN(100)
	if pick < 25 || len(s.jobs) == 0 {
		s.startJob()
		return
	}
	j := s.jobs[len(s.jobs)-1-s.random.IntN(min(len(s.jobs), 4))]
	switch {
	case pick < 48:
		pause := time.Duration(s.random.IntN(2000)) * time.Millisecond
		s.note("wait %s", pause)
		time.Sleep(pause)
		synctest.Wait()
	case pick < 60:
		s.retry(j)
	case pick < 74:
		s.look(j)
	case pick < 78:
		s.cancel(j)
	case pick < 82:
		s.note("recheck or release %s", j.operationID)
		// Either call may be refused, which changes nothing.
		_, _ = s.Engine.Recheck(expired(), j.operationID)
		_ = s.Engine.SendHeld(j.operationID)
	case pick < 90:
		s.changeDisk()
	case pick < 94:
		s.changeSite()
	case pick < 98:
		s.note("crash")
		s.Crash()
		s.Restart()
	default:
		s.note("restart")
		s.Restart()
	}
}

func (s *sequence) startJob() {
	text := fmt.Sprint("prompt ", len(s.jobs))
	j := &job{request: turn.Request{Message: text, Options: turn.Options{Hold: s.random.IntN(12) == 0}}, began: time.Now()}
	if s.random.IntN(2) == 0 {
		j.request.Key = fmt.Sprint("key-", len(s.jobs))
	}
	j.request.Unattended = s.random.IntN(2) == 0
	switch prompts, pick := s.Site.Prompts(), s.random.IntN(4); {
	case pick == 0 && len(prompts) > 0:
		j.request.ConversationID = prompts[s.random.IntN(len(prompts))].ConversationID
	case pick == 1 && j.request.Key != "":
		j.request.Session, j.request.ContinueSession = "session", true
	}
	s.jobs = append(s.jobs, j)
	s.submit(j)
}

func (s *sequence) submit(j *job) {
	accepted, err := s.Engine.Submit(j.request)
	s.note("submit %q with the key %q: %s %s, %v", j.request.Message, j.request.Key, accepted.OperationID, accepted.Status, err)
	if err != nil {
		if errcode.From(err).Sent == errcode.SentNo && s.timesSent(j) > 0 {
			s.t.Fatalf("%q reached the site, but a retry was told sent: no (%v)", j.request.Message, err)
		}
		return
	}
	if before := s.told[accepted.OperationID]; before.KeyIsFree() {
		delete(s.told, accepted.OperationID)
	}
	j.operationID = accepted.OperationID
	s.hear(j, accepted)
}

// retry repeats a request. Without a key, that is only promised to be safe for a short time.
func (s *sequence) retry(j *job) {
	if j.request.Key != "" || !j.cancelled && time.Since(j.began) < turn.RetryWindow {
		j.request.Retry = true
		s.submit(j)
	}
}

// look reads a turn as its caller does. The caller collects an answer, and sends
// the prompt again under a new key if it hears that nothing was sent.
func (s *sequence) look(j *job) {
	if j.operationID == "" {
		return
	}
	current, err := s.Turns.Get(j.operationID)
	expect(s.t, "reading an accepted turn", err, nil)
	s.note("look at %s: %s, sent: %s", j.operationID, current.Status, current.Sent)
	s.hear(j, current)
	s.Engine.BeginDelivery(&current)(s.random.IntN(2) == 0)
	if current.Status.Ended() && current.Sent == errcode.SentNo {
		s.resent[j.operationID] = true
		j.request.Key, j.operationID, j.cancelled = fmt.Sprint("resend-", len(s.steps)), "", false
		s.submit(j)
	}
}

func (s *sequence) cancel(j *job) {
	current, err := s.Engine.Cancel(expired(), j.operationID)
	s.note("cancel %s: %s, %v", j.operationID, current.Status, err)
	// A cancel that reports a failure may still have been stored.
	j.cancelled = j.operationID != ""
	if err == nil {
		s.hear(j, current)
	}
}

// hear checks what a caller is told against the site, and against what it was told before.
func (s *sequence) hear(j *job, now turn.Turn) {
	s.t.Helper()
	if now.Status.Ended() && now.Sent == errcode.SentNo && s.timesSent(j) > 0 && !s.resent[now.OperationID] && now.OperationID == j.operationID {
		s.t.Fatalf("%q reached the site, but its turn %s is %s with sent: no", j.request.Message, now.OperationID, now.Status)
	}
	before := s.told[now.OperationID]
	if before.Status.Ended() && before.Status != turn.Unknown && (now.Status != before.Status || now.Sent != before.Sent) {
		s.t.Fatalf("the turn %s was %s (sent: %s), and is now %s (sent: %s)", now.OperationID, before.Status, before.Sent, now.Status, now.Sent)
	}
	if want := enginetest.AnswerTo(j.request.Message); now.Status == turn.Completed && now.Answer.Text != want {
		s.t.Fatalf("the turn %s has the answer %q, want %q", now.OperationID, now.Answer.Text, want)
	}
	s.told[now.OperationID] = now
}

func (s *sequence) changeDisk() {
	percent := []uint64{0, 0, 30, 100}[s.random.IntN(4)]
	s.note("%d%% of writes fail", percent)
	s.Journal.Fail(func(write enginetest.Write) enginetest.Fault {
		switch roll := s.roll("write", write.Number); {
		case roll >= percent:
			return enginetest.NoFault
		case roll%3 == 0:
			return enginetest.WrittenButFailed
		}
		return enginetest.NotWritten
	})
}

func (s *sequence) changeSite() {
	s.Browser.SetProblem(nil)
	s.Browser.OnFetch(nil)
	switch s.random.IntN(4) {
	case 0:
		s.note("the browser is gone")
		s.Browser.SetProblem(errcode.BrowserUnavailable.Errorf("the browser is gone"))
	case 1:
		s.note("reads fail")
		s.Browser.OnFetch(func(site.Request) (site.Response, error) { return site.Response{Status: http.StatusBadGateway}, nil })
	default:
		s.note("the browser and the site work")
	}
}

func (s *sequence) timesSent(j *job) int { return timesSent(s.Rig, j.request.Message) }

// settle ends every fault, lets every turn end, and checks the two promises.
func (s *sequence) settle() (ended []turn.Turn) {
	s.note("all faults end")
	s.healed.Store(true)
	s.Journal.Fail(nil)
	s.Browser.SetProblem(nil)
	s.Browser.OnFetch(nil)
	time.Sleep(5 * time.Second)
	stored, err := s.Turns.List(turn.Query{})
	expect(s.t, "listing", err, nil)
	for _, each := range stored {
		if each.NeedsApproval() {
			expect(s.t, "releasing a held turn", s.Engine.SendHeld(each.OperationID), nil)
		}
	}
	for _, each := range slices.Backward(stored) {
		final, err := s.Wait(each.OperationID)
		if final.Status == turn.Unknown {
			final, err = s.Engine.Recheck(s.t.Context(), each.OperationID)
		}
		expect(s.t, "waiting for "+each.OperationID, err, nil)
		expect(s.t, fmt.Sprintf("%s (%s, %+v) has ended", each.OperationID, final.Status, final.Progress), final.Status.Ended(), true)
		expect(s.t, "the stored status of "+each.OperationID, s.Stored(each.OperationID).Status, final.Status)
		ended = append(ended, final)
	}
	for id := range s.told {
		_, err := s.Turns.Get(id)
		expect(s.t, "reading the accepted turn "+id, err, nil)
	}
	for _, j := range s.jobs {
		s.checkJob(j)
	}
	expect(s.t, "tabs still leased", s.Browser.Leased(), 0)
	return ended
}

func (s *sequence) checkJob(j *job) {
	sends := s.timesSent(j)
	if sends > 1 {
		s.t.Fatalf("%q reached the site %d times", j.request.Message, sends)
	}
	final, err := s.Turns.Get(j.operationID)
	if j.operationID == "" {
		expect(s.t, "sends of a prompt that was refused", sends, 0)
		return
	}
	expect(s.t, "reading "+j.operationID, err, nil)
	s.hear(j, final)
	if sends == 1 && final.Status != turn.Completed && !j.cancelled {
		s.t.Fatalf("the answer to %q is lost: its turn %s is %s (%v)", j.request.Message, final.OperationID, final.Status, final.Error)
	}
	expect(s.t, j.operationID+" says sent: yes, but the site has no such prompt", final.Sent == errcode.SentYes && sends == 0, false)
}

// expired is the context of a caller that does not wait.
func expired() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	cancel(errors.New("the caller does not wait"))
	return ctx
}
