package engine_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"chatgpt-web2api/internal/engine/enginetest"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/site"
	"chatgpt-web2api/internal/turn"
)

func TestHealthReportsTurnsThatKeepFailingForOneCause(t *testing.T) {
	withRig(t, func(t *testing.T, r *enginetest.Rig) {
		fail := func(code errcode.Code, times int) {
			r.Browser.Always(enginetest.Script{PrepareError: code.Errorf("the page said: private words")})
			for range times {
				r.Ask(turn.Request{Message: "private prompt"})
			}
		}
		fail(errcode.PromptTooLong, 3)
		fail(errcode.NotFound, 3)
		fail(errcode.NavigationFailed, 2)
		fail(errcode.PageUnusable, 2)
		expect(t, "the problem so far", firstProblem(r), "")
		fail(errcode.NotFound, 1)
		fail(errcode.PageUnusable, 1)

		health := r.Diag.Health()
		expect(t, "status", health.Status, "degraded")
		expect(t, "code", health.Problems[0].Code, errcode.PageUnusable)
		expect(t, "next step", health.Problems[0].Next, errcode.PageUnusable.Next())
		expect(t, "text of the site or the user", strings.Contains(fmt.Sprint(health.Problems), "private"), false)

		r.Browser.Always(enginetest.Script{})
		r.Ask(turn.Request{Message: "hello"})
		expect(t, "status after a success", r.Diag.Health().Status, "healthy")
	})
}

func TestHealthReportsReadsThatKeepFailingForOneCause(t *testing.T) {
	for want, response := range map[errcode.Code]site.Response{
		errcode.SiteError:  {Status: http.StatusBadGateway},
		errcode.ReadFailed: {Status: http.StatusOK, Body: []byte("<html>")},
		"":                 {Status: http.StatusNotFound},
	} {
		withRig(t, func(t *testing.T, r *enginetest.Rig) {
			r.Browser.OnFetch(func(site.Request) (site.Response, error) { return response, nil })
			for range 3 {
				expect(t, "the problem so far", firstProblem(r), "")
				_, _, err := r.Models.List(t.Context(), true)
				expect(t, "sent", errcode.From(err).Sent, errcode.SentNo)
			}
			expect(t, "the problem", firstProblem(r), want)
			r.Browser.OnFetch(nil)
			_, _, err := r.Models.List(t.Context(), true)
			expect(t, "error", err, nil)
			expect(t, "the problem after a success", firstProblem(r), "")
		})
	}
}
