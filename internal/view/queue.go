package view

import "chatgpt-web2api/internal/turn"

// Queue describes the queue as a whole.
type Queue struct {
	Paused     bool `json:"paused"`
	Queued     int  `json:"queued"`
	InProgress int  `json:"in_progress"`
}

// Cancellation is what came of cancelling every unfinished turn.
type Cancellation struct {
	// Withdrawn counts the turns that were never sent.
	Withdrawn int `json:"withdrawn"`
	// Others are the turns that had been sent, or may have been.
	Others []Receipt `json:"others"`
}

// CancellationOf sums up the cancelled turns.
func CancellationOf(turns []turn.Turn) Cancellation {
	result := Cancellation{Others: []Receipt{}}
	for i, t := range turns {
		// A queued turn whose cancel is stored cannot go out any more.
		if t.Cancel == turn.Withdrawn || t.Status == turn.Queued {
			result.Withdrawn++
		} else {
			result.Others = append(result.Others, ReceiptOf(&turns[i]))
		}
	}
	return result
}
