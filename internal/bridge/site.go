package bridge

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/pacing"
)

const turnsPerPage = "num_turns=100&include_has_versions=true"

// request makes a request that is harmless to repeat, at the read pace. It does
// repeat one whose tab was lost under it, once. step says what it is for, to
// complete "could not …".
func (b *Bridge) request(ctx context.Context, step string, request SiteRequest) (response SiteResponse, err error) {
	for range 2 {
		if response, err = b.requestOnce(ctx, step, request); !CodeTabLost.Is(err) {
			break
		}
	}
	return response, err
}

func (b *Bridge) requestOnce(ctx context.Context, step string, request SiteRequest) (SiteResponse, error) {
	// A download shares the slot that gave its link, which is short-lived.
	if request.Download == "" {
		if err := b.awaitReadSlot(ctx); err != nil {
			return SiteResponse{}, err
		}
	}
	return b.fetch(ctx, step, request)
}

func (b *Bridge) awaitReadSlot(ctx context.Context) error {
	if err := b.pacer.Check(pacing.Read); err != nil {
		return err
	}
	if err := b.browser.Ready(ctx); err != nil {
		return err
	}
	return b.pacer.WaitRead(ctx)
}

// fetch makes a request whose slot has been waited for.
func (b *Bridge) fetch(ctx context.Context, step string, request SiteRequest) (SiteResponse, error) {
	response, err := b.browser.Fetch(ctx, request)
	if err == nil && response.Status/100 != 2 {
		err = b.siteFailure(pacing.Read, chatgpt.Refusal(response.Status, response.RetryAfter, response.Body))
	}
	if err != nil {
		failure := AsError(err)
		failure.Message = fmt.Sprintf("could not %s: %s", step, failure.Message)
		return response, failure
	}
	return response, nil
}

// read makes a request and decodes its reply. A reply that cannot be decoded
// is an error, never an empty result.
func read[T any](ctx context.Context, b *Bridge, step string, request SiteRequest, decode func([]byte) (T, error)) (result T, err error) {
	response, err := b.request(ctx, step, request)
	if err != nil {
		return result, err
	}
	return decodeReply(step, response, decode)
}

func decodeReply[T any](step string, response SiteResponse, decode func([]byte) (T, error)) (result T, err error) {
	if result, err = decode(response.Body); err == nil {
		return result, nil
	}
	if failure, refused := errors.AsType[*chatgpt.Failure](err); refused {
		return result, AsError(fmt.Errorf("could not %s: %w", step, failure))
	}
	return result, CodeReadFailed.Errorf("could not %s: the site's reply was not understood: %v", step, err)
}

// siteFailure applies what a refusal means for the account, and returns it for the caller.
func (b *Bridge) siteFailure(kind pacing.Kind, failure *chatgpt.Failure) error {
	result := AsError(failure)
	var err error
	switch {
	case failure.Kind == chatgpt.FailRateLimit:
		err = b.pacer.Limited(kind, failure.RetryAfter)
		state := b.pacer.Status()
		result.RetryAt = state.CooldownUntil
		if kind == pacing.Read && state.NarrowReadLimits {
			result.RetryAt = state.ReadCooldownUntil
		}
		b.log.Warn().Time("until", result.RetryAt).Msg("the site rate-limited the account")
	case failure.Kind == chatgpt.FailAccountWarning && kind == pacing.Send:
		// This form leaves nothing on the page for the person to close.
		err = b.pacer.OpenBreaker()
		result.Next = codes[CodeBreakerOpen].next
	case failure.Kind == chatgpt.FailAccountWarning:
		result = CodeSiteError.Errorf("%v", failure)
	}
	if err != nil {
		b.log.Error().Err(err).Msg("a limit was not stored")
	}
	return result
}

func (b *Bridge) isStreaming(ctx context.Context, conversationID string) (bool, error) {
	status, err := read(ctx, b, "ask whether an answer is running",
		SiteRequest{Path: "/conversation/" + url.PathEscape(conversationID) + "/stream_status"}, chatgpt.ParseStreamStatus)
	return status == chatgpt.StreamRunning, err
}

// readConversation reads at least the conversation's latest turns.
func (b *Bridge) readConversation(ctx context.Context, id string) (*chatgpt.Conversation, error) {
	return b.readConversationUntil(ctx, id, func(*chatgpt.Conversation) bool { return true })
}

// readConversationUntil reads a conversation from its end, until it is whole or enough.
func (b *Bridge) readConversationUntil(ctx context.Context, id string, enough func(*chatgpt.Conversation) bool) (*chatgpt.Conversation, error) {
	conversation, err := b.readLatestPage(ctx, id)
	for err == nil && conversation.OlderCursor != "" && !enough(conversation) {
		err = b.readOlderPage(ctx, conversation)
	}
	return conversation, err
}

// readLatestPage prefers the tree form, which holds every branch in one read.
// Some workspaces lack it, and some chats are too large for it.
func (b *Bridge) readLatestPage(ctx context.Context, id string) (*chatgpt.Conversation, error) {
	if err := CheckConversationID(id); err != nil {
		return nil, err
	}
	conversation, err := b.readForm(ctx, id, SiteRequest{Path: "/conversation/" + id})
	missing := CodeNotFound.Is(err)
	if err == nil {
		b.cache.treeMisses.Store(0)
	} else if missing || CodeConversationFull.Is(err) {
		conversation, err = b.readForm(ctx, id, pagedForm(id))
	}
	if missing && err == nil {
		b.cache.treeMisses.Add(1)
	}
	return conversation, err
}

func pagedForm(id string) SiteRequest {
	return SiteRequest{Path: "/conversations/" + id + "?" + turnsPerPage}
}

func (b *Bridge) readForm(ctx context.Context, id string, form SiteRequest) (*chatgpt.Conversation, error) {
	conversation, err := read(ctx, b, "read the conversation", form, chatgpt.ParseConversation)
	if err != nil {
		return nil, err
	}
	conversation.ID = id
	b.browser.Saw(id, lastMessage(conversation).ID)
	return conversation, nil
}

func (b *Bridge) readOlderPage(ctx context.Context, conversation *chatgpt.Conversation) error {
	cursor := conversation.OlderCursor
	_, err := read(ctx, b, "read older messages", olderPage(conversation.ID, cursor), func(body []byte) (struct{}, error) {
		return struct{}{}, conversation.Prepend(body)
	})
	if err == nil && conversation.OlderCursor == cursor {
		return errSamePage
	}
	return err
}

func lastMessage(conversation *chatgpt.Conversation) chatgpt.Message {
	messages := conversation.Messages()
	if len(messages) == 0 {
		return chatgpt.Message{}
	}
	return messages[len(messages)-1]
}

// epoch is a time as the Python tool gave it: seconds, or null.
func epoch(at time.Time) *float64 {
	if at.IsZero() {
		return nil
	}
	return new(float64(at.UnixMicro()) / 1e6)
}
