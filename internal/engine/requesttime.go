package engine

import (
	"context"
	"time"
)

type requestTimeKey struct{}

// startingNow marks the context of work that may call Browser.Ready many times for one request.
func startingNow(ctx context.Context) context.Context {
	return context.WithValue(ctx, requestTimeKey{}, time.Now())
}

// RequestTime returns when the work that ctx belongs to began. With it, a browser can tell a new
// request from the retry of an older one, and so not ask again for an approval that the user has refused.
func RequestTime(ctx context.Context) time.Time {
	if began, ok := ctx.Value(requestTimeKey{}).(time.Time); ok {
		return began
	}
	return time.Now()
}
