package diag

import (
	"fmt"
	"os"
	"slices"

	"chatgpt-web2api/internal/turn"
	"chatgpt-web2api/internal/version"
	"chatgpt-web2api/internal/view"
)

// contractVersion changes only when the meaning of a tool or a route changes.
const contractVersion = "1"

// The executable is examined at startup, because an upgrade may replace the file later.
var (
	programPath, programErr = os.Executable()
	startupProgram          = programFingerprint()
)

// Account reports on the sign-in without touching the browser.
func (s *Service) Account() view.Account {
	status := s.browser.Status()
	return view.Account{User: status.User, Connected: status.Problem == nil}
}

// Runtime reports which build is running, and what it may do.
func (s *Service) Runtime() view.Runtime {
	onDisk := programFingerprint()
	info := view.Runtime{
		PackageVersion: version.Number, ContractVersion: contractVersion, PID: os.Getpid(), StartedAt: view.Epoch(s.startedAt),
		StartupFingerprint: startupProgram, DiskFingerprint: onDisk, RestartRequired: onDisk != "" && onDisk != startupProgram,
	}
	for name, on := range map[string]bool{
		"read": true, "send": !s.options.ReadOnly, "write": s.account.MayWrite() == nil, "destructive": s.account.MayDestroy() == nil, "require_confirm": s.options.RequireConfirm,
	} {
		if on {
			info.Capabilities = append(info.Capabilities, name)
		}
	}
	slices.Sort(info.Capabilities)
	return info
}

// programFingerprint uses the file's size and modification time, because hashing its content
// would slow every start.
func programFingerprint() string {
	info, err := os.Stat(programPath)
	if programErr != nil || err != nil {
		return ""
	}
	return turn.Digest(fmt.Sprint(info.Size(), info.ModTime().UnixNano()))
}
