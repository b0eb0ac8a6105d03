package mirrordb

import (
	"database/sql"
	"encoding/json"
	"errors"
	"reflect"

	"chatgpt-web2api/internal/chatgpt"
)

// details is the stored form of a message's fields that have no column. Only add to it.
type details struct {
	Status      string       `json:"status,omitempty"`
	Model       string       `json:"model,omitempty"`
	Unfinished  bool         `json:"unfinished,omitempty"`
	Warning     string       `json:"warning,omitempty"`
	Files       []fileRef    `json:"files,omitempty"`
	Attachments []attachment `json:"attachments,omitempty"`
}

type fileRef struct {
	ID          string `json:"id,omitempty"`
	SandboxPath string `json:"sandbox_path,omitempty"`
	Name        string `json:"name,omitempty"`
	MessageID   string `json:"message_id,omitempty"`
	Size        int64  `json:"size,omitempty"`
}

type attachment struct {
	ID       string `json:"id,omitempty"`
	Name     string `json:"name,omitempty"`
	MimeType string `json:"mime_type,omitempty"`
	Size     int64  `json:"size,omitempty"`
	BigPaste bool   `json:"big_paste,omitempty"`
}

func scanMessage(rows *sql.Rows, m *chatgpt.Message) error {
	var created int64
	var encoded []byte
	var d details
	if err := rows.Scan(&m.ID, &m.Role, &created, &encoded, &m.Text); err != nil {
		return err
	}
	err := json.Unmarshal(encoded, &d)
	m.Created, m.Status, m.Model, m.Finished, m.Warning = moment(created), d.Status, d.Model, !d.Unfinished, d.Warning
	for _, file := range d.Files {
		m.Files = append(m.Files, chatgpt.FileRef(file))
	}
	for _, file := range d.Attachments {
		m.Attachments = append(m.Attachments, chatgpt.Attachment(file))
	}
	return err
}

func (t *tx) messages(seq int64) ([]chatgpt.Message, error) {
	return collect(t, scanMessage, "SELECT id, role, created, details, text FROM messages WHERE conversation = ? ORDER BY position", seq)
}

func sameMessage(a, b chatgpt.Message) bool { return reflect.DeepEqual(a, b) }

// saveMessages replaces the conversation's messages from a position on.
func (t *tx) saveMessages(row stored, messages []chatgpt.Message, from int) (err error) {
	if err := t.exec("DELETE FROM messages WHERE conversation = ? AND position >= ?", row.seq, from); err != nil {
		return err
	}
	insert, err := t.sql.Prepare("INSERT INTO messages VALUES (?, ?, ?, ?, ?, ?, ?)")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, insert.Close()) }()
	for position := from; position < len(messages); position++ {
		m := messages[position]
		d := details{Status: m.Status, Model: m.Model, Unfinished: !m.Finished, Warning: m.Warning}
		var used []string
		for _, file := range m.Files {
			d.Files, used = append(d.Files, fileRef(file)), append(used, file.ID)
		}
		for _, file := range m.Attachments {
			d.Attachments, used = append(d.Attachments, attachment(file)), append(used, file.ID)
		}
		encoded, err := json.Marshal(d)
		if err != nil {
			return err
		}
		if _, err := insert.Exec(row.seq, position, m.ID, m.Role, micros(m.Created), string(encoded), m.Text); err != nil {
			return err
		}
		if err := t.noteUses(row.ID, used...); err != nil {
			return err
		}
	}
	return nil
}
