//go:build linux

package simtest_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/proto"

	"chatgpt-web2api/internal/chrome"
	"chatgpt-web2api/internal/sim"
)

const timeout = 30 * time.Second

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, ok func() bool) {
	t.Helper()
	for deadline := time.Now().Add(timeout); !ok(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting for %s", what)
		}
	}
}

// startChromium runs a browser, which can reach only loopback, until the test ends.
func startChromium(t *testing.T) *cdp.Client {
	t.Helper()
	if testing.Short() {
		t.Skip("needs Chromium")
	}
	path, err := exec.LookPath("chromium-headless-shell")
	if err != nil {
		path, err = chrome.Find("")
	}
	check(t, err)
	// Not t.TempDir: a socket's path must be short.
	temp, err := os.MkdirTemp("", "w2a-sim-")
	check(t, err)
	t.Setenv("TMPDIR", temp)
	profile := filepath.Join(temp, "profile")
	pid, err := chrome.Launch(chrome.Options{Path: path, UserDataDir: profile, Headless: true, Args: append(chrome.OfflineArgs(), "--disable-gpu")})
	check(t, err)
	t.Cleanup(func() {
		check(t, syscall.Kill(-pid, syscall.SIGKILL))
		eventually(t, "the profile's removal", func() bool { return os.RemoveAll(temp) == nil })
	})
	var socket string
	eventually(t, "Chromium", func() bool {
		socket, err = chrome.Discover(t.Context(), 0, profile)
		return err == nil
	})
	client, err := cdp.StartWithURL(t.Context(), socket, nil)
	check(t, err)
	go func() {
		for range client.Event() { // until the browser is gone
		}
	}()
	return client
}

// tab uses a page with the mouse and keyboard.
type tab struct {
	t       *testing.T
	client  *cdp.Client
	session proto.TargetSessionID
}

func openTab(t *testing.T, client *cdp.Client, address string) *tab {
	t.Helper()
	browser := &tab{t: t, client: client}
	var target proto.TargetCreateTargetResult
	browser.call(proto.TargetCreateTarget{URL: "about:blank"}, &target)
	t.Cleanup(func() { browser.call(proto.TargetCloseTarget(target), nil) })
	var attached proto.TargetAttachToTargetResult
	browser.call(proto.TargetAttachToTarget{TargetID: target.TargetID, Flatten: true}, &attached)
	page := &tab{t: t, client: client, session: attached.SessionID}
	page.call(proto.PageNavigate{URL: address}, nil)
	return page
}

func (p *tab) call(request proto.Request, result any) {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	reply, err := p.client.Call(ctx, string(p.session), request.ProtoReq(), request)
	check(p.t, err)
	if result != nil {
		check(p.t, json.Unmarshal(reply, result))
	}
}

func (p *tab) eval(expression string) string {
	p.t.Helper()
	var result proto.RuntimeEvaluateResult
	p.call(proto.RuntimeEvaluate{Expression: "String(" + expression + ")", ReturnByValue: true}, &result)
	if result.ExceptionDetails != nil {
		p.t.Fatalf("%s: %s", expression, result.ExceptionDetails.Exception.Description)
	}
	return result.Result.Value.Str()
}

func (p *tab) await(condition string) {
	p.t.Helper()
	eventually(p.t, condition, func() bool { return p.eval("Boolean("+condition+")") == "true" })
}

// click waits until one of the controls can be clicked, and clicks the first that can.
func (p *tab) click(controls ...sim.Control) (clicked sim.Control) {
	p.t.Helper()
	var x, y float64
	eventually(p.t, fmt.Sprint(controls), func() bool {
		for _, clicked = range controls {
			if _, err := fmt.Sscan(p.eval(clicked.Point()), &x, &y); err == nil {
				return true
			}
		}
		return false
	})
	for _, kind := range []proto.InputDispatchMouseEventType{"mousePressed", "mouseReleased"} {
		p.call(proto.InputDispatchMouseEvent{Type: kind, X: x, Y: y, Button: proto.InputMouseButtonLeft, ClickCount: 1}, nil)
	}
	return clicked
}

func (p *tab) write(text string) {
	p.t.Helper()
	p.call(proto.InputInsertText{Text: text}, nil)
}

func (p *tab) press(key input.Key) {
	p.t.Helper()
	p.call(key.Encode(proto.InputDispatchKeyEventTypeKeyDown, 0), nil)
	p.call(key.Encode(proto.InputDispatchKeyEventTypeKeyUp, 0), nil)
}
