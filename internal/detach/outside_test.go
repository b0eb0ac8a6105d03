//go:build unix

package detach

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestWMIGetsTheCommandAndTheVariablesAsText(t *testing.T) {
	if _, err := exec.LookPath("pwsh"); testing.Short() || err != nil && os.Getenv("CI") == "" {
		t.Skip("this needs pwsh, which scripts/test installs")
	}
	if strings.Contains(outsideScript, `"`) {
		t.Error("the script has a double quote, which Windows PowerShell would remove")
	}
	folder, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	saved := filepath.Join(t.TempDir(), "request.json")
	for name, value := range map[string]string{
		"PSModulePath": filepath.Join(folder, "testdata"), "MOCK_REQUEST": saved, "MOCK_RESULT": "0", "W2A_STATE_DIR": "状态 $(x)",
		"HOME": t.TempDir(), "POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off",
	} {
		t.Setenv(name, value)
	}
	const commandLine = `"C:\程序 文件\a.exe" start "--config=it's; $(exit 3)"`
	if pid, err := createThroughWMI(exec.Command("pwsh"), commandLine, `C:\日志.log`); pid != 4321 || err != nil {
		t.Fatalf("got %d, %v", pid, err)
	}
	var request struct {
		Method, CommandLine, CurrentDirectory string
		ProcessStartupInformation             struct{ EnvironmentVariables []string }
	}
	if data, err := os.ReadFile(saved); err != nil || json.Unmarshal(data, &request) != nil {
		t.Fatalf("the request is %q: %v", data, err)
	}
	if request.Method != "Win32_Process.Create" || request.CommandLine != commandLine || request.CurrentDirectory != folder {
		t.Errorf("got %s of %s in %s", request.Method, request.CommandLine, request.CurrentDirectory)
	}
	for _, variable := range []string{"W2A_STATE_DIR=状态 $(x)", outputVariable + `=C:\日志.log`} {
		if !slices.Contains(request.ProcessStartupInformation.EnvironmentVariables, variable) {
			t.Errorf("the process does not get %s", variable)
		}
	}

	t.Setenv("MOCK_RESULT", "2")
	if _, err := createThroughWMI(exec.Command("pwsh"), commandLine, ""); err == nil || !strings.Contains(err.Error(), "returned 2") {
		t.Errorf("a refusal gives %v", err)
	}
}

func TestAProcessOpensItsOwnOutputAndWritesACrashThere(t *testing.T) {
	if os.Getenv(outputVariable) != "" {
		fmt.Fprintln(os.Stderr, "opened:", OpenOutput())
		fmt.Fprintln(os.Stderr, "a log line")
		panic("a crash")
	}
	path := filepath.Join(t.TempDir(), "daemon.log")
	child := exec.Command(os.Args[0], "-test.run="+t.Name())
	child.Env = append(os.Environ(), outputVariable+"="+path)
	failure := child.Run()
	if log, err := os.ReadFile(path); failure == nil || !strings.Contains(string(log), "a log line") || !strings.Contains(string(log), "panic: a crash") {
		t.Errorf("the process ended with %v, and the log is %q (%v)", failure, log, err)
	}
}
