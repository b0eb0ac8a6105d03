// Package detach starts processes that outlive this one, and tells whether they still run.
package detach

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// Start runs cmd detached from our terminal, so that neither our exit nor a Ctrl-C reaches it. Its standard
// streams must be files or nil. The caller must not use cmd afterwards.
func Start(cmd *exec.Cmd) (pid int, err error) {
	pid, _, err = Watch(cmd)
	return pid, err
}

// Watch is Start, with a channel that is closed if the process ends while this one lives.
func Watch(cmd *exec.Cmd) (pid int, exited <-chan struct{}, err error) {
	for _, stream := range []any{cmd.Stdin, cmd.Stdout, cmd.Stderr} {
		if _, isFile := stream.(*os.File); stream != nil && !isFile {
			return 0, nil, errors.New("a detached process needs files for its streams: a pipe would break when we exit")
		}
	}
	cmd.SysProcAttr = attributes()
	if err := cmd.Start(); err != nil {
		return 0, nil, fmt.Errorf("starting %s: %w", cmd.Path, err)
	}
	pid = cmd.Process.Pid
	done := make(chan struct{})
	go reap(cmd, done)
	return pid, done, nil
}

// RootFolder is the root of path's drive. A long-lived process works there, because Windows cannot rename or
// delete a working folder, and other systems cannot unmount its disk.
func RootFolder(path string) string { return filepath.VolumeName(path) + string(filepath.Separator) }

// reap keeps the child from becoming a zombie. Nothing waits for it, since the child is meant to outlive us,
// and its exit status does not matter here.
func reap(cmd *exec.Cmd, done chan<- struct{}) {
	_ = cmd.Wait()
	close(done)
}
