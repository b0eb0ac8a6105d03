package detach

import (
	"fmt"
	"slices"
	"strings"
)

// A Family is a process and the helpers that it starts from its own program, which may outlive it. Another
// program that it has opened, such as a viewer for a download, is not a member.
type Family struct {
	head    int
	program string
}

type process struct {
	pid     int
	program string
}

// FamilyOf must be called while the process runs. On Unix the family is known only if the process leads a
// group, as one from Start does; otherwise it is empty.
func FamilyOf(pid int) (Family, error) {
	group, err := groupOf(pid)
	if err != nil {
		return Family{}, fmt.Errorf("listing the helpers of process %d: %w", pid, err)
	}
	for _, p := range group {
		if p.pid == pid {
			return Family{head: pid, program: p.program}, nil
		}
	}
	return Family{}, nil
}

// Running reports whether any member has not ended, including those started since FamilyOf.
func (f Family) Running() (bool, error) {
	if f.program == "" {
		return false, nil
	}
	group, err := groupOf(f.head)
	if err != nil {
		return false, fmt.Errorf("listing the helpers of process %d: %w", f.head, err)
	}
	// On macOS the helpers of "Chromium" are called "Chromium Helper".
	return slices.ContainsFunc(group, func(p process) bool { return strings.HasPrefix(p.program, f.program) }), nil
}
