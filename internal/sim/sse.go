package sim

import (
	"compress/gzip"
	"context"
	"io"
	"net/http"
	"strings"
	"time"
)

const (
	bannerEvent = "event: delta_encoding\ndata: \"v1\"\n\n"
	doneEvent   = "data: [DONE]\n\n"
	keepAlive   = 15 * time.Second
	// lingerFor is how long a finished body stays open for the page to abort it.
	lingerFor = time.Second
)

func dataEvent(v object) string { return "data: " + encode(v) + "\n\n" }

func pingComment() string { return ": ping - " + iso(time.Now()) + "\r\n\r\n" }

func (t *turn) tokenEvent() string {
	return dataEvent(object{
		"type": "resume_conversation_token", "kind": "topic", "token": credential + "-resume", "conversation_id": t.conversationID,
	})
}

func (t *turn) handoffEvent() string {
	return dataEvent(object{
		"type": "stream_handoff", "conversation_id": t.conversationID, "turn_exchange_id": t.exchange,
		"options": []object{
			{"type": "resume_sse_endpoint", "topic_id": t.topic()}, {"type": "subscribe_ws_topic", "topic_id": t.topic()},
		},
	})
}

// progress is what a turn has produced since a given event.
type progress struct {
	events []string
	cut    int
	done   bool
	grew   <-chan struct{}
}

func (s *state) progress(t *turn, from int) progress {
	s.mu.Lock()
	defer s.mu.Unlock()
	return progress{t.events[min(from, len(t.events)):], t.cut, t.done, t.grew.next()}
}

// wait returns when the turn has grown (true) or it is time for a keep-alive.
func (p progress) wait(ctx context.Context) (bool, error) {
	select {
	case <-p.grew:
		return true, nil
	case <-time.After(keepAlive):
		return false, nil
	case <-ctx.Done():
		return false, ctx.Err()
	}
}

// eventStream is a response that is flushed event by event. Its methods abort
// the handler when the client has gone.
type eventStream struct {
	request  *http.Request
	response *http.ResponseController
	out      io.Writer
	zip      *gzip.Writer
}

func openStream(w http.ResponseWriter, r *http.Request) *eventStream {
	e := &eventStream{request: r, response: http.NewResponseController(w), out: w}
	w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
	if strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
		w.Header().Set("Content-Encoding", "gzip")
		e.zip, _ = gzip.NewWriterLevel(w, gzip.HuffmanOnly) // Only a bad level fails.
		e.out = e.zip
	}
	w.WriteHeader(http.StatusOK)
	return e
}

func abortOn(err error) {
	if err != nil {
		panic(http.ErrAbortHandler)
	}
}

func (e *eventStream) send(events ...string) {
	_, err := io.WriteString(e.out, strings.Join(events, ""))
	abortOn(err)
	if e.zip != nil {
		abortOn(e.zip.Flush())
	}
	abortOn(e.response.Flush())
}

func (e *eventStream) end(events ...string) {
	e.send(strings.Join(events, ""), doneEvent)
	if fromPage(e.request) {
		select {
		case <-e.request.Context().Done():
			return
		case <-time.After(lingerFor):
		}
	}
	if e.zip != nil {
		abortOn(e.zip.Close())
	}
}

func (s *turnServer) streamSend(w http.ResponseWriter, r *http.Request, t *turn) {
	stream := openStream(w, r)
	switch t.reply.Route {
	case RouteSocket, RouteHandoffResume, RouteSaved:
		stream.end(bannerEvent, t.tokenEvent(), t.handoffEvent())
	case RouteResume, RouteLost:
		s.follow(stream, t, 0, true)
	case RouteInline:
		s.follow(stream, t, 0, false)
	}
}

func (s *turnServer) follow(stream *eventStream, t *turn, next int, cutting bool) {
	stream.send(pingComment())
	for {
		p := s.progress(t, next)
		if cutting && p.cut > 0 {
			stream.send(p.events[:p.cut-next]...)
			panic(http.ErrAbortHandler)
		}
		if p.done {
			stream.end(p.events...)
			return
		}
		stream.send(p.events...)
		next += len(p.events)
		grew, err := p.wait(stream.request.Context())
		abortOn(err)
		if !grew {
			stream.send(pingComment())
		}
	}
}

func (s *turnServer) serveResume(w http.ResponseWriter, r *http.Request) {
	c, ok := s.accept(w, r)
	if !ok {
		return
	}
	var body struct {
		ConversationID string `json:"conversation_id"`
		Offset         int    `json:"offset"`
	}
	if !c.decode(&body) || body.Offset < 0 {
		invalid("offset").write(w)
		return
	}
	switch t := s.startedTurn(body.ConversationID); {
	case t == nil:
		coded(http.StatusNotFound, "conversation_not_found").write(w)
	case t.reply.Route == RouteSaved || t.reply.Route == RouteLost:
		coded(http.StatusGone, "persisted_final_available").write(w)
	default:
		s.follow(openStream(w, r), t, body.Offset, false)
	}
}

// startedTurn is a saved chat's latest turn, if its stream has begun.
func (s *turnServer) startedTurn(conversationID string) *turn {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.chats[conversationID]; c != nil && !c.temporary && c.turn != nil && len(c.turn.events) > 0 {
		return c.turn
	}
	return nil
}
