package mirror

import (
	"cmp"
	"slices"
	"time"

	"chatgpt-web2api/internal/chatgpt"
)

// The site writes one time in several forms, which round differently.
const sameMoment = time.Millisecond

// CompareUpdates compares two of the site's update times, as cmp.Compare does.
func CompareUpdates(a, b time.Time) int {
	if a.Sub(b).Abs() <= sameMoment {
		return 0
	}
	return a.Compare(b)
}

// Merge returns what to store when a copy arrives of a conversation that is held, and false if
// the held one stays as it is. An older copy never replaces a newer one. An export leaves out what
// tools made, so it does not replace a fuller copy of a turn either.
func Merge(held, arrived Conversation) (Conversation, bool) {
	age := CompareUpdates(arrived.Updated, held.Updated)
	arrived.Pinned = arrived.Pinned || held.Pinned // only a listing tells
	if arrived.Created.IsZero() {
		arrived.Created = held.Created
	}
	if arrived.Source != FromImport {
		// Our clock may be ahead of the site's, so a copy that has our turn is not older than it.
		caughtUp := held.Source == FromTurn && len(held.Messages) > 0 && hasAll(arrived.Messages, held.Messages[len(held.Messages)-1:])
		extends := arrived.Source == FromTurn && hasAll(arrived.Messages, held.Messages)
		return arrived, age >= 0 || caughtUp || extends
	}
	arrived.Messages = withFullerTurns(arrived.Messages, held.Messages)
	if age == 0 {
		fuller := hasAll(arrived.Messages, held.Messages) && fullness(arrived.Messages) > fullness(held.Messages)
		held.Messages = arrived.Messages
		return held, fuller && held.Source == FromImport
	}
	arrived.Deleted = held.Deleted
	arrived.GizmoID = cmp.Or(arrived.GizmoID, held.GizmoID)
	return arrived, age > 0 && (len(arrived.Messages) > 0 || len(held.Messages) == 0)
}

// withFullerTurns replaces each turn by the held copy of it, where that has the same messages and more.
func withFullerTurns(arrived, held []chatgpt.Message) []chatgpt.Message {
	heldTurns := map[string][]chatgpt.Message{}
	for _, turn := range turns(held) {
		heldTurns[turn[0].ID] = turn
	}
	var merged []chatgpt.Message
	for _, turn := range turns(arrived) {
		if old := heldTurns[turn[0].ID]; hasAll(old, turn) && fullness(old) > fullness(turn) {
			turn = old
		}
		merged = append(merged, turn...)
	}
	return merged
}

// turns splits messages before each prompt.
func turns(messages []chatgpt.Message) (all [][]chatgpt.Message) {
	start := 0
	for i := range messages {
		if next := i + 1; next == len(messages) || messages[next].Role == "user" {
			all, start = append(all, messages[start:next]), next
		}
	}
	return all
}

func hasAll(whole, part []chatgpt.Message) bool {
	ids := map[string]bool{}
	for _, m := range whole {
		ids[m.ID] = true
	}
	return !slices.ContainsFunc(part, func(m chatgpt.Message) bool { return !ids[m.ID] })
}

// fullness measures content. A file counts for more than any placeholder that stands for it.
func fullness(messages []chatgpt.Message) (size int) {
	const fileWeight = 1000
	for _, m := range messages {
		size += 1 + len(m.Text) + fileWeight*(len(m.Files)+len(m.Attachments))
	}
	return size
}
