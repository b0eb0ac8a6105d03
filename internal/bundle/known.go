package bundle

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"chatgpt-web2api/internal/turn"
)

// Known is the files that a conversation was sent, by path.
type Known map[string]KnownFile

// KnownFile is the last version of a file that a conversation was sent.
type KnownFile struct {
	// Digest is empty if it is not certain which version the conversation has.
	Digest string `json:"digest,omitempty"`
	// Name is set for an attachment.
	Name string `json:"name,omitempty"`
	Base string `json:"base,omitempty"`
}

// KnownAfter takes a conversation's turns that may have been sent. Only a completed turn vouches
// for its files. Any other leaves them in doubt, and so does one whose prompt the user could edit.
func KnownAfter(turns []turn.Turn) Known {
	known := Known{}
	if slices.ContainsFunc(turns, func(t turn.Turn) bool { return t.Damaged }) {
		// It may have carried any version of any file.
		return known
	}
	for _, t := range slices.SortedStableFunc(slices.Values(turns), func(a, b turn.Turn) int { return sentAt(&a).Compare(sentAt(&b)) }) {
		certain := t.Status == turn.Completed && !t.SentByUser
		for _, upload := range t.Uploads {
			known.doubtName(upload.Name)
		}
		for _, name := range t.Carried.Removed {
			if file, found := known[name]; certain {
				delete(known, name)
			} else if found {
				known[name] = KnownFile{Base: file.Base}
			}
		}
		for _, carried := range t.Carried.Files {
			file := KnownFile{Name: carried.Name, Base: t.Carried.Base}
			if certain {
				file.Digest = carried.Digest
			}
			known[carried.Path] = file
		}
	}
	return known
}

func sentAt(t *turn.Turn) time.Time { return cmp.Or(t.Times.Sending, t.Times.Ended, t.Times.Created) }

// doubtName is for a new attachment, which the model may take for an earlier one with the same name.
func (k Known) doubtName(name string) {
	for at, file := range k {
		if file.Name != "" && strings.EqualFold(file.Name, name) {
			k[at] = KnownFile{Base: file.Base}
		}
	}
}

// WithoutDigests returns the same paths with no version, so that every file is sent again.
func (k Known) WithoutDigests() Known {
	doubted := Known{}
	for at, file := range k {
		doubted[at] = KnownFile{Base: file.Base}
	}
	return doubted
}

// removed lists the known files that the bundle's folders no longer hold. A file that was merely not chosen is not among them.
func (b *Bundle) removed(known Known) (gone []string) {
	if len(known) == 0 {
		return nil
	}
	// Case is ignored, because some file systems ignore it.
	present, chosen := map[string]bool{}, map[string]bool{}
	for folder, names := range b.Folders {
		for _, name := range names {
			present[strings.ToLower(path.Join(folder, name))] = true
		}
	}
	for _, file := range b.Files {
		chosen[file.Path] = true
	}
	for _, name := range slices.Sorted(maps.Keys(known)) {
		for at := origin(known[name].Base, name); !chosen[name] && at != path.Dir(at); at = path.Dir(at) {
			if _, wasRead := b.Folders[path.Dir(at)]; wasRead {
				if !present[strings.ToLower(at)] {
					gone = append(gone, name)
				}
				break
			}
		}
	}
	return gone
}
