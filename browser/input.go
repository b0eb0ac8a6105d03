package browser

import (
	"context"

	"github.com/go-rod/rod/lib/proto"

	"chatgpt-web2api/browser/internal/page"
	"chatgpt-web2api/internal/bridge"
)

// maxPresses bounds the tries at a control that keeps moving.
const maxPresses = 3

// click presses and releases with no move first: a move waits for a frame,
// which a background tab draws about once a second. It reports false when the
// control had moved or the browser dropped the press, so that the page got nothing.
func (t *tab) click(ctx context.Context, at page.Point) (landed bool, err error) {
	if err := t.guardPress(ctx, at); err != nil {
		return false, err
	}
	for _, kind := range []proto.InputDispatchMouseEventType{proto.InputDispatchMouseEventTypeMousePressed, proto.InputDispatchMouseEventTypeMouseReleased} {
		if err := t.mouse(ctx, kind, at); err != nil {
			return false, err
		}
	}
	return !t.pressMissed(ctx), nil
}

func (t *tab) guardPress(ctx context.Context, at page.Point) error {
	return t.run(ctx, nil, "guardPress", at)
}

// pressMissed is true only on the page's own word.
func (t *tab) pressMissed(ctx context.Context) (missed bool) {
	if err := t.run(ctx, &missed, "pressMissed"); err != nil {
		t.browser.log.Debug().Err(err).Msg("it is not known where a press landed")
	} else if missed {
		t.browser.log.Debug().Msg("a press did not reach its control")
	}
	return missed
}

func (t *tab) mouse(ctx context.Context, kind proto.InputDispatchMouseEventType, at page.Point) error {
	return asTabLost(t.call(ctx, proto.InputDispatchMouseEvent{
		Type: kind, X: at.X, Y: at.Y, Button: proto.InputMouseButtonLeft, ClickCount: 1,
	}, nil))
}

// clickControl clicks a control that the script locate knows.
func (t *tab) clickControl(ctx context.Context, control string) error {
	for range maxPresses {
		var at *page.Point
		if err := t.run(ctx, &at, "locate", control); err != nil {
			return err
		}
		if at == nil {
			break
		}
		if landed, err := t.click(ctx, *at); landed || err != nil {
			return err
		}
	}
	return bridge.CodePageUnusable.Errorf("the page's %s control is missing, covered or moving", control)
}

func (t *tab) pressKey(ctx context.Context, key string, virtualCode int) error {
	for _, kind := range []proto.InputDispatchKeyEventType{proto.InputDispatchKeyEventTypeKeyDown, proto.InputDispatchKeyEventTypeKeyUp} {
		event := proto.InputDispatchKeyEvent{Type: kind, Key: key, Code: key, WindowsVirtualKeyCode: virtualCode}
		if err := t.call(ctx, event, nil); err != nil {
			return asTabLost(err)
		}
	}
	return nil
}
