package importer

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"regexp"
	"strings"

	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/mirror"
)

var (
	// assetName is file-<id>-<name>, or file-<id> with an extension.
	assetName   = regexp.MustCompile(`^(file[-_][0-9A-Za-z]+)(?:-(.*)|\..*)?$`)
	mediaFolder = regexp.MustCompile(`(^|/)(dalle-generations|textdocs|audio|user-[0-9A-Za-z]+)/[^/]+$`)
	// The system's own table differs between machines.
	extensions = map[string]string{
		"image/png": ".png", "image/jpeg": ".jpg", "image/webp": ".webp", "image/gif": ".gif",
		"audio/wave": ".wav", "audio/mpeg": ".mp3", "video/mp4": ".mp4", "application/pdf": ".pdf",
	}
)

// mention is what the export says about a file.
type mention struct {
	mirror.File
	inTemporary, inLasting bool
}

func (j *job) noteMentions(c mirror.Conversation) {
	note := func(id, name string) {
		m := j.mentions[id]
		m.Name, m.inTemporary, m.inLasting = cmp.Or(m.Name, name), m.inTemporary || c.Temporary, m.inLasting || !c.Temporary
		j.mentions[id] = m
	}
	for _, m := range c.Messages {
		for _, file := range m.Attachments {
			note(file.ID, file.Name)
		}
		for _, file := range m.Files {
			note(file.ID, file.Name)
		}
	}
}

// readNames adds the export's two lists of files to what the chats say. Neither list is complete.
func (j *job) readNames() {
	learn := func(file mirror.File) {
		m := j.mentions[file.ID]
		m.Name, m.MessageID = cmp.Or(m.Name, baseName(file.Name)), cmp.Or(m.MessageID, file.MessageID)
		m.ConversationID = cmp.Or(m.ConversationID, file.ConversationID, chatInPath(file.Name))
		j.mentions[file.ID] = m
	}
	for _, e := range j.export.others {
		var names map[string]string
		var library []struct {
			ID      string `json:"file_id"`
			Name    string `json:"file_name"`
			Chat    string `json:"origination_thread_id"`
			Message string `json:"origination_message_id"`
		}
		if into := map[string]any{namesName: &names, libraryName: &library}[e.base()]; into != nil {
			if err := e.decode(into); err != nil {
				j.problem("some files may lack their names, because %s cannot be read: %v", e.name, err)
			}
		}
		for stored, name := range names {
			learn(mirror.File{ID: strings.TrimSuffix(stored, ".dat"), Name: name})
		}
		for _, record := range library {
			learn(mirror.File{ID: record.ID, Name: record.Name, ConversationID: record.Chat, MessageID: record.Message})
		}
	}
}

func baseName(name string) string { return name[strings.LastIndexAny(name, `/\`)+1:] }

// chatInPath finds the id in <chat>/audio/<name>.
func chatInPath(name string) string {
	if chat := path.Base(path.Dir(path.Dir(name))); chatgpt.IsUUID(chat) {
		return strings.ToLower(chat)
	}
	return ""
}

// identify reports whether an entry is an attachment or a picture that is to be kept.
func (j *job) identify(e entry) (file mirror.File, keep bool) {
	id, name := strings.TrimSuffix(e.base(), ".dat"), strings.TrimSuffix(e.base(), ".dat")
	_, listed := j.mentions[id]
	switch match := assetName.FindStringSubmatch(e.base()); {
	case listed:
	case match != nil:
		id, name = match[1], cmp.Or(match[2], name)
	case e.base() == namesName || e.base() == libraryName || e.base() == manifestName:
		return file, false
	case mediaFolder.MatchString(e.name), portalFile.MatchString(e.name):
		// It has no id, so one is made that is the same in the zip and in a folder.
		id = fmt.Sprintf("%s %d", name, e.size)
	default:
		return file, false
	}
	m := j.mentions[id]
	m.ID, m.Name, m.ConversationID = id, cmp.Or(m.Name, name), cmp.Or(m.ConversationID, chatInPath(e.name))
	return m.File, m.inLasting || !m.inTemporary
}

func (j *job) putFiles(ctx context.Context) error {
	if j.NoFiles {
		return nil
	}
	j.readNames()
	var entries []entry
	var files []mirror.File
	seen := map[string]bool{}
	for _, e := range j.export.others {
		if file, keep := j.identify(e); keep && !seen[file.ID] {
			entries, files, seen[file.ID] = append(entries, e), append(files, file), true
		}
	}
	progress := Progress{"Copying files", 0, totalSize(entries)}
	for i, e := range entries {
		unreadable, err := j.putFile(ctx, e, files[i], progress)
		if unreadable != nil {
			j.problem("skipped the file %s (%.80q): %v", e.name, files[i].Name, unreadable)
			continue
		}
		if err == nil {
			_, err = j.store.File(ctx, files[i].ID)
		}
		if err == nil {
			j.result.Files++
		} else if !errors.Is(err, mirror.ErrNotHeld) {
			return err
		}
		progress.Done += e.size
	}
	return nil
}

func (j *job) putFile(ctx context.Context, e entry, file mirror.File, before Progress) (unreadable, err error) {
	content, err := e.open()
	if err != nil {
		return err, nil
	}
	defer content.Close()
	input := &meter{ctx: ctx, input: content, report: func(done int64) { j.Progress(Progress{before.Step, before.Done + done, before.Total}) }}
	buffered := bufio.NewReader(input)
	if path.Ext(file.Name) == "" {
		start, _ := buffered.Peek(512) // the meter keeps a failure
		file.Name += extensions[http.DetectContentType(start)]
	}
	if input.failure == nil {
		err = j.store.PutFile(ctx, file, buffered)
	}
	return input.failure, err
}
