package browser

import (
	"context"

	"github.com/go-rod/rod/lib/proto"

	"chatgpt-web2api/browser/internal/page"
)

type key struct {
	name string
	code int
	// modifiers is the protocol's bit field.
	modifiers int
}

const ctrlModifier = 2

var (
	enterKey     = key{"Enter", 13, 0}
	ctrlEnterKey = key{"Enter", 13, ctrlModifier}
	backspaceKey = key{"Backspace", 8, 0}
	escapeKey    = key{"Escape", 27, 0}
	leftKey      = key{"ArrowLeft", 37, 0}
	rightKey     = key{"ArrowRight", 39, 0}
)

// clickFound clicks the control that a page script finds. It reports false when the page got
// nothing: the control was missing or covered, or it moved, or the browser dropped the click.
func (t *tab) clickFound(ctx context.Context, script string, args ...any) (landed bool, err error) {
	var at *page.Point
	if err := t.run(ctx, &at, script, args...); err != nil || at == nil {
		return false, err
	}
	if err := t.mouseDown(ctx, *at); err != nil {
		return false, err
	}
	return t.mouseUp(ctx, *at)
}

// mouseDown begins a click, which only the control that was found at this point can receive.
// No move comes first: a move waits for a frame, which a background tab draws about once a second.
func (t *tab) mouseDown(ctx context.Context, at page.Point) error {
	if err := t.run(ctx, nil, "guardPress", at); err != nil {
		return err
	}
	return t.mouse(ctx, proto.InputDispatchMouseEventTypeMousePressed, at)
}

// mouseUp ends a click. It reports false only if the page says that the click did not land.
func (t *tab) mouseUp(ctx context.Context, at page.Point) (landed bool, err error) {
	if err := t.mouse(ctx, proto.InputDispatchMouseEventTypeMouseReleased, at); err != nil {
		return true, err
	}
	var missed bool
	if err := t.run(ctx, &missed, "pressMissed"); err != nil && ctx.Err() == nil {
		t.env.log.Debug().Err(err).Msg("it is not known where a click landed")
	}
	return !missed, nil
}

func (t *tab) mouse(ctx context.Context, kind proto.InputDispatchMouseEventType, at page.Point) error {
	return asTabLost(t.call(ctx, proto.InputDispatchMouseEvent{Type: kind, X: at.X, Y: at.Y, Button: proto.InputMouseButtonLeft, ClickCount: 1}, nil))
}

func (t *tab) pressKey(ctx context.Context, k key) error {
	if k.name == enterKey.name {
		if err := t.run(ctx, nil, "guardEnter"); err != nil {
			return err
		}
	}
	for _, kind := range []proto.InputDispatchKeyEventType{proto.InputDispatchKeyEventTypeKeyDown, proto.InputDispatchKeyEventTypeKeyUp} {
		if err := t.call(ctx, proto.InputDispatchKeyEvent{Type: kind, Key: k.name, Code: k.name, WindowsVirtualKeyCode: k.code, Modifiers: k.modifiers}, nil); err != nil {
			return asTabLost(err)
		}
	}
	return nil
}
