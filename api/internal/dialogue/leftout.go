package dialogue

import (
	"fmt"
	"slices"
	"strings"

	"chatgpt-web2api/internal/errcode"
)

// A client resends its history, so refusing a request for an old part would end
// that chat for good. Only the user's newest message is refused for its parts.

const maxWarnings = 20

// LeaveOut records a part that the site cannot take, and shows the model where it was.
func (m *Message) LeaveOut(what string, cause error) {
	m.Faults = append(m.Faults, cause)
	// An answer's text must stay as its caller got it, to be recognised.
	if m.Role != RoleAssistant {
		m.AddText(placeholder(what))
	}
}

// UnknownRole stands for a message that is left out because of its role.
func UnknownRole(param, role string) Message {
	return Message{Faults: []error{errcode.Invalid(param+".role", "%s has the role %.40q, which is not supported", param, role)}}
}

// RemoteURL is the fault of a file that is given by its address.
func RemoteURL(param string) error {
	return errcode.Invalid(param, "%s is a remote URL, which the daemon does not fetch; "+
		"send the bytes in the request, or upload them with POST /v1/files and give the file_id", param)
}

func placeholder(what string) string { return fmt.Sprintf("[Left out: %.300s]", what) }

// Warn adds a warning, unless the request has it already or has too many to read.
func (a *Ask) Warn(warning string) {
	switch {
	case len(a.Warnings) == maxWarnings:
		a.Warnings = append(a.Warnings, "further warnings are not shown")
	case len(a.Warnings) < maxWarnings && !slices.Contains(a.Warnings, warning):
		a.Warnings = append(a.Warnings, warning)
	}
}

// WarnLeftOut warns of something in the request that is not passed on.
func (a *Ask) WarnLeftOut(cause error) {
	// After the semicolon comes advice for a request that was refused.
	reason, _, _ := strings.Cut(cause.Error(), "; ")
	a.Warn("left out: " + reason)
}

// settleFaults refuses a request whose new part cannot be honoured, and warns of every other fault.
func (a *Ask) settleFaults() error {
	_, _, latest := a.divide()
	if at := newestOfUser(latest); at >= 0 && len(latest[at].Faults) > 0 {
		return latest[at].Faults[0]
	}
	for _, m := range slices.Backward(a.Messages) {
		if len(latest) > 0 || m.Role == RoleAssistant {
			break
		}
		if len(m.Faults) > 0 {
			return m.Faults[0]
		}
	}
	for _, m := range slices.Backward(a.Messages) {
		for _, fault := range m.Faults {
			a.WarnLeftOut(fault)
		}
	}
	return nil
}

// newestOfUser returns the place of the user's message that ends the request, or -1.
func newestOfUser(latest []Message) int {
	for at, m := range slices.Backward(latest) {
		if m.Role == RoleUser {
			return at
		} else if m.Role != RoleInstruction {
			break
		}
	}
	return -1
}

// typable replaces the one character that the site's editor cannot hold.
func typable(text string) string { return strings.ReplaceAll(text, "\x00", "\ufffd") }
