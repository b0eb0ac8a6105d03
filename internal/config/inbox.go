package config

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
)

const longestInboxWait = 90 * time.Second

// The source becomes part of a tool's name, which clients limit to 64 characters.
var sourcePattern = regexp.MustCompile(`^[a-z][a-z0-9_]{0,31}$`)

func sourceName(raw any) (string, error) {
	s, err := text(raw)
	if err == nil && !sourcePattern.MatchString(s) {
		return "", fmt.Errorf("%q is not 1 to 32 lowercase letters, digits or underscores that start with a letter", s)
	}
	return s, err
}

func conversationID(raw any) (string, error) {
	s, err := text(raw)
	if err != nil {
		return "", err
	}
	if id, err := uuid.Parse(s); err != nil || !strings.EqualFold(id.String(), s) {
		return "", fmt.Errorf("%q is not a conversation id; copy the part after /c/ in the conversation's address", s)
	}
	return s, nil
}

func inboxWait(raw any) (time.Duration, error) {
	d, err := positive(span(time.Second))(raw)
	if err == nil && d > longestInboxWait {
		return 0, fmt.Errorf("must be at most %.0f", longestInboxWait.Seconds())
	}
	return d, err
}

func (c *Config) checkInbox() error {
	switch {
	case c.InboxKey != "" && slices.Contains(c.APIKeys, c.InboxKey):
		return errors.New("inbox_key: you give this key to an outside service, so choose one that is not in api_keys")
	case c.EnableInbox && c.InboxPort != 0 && slices.Contains([]int{c.Port, c.MCPPort, c.CDPPort}, c.InboxPort):
		return fmt.Errorf("inbox_port: %d is also the value of port, mcp_port or cdp_port; give each a different port", c.InboxPort)
	}
	return nil
}
