package detach

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

const (
	detached   = windows.DETACHED_PROCESS | windows.CREATE_NEW_PROCESS_GROUP
	wmiTimeout = 20 * time.Second
)

var isProcessInJob = windows.NewLazySystemDLL("kernel32.dll").NewProc("IsProcessInJob")

func attributes() *syscall.SysProcAttr {
	flags, _ := breakaway()
	return &syscall.SysProcAttr{CreationFlags: detached | flags}
}

// breakaway returns the flags with which a child leaves as many of our jobs as it may, and whether it then is in none.
// Terminals and MCP clients put us in a job object, and end its members when they exit. Jobs can be nested and
// Windows describes only the innermost, so this tries the flags on a process that never runs.
var breakaway = sync.OnceValues(func() (flags uint32, free bool) {
	self, err := os.Executable()
	if err != nil || !inJob(os.Getpid()) {
		return 0, true
	}
	// A job that forbids leaving makes the first start fail.
	for _, flags := range []uint32{windows.CREATE_BREAKAWAY_FROM_JOB, 0} {
		probe := exec.Command(self)
		probe.SysProcAttr = &syscall.SysProcAttr{CreationFlags: detached | windows.CREATE_SUSPENDED | flags}
		if probe.Start() == nil {
			free = !inJob(probe.Process.Pid)
			if probe.Process.Kill() == nil {
				_ = probe.Wait() // "killed" is expected
			}
			return flags, free
		}
	}
	return 0, false
})

// inJob is also true if Windows does not say.
func inJob(pid int) bool {
	process, err := windows.OpenProcess(windows.PROCESS_QUERY_INFORMATION, false, uint32(pid))
	if err != nil {
		return true
	}
	defer func() { _ = windows.CloseHandle(process) }() // it was only read
	var member int32
	known, _, _ := isProcessInJob.Call(uintptr(process), 0, uintptr(unsafe.Pointer(&member)))
	return known == 0 || member != 0
}

// startOutsideJob starts cmd through WMI if an ordinary child would stay in a job. Otherwise it returns nil, nil.
func startOutsideJob(ctx context.Context, cmd *exec.Cmd, outputPath string) (exited <-chan struct{}, err error) {
	if _, free := breakaway(); free || cmd.Err != nil {
		return nil, nil
	}
	system, err := windows.GetSystemDirectory()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, wmiTimeout)
	defer cancel()
	powerShell := exec.CommandContext(ctx, filepath.Join(system, `WindowsPowerShell\v1.0\powershell.exe`))
	powerShell.SysProcAttr, powerShell.WaitDelay = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}, time.Second
	pid, err := createThroughWMI(powerShell, windows.ComposeCommandLine(append([]string{cmd.Path}, cmd.Args[1:]...)), outputPath)
	if err != nil {
		return nil, err
	}
	done := make(chan struct{})
	// As with reap, nothing waits for this. Both calls fail only if the process has already ended.
	go func() {
		defer close(done)
		if process, err := os.FindProcess(pid); err == nil {
			_, _ = process.Wait()
		}
	}()
	return done, nil
}

// Running reports whether a process of this user has the id and has not ended.
func Running(pid int) bool {
	process, err := windows.OpenProcess(windows.SYNCHRONIZE, false, uint32(pid))
	if err != nil {
		return false
	}
	defer func() { _ = windows.CloseHandle(process) }() // it was only waited on
	state, err := windows.WaitForSingleObject(process, 0)
	return err == nil && state == uint32(windows.WAIT_TIMEOUT)
}
