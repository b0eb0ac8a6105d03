package account

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"chatgpt-web2api/internal/cache"
	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/mirror"
	"chatgpt-web2api/internal/site"
)

// Message is a message of a conversation's current branch.
type Message struct {
	Role       string   `json:"role"`
	Content    string   `json:"content"`
	ID         string   `json:"id"`
	CreateTime string   `json:"create_time,omitempty"`
	Model      string   `json:"model,omitempty"`
	Unfinished bool     `json:"unfinished,omitempty" jsonschema:"The answer had not ended its turn when it was read"`
	Files      []string `json:"files,omitempty" jsonschema:"Names of attached or generated files"`
	Warning    string   `json:"warning,omitempty" jsonschema:"Set when content has placeholders for things that only the site can show"`
	Part       *Part    `json:"part,omitempty" jsonschema:"Set when content is only these bytes of a longer message"`

	pictures []Picture
}

// Part is a range of a message's bytes.
type Part struct {
	From int `json:"from"`
	To   int `json:"to"`
	Of   int `json:"of"`
}

// transcript is a conversation from its end, as far back as it has been read.
type transcript struct {
	Title, GizmoID   string
	Archived         bool
	Created, Updated time.Time
	Messages         []Message
	// older asks the site for the messages before these.
	older string
	// read has the pages so far, for the mirror, until the last one comes.
	read mirror.Conversation
	// mirrored marks the mirror's copy, and deleted one that the site no longer has.
	mirrored, deleted bool
}

const transcriptsKey = "conversation:"

func showMessage(m chatgpt.Message) Message {
	shown := Message{Role: m.Role, Content: m.Text, ID: m.ID, CreateTime: stamp(m.Created), Model: m.Model, Unfinished: !m.Finished, Warning: m.Warning}
	for _, file := range m.Attachments {
		shown.Files = append(shown.Files, cmp.Or(file.Name, file.ID))
		// Only a picture can be attached without a name.
		if file.Name == "" || strings.HasPrefix(file.MimeType, "image/") {
			shown.pictures = append(shown.pictures, Picture{file.ID, file.Name, m.ID})
		}
	}
	for _, file := range m.Files {
		shown.Files = append(shown.Files, cmp.Or(file.Name, file.ID))
		if file.SandboxPath == "" {
			shown.pictures = append(shown.pictures, Picture{file.ID, file.Name, m.ID})
		}
	}
	return shown
}

func (m Message) identity() string { return m.ID }

func (s *Service) transcriptSource(id string) cache.Source[transcript] {
	return cache.Source[transcript]{Key: transcriptsKey + id, TTL: cache.ShortTTL, Next: func(ctx context.Context, have transcript) (transcript, bool, error) {
		if have.older == "" {
			return s.readLatest(ctx, id)
		}
		page, err := site.Read(ctx, s.site, "read older messages", site.OlderPage(id, have.older), chatgpt.ParseConversation)
		if err != nil {
			return have, false, err
		}
		if page.OlderCursor == have.older {
			return have, false, site.ErrSamePage
		}
		earlier := slices.DeleteFunc(page.Messages(), func(m chatgpt.Message) bool { return indexOf(have.Messages, m.ID) >= 0 })
		have.Messages, have.older = append(mapped(earlier, showMessage), have.Messages...), page.OlderCursor
		if have.read.Messages = slices.Concat(earlier, have.read.Messages); have.older == "" {
			s.mirror.NoteCopy(have.read, true)
			have.read = mirror.Conversation{}
		}
		return have, have.older != "", nil
	}}
}

func (s *Service) readLatest(ctx context.Context, id string) (_ transcript, more bool, _ error) {
	asked := time.Now()
	latest, err := s.site.ReadAnyForm(ctx, id)
	if errcode.NotFound.Is(err) {
		s.mirror.NoteNotFound(id)
	}
	if err != nil {
		return transcript{}, false, err
	}
	read := mirror.Copy(latest, mirror.FromSite, asked)
	t := transcriptOf(read)
	if t.older = latest.OlderCursor; t.older != "" {
		t.read = read
	}
	return t, t.older != "", nil
}

func transcriptOf(c mirror.Conversation) transcript {
	return transcript{
		Title: c.Title, GizmoID: c.GizmoID, Archived: c.Archived, Created: c.Created, Updated: c.Updated,
		Messages: mapped(c.Messages, showMessage), deleted: c.Deleted,
	}
}
