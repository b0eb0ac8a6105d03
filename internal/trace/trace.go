// Package trace records how a turn went, for a public bug report. A trace has
// steps, timings and shapes, and never the text, ids or tokens that they were about.
package trace

import (
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	maxSteps    = 100
	maxRequests = 50
	// This much of the start and of the end of the traffic is kept until the turn ends.
	maxTrafficBytes = 32 << 10
	// A longer request is not worth holding for its shape.
	maxBodyBytes = 256 << 10
)

// Trace is one failed turn. Its times are milliseconds from the turn's start.
type Trace struct {
	Date     string    `json:"date"`
	Status   string    `json:"status"`
	Code     string    `json:"code"`
	Sent     string    `json:"sent"`
	TookMS   int64     `json:"took_ms"`
	Steps    []Step    `json:"steps"`
	Requests []Request `json:"requests"`
	Events   []Event   `json:"events"`
	// Outline is the composer's markup at the last failure.
	Outline []string `json:"outline"`
}

// Step is one try at a goal on the way to a send.
type Step struct {
	Goal   string `json:"goal"`
	Tried  string `json:"tried"`
	Result string `json:"result"`
	AtMS   int64  `json:"at_ms"`
	TookMS int64  `json:"took_ms"`
}

// Request is one that the page made after Send was pressed.
type Request struct {
	Method string `json:"method"`
	// Path is a pattern, with * for each part that may be an id or a name.
	Path string `json:"path"`
	// Status is 0 when there was no response.
	Status int      `json:"status"`
	AtMS   int64    `json:"at_ms"`
	Shape  []string `json:"shape,omitempty"`

	id string
}

// Recorder collects a turn's trace. A nil one records nothing. Bodies are
// kept as they came and are decoded only by Finish, so a turn that succeeds pays little.
type Recorder struct {
	began time.Time

	mu             sync.Mutex
	trace          Trace
	bodies         map[string][]byte
	stream, socket ends
}

// NewRecorder starts a trace.
func NewRecorder() *Recorder { return &Recorder{began: time.Now(), bodies: map[string][]byte{}} }

func (r *Recorder) record(change func()) {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
}

// Step records a try that has just ended. Its words must be the daemon's own.
func (r *Recorder) Step(goal, tried string, began time.Time, result string) {
	r.record(func() {
		step := Step{Goal: goal, Tried: tried, Result: result, AtMS: began.Sub(r.began).Milliseconds(), TookMS: time.Since(began).Milliseconds()}
		r.trace.Steps = append(r.trace.Steps[max(0, len(r.trace.Steps)-maxSteps+1):], step)
	})
}

// Outline records the composer's markup, which must already be free of text. An empty one changes nothing.
func (r *Recorder) Outline(lines []string) {
	r.record(func() {
		if len(lines) > 0 {
			r.trace.Outline = lines
		}
	})
}

// Request records a request. id only ties it to its body and its response, and path must be a pattern.
func (r *Recorder) Request(id, method, path string) {
	r.record(func() {
		if len(r.trace.Requests) < maxRequests {
			r.trace.Requests = append(r.trace.Requests, Request{Method: method, Path: path, AtMS: time.Since(r.began).Milliseconds(), id: id})
		}
	})
}

// RequestBody records a request's body, before or after the request itself.
func (r *Recorder) RequestBody(id string, body []byte) {
	r.record(func() {
		if len(r.bodies) < maxRequests && len(body) <= maxBodyBytes {
			r.bodies[id] = body
		}
	})
}

// Response records a request's status.
func (r *Recorder) Response(id string, status int) {
	r.record(func() {
		if at := slices.IndexFunc(r.trace.Requests, func(request Request) bool { return request.id == id }); at >= 0 {
			r.trace.Requests[at].Status = status
		}
	})
}

// Stream records a piece of the answer's event stream.
func (r *Recorder) Stream(data []byte) { r.record(func() { r.stream.add(data) }) }

// Frame records a frame of the page's socket.
func (r *Recorder) Frame(payload []byte) {
	r.record(func() {
		r.socket.add(payload)
		r.socket.add([]byte("\n"))
	})
}

// Finish returns the trace of a turn that has failed.
func (r *Recorder) Finish(status, code, sent string) Trace {
	r.mu.Lock()
	defer r.mu.Unlock()
	trace := r.trace
	trace.Date, trace.TookMS = r.began.UTC().Format(time.DateOnly), time.Since(r.began).Milliseconds()
	trace.Status, trace.Code, trace.Sent = status, code, sent
	trace.Steps, trace.Requests = slices.Clone(trace.Steps), slices.Clone(trace.Requests)
	for i, request := range trace.Requests {
		trace.Requests[i].Shape = Shape(r.bodies[request.id])
	}
	trace.Events = slices.Concat(eventsOf("stream", r.stream.text()), eventsOf("socket", r.socket.text()))
	return trace
}

// ends keeps the first and the last bytes of what it is given.
type ends struct {
	first, last []byte
	cut         bool
}

func (e *ends) add(data []byte) {
	room := min(len(data), maxTrafficBytes-len(e.first))
	e.first, e.last = append(e.first, data[:room]...), append(e.last, data[room:]...)
	if len(e.last) > 2*maxTrafficBytes {
		e.last, e.cut = slices.Clone(e.last[len(e.last)-maxTrafficBytes:]), true
	}
}

// text leaves out the two half lines at a cut, which could be mistaken for events.
func (e *ends) text() string {
	first, last := string(e.first), string(e.last)
	if e.cut {
		first = first[:strings.LastIndex(first, "\n")+1]
		_, last, _ = strings.Cut(last, "\n")
	}
	return first + last
}
