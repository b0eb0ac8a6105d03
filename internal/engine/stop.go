package engine

import (
	"context"
	"time"

	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/site"
	"chatgpt-web2api/internal/turn"
)

// After Stop is pressed, the stream gets this long to confirm it.
const stopGrace = 3 * time.Second

// stopAnswer ends a cancelled turn that may have been sent. It says "stopped"
// only if the site confirms that.
func (r *receiver) stopAnswer(ctx context.Context) outcome {
	stopped := outcome{status: turn.Cancelled, sent: errcode.SentYes, cancel: turn.Stopped, err: errcode.Cancelled.Errorf("the answer was stopped")}
	unsure := outcome{status: turn.Cancelled, cancel: turn.MayBeRunning,
		err: errcode.Cancelled.Errorf("the turn was cancelled, but the site may still be answering it")}
	// Without the page, what runs in the conversation may be the user's own later turn.
	if r.tab == nil || r.capture.state().lost != nil {
		return unsure
	}
	if err := r.tab.Stop(ctx, r.active.snapshot().PromptID); err != nil {
		r.log.Warn().Err(err).Msg("the page's Stop was not pressed")
	}
	s := r.awaitEnd(ctx)
	switch {
	case s.Phase == chatgpt.Finished && r.capture.decoded().Finish == chatgpt.FinishInterrupted:
		return stopped
	case s.Phase == chatgpt.Finished || s.Phase == chatgpt.Failed:
		result, _ := r.checkFinished(s)
		return result
	case !s.answered:
		return unsure
	}
	unsure.sent = errcode.SentYes
	if id := r.capture.conversationID(); id != "" && !s.Job {
		running, err := r.stopOnSite(ctx, id)
		if err == nil && !running {
			return stopped
		}
		r.log.Warn().Err(err).Msg("the site did not confirm a stop")
	}
	return unsure
}

func (r *receiver) awaitEnd(ctx context.Context) captureState {
	ctx, cancel := context.WithTimeout(ctx, stopGrace)
	defer cancel()
	for {
		s := r.capture.state()
		if s.Phase == chatgpt.Finished || s.Phase == chatgpt.Failed || !s.routeAlive || ctx.Err() != nil {
			return s
		}
		select {
		case <-r.capture.wake:
		case <-ctx.Done():
		}
	}
}

// stopOnSite makes the request that the page leaves out in a new chat.
func (r *receiver) stopOnSite(ctx context.Context, conversationID string) (running bool, err error) {
	if _, err := site.Read(ctx, r.site, "stop the answer", site.StopAnswer(conversationID), site.RawBody); err != nil {
		return true, err
	}
	return r.site.IsStreaming(ctx, conversationID)
}
