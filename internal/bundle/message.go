package bundle

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"chatgpt-web2api/internal/turn"
)

const (
	// The site has refused a prompt of 200,000 characters, and typing gets slow long before that.
	maxInlineBytes = 60_000
	// PackedName is the name of the attachment that holds the text files, when they are not typed.
	PackedName = "bundled-files.txt"
)

// Message is what a bundle adds to one prompt.
type Message struct {
	// Typed follows the caller's words.
	Typed string
	// Packed is the content of the attachment PackedName, or empty if there is none.
	Packed   string
	Attached []File
	Carried  turn.Carried
}

// Message leaves out the files that the conversation has already, and names those that are gone.
func (b *Bundle) Message(known Known) Message {
	m := Message{Carried: turn.Carried{Base: b.Base, Removed: b.removed(known)}}
	var texts []File
	var notes []string
	replaces := false
	for _, file := range b.Files {
		digest := file.digest()
		earlier, seen := known[file.Path]
		switch {
		case file.Path == "":
			m.Attached = append(m.Attached, file)
			continue
		case earlier.Digest == digest:
			m.Carried.Unchanged++
			continue
		case file.attached():
			m.Attached = append(m.Attached, file)
		default:
			texts = append(texts, file)
		}
		replaces = replaces || seen
		m.Carried.Files = append(m.Carried.Files, turn.CarriedFile{Path: file.Path, Name: file.Name, Digest: digest})
	}
	if replaces {
		notes = append(notes, "A file in this message replaces its earlier version in this conversation.")
	}
	if count := m.Carried.Unchanged; count > 0 {
		notes = append(notes, fmt.Sprintf("Files that are unchanged since earlier in this conversation are not repeated (%d).", count))
	}
	if len(m.Carried.Removed) > 0 {
		notes = append(notes, "These files have been removed: "+quotedList(m.Carried.Removed)+".")
	}
	notes = append(notes, b.attachmentNotes(m.Attached)...)
	switch packed := pack(texts); {
	case packed == "":
	case len(packed) <= maxInlineBytes && !strings.ContainsFunc(packed, editorMayChange):
		notes = append(notes, strings.TrimSuffix(packed, "\n"))
	default:
		m.Packed = packed
		notes = append(notes, "The attachment "+PackedName+" holds the text files, each under its path. Read all of it.")
	}
	if len(notes) > 0 {
		m.Typed = "\n\n" + strings.Join(notes, "\n\n")
	}
	return m
}

// attachmentNotes gives the paths that the attachments' names have lost, if there are packed files that may refer to them, or a name was changed.
func (b *Bundle) attachmentNotes(attached []File) (notes []string) {
	hasTexts := slices.ContainsFunc(b.Files, func(f File) bool { return !f.attached() })
	for _, file := range attached {
		renamed := strings.Contains(file.Path, "/") && file.Name == flatName(file.Path)
		if file.Path != "" && file.Name != "" && file.Name != file.Path && (hasTexts || renamed) {
			notes = append(notes, fmt.Sprintf("The attachment %q is the file %q.", file.Name, file.Path))
		}
	}
	return notes
}

func quotedList(paths []string) string {
	quoted := make([]string, len(paths))
	for i, path := range paths {
		quoted[i] = strconv.Quote(path)
	}
	return strings.Join(quoted, ", ")
}

// editorMayChange finds the characters, such as a carriage return, that only an attachment keeps exactly.
func editorMayChange(r rune) bool {
	return r != '\n' && r != '\t' && r != ' ' && (unicode.IsControl(r) || unicode.Is(unicode.Cf, r) || unicode.IsSpace(r))
}

// pack puts each text between two tags that occur in none of them. One line break is added before the closing tag.
func pack(texts []File) string {
	if len(texts) == 0 {
		return ""
	}
	tag := unusedTag(texts)
	var packed strings.Builder
	size := 0
	for _, file := range texts {
		size += len(file.Text) + len(file.Path) + 4*len(tag)
	}
	packed.Grow(size)
	fmt.Fprintf(&packed, "Each file is between its own pair of %s tags.\n", tag)
	for _, file := range texts {
		fmt.Fprintf(&packed, "\n<%s path=%q>\n%s\n</%[1]s>\n", tag, file.Path, file.Text)
	}
	return packed.String()
}

// unusedTag derives the tag from the texts, so that the same files always give the same message.
func unusedTag(texts []File) string {
	var digests []string
	for _, file := range texts {
		digests = append(digests, file.digest())
	}
	for seed := turn.Digest(digests...); ; seed = turn.Digest(seed) {
		tag := "file-" + seed[:6]
		if !slices.ContainsFunc(texts, func(f File) bool { return strings.Contains(f.Text, tag) || strings.Contains(f.Path, tag) }) {
			return tag
		}
	}
}
