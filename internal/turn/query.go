package turn

import "errors"

// ErrNotFound is a Journal's answer when no turn matches.
var ErrNotFound = errors.New("no such turn")

// Query selects turns by every field that is set.
type Query struct {
	OperationID, Fingerprint, Session, ConversationID, PromptID string
	// IDPrefix selects turns whose operation id starts with it.
	IDPrefix string
	// DraftDigest selects turns whose prompt has this DraftDigest.
	DraftDigest string
	// Unresolved selects turns that have not ended or that block a conversation.
	Unresolved bool
	// Resolved selects the other turns, and orders them by their end instead of their start.
	Resolved bool
	// NoBatches leaves out the turns of batches.
	NoBatches bool
	// MaybeSent leaves out turns that ended without being sent.
	MaybeSent bool
	Status    Status
	// Before selects turns older than the one with this operation id.
	Before string
	Limit  int
}

func IgnoreNotFound(err error) error {
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	return err
}
