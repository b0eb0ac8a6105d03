package turn

import "slices"

// Bundle stands for the local files that a caller chose for a prompt. Which of them are sent
// is decided last of all, so a request is the same whatever its conversation has by then.
type Bundle struct {
	// ID is the kept file that holds them.
	ID string `json:"-"`
	// Digest identifies their paths and contents.
	Digest string `json:"digest"`
	// Resend sends them all, even those that the conversation has already.
	Resend bool `json:"resend,omitempty"`
	// Attachments are the ids of those that are not packed, and Uploads is the most files that they can become.
	Attachments []string `json:"-"`
	Uploads     int      `json:"-"`
}

// StoredBundle is what a turn keeps of its request's Bundle.
type StoredBundle struct {
	ID          string   `json:"id"`
	Attachments []string `json:"attachments,omitempty"`
	Resend      bool     `json:"resend,omitempty"`
	// Typed counts the bytes at the end of the turn's Prompt that come from the bundle.
	Typed int `json:"typed,omitempty"`
}

// Carried is the part of a bundle that went with a prompt.
type Carried struct {
	// Base is the folder that the paths are relative to.
	Base      string        `json:"base,omitempty"`
	Files     []CarriedFile `json:"files,omitempty"`
	Unchanged int           `json:"unchanged,omitempty"`
	Removed   []string      `json:"removed,omitempty"`
}

// CarriedFile is one version of a file. Name is set for an attachment.
type CarriedFile struct {
	Path   string `json:"path"`
	Name   string `json:"name,omitempty"`
	Digest string `json:"digest"`
}

// FileIDs lists the kept files that the turn may need until it is sent.
func (t *Turn) FileIDs() []string {
	if t.Bundle.ID == "" {
		return t.Options.Files
	}
	return slices.Concat(t.Options.Files, t.Bundle.Attachments, []string{t.Bundle.ID})
}

// FileIDs lists the kept files that the request names.
func (r *Request) FileIDs() []string {
	if r.Bundle == nil {
		return r.Options.Files
	}
	return slices.Concat(r.Options.Files, r.Bundle.Attachments, []string{r.Bundle.ID})
}
