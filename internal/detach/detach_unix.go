//go:build unix

package detach

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// A session of its own has no controlling terminal, and is outside our process group.
func attributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// Only Windows has job objects.
func startOutsideJob(context.Context, *exec.Cmd, string) (<-chan struct{}, error) { return nil, nil }

// Running reports whether a process of this user has the id and has not ended.
func Running(pid int) bool {
	if pid <= 0 || syscall.Kill(pid, 0) != nil {
		return false
	}
	// Kill also succeeds for a zombie, and a container's first process may never reap it.
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)) // only Linux has it
	return !bytes.Contains(status, []byte("\nState:\tZ"))
}
