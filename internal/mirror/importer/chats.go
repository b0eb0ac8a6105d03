package importer

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/mirror"
	"chatgpt-web2api/internal/plaintext"
)

var (
	// An id goes into links and file names.
	usableID = regexp.MustCompile(`^[\w-]{1,128}$`)
	// These find what names an item that may not be valid JSON.
	titleField = regexp.MustCompile(`"title"\s*:\s*("(?:[^"\\]|\\.)*")`)
	idField    = regexp.MustCompile(`"conversation_id"\s*:\s*"([\w-]{1,128})"`)
)

// batch is a run of the export's conversations.
type batch struct {
	chats   []mirror.Conversation
	skipped []string
	// damage has an error for each file that could not be read to its end.
	damage error
	bytes  int
	// done counts the bytes read of all files.
	done int64
}

// chatReader decodes while the batch before is being stored.
type chatReader struct {
	batch
	out chan<- batch
}

func readChats(ctx context.Context, files []entry, out chan<- batch) error {
	r := chatReader{out: out}
	for _, file := range files {
		if err := r.readFile(ctx, file); ctx.Err() != nil {
			return ctx.Err()
		} else if errors.Is(err, errNotJSON) {
			r.damage = errors.Join(r.damage, badInput("%s is not a ChatGPT export: %w", file.name, err))
		} else if err != nil {
			r.damage = errors.Join(r.damage, damaged(file, err))
		}
	}
	return r.send(ctx)
}

func (r *chatReader) send(ctx context.Context) error {
	select {
	case r.out <- r.batch:
		r.batch = batch{done: r.done}
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (r *chatReader) readFile(ctx context.Context, file entry) error {
	content, err := file.open()
	if err != nil {
		return err
	}
	defer content.Close()
	before := r.done
	input := &meter{ctx: ctx, input: content, report: func(done int64) { r.done = before + done }}
	items := splitter{input: bufio.NewReaderSize(plaintext.NewReader(input), 64<<10), maxBytes: maxItemBytes}
	for n := 1; ; n++ {
		if err := items.next(); errors.Is(err, io.EOF) {
			return nil
		} else if errors.Is(err, errNotJSON) && n > 1 {
			return fmt.Errorf("the JSON is invalid after item %d", n-1)
		} else if err != nil {
			return err
		}
		if c, err := decode(items.item, items.flaw); err != nil {
			r.skipped = append(r.skipped, fmt.Sprintf("item %d of %s%s: %v", n, file.name, describe(items.item), err))
		} else {
			r.chats, r.bytes = append(r.chats, c), r.bytes+len(items.item)
		}
		if r.bytes >= batchBytes || len(r.chats) >= batchChats || len(r.skipped) >= maxNamed {
			if err := r.send(ctx); err != nil {
				return err
			}
		}
	}
}

func decode(item []byte, flaw error) (none mirror.Conversation, _ error) {
	if flaw != nil {
		return none, flaw
	}
	if !utf8.Valid(item) {
		return none, errors.New("it is not in UTF-8")
	}
	c, err := chatgpt.ParseExported(item)
	switch {
	case err != nil && !json.Valid(item):
		return none, errors.New("it is not valid JSON")
	case err != nil || !bytes.Contains(item, []byte(`"mapping"`)):
		return none, errors.New("it has no mapping of messages")
	case !usableID.MatchString(c.ID):
		return none, errors.New("it has no valid id")
	}
	chat := mirror.Copy(c, mirror.FromImport, time.Time{})
	if chatgpt.IsUUID(chat.ID) {
		chat.ID = strings.ToLower(chat.ID)
	}
	// The messages stand in for a chat's missing times.
	for _, m := range chat.Messages {
		if c.Created.IsZero() && !m.Created.IsZero() && (chat.Created.IsZero() || m.Created.Before(chat.Created)) {
			chat.Created = m.Created
		}
		if c.Updated.IsZero() && m.Created.After(chat.Updated) {
			chat.Updated = m.Created
		}
	}
	return chat, nil
}

// describe gives an item's title and id, as far as they can be found.
func describe(item []byte) string {
	// A message can have a title too, so the chat's own fields come first.
	var fields struct {
		Title string `json:"title"`
		ID    string `json:"id"`
	}
	if json.Unmarshal(item, &fields) != nil {
		item = item[:min(len(item), 1<<20)]
		if match := titleField.FindSubmatch(item); match != nil && fields.Title == "" {
			_ = json.Unmarshal(match[1], &fields.Title) // it then goes without a title
		}
		if match := idField.FindSubmatch(item); match != nil && fields.ID == "" {
			fields.ID = string(match[1])
		}
	}
	var names []string
	if fields.Title != "" {
		names = append(names, fmt.Sprintf("%.80q", fields.Title))
	}
	if usableID.MatchString(fields.ID) {
		names = append(names, fields.ID)
	}
	if names == nil {
		return ""
	}
	return " (" + strings.Join(names, ", ") + ")"
}
