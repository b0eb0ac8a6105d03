package main

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/client"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/view"
)

// lastTurn stands for the newest turn.
const lastTurn = "last"

// findTurn takes a turn's id, last, or the start of exactly one id. It does not count as collecting the answer.
func findTurn(ctx context.Context, daemon *client.Client, name string) (t view.Turn, err error) {
	if name == "" {
		return t, errcode.Invalid("operation_id", "the turn's id is empty")
	}
	missing := daemon.Call(ctx, http.MethodGet, client.TurnPath(name)+"?collect=false", nil, &t)
	if !errcode.NotFound.Is(missing) {
		return t, missing
	}
	query := url.Values{"prefix": {name}, "limit": {"5"}}
	if name == lastTurn {
		query = url.Values{"limit": {"1"}}
	}
	var found listing[view.Turn]
	if err := daemon.Call(ctx, http.MethodGet, "/v1/turns?"+query.Encode(), nil, &found); err != nil {
		return t, err
	}
	switch len(found.Data) {
	case 0:
		return t, missing
	case 1:
		return found.Data[0], nil
	}
	var ids []string
	for _, t := range found.Data {
		ids = append(ids, t.OperationID)
	}
	return t, errcode.Invalid("operation_id", "more than one turn's id starts with %q, such as %s; give more of it", name, strings.Join(ids, ", "))
}

// conversationNamed takes a chat's title, id or URL, or else names a turn in it.
func conversationNamed(ctx context.Context, daemon *client.Client, name string) (string, error) {
	if chatgpt.IsUUID(name) || strings.ContainsAny(name, "/ ") {
		return findConversation(ctx, daemon, name)
	}
	t, turnErr := findTurn(ctx, daemon, name)
	plainlyATurn := turnErr == nil && (name == t.OperationID || name == lastTurn) || strings.HasPrefix(name, askPrefix) && !errcode.NotFound.Is(turnErr)
	if !plainlyATurn {
		// The start of an id could be a title too, and a prompt must not go to a guess.
		id, err := findConversation(ctx, daemon, name)
		switch {
		case err == nil && turnErr == nil && id != t.ConversationID:
			return "", errcode.Invalid("conversation", "%q matches both the chat %s and the turn %s; give one of those ids", name, id, t.OperationID)
		case !errcode.InvalidRequest.Is(err) || errcode.NotFound.Is(turnErr) || mayBeATitle(ctx, daemon, name):
			return id, err
		}
	}
	if turnErr == nil && t.ConversationID == "" {
		return "", errcode.Invalid("conversation", "the turn %s is %s and has no conversation; wait for it, or name another", t.OperationID, t.Status)
	}
	return t.ConversationID, turnErr
}

// mayBeATitle is false only if a search shows that no chat's title has the name in it.
func mayBeATitle(ctx context.Context, daemon *client.Client, name string) bool {
	var found listing[struct{ Title string }]
	err := daemon.Call(ctx, http.MethodGet, "/v1/conversations/search?query="+url.QueryEscape(name), nil, &found)
	return err != nil || slices.ContainsFunc(found.Data, func(chat struct{ Title string }) bool {
		return strings.Contains(strings.ToLower(chat.Title), strings.ToLower(name))
	})
}
