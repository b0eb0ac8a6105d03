package turn

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"regexp"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/errcode"
)

// Request asks for one turn. Its JSON form is hashed to recognise a repeat,
// also across releases, so every field is left out while empty.
type Request struct {
	// System is typed unless the conversation has had it already.
	System string `json:"system,omitempty"`
	// History is typed only into a new conversation.
	History []Exchange `json:"history,omitempty"`
	Message string     `json:"message,omitempty"`

	ConversationID string  `json:"conversation_id,omitempty"`
	Options        Options `json:"options,omitzero"`
	Bundle         *Bundle `json:"bundle,omitempty"`

	// Key is the caller's own operation id.
	Key string `json:"-"`
	// Origin is the caller's own name for the program that asks.
	Origin string `json:"-"`
	// Retry is set when the caller says that this repeats its last attempt.
	Retry bool `json:"-"`
	// Unattended is set when nobody waits for the answer. Such a turn waits out limits instead of failing.
	Unattended bool `json:"-"`
	// Batch and Expires are set for a batch item, which goes after other turns and is not sent once it has expired.
	Batch   string    `json:"-"`
	Expires time.Time `json:"-"`
	// Confirmed answers require_confirm.
	Confirmed bool `json:"-"`
	// Session names a caller. With ContinueSession, a request that names no
	// conversation goes to that caller's last one.
	Session         string `json:"-"`
	ContinueSession bool   `json:"continue_session,omitempty"`
	// Identity, when set, is hashed in place of the request. It is for a
	// transport that derives the request from state that the turn will change.
	Identity string `json:"-"`
	// ClientHistory is a stateless caller's side of the chat. It needs an Identity.
	ClientHistory *ClientHistory `json:"-"`
}

// Exchange is one earlier message that a caller supplies.
type Exchange struct {
	// Speaker is the label typed above it, such as "User".
	Speaker string `json:"speaker"`
	Text    string `json:"text"`
}

var keyPattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._:-]{0,127}$`)

// CheckConversationID refuses what is not a UUID. No path is built from an id
// that has not passed it.
func CheckConversationID(id string) error {
	if !chatgpt.IsUUID(id) {
		return errcode.Invalid("conversation_id", "conversation_id must be a UUID, as in the address after /c/; got %.80q", id)
	}
	return nil
}

func (r *Request) Validate() error {
	options := r.Options
	switch {
	case strings.TrimSpace(r.Message) == "":
		return errcode.Invalid("message", "the message is empty")
	case r.Key != "" && !keyPattern.MatchString(r.Key):
		return errcode.Invalid("operation_id", "operation_id must be 1 to 128 letters, digits or ._:- and start with a letter or digit")
	case r.Origin != "" && !keyPattern.MatchString(r.Origin):
		return errcode.Invalid("origin", "origin must be 1 to 128 letters, digits or ._:- and start with a letter or digit")
	case options.IfLastMessageID != "" && r.ConversationID == "":
		return errcode.Invalid("if_last_message_id", "if_last_message_id needs a conversation_id")
	case r.ConversationID != "":
		if err := CheckConversationID(r.ConversationID); err != nil {
			return err
		}
	}
	return options.Validate()
}

// LineBreaks converts line breaks to the one kind that the site's editor has.
var LineBreaks = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// MaxPromptBytes is far more than any of the site's models takes.
const MaxPromptBytes = 10 << 20

// CheckPromptSize refuses a prompt that is not worth storing and typing.
func CheckPromptSize(size int) error {
	if size > MaxPromptBytes {
		return errcode.PromptTooLong.Errorf("the prompt has %d bytes of text, and the limit is %d", size, MaxPromptBytes)
	}
	return nil
}

func CheckTypable(prompt string) error {
	if err := CheckPromptSize(len(prompt)); err != nil {
		return err
	}
	if at := strings.IndexByte(prompt, 0); at >= 0 {
		return errcode.Invalid("message", "the prompt has a NUL character at byte %d, which the site's editor cannot hold", at)
	}
	if !utf8.ValidString(prompt) {
		return errcode.Invalid("message", "the prompt is not valid UTF-8")
	}
	return nil
}

func (r *Request) Hash() (string, error) {
	if r.Identity != "" {
		return Digest(r.Identity), nil
	}
	encoded, err := json.Marshal(r)
	return Digest(string(encoded)), err
}

func Digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:16])
}

// DraftDigest identifies a text whatever the editor did to its spacing and
// escapes, so that a prompt of ours is known when the site restores it.
func DraftDigest(text string) string {
	return Digest(strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '\\' || r == '\u200b' || r == '\ufeff' {
			return -1
		}
		return r
	}, text))
}

// OptionalDigest is empty for no text.
func OptionalDigest(text string) string {
	if text == "" {
		return ""
	}
	return Digest(text)
}
