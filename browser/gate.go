package browser

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/go-rod/rod/lib/proto"

	"chatgpt-web2api/browser/internal/page"
	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/engine"
	"chatgpt-web2api/internal/errcode"
)

// gate is a chat tab's send gate. The browser holds a request of the page's, and
// the gate lets it go unchanged or fails it before it leaves the machine.
type gate struct {
	tab *tab
	// send is set from just before the first press until the tab is released.
	send atomic.Pointer[sendAttempt]

	// These two belong to the turn that has the tab.
	holdsAll, bypassesWorker bool

	// mu is held while a send is decided, so that the attempt and the watcher cannot change meanwhile.
	mu      sync.Mutex
	watcher *watcher
	// blockedWord is what doctor has typed to try controls. Every send is blocked then, and after
	// a press so is every other POST but those that prepare one, since a send may have a shape that we do not know.
	blockedWord string
	// pending are the prompts for which Send was pressed more than once in this page.
	// The page may keep each press and send it at any time, so they are blocked for as long as it lives.
	pending []prompt
}

// holdAllRequests holds every request that a script makes to the site, since a send is recognised by its body.
func holdAllRequests(site string) proto.Request {
	var patterns []*proto.FetchRequestPattern
	for _, kind := range []proto.NetworkResourceType{proto.NetworkResourceTypeXHR, proto.NetworkResourceTypeFetch, proto.NetworkResourceTypePing} {
		patterns = append(patterns, &proto.FetchRequestPattern{URLPattern: site + "/*", ResourceType: kind, RequestStage: proto.FetchRequestStageRequest})
	}
	return proto.FetchEnable{Patterns: patterns}
}

// holdKnownPaths holds only the requests to the paths that sends are known to use.
func holdKnownPaths(env *environment) proto.Request {
	site, paths := env.config.SiteURL, env.paths().Gated()
	if learned := env.redesign.read().SendPath; learned != "" {
		paths = append(paths, learned)
	}
	var patterns []*proto.FetchRequestPattern
	for _, path := range paths {
		for _, query := range []string{"", `\?*`} {
			patterns = append(patterns, &proto.FetchRequestPattern{URLPattern: site + path + query, RequestStage: proto.FetchRequestStageRequest})
		}
	}
	return proto.FetchEnable{Patterns: patterns}
}

// holdAll widens the gate while a send is expected, and narrows it again unless a press may be pending.
func (g *gate) holdAll(all bool) error {
	all = all || len(g.pendingPrompts()) > 0 || g.tab.trial.Load() != nil
	if all == g.holdsAll {
		return nil
	}
	request := holdKnownPaths(g.tab.env)
	if all {
		request = holdAllRequests(g.tab.env.config.SiteURL)
	}
	if err := g.tab.callBriefly(request, nil); err != nil {
		return asTabLost(err)
	}
	g.holdsAll = all
	return nil
}

// blockEverySend closes the gate for the rest of the tab's life.
func (g *gate) blockEverySend(word string) error {
	g.mu.Lock()
	g.blockedWord = word
	g.mu.Unlock()
	return g.holdAll(true)
}

// bypassWorker keeps the page's requests from its service worker, which would carry them past the gate.
// It is off while a page loads, because a page may wait for its worker before it shows an editor.
func (g *gate) bypassWorker(ctx context.Context, bypass bool) error {
	if bypass == g.bypassesWorker {
		return nil
	}
	if !bypass && len(g.pendingPrompts()) > 0 {
		// The old page could still send.
		if err := g.tab.navigate(ctx, "about:blank"); err != nil {
			return err
		}
	}
	if err := g.tab.call(ctx, proto.NetworkSetBypassServiceWorker{Bypass: bypass}, nil); err != nil {
		return asTabLost(err)
	}
	g.bypassesWorker = bypass
	return nil
}

func (g *gate) currentSend() *sendAttempt { return g.send.Load() }

// notePending is called before Send is pressed again.
func (g *gate) notePending(p prompt) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !slices.Contains(g.pending, p) {
		g.pending = append(g.pending, p)
	}
}

// pendingPrompts returns the prompts that this page may still try to send.
func (g *gate) pendingPrompts() []prompt {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.pending)
}

// withdraw ends an attempt, unless one of its requests has been put to the turn already.
// If Send was pressed, its prompt is blocked from then on.
func (g *gate) withdraw(s *sendAttempt, pressed bool) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if s.offered {
		return false
	}
	g.send.Store(nil)
	if pressed {
		g.pending = append(g.pending, s.prompt)
	}
	return true
}

// losePage is called when the page is replaced or gone, and its presses with it.
func (g *gate) losePage(cause error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.pending = nil
	if s := g.currentSend(); s != nil {
		s.sink.Lost(cause)
		s.finish(engine.ErrSendUnseen)
	}
}

type pausedRequest struct {
	RequestID proto.FetchRequestID
	NetworkID proto.NetworkRequestID
	Request   struct {
		URL, Method     string
		HasPostData     bool
		PostDataEntries []struct{ Bytes []byte }
	}
}

// handle decides on a request that the browser is holding. It runs on the event loop.
func (g *gate) handle(params json.RawMessage) error {
	var paused pausedRequest
	if err := json.Unmarshal(params, &paused); err != nil {
		return err
	}
	call := g.tab.env.classify(paused.Request.URL)
	if call == page.WatchCall {
		// It stays held until we leave.
		return nil
	}
	if paused.Request.Method != http.MethodPost || call == page.PrepareCall || call == page.BackgroundCall {
		return g.resolve(&paused, engine.Pass)
	}
	body, bodyErr := g.requestBody(&paused)
	if call == page.OtherCall && chatgpt.IsSend(body) {
		call = page.SendCall
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	s := g.currentSend()
	if s != nil {
		s.trace.RequestBody(string(paused.NetworkID), body)
	}
	isSend := call == page.SendCall || call == page.SteerCall || call == page.SignedOutSendCall
	switch {
	case g.blockedWord != "" && (isSend || (s != nil || len(g.pending) > 0) && !chatgpt.IsPrepare(body)):
		if s != nil && bytes.Contains(body, []byte(g.blockedWord)) {
			defer s.finish(nil)
		}
		return errors.Join(bodyErr, g.resolve(&paused, engine.Block))
	case isSend:
		return errors.Join(bodyErr, g.handleSend(&paused, call, body))
	case s != nil && chatgpt.IsPrepare(body):
		s.notePrepare(paused.NetworkID)
	case s != nil && call == page.ResumeCall:
		streamErr := g.tab.traffic.follow(paused.NetworkID, &exchange{call: call, sink: s.sink, request: body})
		return errors.Join(bodyErr, streamErr, g.resolve(&paused, engine.Pass))
	case s != nil:
		s.noteOtherMessage(body)
	}
	return errors.Join(bodyErr, g.resolve(&paused, engine.Pass))
}

// handleSend needs the lock.
func (g *gate) handleSend(paused *pausedRequest, call page.Call, body []byte) error {
	send, _ := chatgpt.ParseSend(body) // the turn's own check deals with an unknown shape
	s := g.currentSend()
	if s == nil && g.watcher != nil && call == page.SendCall && !g.isPending(send) {
		s = g.offerToWatcher(body)
	}
	if verdict, decided := g.screen(s, send); decided {
		return g.resolve(paused, verdict)
	}
	verdict, result := engine.Block, error(nil)
	switch {
	case call == page.SignedOutSendCall:
		result = errSignedOut
	case call == page.SteerCall:
		result = errcode.Generating.Errorf("the page tried to add the prompt to an answer that is still running")
	case !s.offered && s.isFinished():
		// An earlier request was stopped, and the page is about to be prepared again.
	case !s.offered && s.retryReason(send) != nil:
		result = s.retryReason(send)
	default:
		if !s.offered {
			s.offered, s.messageID, s.unknownPath = true, send.MessageID, g.unknownPath(paused.Request.URL)
		}
		verdict = s.sink.Gate(body)
	}
	var streamErr error
	if verdict == engine.Capture {
		// The response is asked for while the request is held, so that not even an instant one is missed.
		streamErr = g.tab.traffic.follow(paused.NetworkID, &exchange{call: call, sink: s.sink})
	}
	err := g.resolve(paused, verdict)
	if err != nil {
		// The browser lets a held request go when the debugger leaves.
		result = engine.ErrSendUnseen
	}
	s.finish(result)
	return errors.Join(streamErr, err)
}

// unknownPath returns the path of a send, unless that is known already or may change with each conversation.
func (g *gate) unknownPath(address string) string {
	path, _, _ := strings.Cut(strings.TrimPrefix(address, g.tab.env.config.SiteURL), "?")
	if g.tab.env.classify(address) == page.SendCall || slices.ContainsFunc(strings.Split(path, "/"), chatgpt.IsUUID) {
		return ""
	}
	return path
}

// screen decides on the sends that are not for the current turn to judge: the
// user's own, and those of presses that must not count. It needs the lock.
func (g *gate) screen(s *sendAttempt, send chatgpt.Send) (verdict engine.Verdict, decided bool) {
	if s != nil {
		repeat := s.offered && send.MessageID != "" && send.MessageID == s.messageID
		if first := !s.offered && (s.byUser || s.prompt.matches(send.Text)); first || repeat {
			return 0, false
		}
	}
	typed, userTyped := g.tab.document().typed, g.userHasTyped()
	switch {
	case g.isPending(send) && !userTyped && (s == nil || s.offered || send.Text != ""):
		g.tab.env.log.Debug().Msg("a send from an earlier press was blocked")
		g.tab.env.learned.secondPress.Store(false)
		// The page may now show a failed message.
		g.tab.with(func(doc *document) { doc.outdated, doc.blockedRepeat = true, true })
		return engine.Block, true
	case s == nil && typed.text != "" && (typed.matches(send.Text) || send.Text == "" && !userTyped):
		// Somebody pressed Send on our waiting prompt. We would send it a second time.
		g.tab.outdate()
		return engine.Block, true
	case s == nil || userTyped && !s.prompt.matches(send.Text):
		g.tab.with(func(doc *document) {
			doc.userSent, doc.typed = true, prompt{}
			doc.userSentOurs = s == nil && typed.text != "" && chatgpt.BeginsWithPrompt(typed.text, send.Text)
		})
		return engine.Pass, true
	}
	return 0, false
}

// isPending needs the lock. A send whose text cannot be read may be any prompt.
func (g *gate) isPending(send chatgpt.Send) bool {
	return slices.ContainsFunc(g.pending, func(p prompt) bool { return send.Text == "" || p.matches(send.Text) })
}

// userHasTyped is true only if the page says so.
func (g *gate) userHasTyped() (typed bool) {
	ctx, cancel := context.WithTimeout(g.tab.ctx, callTimeout)
	defer cancel()
	if err := g.tab.run(ctx, &typed, "userHasTyped"); err != nil {
		g.tab.env.log.Debug().Err(err).Msg("it is not known whether the user has typed in the tab")
	}
	return typed
}

func (g *gate) resolve(paused *pausedRequest, verdict engine.Verdict) error {
	if verdict == engine.Block {
		return g.tab.callBriefly(proto.FetchFailRequest{RequestID: paused.RequestID, ErrorReason: proto.NetworkErrorReasonBlockedByClient}, nil)
	}
	err := g.tab.callBriefly(proto.FetchContinueRequest{RequestID: paused.RequestID}, nil)
	if verdict == engine.Pass && isRefusal(err) {
		// The page has withdrawn the request, which is common and harmless.
		return nil
	}
	return err
}

func (g *gate) requestBody(paused *pausedRequest) ([]byte, error) {
	var parts [][]byte
	for _, entry := range paused.Request.PostDataEntries {
		parts = append(parts, entry.Bytes)
	}
	if body := bytes.Join(parts, nil); len(body) > 0 || !paused.Request.HasPostData {
		return body, nil
	}
	// The event leaves out a very long body.
	var result proto.NetworkGetRequestPostDataResult
	err := g.tab.callBriefly(proto.NetworkGetRequestPostData{RequestID: paused.NetworkID}, &result)
	return []byte(result.PostData), err
}
