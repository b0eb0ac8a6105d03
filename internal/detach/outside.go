package detach

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime/debug"
	"strconv"
	"strings"
)

// outputVariable names the file that a process from StartSelf must open as its output.
const outputVariable = "CHATGPT_WEB2API_OUTPUT"

//go:embed outside.ps1
var outsideScript string

// Process is a process from StartSelf.
type Process struct {
	// Exited is closed if the process ends while this one lives.
	Exited <-chan struct{}
	// Confined says why the process may end together with the program that started us. It is usually nil.
	Confined error
}

// StartSelf is Start for a program that calls OpenOutput, with its output appended to a file. On Windows it also
// leaves a job object that does not allow that, such as the one in which an MCP client runs its servers.
func StartSelf(ctx context.Context, program string, args []string, outputPath string) (Process, error) {
	output, err := os.OpenFile(outputPath, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return Process{}, err
	}
	defer output.Close()
	cmd := exec.Command(program, args...)
	var started Process
	if started.Exited, started.Confined = startOutsideJob(ctx, cmd, outputPath); started.Exited != nil {
		return started, nil
	}
	cmd.Stdout, cmd.Stderr = output, output
	_, started.Exited, err = Watch(cmd)
	return started, err
}

// OpenOutput redirects this process's output, if StartSelf could not do that itself.
func OpenOutput() error {
	path := os.Getenv(outputVariable)
	if path == "" {
		return nil
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	os.Stdout, os.Stderr = file, file
	return errors.Join(os.Unsetenv(outputVariable), debug.SetCrashOutput(file, debug.CrashOptions{}))
}

// createThroughWMI has a Windows service create the process, which is then not our child. It takes a command
// that runs PowerShell. Values go in as variables, so that none of them can become part of the script.
func createThroughWMI(powerShell *exec.Cmd, commandLine, outputPath string) (pid int, err error) {
	folder, err := os.Getwd()
	if err != nil {
		return 0, err
	}
	powerShell.Args = append(powerShell.Args, "-NoProfile", "-NonInteractive", "-Command", outsideScript)
	powerShell.Env = append(os.Environ(), "DETACH_COMMAND_LINE="+commandLine, "DETACH_FOLDER="+folder, outputVariable+"="+outputPath)
	var failure bytes.Buffer
	powerShell.Stderr = &failure
	output, err := powerShell.Output()
	if err != nil {
		return 0, fmt.Errorf("starting it through WMI failed: %w: %.200s", err, strings.Join(strings.Fields(failure.String()), " "))
	}
	if pid, err = strconv.Atoi(string(bytes.TrimSpace(output))); err != nil {
		return 0, errors.New("starting it through WMI gave no process id")
	}
	return pid, nil
}
