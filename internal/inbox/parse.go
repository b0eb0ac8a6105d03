package inbox

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/guard"
	"chatgpt-web2api/internal/plaintext"
)

const (
	maxInputBytes = 10 << 20
	maxEvents     = 100_000
	maxEventBytes = 64 << 10
	maxIDBytes    = 256
	// An event that a client cannot decode would block every one behind it.
	maxNesting        = 32
	maxProblemsListed = 10
)

// Read reads one JSON object, which may span lines, or JSON Lines. If any line
// is bad there are no events, and the error names the lines.
func Read(input io.Reader) ([]Event, error) {
	data, err := io.ReadAll(io.LimitReader(plaintext.NewReader(input), maxInputBytes+1))
	if err != nil {
		return nil, errcode.Invalid("", "nothing was stored: the input ended early, after %d bytes: %v", len(data), err)
	}
	if len(data) > maxInputBytes {
		return nil, errcode.Invalid("", "nothing was stored: the input is over the limit of %d bytes; push it in parts", maxInputBytes)
	}
	lines := slices.Values([][]byte{data})
	if !json.Valid(data) {
		lines = bytes.SplitSeq(data, []byte("\n"))
	}
	var events []Event
	var problems []string
	number := 0
	for line := range lines {
		if number++; len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		if len(events) == maxEvents {
			return nil, errcode.Invalid("", "nothing was stored: the input has more than %d events; push it in parts", maxEvents)
		}
		event, err := parseEvent(line)
		if err == nil {
			events = append(events, event)
			continue
		}
		if len(problems) == maxProblemsListed {
			problems = append(problems, "and more")
			break
		}
		blankAbove := bytes.Count(line[:len(line)-len(bytes.TrimLeft(line, " \t\r\n"))], []byte("\n"))
		problems = append(problems, fmt.Sprintf("line %d: %v", number+blankAbove, err))
	}
	switch {
	case len(problems) > 0:
		return nil, errcode.Invalid("", "nothing was stored: %s", strings.Join(problems, "; ")+guard.QuoteHint(data))
	case len(events) == 0:
		return nil, errcode.Invalid("", "nothing was stored: the input is empty; give a JSON object, or one on each line")
	}
	return events, nil
}

func parseEvent(text []byte) (Event, error) {
	if !utf8.Valid(text) {
		return Event{}, errors.New("it is not UTF-8")
	}
	var body bytes.Buffer
	if err := json.Compact(&body, text); err != nil {
		return Event{}, fmt.Errorf("it is not valid JSON (%w)", err)
	}
	if body.Bytes()[0] != '{' {
		return Event{}, errors.New("an event must be a JSON object")
	}
	if body.Len() > maxEventBytes {
		return Event{}, fmt.Errorf("the event has %d bytes, and the limit is %d", body.Len(), maxEventBytes)
	}
	var value any
	if err := json.Unmarshal(body.Bytes(), &value); err != nil {
		return Event{}, errors.New("it has a number that is too large for most JSON parsers; write it as a string")
	}
	if nesting(value) > maxNesting {
		return Event{}, fmt.Errorf("it is nested more than %d deep", maxNesting)
	}
	id, err := ownID(body.Bytes())
	return Event{ID: id, Body: body.Bytes()}, err
}

// ownID keeps a number's digits as written, since a float would merge large ids.
func ownID(object []byte) (string, error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(object, &fields); err != nil {
		return "", err
	}
	raw := fields["id"]
	if raw == nil || string(raw) == "null" {
		return "", nil
	}
	var id string
	if raw[0] == '-' || raw[0] >= '0' && raw[0] <= '9' {
		id = string(raw)
	} else if json.Unmarshal(raw, &id) != nil {
		return "", errors.New("id must be a string or a number")
	}
	if id == "" || len(id) > maxIDBytes {
		return "", fmt.Errorf("id must have 1 to %d bytes", maxIDBytes)
	}
	return id, nil
}

func nesting(value any) int {
	deepest := 0
	switch container := value.(type) {
	case map[string]any:
		for _, item := range container {
			deepest = max(deepest, nesting(item))
		}
	case []any:
		for _, item := range container {
			deepest = max(deepest, nesting(item))
		}
	default:
		return 0
	}
	return deepest + 1
}
