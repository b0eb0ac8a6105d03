//go:build unix

package detach_test

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"chatgpt-web2api/internal/detach"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting until %s", what)
		}
	}
}

func pipe(t *testing.T) (read, write *os.File) {
	t.Helper()
	read, write, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = read.Close(), write.Close() }) // either may be closed already
	return read, write
}

// orphan has a shell start a child only after its family was taken, and then end. The child must print its id,
// and end with its descriptor 3, which release closes.
func orphan(t *testing.T, child string) (family detach.Family, pid int, release func() error) {
	t.Helper()
	shell := exec.Command("sh", "-c", "read -r go; "+child+" &")
	input, proceed := pipe(t)
	printed, output := pipe(t)
	lifeline, holder := pipe(t)
	shell.Stdin, shell.Stdout, shell.ExtraFiles = input, output, []*os.File{lifeline}
	head, exited, err := detach.Watch(shell)
	if err != nil {
		t.Fatal(err)
	}
	family = must(detach.FamilyOf(head))
	if !must(family.Running()) {
		t.Error("the family does not run while its head does")
	}
	must(proceed.WriteString("\n"))
	<-exited
	must(fmt.Fscan(printed, &pid))
	return family, pid, holder.Close
}

func TestAFamilyRunsUntilItsLastHelperEnds(t *testing.T) {
	family, _, release := orphan(t, `sh -c 'echo $$; read -r end <&3'`)
	if !must(family.Running()) {
		t.Error("a helper that was started late and outlives the head is missed")
	}
	if err := release(); err != nil {
		t.Fatal(err)
	}
	await(t, "the family has ended", func() bool { return !must(family.Running()) })
}

func TestAnotherProgramIsNoHelper(t *testing.T) {
	family, viewer, _ := orphan(t, `sh -c 'echo $$; exec cat <&3'`)
	await(t, "the family has ended", func() bool { return !must(family.Running()) })
	if !detach.Running(viewer) {
		t.Error("the other program has ended too, so this shows nothing")
	}
}

// A script may start two browsers in its own group, and closing one must not wait for the other.
func TestAProcessThatLeadsNoGroupHasNoFamily(t *testing.T) {
	start := func(group int) *exec.Cmd {
		cmd := exec.Command("sleep", "60")
		cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: group}
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() }) // "killed" is expected
		return cmd
	}
	second := start(start(0).Process.Pid)
	if must(must(detach.FamilyOf(second.Process.Pid)).Running()) {
		t.Error("its neighbour in the group is taken for its family")
	}
}
