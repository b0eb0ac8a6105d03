package bridge

import (
	"fmt"
	"os"
	"slices"

	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/version"
)

// contractVersion changes only if a tool or a route stops meaning what it did.
const contractVersion = "1"

// The program is looked at as it starts: later, its path may hold another.
var (
	programPath, programErr = os.Executable()
	startupProgram          = programFingerprint()
)

// Account says who is signed in.
type Account struct {
	User      string `json:"user"`
	Connected bool   `json:"connected"`
}

// Account reports on the sign-in without touching the browser.
func (b *Bridge) Account() Account {
	status := b.browser.Status()
	return Account{User: status.User, Connected: status.Problem == nil}
}

// Runtime describes the running daemon, in the Python tool's fields.
type Runtime struct {
	PackageVersion     string   `json:"package_version"`
	ContractVersion    string   `json:"contract_version"`
	PID                int      `json:"pid"`
	StartedAt          *float64 `json:"started_at"`
	StartupFingerprint string   `json:"startup_source_fingerprint"`
	DiskFingerprint    string   `json:"disk_source_fingerprint" jsonschema:"Empty when the program's file is gone"`
	RestartRequired    bool     `json:"restart_required" jsonschema:"The program's file has been replaced since the daemon started"`
	Capabilities       []string `json:"capabilities" jsonschema:"read, and those of send, write, destructive and require_confirm that are on"`
}

// Runtime reports which build is running, and what it may do.
func (b *Bridge) Runtime() Runtime {
	onDisk := programFingerprint()
	info := Runtime{
		PackageVersion: version.Number, ContractVersion: contractVersion, PID: os.Getpid(), StartedAt: epoch(b.usage.startedAt),
		StartupFingerprint: startupProgram, DiskFingerprint: onDisk, RestartRequired: onDisk != "" && onDisk != startupProgram,
	}
	for name, on := range map[string]bool{
		"read": true, "send": !b.config.ReadOnly, "write": b.MayWrite() == nil, "destructive": b.MayDestroy() == nil, "require_confirm": b.config.RequireConfirm,
	} {
		if on {
			info.Capabilities = append(info.Capabilities, name)
		}
	}
	slices.Sort(info.Capabilities)
	return info
}

// programFingerprint goes by size and time, since hashing the file would slow every start.
func programFingerprint() string {
	info, err := os.Stat(programPath)
	if programErr != nil || err != nil {
		return ""
	}
	return digest(fmt.Sprint(info.Size(), info.ModTime().UnixNano()))
}

// ModelVerified reports whether the gate held the turn to a chosen model, and the site kept to it.
func (b *Bridge) ModelVerified(turn *Turn) bool {
	return turn.Status == Completed && b.unalias(turn.Options.Model) != AutoModel && b.config.SendGate == config.GateEnforce &&
		turn.Answer.Model != "" && turn.Answer.Swap == ""
}
