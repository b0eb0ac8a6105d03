package mirrordb

import (
	"cmp"
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"chatgpt-web2api/internal/mirror"
	"chatgpt-web2api/internal/statedir"
)

const (
	fileColumns  = "id, name, size, path, made_in, message_id"
	maxNameBytes = 150
)

var (
	plainID = regexp.MustCompile(`^file[-_][0-9A-Za-z]{1,64}$`)
	// These cannot be in a name on Windows, or would mislead in a terminal.
	unsafeInName = regexp.MustCompile(`[<>:"/\\|?*\p{Cc}\p{Cf}]`)
	deviceName   = regexp.MustCompile(`(?i)^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\.|$)`)
)

// placeFor gives each file a folder of its own, in which it has its real name as far as every system allows.
func placeFor(file mirror.File) string {
	folder := file.ID
	if !plainID.MatchString(folder) {
		sum := sha256.Sum256([]byte(folder))
		folder = hex.EncodeToString(sum[:16])
	}
	name := unsafeInName.ReplaceAllString(strings.ToValidUTF8(file.Name, "_"), "_")
	if len(name) > maxNameBytes {
		extension := path.Ext(name[len(name)-16:])
		name = strings.ToValidUTF8(name[:maxNameBytes-len(extension)], "") + extension
	}
	if name = strings.TrimRight(name, ". "); deviceName.MatchString(name) {
		name = "_" + name
	}
	return folder + "/" + cmp.Or(name, folder)
}

// Scratch returns a folder for temporary files, which Delete removes too. It first removes what
// a killed import left there; Windows refuses that for a file that is still in use.
func (d *DB) Scratch() (string, error) {
	if err := statedir.MakePrivate(d.dir); err != nil {
		return "", err
	}
	folder := d.filePath("temporary")
	left, _ := os.ReadDir(folder) // there may be no folder yet
	for _, file := range left {
		_ = os.Remove(filepath.Join(folder, file.Name()))
	}
	return folder, os.MkdirAll(folder, 0o700)
}

func (d *DB) filePath(place string) string {
	return filepath.Join(d.path(filesName), filepath.FromSlash(place))
}

func (d *DB) scanFile(rows *sql.Rows, f *mirror.File) error {
	err := rows.Scan(&f.ID, &f.Name, &f.Size, &f.Path, &f.ConversationID, &f.MessageID)
	f.Path = d.filePath(f.Path)
	return err
}

// PutFile implements mirror.Store. The row is written after the content, so a listed file is whole.
func (d *DB) PutFile(ctx context.Context, file mirror.File, content io.Reader) error {
	return d.KeepOpen(ctx, func() error {
		if _, err := d.File(ctx, file.ID); !errors.Is(err, mirror.ErrNotHeld) {
			return err
		}
		unwanted, err := read(ctx, d, func(t *tx) (bool, error) { return t.isUnwanted(file) })
		if err != nil || unwanted {
			return err
		}
		place := placeFor(file)
		size, err := writeFile(d.filePath(place), content)
		if err != nil {
			return err
		}
		return d.transact(ctx, func(t *tx) error {
			if err := t.exec("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?)", file.ID, file.Name, size, place, file.ConversationID, file.MessageID); err != nil || file.ConversationID == "" {
				return err
			}
			return t.noteUses(file.ConversationID, file.ID)
		})
	})
}

// isUnwanted reports whether the file belongs only to chats that were removed.
func (t *tx) isUnwanted(file mirror.File) (unwanted bool, err error) {
	err = t.row(`SELECT coalesce(min(chat IN removed), 0) FROM
		(SELECT conversation_id AS chat FROM file_uses WHERE file_id = ?1 UNION SELECT ?2 WHERE ?2 != '')`, file.ID, file.ConversationID).Scan(&unwanted)
	return unwanted, err
}

func writeFile(path string, content io.Reader) (int64, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return 0, err
	}
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return 0, err
	}
	size, err := io.Copy(out, content)
	if err = errors.Join(err, out.Close()); err != nil {
		return 0, errors.Join(err, os.Remove(path))
	}
	return size, nil
}

// File implements mirror.Store. A file whose content is gone or cut short is not held.
func (d *DB) File(ctx context.Context, id string) (mirror.File, error) {
	found, err := d.filesWhere(ctx, "id = ?", id)
	if err != nil || len(found) == 0 {
		return mirror.File{}, cmp.Or(err, mirror.ErrNotHeld)
	}
	return found[0], nil
}

// Files implements mirror.Store.
func (d *DB) Files(ctx context.Context, conversationID string) ([]mirror.File, error) {
	return d.filesWhere(ctx, "id IN (SELECT file_id FROM file_uses WHERE conversation_id = ?)", conversationID)
}

func (d *DB) filesWhere(ctx context.Context, condition, value string) (whole []mirror.File, err error) {
	listed, err := read(ctx, d, func(t *tx) ([]mirror.File, error) {
		return collect(t, d.scanFile, "SELECT "+fileColumns+" FROM files WHERE "+condition+" ORDER BY id", value)
	})
	for _, file := range listed {
		if info, err := os.Stat(file.Path); err == nil && info.Size() == file.Size {
			whole = append(whole, file)
		}
	}
	return whole, err
}

func (t *tx) noteUses(conversationID string, fileIDs ...string) error {
	for _, id := range fileIDs {
		if err := t.exec("INSERT OR IGNORE INTO file_uses SELECT ?1, ?2 WHERE ?2 != ''", conversationID, id); err != nil {
			return err
		}
	}
	return nil
}

// removeFilesOf erases the files that no other chat uses. The uses stay, for isUnwanted.
func (d *DB) removeFilesOf(t *tx, conversationID string) error {
	places, err := collect(t, scanValue[string], `DELETE FROM files WHERE id IN (SELECT file_id FROM file_uses WHERE conversation_id = ?1)
		AND NOT EXISTS (SELECT 1 FROM file_uses WHERE file_id = files.id AND conversation_id != ?1 AND conversation_id NOT IN removed)
		RETURNING path`, conversationID)
	for _, place := range places {
		if folder := path.Dir(place); folder != "." && filepath.IsLocal(folder) {
			err = errors.Join(err, os.RemoveAll(d.filePath(folder)))
		}
	}
	return err
}
