package page_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"

	"chatgpt-web2api/browser/internal/page"
	"chatgpt-web2api/internal/chrome"
	"chatgpt-web2api/internal/detach"
)

var (
	stopChromium = func() error { return nil }
	chromium     = sync.OnceValues(startChromium)
)

func TestMain(m *testing.M) {
	code := m.Run()
	if err := stopChromium(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

// tab is the one blank tab that all the tests use in turn.
type tab struct {
	client  *cdp.Client
	target  proto.TargetTargetID
	session proto.TargetSessionID
}

func (t *tab) call(request proto.Request, result any) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	reply, err := t.client.Call(ctx, string(t.session), request.ProtoReq(), request)
	if err != nil || result == nil {
		return err
	}
	return json.Unmarshal(reply, result)
}

func retry(attempt func() error) error {
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		if err := attempt(); err == nil || time.Now().After(deadline) {
			return err
		}
	}
}

// kill waits for the browser's helpers too, which would make a deleted profile anew.
func kill(pid int) error {
	family, familyErr := detach.FamilyOf(pid)
	process, err := os.FindProcess(pid)
	if err := errors.Join(familyErr, err); err != nil {
		return err
	}
	return errors.Join(process.Kill(), retry(func() error {
		running, err := family.Running()
		if running {
			return errors.New("the browser's helpers have not ended")
		}
		return err
	}))
}

func startChromium() (*tab, error) {
	path, findErr := chrome.Find("")
	profile, err := os.MkdirTemp("", "w2a-page-")
	// A browser that is killed leaves its temporary files.
	if err := errors.Join(findErr, err, os.Setenv("TMPDIR", profile)); err != nil {
		return nil, err
	}
	pid, err := chrome.Launch(chrome.Options{Path: path, UserDataDir: profile, Headless: true, Args: chrome.OfflineArgs()})
	if err != nil {
		return nil, err
	}
	stopChromium = func() error { return errors.Join(kill(pid), retry(func() error { return os.RemoveAll(profile) })) }
	t := new(tab)
	if err := retry(func() error {
		address, err := chrome.Discover(context.Background(), 0, profile)
		if err == nil {
			t.client, err = cdp.StartWithURL(context.Background(), address, nil)
		}
		return err
	}); err != nil {
		return nil, err
	}
	go func() {
		for range t.client.Event() { // until the browser is gone
		}
	}()
	var created proto.TargetCreateTargetResult
	if err := t.call(proto.TargetCreateTarget{URL: "about:blank"}, &created); err != nil {
		return nil, err
	}
	var attached proto.TargetAttachToTargetResult
	err = t.call(proto.TargetAttachToTarget{TargetID: created.TargetID, Flatten: true}, &attached)
	t.target, t.session = created.TargetID, attached.SessionID
	return t, err
}

// document is some markup in Chromium, with the real scripts loaded beside it.
type document struct {
	t   testing.TB
	tab *tab
	kit *page.Kit
}

func show(t testing.TB, markup string) *document { return showWith(t, loadKit(t, t.TempDir()), markup) }

func loadKit(t testing.TB, stateDir string) *page.Kit {
	kit, err := page.Load(stateDir)
	check(t, err)
	return kit
}

func showWith(t testing.TB, kit *page.Kit, markup string) *document {
	t.Helper()
	if testing.Short() {
		t.Skip("needs Chromium")
	}
	tab, err := chromium()
	check(t, err)
	d := &document{t: t, tab: tab, kit: kit}
	check(t, tab.call(proto.PageSetDocumentContent{FrameID: proto.PageFrameID(tab.target), HTML: markup}, nil))
	d.evaluate(nil, "void (globalThis.kit = "+kit.Script+")")
	data, err := kit.Refresh(func(selectors []string) (invalid []string, _ error) {
		d.run(&invalid, "invalidSelectors", selectors)
		return invalid, nil
	})
	check(t, err)
	d.run(nil, "configure", data.JSON, nil)
	return d
}

func (d *document) run(result any, name string, args ...any) {
	d.t.Helper()
	encoded, err := json.Marshal(append([]any{}, args...))
	check(d.t, err)
	d.evaluate(result, fmt.Sprintf("kit.%s(...%s)", name, encoded))
}

func (d *document) evaluate(result any, expression string) {
	d.t.Helper()
	var reply struct {
		Result           struct{ Value json.RawMessage }
		ExceptionDetails json.RawMessage
	}
	check(d.t, d.tab.call(proto.RuntimeEvaluate{Expression: expression, ReturnByValue: true, AwaitPromise: true}, &reply))
	if reply.ExceptionDetails != nil {
		d.t.Fatalf("%s", reply.ExceptionDetails)
	}
	if result != nil {
		check(d.t, json.Unmarshal(reply.Result.Value, result))
	}
}

func (d *document) snapshot() *page.Snapshot {
	d.t.Helper()
	var encoded string
	d.run(&encoded, "inspect")
	snapshot := new(page.Snapshot)
	check(d.t, json.Unmarshal([]byte(encoded), snapshot))
	return snapshot
}

func (d *document) survey() (survey page.Survey) {
	d.t.Helper()
	d.run(&survey, "survey")
	return survey
}

// conclusions are all that the driver makes of a page. What a test leaves out must be absent.
type conclusions struct {
	layout, guessed             string
	editors                     int
	draft, attachments          string
	send, stop                  bool
	mode                        string
	turns                       int
	promptID, answerIDs, answer string
	finished                    bool
	// obstacles lists whatever would stop a send.
	obstacles string
}

func (d *document) concludes() conclusions {
	d.t.Helper()
	snapshot, survey := d.snapshot(), d.survey()
	var obstacles []string
	for name, shown := range map[string]bool{
		"challenge": snapshot.Challenge, "lightPage": snapshot.LightPage, "logIn": snapshot.LogIn,
		"loadFailure": snapshot.LoadFailure, "permissionCard": snapshot.PermissionCard, "comparison": snapshot.Comparison,
	} {
		if shown {
			obstacles = append(obstacles, name)
		}
	}
	for _, meaning := range []page.Meaning{
		page.AccountWarning, page.SessionExpired, page.RateLimit, page.ConversationFull, page.FailedTurn, page.Announcement, page.OtherDialog,
	} {
		if _, found := d.kit.Find(snapshot, meaning); found {
			obstacles = append(obstacles, string(meaning))
		}
	}
	slices.Sort(obstacles)
	return conclusions{
		layout: snapshot.Layout, guessed: strings.Join(snapshot.Guessed, " "), editors: snapshot.Editors, draft: snapshot.Draft,
		attachments: strings.Join(snapshot.Attachments, " "), send: snapshot.SendEnabled, stop: snapshot.Generating, mode: snapshot.Mode,
		turns: survey.Turns, promptID: snapshot.LastPromptID, answerIDs: strings.Join(snapshot.LastAnswerIDs, " "),
		answer: survey.Answer, finished: survey.Finished, obstacles: strings.Join(obstacles, " "),
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}
