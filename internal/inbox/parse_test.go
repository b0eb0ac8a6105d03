package inbox

import (
	"fmt"
	"strings"
	"testing"
)

func TestReadKeepsEachObjectAndItsID(t *testing.T) {
	for input, want := range map[string]string{
		"{\n \"id\": \"a\",\n \"x\": [1, 2]\n}":         `a {"id":"a","x":[1,2]};`,
		"\ufeff{\"id\":null}\r\n\r\n{\"ID\":\"b\"}\r\n": ` {"id":null}; {"ID":"b"};`,
		`{"id":9007199254740993,"t":"<继续>"}`:            `9007199254740993 {"id":9007199254740993,"t":"<继续>"};`,
	} {
		events, err := Read(strings.NewReader(input))
		got := ""
		for _, event := range events {
			got += fmt.Sprintf("%s %s;", event.ID, event.Body)
		}
		if err != nil || got != want {
			t.Errorf("%q gave %s, %v; want %s", input, got, err, want)
		}
	}
}

func TestReadNamesEachBadLine(t *testing.T) {
	for _, c := range [][2]string{
		{" \n", "the input is empty"},
		{"\n\n[{}]", "line 3: an event must be a JSON object"},
		{"{}\n{} {}\n7", "line 2: it is not valid JSON (invalid character '{' after top-level value); line 3: an event must"},
		{"{}\n{\"cut\":", "line 2: it is not valid JSON"},
		{"{\"a\":\"\xff\"}", "line 1: it is not UTF-8"},
		{`{"id":true}`, "a string or a number"},
		{`{"id":""}`, "1 to 256 bytes"},
		{`{"n":1e999}`, "number that is too large"},
		{`{"a":` + strings.Repeat("[", maxNesting) + strings.Repeat("]", maxNesting) + "}", "nested more than 32"},
		{`{"a":"` + strings.Repeat("x", maxEventBytes) + `"}`, "the limit is 65536"},
		{strings.Repeat("x\n", 50), "line 10: it is not valid JSON (invalid character 'x' looking for beginning of value); and more"},
		{strings.Repeat(" ", maxInputBytes+1), "push it in parts"},
	} {
		events, err := Read(strings.NewReader(c[0]))
		if len(events) > 0 || err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%.40q gave %d events and %v; want %q", c[0], len(events), err, c[1])
		}
	}
}

func TestAWakeMessageTakesWhatFitsAndAtLeastOne(t *testing.T) {
	sized := func(sequence int64, size int) Event {
		return Event{Sequence: sequence, Body: []byte(`{"a":"` + strings.Repeat("x", size) + `"}`)}
	}
	for want, events := range map[int64][]Event{
		1: {sized(1, maxWakeBytes), sized(2, 1)},
		2: {sized(1, 1), sized(2, 1), sized(3, maxWakeBytes), sized(4, 1)},
	} {
		message, last, err := quote(events)
		if err != nil || last != want || int64(strings.Count(message, `"sequence"`)) != want {
			t.Errorf("the message ends at %d (%v), want %d", last, err, want)
		}
	}
}
