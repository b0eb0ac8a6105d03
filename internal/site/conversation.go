package site

import (
	"context"
	"time"

	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/turn"
)

var ErrSamePage = errcode.ReadFailed.Errorf("could not read the next page: the site gave the same page again")

func (c *Client) IsStreaming(ctx context.Context, conversationID string) (bool, error) {
	status, err := Read(ctx, c, "ask whether an answer is running", StreamStatus(conversationID), chatgpt.ParseStreamStatus)
	return status == chatgpt.StreamRunning, err
}

// ReadConversation reads at least the conversation's latest turns.
func (c *Client) ReadConversation(ctx context.Context, id string) (*chatgpt.Conversation, error) {
	return c.ReadConversationUntil(ctx, id, func(*chatgpt.Conversation) bool { return true })
}

// ReadConversationUntil reads a conversation from its end, until it is whole or enough.
func (c *Client) ReadConversationUntil(ctx context.Context, id string, enough func(*chatgpt.Conversation) bool) (*chatgpt.Conversation, error) {
	asked := time.Now()
	conversation, err := c.readLatestPage(ctx, id)
	for err == nil && conversation.OlderCursor != "" && !enough(conversation) {
		if err = c.ReadOlderPage(ctx, conversation); err == nil && conversation.OlderCursor == "" {
			c.show(ctx, conversation, asked)
		}
	}
	return conversation, err
}

// readLatestPage prefers the tree form, which holds every branch in one read.
// Some workspaces lack it, and some chats are too large for it.
func (c *Client) readLatestPage(ctx context.Context, id string) (*chatgpt.Conversation, error) {
	if err := turn.CheckConversationID(id); err != nil {
		return nil, err
	}
	conversation, err := c.readForm(ctx, id, ConversationTree(id))
	missing := errcode.NotFound.Is(err)
	if err == nil {
		c.treeMisses.Store(0)
	} else if missing || errcode.ConversationFull.Is(err) {
		conversation, err = c.readForm(ctx, id, ConversationPage(id))
	}
	if missing && err == nil {
		c.treeMisses.Add(1)
	}
	return conversation, err
}

func (c *Client) readForm(ctx context.Context, id string, form Request) (*chatgpt.Conversation, error) {
	asked := time.Now()
	conversation, err := Read(ctx, c, "read the conversation", form, chatgpt.ParseConversation)
	if err != nil {
		return nil, err
	}
	conversation.ID = id
	c.browser.SetLastMessage(id, LastMessage(conversation).ID)
	c.show(ctx, conversation, asked)
	return conversation, nil
}

func (c *Client) show(ctx context.Context, conversation *chatgpt.Conversation, asked time.Time) {
	if c.OnConversation != nil && !inBackground(ctx) {
		c.OnConversation(conversation, asked)
	}
}

// ReadOlderPage adds the page before those that a conversation has.
func (c *Client) ReadOlderPage(ctx context.Context, conversation *chatgpt.Conversation) error {
	cursor := conversation.OlderCursor
	_, err := Read(ctx, c, "read older messages", OlderPage(conversation.ID, cursor), func(body []byte) (struct{}, error) {
		return struct{}{}, conversation.Prepend(body)
	})
	if err == nil && conversation.OlderCursor == cursor {
		return ErrSamePage
	}
	return err
}

func LastMessage(conversation *chatgpt.Conversation) chatgpt.Message {
	messages := conversation.Messages()
	if len(messages) == 0 {
		return chatgpt.Message{}
	}
	return messages[len(messages)-1]
}

// After this many conversations in a row with only the paged form, the
// workspace is taken to lack the tree form, which saves a read each time.
const treeMissLimit = 2

// ReadAnyForm is readLatestPage for a reader who needs no other branch.
func (c *Client) ReadAnyForm(ctx context.Context, id string) (*chatgpt.Conversation, error) {
	if c.treeMisses.Load() >= treeMissLimit && turn.CheckConversationID(id) == nil {
		return c.readForm(ctx, id, ConversationPage(id))
	}
	return c.readLatestPage(ctx, id)
}
