package bridge

import (
	"cmp"
	"context"
	"net/url"
	"slices"

	"chatgpt-web2api/internal/chatgpt"
)

// After this many conversations in a row with only the paged form, the
// workspace is taken to lack the tree form, which saves a read each time.
const treeMissLimit = 2

// Message is a message of a conversation's current branch.
type Message struct {
	Role       string   `json:"role"`
	Content    string   `json:"content"`
	ID         string   `json:"id"`
	CreateTime string   `json:"create_time,omitempty"`
	Model      string   `json:"model,omitempty"`
	Unfinished bool     `json:"unfinished,omitempty" jsonschema:"The answer had not ended its turn when it was read"`
	Files      []string `json:"files,omitempty" jsonschema:"Names of attached or generated files"`
	Part       *Part    `json:"part,omitempty" jsonschema:"Set when content is only these bytes of a longer message"`
}

// Part is a range of a message's bytes.
type Part struct {
	From int `json:"from"`
	To   int `json:"to"`
	Of   int `json:"of"`
}

// transcript is a conversation from its end, as far back as it has been read.
type transcript struct {
	Title, GizmoID string
	Archived       bool
	Messages       []Message
	// older asks the site for the messages before these.
	older string
}

const transcriptsKey = "conversation:"

func showMessage(m chatgpt.Message) Message {
	shown := Message{Role: m.Role, Content: m.Text, ID: m.ID, CreateTime: stamp(m.Created), Model: m.Model, Unfinished: !m.Finished}
	for _, file := range m.Attachments {
		shown.Files = append(shown.Files, cmp.Or(file.Name, file.ID))
	}
	for _, file := range m.Files {
		shown.Files = append(shown.Files, cmp.Or(file.Name, file.ID))
	}
	return shown
}

func (m Message) identity() string { return m.ID }

func (b *Bridge) transcriptSource(id string) source[transcript] {
	return source[transcript]{key: transcriptsKey + id, life: shortLife, next: func(ctx context.Context, have transcript) (transcript, bool, error) {
		if have.older == "" {
			latest, err := b.readAnyForm(ctx, id)
			if err != nil {
				return have, false, err
			}
			return transcript{
				Title: latest.Title, GizmoID: latest.GizmoID, Archived: latest.Archived,
				Messages: mapped(latest.Messages(), showMessage), older: latest.OlderCursor,
			}, latest.OlderCursor != "", nil
		}
		page, err := read(ctx, b, "read older messages", olderPage(id, have.older), chatgpt.ParseConversation)
		if err != nil {
			return have, false, err
		}
		if page.OlderCursor == have.older {
			return have, false, errSamePage
		}
		earlier := slices.DeleteFunc(mapped(page.Messages(), showMessage), func(m Message) bool { return indexOf(have.Messages, m.ID) >= 0 })
		have.Messages, have.older = append(earlier, have.Messages...), page.OlderCursor
		return have, have.older != "", nil
	}}
}

func olderPage(id, cursor string) SiteRequest {
	return SiteRequest{Path: "/conversations/" + id + "/messages?before=" + url.QueryEscape(cursor) + "&" + turnsPerPage}
}

// readAnyForm is readLatestPage for a reader who needs no other branch.
func (b *Bridge) readAnyForm(ctx context.Context, id string) (*chatgpt.Conversation, error) {
	if b.cache.treeMisses.Load() >= treeMissLimit {
		return b.readForm(ctx, id, pagedForm(id))
	}
	return b.readLatestPage(ctx, id)
}
