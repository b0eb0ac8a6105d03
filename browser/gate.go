package browser

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"sync/atomic"

	"github.com/go-rod/rod/lib/proto"
	"golang.org/x/sync/errgroup"

	"chatgpt-web2api/browser/internal/page"
	"chatgpt-web2api/internal/bridge"
)

// sending lasts from just before the click until the tab is released.
type sending struct {
	wire bridge.Wire
	// ruled receives the first word on what came of the click.
	ruled chan error
	// strayStream: the page opened an event stream that the gate did not see.
	strayStream atomic.Bool
}

func (s *sending) rule(err error) {
	select {
	case s.ruled <- err:
	default:
	}
}

func (t *tab) currentSending() *sending {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.sending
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

// gate handles a request that the browser is holding: it goes on unchanged, or
// fails without leaving the machine.
func (t *tab) gate(params json.RawMessage) error {
	var paused pausedRequest
	if err := json.Unmarshal(params, &paused); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(t.ctx, callTimeout)
	defer cancel()
	call, _ := page.ParseCall(t.browser.config.SiteURL, paused.Request.URL)
	s := t.currentSending()
	if s == nil && call == page.SendCall && paused.Request.Method == http.MethodPost {
		s = t.offerPress(ctx, &paused)
	}
	switch {
	case paused.Request.Method != http.MethodPost:
		return t.resolve(ctx, &paused, bridge.Pass)
	case s == nil && call != page.ResumeCall && t.document().typed != "":
		// Somebody pressed Send on our prepared text. We would send it a second time.
		t.outdate()
		return t.resolve(ctx, &paused, bridge.Block)
	case s == nil:
		t.with(func(doc *document) { doc.personSent = doc.personSent || call == page.SendCall })
		return t.resolve(ctx, &paused, bridge.Pass)
	}

	verdict, ruling := bridge.Capture, error(nil)
	body, bodyErr := t.requestBody(ctx, &paused)
	// Asked for while the request is held, so that not even an instant reply is
	// missed, and beside the ruling, which waits for the disk.
	e := &exchange{call: call, wire: s.wire}
	var streaming errgroup.Group
	streaming.Go(func() error {
		_, err := t.startStreaming(paused.NetworkID, e)
		return err
	})
	switch call {
	case page.SendCall:
		verdict = s.wire.Gate(body)
	case page.SignedOutSendCall:
		verdict, ruling = bridge.Block, t.signedOut()
	}
	streamErr := streaming.Wait()
	if verdict == bridge.Capture {
		if call == page.ResumeCall {
			e.request = body
		}
		t.exchanges[paused.NetworkID] = e
	}
	err := t.resolve(t.ctx, &paused, verdict)
	if err != nil {
		// The browser lets a held request go when the debugger leaves.
		ruling = bridge.ErrSendUnseen
	}
	if call != page.ResumeCall {
		s.rule(ruling)
	}
	return errors.Join(bodyErr, streamErr, err)
}

func (t *tab) resolve(ctx context.Context, paused *pausedRequest, verdict bridge.Verdict) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if verdict == bridge.Block {
		return t.call(ctx, proto.FetchFailRequest{RequestID: paused.RequestID, ErrorReason: proto.NetworkErrorReasonBlockedByClient}, nil)
	}
	return t.call(ctx, proto.FetchContinueRequest{RequestID: paused.RequestID}, nil)
}

func (t *tab) requestBody(ctx context.Context, paused *pausedRequest) ([]byte, error) {
	var body []byte
	for _, entry := range paused.Request.PostDataEntries {
		body = append(body, entry.Bytes...)
	}
	if len(body) > 0 || !paused.Request.HasPostData {
		return body, nil
	}
	// The event leaves out a very long body.
	var result proto.NetworkGetRequestPostDataResult
	err := t.call(ctx, proto.NetworkGetRequestPostData{RequestID: paused.NetworkID}, &result)
	return []byte(result.PostData), err
}
