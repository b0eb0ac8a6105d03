// Package site makes paced requests to the site's backend, through the browser.
package site

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/pacing"
)

// Browser makes requests with the user's sign-in.
type Browser interface {
	// Ready returns nil when the browser is attached and signed in. Otherwise
	// it tries once more, and returns what the user must do.
	Ready(context.Context) error
	// Fetch makes one backend request from the utility tab. It does not pace.
	Fetch(context.Context, Request) (Response, error)
	// SetLastMessage passes on a conversation's last message, so that a tab that shows
	// another is reloaded before it sends.
	SetLastMessage(conversationID, lastMessageID string)
}

// Client makes requests at the account's read pace.
type Client struct {
	browser Browser
	pacer   *pacing.Pacer
	log     zerolog.Logger

	// OnConversation, if set before the first read, is shown each conversation that a read in the foreground
	// brings, with the time when it was asked for. It must not keep it.
	OnConversation func(*chatgpt.Conversation, time.Time)

	// treeMisses counts conversations in a row that had only the paged form.
	treeMisses atomic.Int32
	failures   errcode.Streak
}

// New returns a Client.
func New(browser Browser, pacer *pacing.Pacer, log zerolog.Logger) *Client {
	return &Client{browser: browser, pacer: pacer, log: log}
}

// Ready returns nil if a read would only have to wait for its slot.
func (c *Client) Ready(ctx context.Context) error {
	if err := c.pacer.Check(pacing.Read); err != nil {
		return err
	}
	return c.browser.Ready(ctx)
}

// Problem reports that the latest reads all failed for one cause, or returns nil.
func (c *Client) Problem() *errcode.Error { return c.failures.Problem("reads of the site") }

// Read makes a request that is safe to repeat, and decodes its reply. A reply
// that cannot be decoded is an error, never an empty result. step says what the
// request is for, to complete "could not …".
func Read[T any](ctx context.Context, c *Client, step string, request Request, decode func([]byte) (T, error)) (T, error) {
	result, _, err := ReadWithResponse(ctx, c, step, request, decode)
	return result, err
}

// ReadWithResponse is Read for a caller that also needs the status or the raw body.
func ReadWithResponse[T any](ctx context.Context, c *Client, step string, request Request, decode func([]byte) (T, error)) (result T, _ Response, _ error) {
	response, err := c.readOnce(ctx, step, request)
	if errcode.TabLost.Is(err) {
		response, err = c.readOnce(ctx, step, request)
	}
	if err == nil {
		result, err = decodeReply(step, response, decode)
	}
	if ctx.Err() == nil {
		c.failures.Record(err)
	}
	return result, response, err
}

func (c *Client) readOnce(ctx context.Context, step string, request Request) (Response, error) {
	// A download shares the slot that gave its link, because the link expires quickly.
	if request.Download == "" {
		if err := c.awaitReadSlot(ctx); err != nil {
			return Response{}, errcode.NotSent(err)
		}
	}
	return c.fetch(ctx, step, request)
}

// Change makes one request that changes the account, and never repeats it. ctx
// ends only the wait for the pace; the request itself runs until lifetime ends.
// If the change may have been made, the error says sent: unknown.
func Change[T any](ctx, lifetime context.Context, c *Client, step string, request Request, decode func([]byte) (T, error)) (result T, err error) {
	if err := c.awaitReadSlot(ctx); err != nil {
		failure := errcode.NotSent(err)
		if failure.Code == errcode.Timeout {
			failure.Message, failure.Next = "the request timed out before pacing allowed the daemon to "+step, "Nothing was changed. Ask again."
		}
		return result, failure
	}
	response, err := c.fetch(lifetime, step, request)
	if err == nil {
		result, err = decodeReply(step, response, decode)
	}
	// The site can make a change and still answer 500.
	if err != nil && (response.Status == 0 || response.Status >= http.StatusInternalServerError || errcode.ReadFailed.Is(err)) {
		failure := errcode.From(err)
		failure.Sent, failure.Next = errcode.SentUnknown, "The change may have been made. Read it back before you repeat it."
		return result, failure
	}
	return result, err
}

func (c *Client) awaitReadSlot(ctx context.Context) error {
	if err := c.Ready(ctx); err != nil {
		return err
	}
	if inBackground(ctx) {
		return c.pacer.WaitSpareRead(ctx)
	}
	return c.pacer.WaitRead(ctx)
}

type backgroundKey struct{}

func inBackground(ctx context.Context) bool { return ctx.Value(backgroundKey{}) != nil }

// InBackground returns a context whose reads give way to all others.
func InBackground(ctx context.Context) context.Context {
	return context.WithValue(ctx, backgroundKey{}, true)
}

// fetch makes a request whose slot has been waited for.
func (c *Client) fetch(ctx context.Context, step string, request Request) (Response, error) {
	response, err := c.browser.Fetch(ctx, request)
	if err == nil && response.Status/100 != 2 {
		err = c.RecordRefusal(pacing.Read, chatgpt.Refusal(response.Status, response.RetryAfter, response.Body))
	}
	if err != nil {
		failure := errcode.NotSent(err)
		failure.Message = fmt.Sprintf("could not %s: %s", step, failure.Message)
		return response, failure
	}
	return response, nil
}

func decodeReply[T any](step string, response Response, decode func([]byte) (T, error)) (result T, err error) {
	if result, err = decode(response.Body); err == nil {
		return result, nil
	}
	if failure, refused := errors.AsType[*chatgpt.Failure](err); refused {
		return result, errcode.From(fmt.Errorf("could not %s: %w", step, failure))
	}
	return result, errcode.ReadFailed.Errorf("could not %s: the site's reply was not understood: %v", step, err)
}

// RecordRefusal applies what a refusal means for the account, and returns it for the caller.
func (c *Client) RecordRefusal(kind pacing.Kind, failure *chatgpt.Failure) error {
	result := errcode.From(failure)
	var err error
	switch {
	case failure.Kind == chatgpt.FailRateLimit:
		err = c.pacer.Limited(kind, failure.RetryAfter)
		state := c.pacer.Status()
		result.RetryAt = state.CooldownUntil
		if kind == pacing.Read && state.NarrowReadLimits {
			result.RetryAt = state.ReadCooldownUntil
		}
		c.log.Warn().Time("until", result.RetryAt).Msg("the site rate-limited the account")
	case failure.Kind == chatgpt.FailAccountWarning && kind == pacing.Send:
		// This form leaves nothing on the page for the user to close.
		err = c.pacer.OpenBreaker()
		result.Next = errcode.BreakerOpen.Next()
	case failure.Kind == chatgpt.FailAccountWarning:
		result = errcode.SiteError.Errorf("%v", failure)
	}
	if err != nil {
		c.log.Error().Err(err).Msg("a limit was not stored")
	}
	return result
}

// Unreadable reports whether the site replied, but with nothing usable. Unlike a
// read that could not be made, that counts toward a turn's timeout.
func Unreadable(err error) bool {
	return errcode.NotFound.Is(err) || errcode.ReadFailed.Is(err) || errcode.SiteError.Is(err) || errcode.ConversationFull.Is(err)
}

// Request is a request to the site's backend.
type Request struct {
	// Method is GET when empty.
	Method string
	// Path is below /backend-api, with its query.
	Path string
	// Body is sent as JSON unless nil.
	Body any
	// Download, in place of Path, is a link that the site gave for a file.
	Download string
}

// Response is the backend's reply, whatever its status.
type Response struct {
	Status      int
	RetryAfter  string
	ContentType string
	Body        []byte
}

// RawBody is the decoder for a reply that is taken as it is.
func RawBody(body []byte) ([]byte, error) { return body, nil }
