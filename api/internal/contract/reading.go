package contract

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
)

// Reading is a whole answer as its caller gets it.
type Reading struct {
	Text  string
	Calls []Call
	// Stopped is set when a stop sequence ended the text.
	Stopped bool
	Warning string
	// Fault says how the answer breaks the contract. There are then no calls.
	Fault error
}

// Filter passes on the text of an answer as it arrives. What it has given is
// always the start of what Read gives for the whole.
type Filter struct {
	contract *Contract
	scanner  scanner
	// doubtful may be the start of a stop sequence.
	doubtful string
	stopped  bool
}

// NewFilter starts on an answer.
func (c *Contract) NewFilter() *Filter { return &Filter{contract: c, scanner: scanner{contract: c}} }

// Feed returns the text that may go out now.
func (f *Filter) Feed(text string) string {
	if f.contract.Withholds() {
		return ""
	}
	return f.scan(f.untilStop(text))
}

func (f *Filter) scan(text string) string {
	if f.contract.mayCall() {
		return f.scanner.feed(text)
	}
	return text
}

// untilStop ends at the stop sequence that is complete first.
func (f *Filter) untilStop(text string) string {
	if f.stopped {
		return ""
	}
	text = f.doubtful + text
	start, end, safe := 0, len(text)+1, len(text)
	for _, stop := range f.contract.Stop {
		if at := strings.Index(text, stop); at >= 0 && at+len(stop) < end {
			start, end = at, at+len(stop)
		}
		for at := max(0, len(text)-len(stop)+1); at < safe; at++ {
			if strings.HasPrefix(stop, text[at:]) {
				safe = at
			}
		}
	}
	if f.stopped = end <= len(text); f.stopped {
		f.doubtful = ""
		return text[:start]
	}
	f.doubtful = text[safe:]
	return text[:safe]
}

// Read parses and validates a whole answer.
func (c *Contract) Read(answer string) Reading {
	f := c.NewFilter()
	answer = f.untilStop(answer)
	reading := Reading{Text: f.scan(answer + f.doubtful), Stopped: f.stopped}
	reading.Text += f.scanner.end()
	switch {
	case len(f.scanner.blocks) > 0:
		reading.Calls, reading.Warning, reading.Fault = c.readCalls(f.scanner.blocks)
		if c.Format != nil {
			// Clients parse any text beside a call as the JSON that they asked for.
			reading.Text = ""
		}
	case c.Choice == Always:
		reading.Fault = errors.New("it calls no tool, and a call is required")
	case c.Format != nil:
		reading.Text, reading.Fault = c.Format.extract(reading.Text)
	}
	return reading
}

func (c *Contract) readCalls(blocks []string) (calls []Call, warning string, err error) {
	var found []written
	for _, body := range blocks {
		more, err := parseBlock(body)
		if err != nil {
			return nil, "", err
		}
		found = append(found, more...)
	}
	if c.Single && len(found) > 1 {
		warning = fmt.Sprintf("the model made %d calls although parallel_tool_calls is false; only the first is passed on", len(found))
		found = found[:1]
	}
	deadline := time.Now().Add(timeLimit)
	for _, w := range found {
		call, err := c.checkCall(w, deadline)
		if err != nil {
			return nil, "", err
		}
		calls = append(calls, call)
	}
	return calls, warning, nil
}

// extract finds the answer's JSON: all of it, or else the last value that fits
// among its fenced blocks, or among those that stand in its prose.
func (f *Format) extract(text string) (string, error) {
	candidates := []string{strings.TrimSpace(text)}
	if !json.Valid([]byte(text)) {
		if candidates = fenced(text); len(candidates) == 0 {
			candidates = bracketed(text)
		}
	}
	var fault error
	deadline := time.Now().Add(timeLimit)
	for i := len(candidates) - 1; i >= 0; i-- {
		err := f.check(candidates[i], deadline)
		if err == nil {
			return candidates[i], nil
		}
		fault = cmp.Or(fault, err)
	}
	return "", cmp.Or(fault, errors.New("it holds no JSON"))
}

func (f *Format) check(text string, deadline time.Time) error {
	var raw json.RawMessage
	if err := json.Unmarshal([]byte(text), &raw); err != nil {
		return fmt.Errorf("it is not valid JSON (%w)", err)
	}
	if f.schema == nil && raw[0] != '{' {
		return errors.New("it is not a JSON object")
	}
	if err := f.schema.validate(text, deadline); err != nil {
		return fmt.Errorf("it does not fit the schema: %w", err)
	}
	return nil
}

func fenced(text string) (bodies []string) {
	var open *block
	for line := range strings.Lines(text) {
		if open == nil {
			if fence := fenceLine.FindStringSubmatch(strings.TrimRight(line, "\r\n")); fence != nil {
				open = &block{closer: fence[1]}
			}
		} else if open.endsAt(strings.TrimSpace(line)) {
			bodies, open = append(bodies, strings.TrimSpace(open.body.String())), nil
		} else {
			open.body.WriteString(line)
		}
	}
	return bodies
}

// bracketed returns only outermost spans: a part of a broken value is not the answer.
func bracketed(text string) (spans []string) {
	for {
		start := strings.IndexAny(text, "{[")
		if start < 0 {
			return spans
		}
		var d depth
		end := start + 1
		for d.step(text[start]); end < len(text) && d.level > 0; end++ {
			d.step(text[end])
		}
		spans, text = append(spans, text[start:end]), text[end:]
	}
}
