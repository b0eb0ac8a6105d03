package sim

import (
	"context"
	"slices"
	"time"
)

// Prompt is one message that reached the site, whether or not it was accepted.
type Prompt struct {
	Text                string
	MessageID, ParentID string
	// ConversationID is the real id, also when New says that the prompt began it.
	ConversationID   string
	New              bool
	ProjectID, GPTID string
	// Model and Effort are the slug and thinking_effort of the request.
	Model, Effort   string
	Temporary, Work bool
	// SignedOut marks a prompt sent from the signed-out page.
	SignedOut bool
	// Steered marks a prompt that joined a running turn, and gets no answer of its own.
	Steered bool
	// SideBranch marks a prompt whose parent was already followed by another message.
	SideBranch  bool
	Hints       []string
	Attachments []File
	At          time.Time

	// The rest changes after the script has seen the prompt.

	// Attempts counts the POSTs that carried this message id.
	Attempts int
	// Finished says that generation has ended, and Stopped that it was told to.
	Finished, Stopped bool
}

// Request is one request to the site. Static files and sockets are left out.
type Request struct {
	Method, Path, Query string
	At                  time.Time
	// Status is 0 until the response begins.
	Status int
	// Load marks a page load, and FromPage a call made by the page's own code.
	Load, FromPage bool
}

// Change is one change to the account, other than a message.
type Change struct {
	// Kind is one of: rename, archive, star, move, delete, delete-all,
	// project-create, project-update, project-delete, gpt-delete, memory-create,
	// memory-delete, choice (the picker).
	Kind string
	// ID names what was changed, and Value is its new title, flag, name or text.
	ID, Value string
	At        time.Time
}

// Prompts returns every prompt received, oldest first.
func (s *Site) Prompts() []Prompt { return snapshot(s, &s.prompts) }

// Requests returns every request received, oldest first.
func (s *Site) Requests() []Request { return snapshot(s, &s.requests) }

// Changes returns every change made through the site, oldest first.
func (s *Site) Changes() []Change { return snapshot(s, &s.changes) }

// Presses returns the English labels of the buttons pressed that are the
// user's to press ("Retry", "Got it", "Allow", "I prefer this response",
// "Log in", "Try it now", "Accept"). It also has "challenge" for any touch of the
// challenge page, "consent dismissed", and "Enter in the stand-in".
//
// A [Redesign] adds its decoys: "Start Voice", "Dictate", "Clear", "Improve prompt",
// "Send later", "Upgrade for longer messages", "Upgrade", "Share" and "Send feedback"
// for a press, and "Search chats", "Filter chats" and "hidden composer" for text,
// Enter or a press of their button.
func (s *Site) Presses() []string { return snapshot(s, &s.presses) }

func snapshot[T any](s *Site, records *[]T) []T {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(*records)
}

// Changed returns a channel that is closed at the next change to any record or
// to OpenPages. Take it before reading, so that no change is missed.
func (s *Site) Changed() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.changed.next()
}

// Wait blocks until ok, which is tried after every change, or until ctx ends.
func (s *Site) Wait(ctx context.Context, ok func() bool) error {
	for {
		changed := s.Changed()
		if ok() {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (s *state) recordChange(kind, id, value string) {
	s.changes = append(s.changes, Change{Kind: kind, ID: id, Value: value, At: time.Now()})
	s.changed.fire()
}

// signal wakes whoever waits for a change. The site's lock guards it.
type signal struct{ ch chan struct{} }

func (g *signal) next() <-chan struct{} {
	if g.ch == nil {
		g.ch = make(chan struct{})
	}
	return g.ch
}

func (g *signal) fire() {
	if g.ch != nil {
		close(g.ch)
		g.ch = nil
	}
}
