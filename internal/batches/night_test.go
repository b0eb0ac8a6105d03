package batches_test

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"chatgpt-web2api/internal/batches"
	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/engine"
	"chatgpt-web2api/internal/engine/enginetest"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/turn"
)

// plainFormat has the prompt as an item's body, and the answer as its result.
type plainFormat struct{ turns *engine.Registry }

func (plainFormat) Request(_ string, item *batches.Item) (turn.Request, error) {
	return turn.Request{Message: string(item.Body), Options: turn.Options{Model: enginetest.ProModel}}, nil
}

func (f plainFormat) Resolve(_ context.Context, _ string, item *batches.Item) error {
	t, err := f.turns.Get(item.OperationID)
	item.Outcome, item.Result = batches.Answered, []byte(t.Answer.Text)
	if errcode.Of(t.Error) == errcode.Expired {
		item.Outcome = batches.TooLate
	} else if t.Error != nil {
		item.Outcome, item.Result = batches.Unanswered, []byte(t.Error.Message)
	}
	return err
}

func start(r *enginetest.Rig) {
	r.Restart()
	r.Batches.Serve(plainFormat{r.Turns})
}

func create(t testing.TB, r *enginetest.Rig, count int, window time.Duration) string {
	items := make([]batches.Item, count)
	for i := range items {
		items[i] = batches.Item{Line: i + 1, CustomID: strconv.Itoa(i), Body: fmt.Append(nil, "item ", i)}
	}
	b, err := r.Batches.Create(batches.Request{Window: window}, func() (string, []batches.Item, error) { return "in.jsonl", items, nil })
	if err != nil {
		t.Fatal(err)
	}
	return b.ID
}

func get(t testing.TB, r *enginetest.Rig, id string) *batches.Batch {
	b, err := r.Batches.Get(id)
	if err != nil {
		t.Fatal(err)
	}
	return &b
}

const (
	pace              = 30 * time.Second
	cooldown, usedUp  = 20 * time.Minute, 2 * time.Hour
	dailyBudget       = 700
	items, restarts   = 1000, 20
	pageTakes, answer = 4 * time.Second, 2 * time.Second
)

// strictSite refuses some requests, and keeps the earliest time at which each next request could have left.
type strictSite struct {
	mu        sync.Mutex
	requests  []time.Time
	notBefore time.Time
	tooEarly  int
	// wasted is the time that passed while a request was allowed.
	wasted time.Duration
}

func (s *strictSite) decide() (refusal *chatgpt.Failure) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	if len(s.requests) >= dailyBudget {
		s.notBefore = slices.MaxFunc([]time.Time{s.notBefore, s.requests[len(s.requests)-dailyBudget].Add(24 * time.Hour)}, time.Time.Compare)
	}
	if late := now.Sub(s.notBefore); late < -time.Millisecond {
		s.tooEarly++
	} else {
		s.wasted += late
	}
	s.requests, s.notBefore = append(s.requests, now), now.Add(pace)
	switch len(s.requests) {
	case 4, 310, 905:
		refusal = &chatgpt.Failure{Kind: chatgpt.FailRateLimit, RetryAfter: cooldown}
	case 520:
		refusal = &chatgpt.Failure{Kind: chatgpt.FailModelCap, RetryAfter: usedUp}
	default:
		return nil
	}
	s.notBefore = now.Add(refusal.RetryAfter)
	return refusal
}

func TestAThousandItemsGoOutOnceAndInOrderThroughLimitsAndRestarts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := enginetest.New(t, func(cfg *config.Config) {
			cfg.PaceSend, cfg.SendBudgetDay, cfg.BatchSendsPerHour = pace, dailyBudget, 0
		})
		site := &strictSite{notBefore: time.Now()}
		r.Browser.Always(enginetest.Script{PrepareTakes: pageTakes, AnswerTakes: answer, Refuse: site.decide})
		start(r)
		id := create(t, r, items, 72*time.Hour)
		waitedFor := map[turn.Wait]bool{}
		stops := 0
		for minutes := 0; get(t, r, id).Ended.IsZero(); minutes += 15 {
			if time.Sleep(15 * time.Minute); minutes > 72*60 {
				t.Fatal("the batch did not end")
			}
			synctest.Wait()
			waitedFor[r.Batches.Progress(get(t, r, id)).WaitingFor] = true
			if sent := len(r.Site.Prompts()); stops < restarts && sent > stops*45 {
				// Every other stop is a crash, and two in three come while an answer is arriving.
				if stops++; stops%3 != 0 {
					for deadline := time.Now().Add(pace); len(r.Site.Prompts()) == sent && time.Now().Before(deadline); {
						time.Sleep(answer / 2)
					}
				}
				if synctest.Wait(); stops%2 == 0 {
					r.Crash()
				}
				start(r)
			}
		}

		prompts := r.Site.Prompts()
		results, err := r.Batches.Results(id, 0, items)
		if b := get(t, r, id); err != nil || len(prompts) != items || b.Counts[batches.Answered] != items || b.Status() != batches.Completed {
			t.Fatalf("%d prompts were sent, and the batch is %s with %v (%v)", len(prompts), b.Status(), b.Counts, err)
		}
		for i, prompt := range prompts {
			if want := fmt.Sprint("item ", i); prompt.Text != want {
				t.Fatalf("prompt %d was %q", i, prompt.Text)
			}
			if got := results[i]; string(got.Result) != enginetest.AnswerTo("item "+got.CustomID) {
				t.Fatalf("item %s got %q", got.CustomID, got.Result)
			}
		}
		for _, wait := range []turn.Wait{turn.WaitCooldown, turn.WaitBudget, turn.WaitAllowance} {
			if !waitedFor[wait] {
				t.Errorf("the batch never met this: %s", wait)
			}
		}
		if stops != restarts {
			t.Errorf("there were %d restarts", stops)
		}
		slots := time.Duration(len(site.requests)) * pace
		used := float64(slots) / float64(slots+site.wasted)
		t.Logf("%.2f%% of the allowed send slots were used", 100*used)
		if site.tooEarly > 0 || used < 0.99 {
			t.Errorf("%d requests left before the limits allowed it, and %.2f%% of the slots were used", site.tooEarly, 100*used)
		}
	})
}

func TestABatchKeepsToItsOwnBudgetAndExpiresAtTheEndOfItsWindow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := enginetest.New(t, func(cfg *config.Config) { cfg.PaceSend, cfg.BatchSendsPerHour = pace, 3 })
		start(r)
		began, id := time.Now(), create(t, r, 8, 90*time.Minute)
		time.Sleep(10 * time.Minute)
		start(r)
		progress := r.Batches.Progress(get(t, r, id))
		if finish := progress.ExpectedFinish.Sub(began).Round(time.Minute / 2); progress.WaitingFor != turn.WaitBudget || finish != 2*time.Hour+pace {
			t.Errorf("the batch waits for %s, and is to finish after %s", progress.WaitingFor, finish)
		}
		time.Sleep(81 * time.Minute)
		if b := get(t, r, id); b.Status() != batches.Expired || b.Counts[batches.Answered] != 6 || b.NotSent() != 2 {
			t.Fatalf("the batch is %s with %v", b.Status(), b.Counts)
		}
		if _, err := r.Batches.Retry(id); err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Hour)
		if b := get(t, r, id); b.Status() != batches.Completed || len(r.Site.Prompts()) != 8 {
			t.Errorf("after a retry the batch is %s, and %d prompts were sent", b.Status(), len(r.Site.Prompts()))
		}
		r.Stop()
		time.Sleep(r.Config.TurnRetention)
		start(r)
		synctest.Wait()
		if _, err := r.Batches.Get(id); !errcode.NotFound.Is(err) {
			t.Errorf("an old batch was kept: %v", err)
		}
	})
}

func BenchmarkTheLargestBatch(b *testing.B) {
	r := enginetest.New(b)
	start(r)
	if err := r.Engine.SetPaused(true); err != nil {
		b.Fatal(err)
	}
	took := map[string]time.Duration{}
	timed := func(unit string, step func()) {
		began := time.Now()
		step()
		took[unit] += time.Since(began)
	}
	for b.Loop() {
		var id string
		timed("create-ms", func() { id = create(b, r, batches.MaxItems, time.Hour) })
		timed("restart-ms", func() { start(r) })
		timed("progress-ms", func() { r.Batches.Progress(get(b, r, id)) })
		timed("cancel-ms", func() {
			if _, err := r.Batches.CancelAll(b.Context()); err != nil {
				b.Fatal(err)
			}
		})
	}
	for unit, total := range took {
		b.ReportMetric(float64(total.Milliseconds())/float64(b.N), unit)
	}
}
