package mirror

import (
	"cmp"
	"strings"
)

// Account identifies a user. Any field may be unknown.
type Account struct {
	// ID is the user's id, such as user-AbC1. An export has it, and so has the site's session.
	ID    string `json:"id,omitempty"`
	Email string `json:"email,omitempty"`
	// Workspace tells apart one user's personal and work chats. An export does not name it.
	Workspace string `json:"workspace,omitempty"`
}

func (a Account) String() string {
	name := cmp.Or(a.Email, a.ID, "an unknown user")
	if a.Workspace != "" {
		name += " in workspace " + a.Workspace
	}
	return name
}

// MayBe reports whether nothing shows the two to be different accounts. A user can change their
// email address, so a match of either the id or the address is enough.
func (a Account) MayBe(b Account) bool {
	if a.Workspace != "" && b.Workspace != "" && a.Workspace != b.Workspace {
		return false
	}
	ids, emails := a.ID != "" && b.ID != "", a.Email != "" && b.Email != ""
	return ids && a.ID == b.ID || emails && strings.EqualFold(a.Email, b.Email) || !ids && !emails
}
