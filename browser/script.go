package browser

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"chatgpt-web2api/browser/internal/page"
	"chatgpt-web2api/internal/engine"
	"chatgpt-web2api/internal/errcode"
)

// A change that touches no node, such as one of the address, is noticed after this long.
const relookAfter = 250 * time.Millisecond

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
		return engine.ErrPageChanged
	}
	reason, _, _ := strings.Cut(e.ExceptionDetails.Exception.Description, "\n")
	return errcode.PageUnusable.Errorf("the page script %s failed: %s %s", step, e.ExceptionDetails.Text, reason)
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
	if isRefusal(err) {
		t.env.log.Debug().Err(err).Str("script", name).Msg("the page went away under a script")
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
	if err := t.call(ctx, proto.RuntimeEvaluate{Expression: t.env.kit.Script, ContextID: world.ExecutionContextID}, &reply); err != nil {
		return "", err
	}
	if err := reply.failure("bundle"); err != nil {
		return "", err
	}
	library := reply.Result.ObjectID
	t.with(func(doc *document) { doc.library = library })
	return library, nil
}

// configuration is what one copy of the scripts was given.
type configuration struct {
	library proto.RuntimeRemoteObjectID
	data    *page.Data
	learned workarounds
}

// keepConfigured gives the page's scripts the data in force, if they have other.
func (t *tab) keepConfigured(ctx context.Context, library proto.RuntimeRemoteObjectID) error {
	data, err := t.env.kit.Refresh(func(selectors []string) (invalid []string, err error) {
		err = t.invoke(ctx, library, &invalid, "invalidSelectors", []any{selectors})
		return invalid, err
	})
	wanted := configuration{library, cmp.Or(t.trial.Load(), data), t.env.redesign.read()}
	if err != nil || t.document().configured == wanted {
		return err
	}
	if err := t.invoke(ctx, library, nil, "configure", []any{wanted.data.JSON, wanted.learned}); err != nil {
		return err
	}
	t.with(func(doc *document) { doc.configured = wanted })
	return nil
}

// inspect reports on the page, or on the one that has just replaced it.
func (t *tab) inspect(ctx context.Context) (*page.Snapshot, error) {
	snapshot, err := t.readSnapshot(ctx, "inspect")
	if errors.Is(err, errTabLeft) {
		return t.readSnapshot(ctx, "inspect")
	}
	return snapshot, err
}

func (t *tab) readSnapshot(ctx context.Context, script string, args ...any) (*page.Snapshot, error) {
	var encoded string
	if err := t.run(ctx, &encoded, script, args...); err != nil {
		return nil, err
	}
	// The page may show the effect of a response that the event loop has yet to see.
	if err := t.catchUp(ctx); err != nil {
		return nil, err
	}
	snapshot := new(page.Snapshot)
	if err := json.Unmarshal([]byte(encoded), snapshot); err != nil {
		return nil, err
	}
	if t.routeOf(snapshot).Chat && t.trial.Load() == nil {
		t.env.redesign.noteSnapshot(snapshot, t.env.log)
	}
	return snapshot, nil
}

// await calls check with a snapshot at every change of the page, until check
// is done or fails, or ctx ends. It goes on after a redirect.
func (t *tab) await(ctx context.Context, check func(*page.Snapshot) (done bool, err error)) error {
	snapshot, err := t.inspect(ctx)
	for {
		switch {
		case errors.Is(err, errTabLeft):
			if _, err := t.route(); err != nil {
				return err
			}
		case err != nil:
			return err
		default:
			if done, err := check(snapshot); done || err != nil {
				return err
			}
		}
		snapshot, err = t.readSnapshot(ctx, "inspectOnChange", relookAfter.Milliseconds())
	}
}

// answers reports whether the page's thread runs. A page that is being replaced counts as running.
func (t *tab) answers() bool {
	err := t.callBriefly(proto.RuntimeEvaluate{Expression: "0"}, nil)
	return err == nil || isRefusal(err)
}
