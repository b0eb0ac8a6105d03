//go:build unix

package detach_test

import (
	"bytes"
	"os/exec"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"

	"chatgpt-web2api/internal/detach"
)

func TestTheChildLeadsItsOwnSessionAndLeavesNoZombie(t *testing.T) {
	pid, err := detach.Start(exec.Command("sleep", "60"))
	if err != nil {
		t.Fatal(err)
	}
	if session, err := unix.Getsid(pid); err != nil || session != pid {
		t.Errorf("process %d is in session %d: %v", pid, session, err)
	}
	if err := unix.Kill(pid, unix.SIGKILL); err != nil {
		t.Fatal(err)
	}
	// A zombie still answers signal 0.
	await(t, "the child is reaped", func() bool { return unix.Kill(pid, 0) != nil })
}

func TestAProcessStopsRunningBeforeItIsReaped(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux shows its zombies")
	}
	cmd := exec.Command("sleep", "60")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	pid := cmd.Process.Pid
	if !detach.Running(pid) {
		t.Error("a live process does not run")
	}
	if err := cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	await(t, "the zombie does not run", func() bool { return !detach.Running(pid) })
	_ = cmd.Wait() // "killed" is expected
	if detach.Running(pid) || detach.Running(0) {
		t.Error("an id that no process has runs")
	}
}

func TestAPipeIsRefused(t *testing.T) {
	cmd := exec.Command("true")
	cmd.Stdout = new(bytes.Buffer)
	if _, err := detach.Start(cmd); err == nil {
		t.Error("started with a pipe")
	}
}
