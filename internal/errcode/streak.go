package errcode

import (
	"slices"
	"sync"
)

// streakLength is how many equal failures in a row count as a lasting problem.
const streakLength = 3

// Streak notices when the latest attempts all failed with the same code. The
// zero value is ready for use, from any goroutine.
type Streak struct {
	mu    sync.Mutex
	code  Code
	count int
}

// Record takes the result of one attempt. A success ends the streak. Failures
// that the caller caused, and limits that health reports anyway, are ignored.
func (s *Streak) Record(err error) {
	var code Code
	if err != nil {
		if code = From(err).Code; !code.isDaemonOrSiteFault() {
			return
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if code != s.code {
		s.code, s.count = code, 0
	}
	s.count++
}

// Problem describes the streak, or returns nil if there is none. what names
// the attempts, in the plural. The error holds no text of the site or the user.
func (s *Streak) Problem(what string) *Error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.code == "" || s.count < streakLength {
		return nil
	}
	return s.code.Errorf("the last %d %s all failed with %s; to find out why, run: chatgpt-web2api doctor", s.count, what, s.code)
}

func (c Code) isDaemonOrSiteFault() bool {
	switch c {
	case DraftInComposer, ComparisonPending, PermissionCard:
		return true
	case ShuttingDown, QueueFull, Expired, BreakerOpen, AnswerStopped, ModelSwapped, BrowserUnavailable, SignedOut, Challenge, AccountWarning, StorageFailed:
		return false
	}
	return slices.Contains([]Class{ClassInternal, ClassSite, ClassUnavailable, ClassTimeout}, c.Class())
}
