package sim

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

// applyTimeout limits how long Set waits for a page that is frozen or shows an alert.
const applyTimeout = 2 * time.Second

// openPage is a page on the control socket, which the real site does not have. The socket
// sends the faults to the page, and reports button presses to the site.
type openPage struct {
	applied int
	// pending counts presses of Send that the page has not finished with.
	pending int
	stale   chan struct{}
}

// Set changes the faults, and returns once open pages have applied them, or after two seconds
// if one cannot. change must not call the Site.
func (s *Site) Set(change func(*Faults)) {
	s.mu.Lock()
	challengeFor := s.faults.ChallengeFor
	change(&s.faults)
	if s.faults.ChallengeFor != challengeFor {
		s.challengeEnds = time.Time{}
	}
	if s.faults.SocketDown {
		s.dropSockets()
	}
	s.revision++
	revision := s.revision
	for page := range s.pages {
		select {
		case page.stale <- struct{}{}:
		default:
		}
	}
	s.mu.Unlock()

	ctx, cancel := context.WithTimeout(s.ctx, applyTimeout)
	defer cancel()
	_ = s.Wait(ctx, func() bool { return s.applied(revision) }) // A late page applies them when it wakes.
}

func (s *Site) applied(revision int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for page := range s.pages {
		if page.applied < revision {
			return false
		}
	}
	return true
}

// OpenPages counts the tabs that have one of the site's pages loaded.
func (s *Site) OpenPages() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.pages)
}

// SendPresses counts the presses of an enabled Send that pages have seen. Pending
// are those for which an open page has yet to send, or is still following the turn.
func (s *Site) SendPresses() (seen, pending int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for page := range s.pages {
		pending += page.pending
	}
	return s.sends, pending
}

func (s *pageServer) serveControl(w http.ResponseWriter, r *http.Request) {
	runSocket(w, r, func(ctx context.Context, _ context.CancelFunc, conn *websocket.Conn, work *sync.WaitGroup) {
		page := &openPage{stale: make(chan struct{}, 1)}
		page.stale <- struct{}{}
		s.update(func() { s.pages[page] = struct{}{} })
		defer s.update(func() { delete(s.pages, page) })
		work.Go(func() { s.pushFaults(ctx, conn, page) })
		for {
			var report struct {
				Applied int    `json:"applied"`
				Press   string `json:"press"`
				// Sends and Pending are added to the counts of SendPresses.
				Sends   int `json:"sends"`
				Pending int `json:"pending"`
			}
			if wsjson.Read(ctx, conn, &report) != nil {
				return
			}
			s.update(func() {
				page.applied = max(page.applied, report.Applied)
				s.sends += report.Sends
				page.pending += report.Pending
				if report.Press != "" {
					s.presses = append(s.presses, report.Press)
				}
			})
		}
	})
}

func (s *pageServer) pushFaults(ctx context.Context, conn *websocket.Conn, page *openPage) {
	for {
		select {
		case <-page.stale:
		case <-ctx.Done():
			return
		}
		s.mu.Lock()
		state := encode(object{"revision": s.revision, "faults": s.faults})
		s.mu.Unlock()
		if conn.Write(ctx, websocket.MessageText, []byte(state)) != nil {
			return
		}
	}
}
