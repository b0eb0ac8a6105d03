package engine_test

import (
	"context"
	"testing"
	"time"

	"chatgpt-web2api/internal/engine"
	"chatgpt-web2api/internal/engine/enginetest"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/site"
	"chatgpt-web2api/internal/sleep"
	"chatgpt-web2api/internal/turn"
)

func TestAPanicEndsOnlyItsTurnAndNeverSaysNotSent(t *testing.T) {
	bug := func(context.Context) error { panic("a bug") }
	for name, c := range map[string]struct {
		stage func(*enginetest.Rig)
		want  turn.Status
	}{
		"while preparing": {func(r *enginetest.Rig) {
			r.Browser.Script(func(engine.Draft) enginetest.Script { panic("a bug") })
		}, turn.Failed},
		"before the commit": {func(r *enginetest.Rig) { r.Browser.Always(enginetest.Script{BeforeCommit: bug}) }, turn.Failed},
		"after the commit":  {func(r *enginetest.Rig) { r.Browser.Always(enginetest.Script{AfterCommit: bug}) }, turn.Unknown},
		"in recovery": {func(r *enginetest.Rig) {
			r.Browser.Always(enginetest.Script{LoseTab: true})
			r.Browser.OnFetch(func(site.Request) (site.Response, error) { panic("a bug") })
		}, turn.Unknown},
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, func(t *testing.T, r *enginetest.Rig) {
				c.stage(r)
				ended := r.Ask(turn.Request{Message: "hello"})
				expect(t, "status", ended.Status, c.want)
				expect(t, "code", ended.Error.Code, errcode.Internal)
				expect(t, "sent", ended.Error.Sent, errcode.SentUnknown)
				expect(t, "stored status", r.Stored(ended.OperationID).Status, c.want)
				expect(t, "tabs still leased", r.Browser.Leased(), 0)

				r.Browser.Always(enginetest.Script{})
				expect(t, "the next turn", r.Ask(turn.Request{Message: "next"}).Status, turn.Completed)
			})
		})
	}
}

func TestAPanicInAReadFailsOnlyThatRead(t *testing.T) {
	withRig(t, func(t *testing.T, r *enginetest.Rig) {
		r.Browser.OnFetch(func(site.Request) (site.Response, error) { panic("a bug") })
		_, _, err := r.Models.List(t.Context(), false)
		expect(t, "code", errcode.From(err).Code, errcode.Internal)
		r.Browser.OnFetch(nil)
		_, _, err = r.Models.List(t.Context(), false)
		expect(t, "the next read", err, nil)
	})
}

func TestACancelInterruptsSendOnlyBeforeTheCommit(t *testing.T) {
	slow := func(ctx context.Context) error { return sleep.For(ctx, time.Minute) }
	for name, c := range map[string]struct {
		script enginetest.Script
		took   time.Duration
	}{
		"before": {enginetest.Script{BeforeCommit: slow}, time.Second},
		"after":  {enginetest.Script{AfterCommit: slow}, time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, func(t *testing.T, r *enginetest.Rig) {
				r.Browser.Always(c.script)
				id := r.Submit(turn.Request{Message: "hello"}).OperationID
				time.Sleep(time.Second)
				ended, err := r.Engine.Cancel(t.Context(), id)
				expect(t, "error", err, nil)
				expect(t, "outcome", ended.Cancel, turn.Withdrawn)
				expect(t, "time on the fake clock", ended.Times.Ended.Sub(ended.Times.Created), c.took)
				expect(t, "sends", len(r.Site.Prompts()), 0)
			})
		})
	}
}
