package dialogue

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"chatgpt-web2api/api/internal/contract"
	"chatgpt-web2api/internal/turn"
)

// Clients strip, prefix, shorten and replace call ids, so nothing here needs one to come back intact.

// markLength is how much of the digest of its turn's operation id a call's id has.
const markLength = 24

var ourCallID = regexp.MustCompile(`call([0-9a-f]{24})(\d{1,4})$`)

// plainID is an id without the punctuation and case that clients change.
func plainID(id string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, id)
}

// parseCallID returns zero values for an id that is not recognisably ours.
func parseCallID(id string) (mark string, number int) {
	match := ourCallID.FindStringSubmatch(plainID(id))
	if match == nil {
		return "", 0
	}
	number, _ = strconv.Atoi(match[2]) // four digits always convert
	return match[1], number
}

// CallNumber returns the place of one of our calls in its answer, or 0.
func CallNumber(id string) int {
	_, number := parseCallID(id)
	return number
}

type numberedCall struct {
	contract.Call
	number int
}

// pairResults gives each tool message its call: the next unanswered one with
// its id, or the last one that had that id, or else the next in order.
func pairResults(messages []Message) {
	waiting, answered := map[string][]numberedCall{}, map[string]numberedCall{}
	var calls []contract.Call
	results := 0
	for i := range messages {
		switch m := &messages[i]; m.Role {
		case RoleAssistant:
			calls, results = m.Calls, 0
			for _, call := range calls {
				delete(waiting, plainID(call.ID))
			}
			for at, call := range calls {
				id := plainID(call.ID)
				waiting[id] = append(waiting[id], numberedCall{call, at + 1})
			}
		case RoleTool:
			id := plainID(m.CallID)
			if queue := waiting[id]; len(queue) > 0 {
				answered[id], waiting[id] = queue[0], queue[1:]
			}
			if call, known := answered[id]; known {
				m.answers = call
			} else if m.answers.number = CallNumber(m.CallID); m.answers.number == 0 && results < len(calls) {
				m.answers = numberedCall{calls[results], results + 1}
			}
			results++
		}
	}
}

// lastCalls describes the newest answer that has calls. identity tells it from
// an answer that differs only in its calls' ids or arguments, and is "" if there is none.
func lastCalls(earlier []Message) (calls turn.LastCalls, identity string) {
	for at, m := range slices.Backward(earlier) {
		if len(m.Calls) == 0 {
			continue
		}
		calls.EndHistory = at == len(earlier)-1
		if calls.Mark, _ = parseCallID(m.Calls[0].ID); calls.Mark != "" {
			return calls, calls.Mark
		}
		var arguments []string
		for _, call := range m.Calls {
			arguments = append(arguments, call.Arguments)
		}
		return calls, turn.Digest(arguments...)
	}
	return calls, ""
}
