package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"chatgpt-web2api/browser/internal/page"
	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/pacing"
)

const (
	// A page gets this long to mount its editor before its stand-in is touched.
	mountWait = time.Second
	// A page that has lost a script is reloaded this many times sooner than a slow one.
	brokenPageFactor = 5
	// A project chat's address is rewritten twice, and a click between the two is lost.
	rewriteWait = 1500 * time.Millisecond
)

func (o pageOpener) hasEditor() bool {
	return o.c.isAtPlace() && o.c.snap.Editors == 1 && !o.c.snap.Generating
}

// errWrongPage means that the site shows another chat, or its error screen, in place of a new chat.
var errWrongPage = errors.New("the site shows another page")

// awaitEditor waits for the editor, and wakes a page that waits for a touch.
func (o pageOpener) awaitEditor(ctx context.Context) error {
	err := o.wakeEditor(ctx)
	if errors.Is(err, errWrongPage) {
		if err = o.enterFromWithin(ctx); err == nil {
			err = o.wakeEditor(ctx)
		}
	}
	if errors.Is(err, errWrongPage) {
		return o.wentElsewhere()
	}
	if err != nil {
		return err
	}
	if o.c.snap.Textarea {
		// It may be a stand-in that waits for a touch.
		if err := o.c.tab.run(ctx, nil, "focusEditor"); err != nil {
			return err
		}
	}
	if err := o.c.tab.gate.bypassWorker(ctx, true); err != nil {
		return err
	}
	if err := o.c.tab.run(ctx, nil, "watchDaemon", page.WatchPath); err != nil {
		return err
	}
	o.c.tab.with(func(doc *document) { doc.editorAt = cmp.Or(doc.editorAt, time.Now()) })
	return nil
}

func (o pageOpener) wakeEditor(ctx context.Context) error {
	c, began := o.c, time.Now()
	var rewriteBy time.Time
	ready := func() (bool, error) {
		if err := o.checkOpened(); err != nil || !o.hasEditor() {
			return false, err
		}
		if route := c.tab.routeOf(c.snap); route.ConversationID == "" || route.GizmoID == "" || route.Slugged {
			return true, nil
		}
		if rewriteBy.IsZero() {
			rewriteBy = time.Now().Add(rewriteWait)
		}
		return time.Now().After(rewriteBy), nil
	}
	// Enter is never pressed in the stand-in: the page may keep it, and send later.
	touch := func(act func(context.Context) error) func(context.Context) (bool, error) {
		return func(ctx context.Context) (bool, error) {
			// The page may have no stand-in yet, or one whose script has not loaded.
			reached := false
			_, err := c.until(ctx, mountWait, func() (_ bool, err error) {
				reached, err = ready()
				return reached || c.snap.StandIn, err
			})
			if reached || err != nil {
				return reached, err
			}
			if !c.snap.StandIn {
				return false, errNotApplicable
			}
			if err := act(ctx); err != nil {
				return false, err
			}
			return c.until(ctx, c.env.waits().Touch.Duration(), ready)
		}
	}
	err := c.reach(ctx, step{
		goal: "get the page's editor",
		methods: []method{
			{"waiting", func(ctx context.Context) (bool, error) { return c.until(ctx, mountWait, ready) }},
			{"focusing the stand-in text box", touch(func(ctx context.Context) error { return c.tab.run(ctx, nil, "focusStandIn") })},
			{"clicking the stand-in text box", touch(func(ctx context.Context) error {
				_, err := c.tab.clickFound(ctx, "locate", "standIn")
				return err
			})},
		},
		repeat:  func() bool { return o.hasEditor() || time.Now().Before(o.giveUpAt(began)) },
		timeout: c.env.config.PageTimeout + c.env.waits().Challenge.Duration(),
		problem: o.describePage,
	})
	if _, failed := errors.AsType[*stepError](err); failed && c.snap.Generating {
		c.tab.outdate()
		return errcode.Generating.Errorf("the conversation was still being answered after %s", time.Since(began).Round(time.Second))
	}
	return err
}

// giveUpAt is when a page with no editor is reloaded, or given up.
func (o pageOpener) giveUpAt(began time.Time) time.Time {
	c, doc := o.c, o.c.tab.document()
	if c.snap.Generating || !doc.editorAt.IsZero() {
		return began.Add(c.env.scaled(c.env.waits().Editor))
	}
	if scriptFailed, _ := c.tab.traffic.pageFailures(); scriptFailed && c.failure == nil {
		return doc.loadedAt.Add(c.env.scaled(c.env.waits().Editor) / brokenPageFactor)
	}
	// A spare whose page is older has had no time yet to answer a touch of this turn's.
	return later(doc.loadedAt.Add(c.env.scaled(c.env.waits().Editor)), began.Add(mountWait+c.env.waits().Touch.Duration()/2))
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

func (o pageOpener) describePage() string {
	switch snap := o.c.snap; {
	case snap.URL == "":
		return "the page did not load"
	case snap.StandIn:
		return "the page still shows its stand-in text box"
	case snap.Editors == 0:
		return "the page shows nothing that looks like one"
	default:
		return fmt.Sprintf("the page has %d text boxes that could be it", snap.Editors)
	}
}

// checkOpened fails when the site does not show the place.
func (o pageOpener) checkOpened() error {
	c := o.c
	refused := c.tab.traffic.loadRefusal()
	showsRefusal := refused != nil && c.snap.Loaded && c.snap.Layout == "" && !c.snap.StandIn && c.snap.Editors == 0
	_, readRefusal := c.tab.traffic.pageFailures()
	switch {
	case showsRefusal:
		return o.loadFailure(refused)
	case c.isAtPlace() && !c.snap.LoadFailure:
		return nil
	case c.tab.document().loadedAt.IsZero():
		return errTabLeft
	case c.place.ConversationID == "" && (c.place.GizmoID == "") != c.isAtPlace():
		// Home has reopened the last chat, or a project's home has come up as the error screen.
		return errWrongPage
	case readRefusal != nil:
		c.tab.close()
		return o.readFailure(readRefusal)
	case c.snap.LoadFailure:
		return &stepError{goal: "load the page", problem: "the site says that it could not load it", tried: []string{"loading it"}, code: errcode.NavigationFailed}
	}
	return o.wentElsewhere()
}

// readFailure is for a conversation that the page could not read. We caused that read, so a limit on it is ours.
func (o pageOpener) readFailure(refusal *chatgpt.Failure) error {
	err := fmt.Errorf("the page could not open the conversation: %w", refusal)
	if refusal.Kind == chatgpt.FailRateLimit {
		return errors.Join(err, o.c.env.pacer.Limited(pacing.Read, refusal.RetryAfter))
	}
	return err
}

func (o pageOpener) wentElsewhere() error {
	o.c.tab.close()
	return errcode.NavigationFailed.Errorf("the site would not open %s, and shows another page", page.Path(o.c.place.ConversationID, o.c.place.GizmoID))
}
