package turn

import (
	"path"
	"slices"
	"strings"
	"time"
)

// IsNamed reports whether a name is the file's, or what the site makes of a
// repeated one: report(1).md for report.md.
func (f File) IsNamed(name string) bool {
	return name == f.Name || strings.HasPrefix(name, strings.TrimSuffix(f.Name, path.Ext(f.Name))+"(")
}

// File is a file that the daemon keeps: a caller's, or one that an answer made.
type File struct {
	ID   string `json:"id,omitempty"`
	Name string `json:"name"`
	Type string `json:"mime_type,omitempty"`
	Size int64  `json:"size,omitempty"`
	URL  string `json:"url,omitempty" jsonschema:"Serves the file's bytes"`
	// Error is set, in place of ID and URL, for a file that could not be fetched.
	Error   string    `json:"error,omitempty" jsonschema:"Why the file could not be fetched"`
	Created time.Time `json:"created,omitzero"`
	// Purpose is set for a batch's input and results.
	Purpose string `json:"-"`
}

// PictureTypes are the pictures that the site's models can see.
var PictureTypes = []string{"image/png", "image/jpeg", "image/gif", "image/webp"}

// IsPicture reports whether the file is an image that any client can show.
func (f File) IsPicture() bool { return slices.Contains(PictureTypes, f.Type) }

func (f File) Failed() bool { return f.ID == "" }
