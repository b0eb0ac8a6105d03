// Package mirror describes the local copy of the user's conversations: its types, and the rule for
// which of two copies is kept. It does no I/O. Package mirrordb stores the mirror, and package
// importer fills it from ChatGPT's data export.
package mirror

import (
	"context"
	"errors"
	"io"
	"time"

	"chatgpt-web2api/internal/chatgpt"
)

var (
	// ErrNone means that the user has made no mirror, or has deleted it.
	ErrNone = errors.New("there is no mirror; to make one, run chatgpt-web2api import or chatgpt-web2api sync")
	// ErrNotHeld means that the mirror lacks the conversation or file.
	ErrNotHeld = errors.New("it is not in the mirror")
	// ErrOtherAccount means that the mirror belongs to another account.
	ErrOtherAccount = errors.New("the mirror belongs to another account")
	// ErrNewerFormat means that a later release wrote the mirror.
	ErrNewerFormat = errors.New("the mirror was written by a newer release")
)

// Store is the mirror. Another process can create or delete it at any time, so every method
// except Exists and Create may return ErrNone. All are safe for concurrent use.
type Store interface {
	Exists() bool
	// Create makes an empty mirror if there is none. Only the user's own command may lead to it.
	Create(ctx context.Context) error
	// Claim gives a mirror without an owner to the account. It returns ErrOtherAccount if the
	// mirror is another's, unless also is set: the mirror then accepts both from now on.
	Claim(ctx context.Context, account Account, also bool) error
	// Accounts returns those that the mirror belongs to.
	Accounts(ctx context.Context) ([]Account, error)

	// Put stores whole conversations in one transaction, by the rule of Merge.
	Put(ctx context.Context, conversations ...Conversation) ([]Outcome, error)
	// Get returns ErrNotHeld for an unknown id.
	Get(ctx context.Context, id string) (Conversation, error)
	// List returns a page, the latest update first, and how many conversations pass the filters.
	List(ctx context.Context, q ListQuery) (page []Summary, total int, err error)
	// Summaries returns those of the conversations that are held, by id.
	Summaries(ctx context.Context, ids ...string) (map[string]Summary, error)
	// Amend changes the details of those conversations that are held.
	Amend(ctx context.Context, changes ...Change) error
	// Remove erases a conversation and its files. Put ignores it from then on.
	Remove(ctx context.Context, id string) error
	Search(ctx context.Context, q Query) (Results, error)

	// NameProjects records names by project id. It forgets none.
	NameProjects(ctx context.Context, names map[string]string) error
	ProjectNames(ctx context.Context) (map[string]string, error)

	// PutFile keeps a file, unless one with its id is held. It ignores file.Size and file.Path.
	PutFile(ctx context.Context, file File, content io.Reader) error
	// File returns ErrNotHeld for an unknown id.
	File(ctx context.Context, id string) (File, error)
	// Files returns the held files that the conversation's messages name, or that were made in it.
	Files(ctx context.Context, conversationID string) ([]File, error)

	// LoadValue decodes the small document stored under name, if there is one.
	LoadValue(ctx context.Context, name string, into any) error
	SaveValue(ctx context.Context, name string, value any) error
	// Coverage is cheap, unlike Status.
	Coverage(ctx context.Context) (Coverage, error)
	UpdateCoverage(ctx context.Context, change func(*Coverage)) error
	Status(ctx context.Context) (Status, error)
}

// Source says where a copy came from. The values are stored.
type Source string

// The sources.
const (
	FromImport Source = "import"
	// FromSite is a copy that was read from the site.
	FromSite Source = "site"
	// FromTurn is a copy that ends with one of the daemon's own turns. Its Updated is by our clock.
	FromTurn Source = "turn"
)

// Summary is a conversation without its messages.
type Summary struct {
	ID, Title, GizmoID string
	// Updated is the site's update time of the copy that is held.
	Created, Updated time.Time
	Archived, Pinned bool
	// Deleted means that the site no longer has the conversation.
	Deleted bool
	Source  Source
	// Checked is when the site last showed this copy to be current. It is zero if it never has.
	Checked time.Time
}

// Conversation is the whole of a conversation's current branch.
type Conversation struct {
	Summary
	Messages []chatgpt.Message
	// Temporary chats are never stored.
	Temporary bool
}

// Copy converts a conversation that has been read back to its start.
func Copy(c *chatgpt.Conversation, source Source, checked time.Time) Conversation {
	return Conversation{
		Summary: Summary{
			ID: c.ID, Title: c.Title, GizmoID: c.GizmoID, Created: c.Created, Updated: c.Updated,
			Archived: c.Archived, Source: source, Checked: checked,
		},
		Messages: c.Messages(), Temporary: c.Temporary,
	}
}

// Outcome says what Put did with a conversation.
type Outcome int

// The outcomes.
const (
	Added Outcome = iota
	Replaced
	// Kept means that the copy already held is as new and as full.
	Kept
	// Ignored means that the chat is temporary, or was removed.
	Ignored
)

// Change sets those of a conversation's details that are not nil or zero.
type Change struct {
	ID                        string
	Title, GizmoID            *string
	Archived, Pinned, Deleted *bool
	Updated, Checked          time.Time
}

// ListQuery selects conversations. A nil or empty filter lets all pass, and a Limit of 0 means all.
type ListQuery struct {
	GizmoID           string
	Archived, Deleted *bool
	// OutsideProjects leaves out the chats of every project.
	OutsideProjects bool
	Offset, Limit   int
}

// File is an attachment or a picture.
type File struct {
	ID, Name string
	// ConversationID and MessageID say where the file was made, if the export's library tells.
	ConversationID, MessageID string
	Size                      int64
	// Path is where the content is.
	Path string
}

// Coverage says how much of the account the mirror is known to hold.
type Coverage struct {
	// ExportedAt is the latest update of any imported chat, which is about when the export was made.
	ExportedAt time.Time `json:"exported_at,omitzero"`
	// SyncedAt is when the last sync that ran to its end began.
	SyncedAt time.Time `json:"synced_at,omitzero"`
	// Partial means that the mirror is known to lack chats, as after an interrupted import or sync.
	Partial bool `json:"partial"`
}

// AsOf is the time up to which the mirror has the account's chats. It is zero if none is known.
func (c Coverage) AsOf() time.Time {
	if c.SyncedAt.After(c.ExportedAt) {
		return c.SyncedAt
	}
	return c.ExportedAt
}

// Status is the mirror's size, counts and age.
type Status struct {
	Path          string    `json:"path"`
	Format        int       `json:"format"`
	Accounts      []Account `json:"accounts"`
	Conversations int       `json:"conversations"`
	Deleted       int       `json:"deleted_on_site"`
	Messages      int       `json:"messages"`
	Projects      int       `json:"projects"`
	Files         int       `json:"files"`
	Bytes         int64     `json:"bytes"`
	FileBytes     int64     `json:"file_bytes"`
	Coverage
}
