package api

import (
	"strconv"
	"time"

	"github.com/gin-gonic/gin"

	"chatgpt-web2api/internal/errcode"
)

// query reads a request's parameters, and keeps the first error in err.
type query struct {
	c   *gin.Context
	err error
}

func (q *query) refuse(name, want string) {
	if q.err == nil {
		q.err = errcode.Invalid(name, "%s must be %s; got %.40q", name, want, q.c.Query(name))
	}
}

func (q *query) integer(name string, fallback, lowest, highest int) int {
	if q.c.Query(name) == "" {
		return fallback
	}
	value, err := strconv.Atoi(q.c.Query(name))
	if err != nil || value < lowest || value > highest {
		q.refuse(name, "a whole number from "+strconv.Itoa(lowest)+" to "+strconv.Itoa(highest))
	}
	return value
}

// wait reads ?wait=, which is in seconds.
func (q *query) wait(fallback, highest time.Duration) time.Duration {
	const name = "wait"
	if q.c.Query(name) == "" {
		return fallback
	}
	value, err := strconv.ParseFloat(q.c.Query(name), 64)
	if inRange := value >= 0 && value <= highest.Seconds(); err != nil || !inRange {
		q.refuse(name, "a number of seconds from 0 to "+strconv.Itoa(int(highest.Seconds())))
	}
	return time.Duration(value * float64(time.Second))
}

// time is zero when the parameter is absent.
func (q *query) time(name string) time.Time {
	at, err := time.Parse(time.RFC3339, q.c.Query(name))
	if err != nil && q.c.Query(name) != "" {
		q.refuse(name, "a time such as 2026-03-01T12:00:00Z")
	}
	return at
}

func (q *query) boolean(name string) bool {
	switch q.c.Query(name) {
	case "true", "True", "1", "yes":
		return true
	case "", "false", "False", "0", "no":
	default:
		q.refuse(name, "true or false")
	}
	return false
}
