package apitest

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
)

type obj = map[string]any

// Reply is a REST response or an MCP result. Its methods find values by dotted path.
type Reply struct {
	T testing.TB
	// Status is the HTTP status. For a tool it is 200, or 500 for an error.
	Status int
	Header http.Header
	// Text is the body, or a tool's text blocks. Value is its JSON, or the structured content.
	Text  string
	Value any
}

func (r Reply) At(path string) any {
	value := r.Value
	for step := range strings.SplitSeq(path, ".") {
		switch container := value.(type) {
		case obj:
			value = container[step]
		case []any:
			index, err := strconv.Atoi(step)
			if err != nil || index >= len(container) {
				return nil
			}
			value = container[index]
		default:
			return nil
		}
	}
	return value
}

func (r Reply) Str(path string) string { text, _ := r.At(path).(string); return text }
func (r Reply) Is(path string) bool    { return r.At(path) == true }
func (r Reply) Count(path string) int  { items, _ := r.At(path).([]any); return len(items) }
func (r Reply) Content() string        { return r.Str("choices.0.message.content") }

// Want checks the status, then pairs of a path and its value.
func (r Reply) Want(status int, pairs ...any) Reply {
	r.T.Helper()
	if r.Status != status {
		r.T.Fatalf("status %d, want %d: %.1500s", r.Status, status, r.Text)
	}
	for i := 0; i < len(pairs); i += 2 {
		if got := r.At(pairs[i].(string)); fmt.Sprint(got) != fmt.Sprint(pairs[i+1]) {
			r.T.Fatalf("%s = %.500q, want %.500q: %.1500s", pairs[i], fmt.Sprint(got), fmt.Sprint(pairs[i+1]), r.Text)
		}
	}
	return r
}

// Answers checks a successful chat completion.
func (r Reply) Answers(text string) Reply {
	r.T.Helper()
	return r.Want(200, "choices.0.message.content", text)
}

// Fails checks a REST error.
func (r Reply) Fails(status int, code, sent string) Reply {
	r.T.Helper()
	return r.Want(status, "error.code", code, "error.sent", sent)
}

// Says checks that the text has each of these in it.
func (r Reply) Says(parts ...string) Reply {
	r.T.Helper()
	for _, part := range parts {
		if !strings.Contains(r.Text, part) {
			r.T.Fatalf("%q is missing from: %.1500s", part, r.Text)
		}
	}
	return r
}

// RetriesAfter checks that the reply asks for a wait within these seconds, and forbids automatic retries.
func (r Reply) RetriesAfter(least, most int) {
	r.T.Helper()
	if seconds, err := strconv.Atoi(r.Header.Get("Retry-After")); err != nil || seconds < least || seconds > most {
		r.T.Fatalf("Retry-After = %q, want %d to %d", r.Header.Get("Retry-After"), least, most)
	}
	equal(r.T, "x-should-retry", r.Header.Get("X-Should-Retry"), "false")
}
