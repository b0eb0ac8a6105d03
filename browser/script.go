package browser

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"

	"chatgpt-web2api/browser/internal/page"
	"chatgpt-web2api/internal/bridge"
)

const (
	// A change that touches no node, as of the address, is noticed after this long.
	relookAfter = 250 * time.Millisecond
	// About what one look at the page takes.
	justNow = 2 * time.Millisecond
)

// callFunction is Runtime.callFunctionOn with plain JSON for values.
type callFunction struct {
	FunctionDeclaration string                      `json:"functionDeclaration"`
	ObjectID            proto.RuntimeRemoteObjectID `json:"objectId"`
	Arguments           []map[string]any            `json:"arguments"`
	ReturnByValue       bool                        `json:"returnByValue"`
	AwaitPromise        bool                        `json:"awaitPromise"`
}

func (callFunction) ProtoReq() string { return "Runtime.callFunctionOn" }

type evaluation struct {
	Result struct {
		Value    json.RawMessage
		ObjectID proto.RuntimeRemoteObjectID
	}
	ExceptionDetails *struct {
		Text      string
		Exception struct{ ClassName, Description string }
	}
}

func (e *evaluation) failure(step string) error {
	if e.ExceptionDetails == nil {
		return nil
	}
	if e.ExceptionDetails.Exception.ClassName == "PageChanged" {
		return bridge.ErrPageChanged
	}
	reason, _, _ := strings.Cut(e.ExceptionDetails.Exception.Description, "\n")
	return bridge.CodePageUnusable.Errorf("the page script %s failed: %s %s", step, e.ExceptionDetails.Text, reason)
}

// run calls a function that the page's scripts export. Values travel as
// arguments, never as source. A page that goes away meanwhile gives errTabLeft.
func (t *tab) run(ctx context.Context, result any, name string, args ...any) error {
	library, err := t.library(ctx)
	if err == nil {
		err = t.keepConfigured(ctx, library)
	}
	if err == nil {
		err = t.invoke(ctx, library, result, name, args)
	}
	if _, refused := errors.AsType[*cdp.Error](err); refused {
		t.browser.log.Debug().Err(err).Str("script", name).Msg("the page went away under a script")
		t.with(func(doc *document) { doc.library = "" })
		return errTabLeft
	}
	return err
}

func (t *tab) invoke(ctx context.Context, library proto.RuntimeRemoteObjectID, result any, name string, args []any) error {
	request := callFunction{
		FunctionDeclaration: "function (name, ...args) { return this[name](...args) }",
		ObjectID:            library, ReturnByValue: true, AwaitPromise: true,
	}
	for _, value := range append([]any{name}, args...) {
		request.Arguments = append(request.Arguments, map[string]any{"value": value})
	}
	var reply evaluation
	if err := t.call(ctx, request, &reply); err != nil {
		return err
	}
	if err := reply.failure(name); err != nil || result == nil {
		return err
	}
	return json.Unmarshal(reply.Result.Value, result)
}

// library loads the scripts into an isolated world, once for each document.
func (t *tab) library(ctx context.Context) (proto.RuntimeRemoteObjectID, error) {
	if library := t.document().library; library != "" {
		return library, nil
	}
	var world proto.PageCreateIsolatedWorldResult
	if err := t.call(ctx, proto.PageCreateIsolatedWorld{FrameID: proto.PageFrameID(t.target), WorldName: "chatgpt-web2api"}, &world); err != nil {
		return "", err
	}
	var reply evaluation
	if err := t.call(ctx, proto.RuntimeEvaluate{Expression: t.browser.kit.Script, ContextID: world.ExecutionContextID}, &reply); err != nil {
		return "", err
	}
	if err := reply.failure("bundle"); err != nil {
		return "", err
	}
	library := reply.Result.ObjectID
	t.with(func(doc *document) { doc.library = library })
	return library, nil
}

// inspect reports on the page, or on the one that has just replaced it.
func (t *tab) inspect(ctx context.Context) (*page.Facts, error) {
	facts, err := t.readFacts(ctx, "inspect")
	if errors.Is(err, errTabLeft) {
		return t.readFacts(ctx, "inspect")
	}
	return facts, err
}

// glance is inspect, unless the page was looked at a moment ago and we have not
// touched it since. A second look would be no newer by the time it was acted on.
func (t *tab) glance(ctx context.Context) (*page.Facts, error) {
	if doc := t.document(); doc.seen != nil && time.Since(doc.seenAt) < justNow {
		return doc.seen, nil
	}
	return t.inspect(ctx)
}

func (t *tab) readFacts(ctx context.Context, script string, args ...any) (*page.Facts, error) {
	var encoded string
	if err := t.run(ctx, &encoded, script, args...); err != nil {
		return nil, err
	}
	// The page may show the effect of a response that the event loop has yet to see.
	if err := t.catchUp(ctx); err != nil {
		return nil, err
	}
	facts := new(page.Facts)
	if err := json.Unmarshal([]byte(encoded), facts); err != nil {
		return nil, err
	}
	if t.routeOf(facts).Chat {
		t.browser.noteGuesses(facts)
	}
	t.with(func(doc *document) { doc.seen, doc.seenAt = facts, time.Now() })
	return facts, nil
}

// await shows the page to check at every change, until check is content or
// fails, or ctx ends. It sees a redirect through. The facts are the last seen.
func (t *tab) await(ctx context.Context, check func(*page.Facts) (bool, error)) (*page.Facts, error) {
	last := new(page.Facts)
	facts, err := t.glance(ctx)
	for {
		switch {
		case errors.Is(err, errTabLeft):
			if _, err := t.route(); err != nil {
				return last, err
			}
		case err != nil:
			return last, err
		default:
			last = facts
			if done, err := check(facts); done || err != nil {
				return last, err
			}
		}
		facts, err = t.readFacts(ctx, "inspectOnChange", relookAfter.Milliseconds())
	}
}

var errGraceOver = errors.New("the wait for the page is over")

// awaitAtMost is await for something that may never come. It reports whether it did.
func (t *tab) awaitAtMost(ctx context.Context, grace time.Duration, check func(*page.Facts) (bool, error)) (*page.Facts, bool, error) {
	deadline := time.Now().Add(grace)
	facts, err := t.await(ctx, func(facts *page.Facts) (bool, error) {
		done, err := check(facts)
		if !done && err == nil && !time.Now().Before(deadline) {
			return false, errGraceOver
		}
		return done, err
	})
	if errors.Is(err, errGraceOver) {
		return facts, false, nil
	}
	return facts, err == nil, err
}
