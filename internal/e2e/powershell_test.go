package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func needPowerShell(t *testing.T) {
	if _, err := exec.LookPath("pwsh"); err != nil && os.Getenv("CI") == "" {
		t.Skip("pwsh is not installed; scripts/test installs it")
	}
}

// powerShell runs scripts as a user of Chinese Windows would, and returns what each one shows.
func (r *rig) powerShell(legacy bool, scripts ...string) []string {
	r.t.Helper()
	folder := r.t.TempDir()
	check(r.t, os.Symlink(binDir, filepath.Join(folder, "bin")))
	for i, script := range scripts {
		check(r.t, os.WriteFile(filepath.Join(folder, fmt.Sprintf("%03d.ps1", i)), []byte(script), 0o600))
	}
	driver := filepath.Join(repoRoot, "internal/e2e/testdata/powershell.ps1")
	command := exec.Command("pwsh", "-NoProfile", "-NonInteractive", "-File", driver, "-Folder", folder, fmt.Sprintf("-Legacy:$%t", legacy))
	command.Dir = folder
	command.Env = append(r.command("").Env, "PATH="+binDir+":"+os.Getenv("PATH"), "NO_PROXY=127.0.0.1", "no_proxy=127.0.0.1",
		"POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off", "DOTNET_EnableDiagnostics=0")
	run := startJob(r.t, command)
	equal(r.t, "PowerShell's exit code", run.exitCode(), 0)
	return strings.Split(run.stdout.String(), "-- end of script --\n")[:len(scripts)]
}

var (
	powerShellBlock = regexp.MustCompile("(?s)```powershell\n(.*?)```")
	// Every prompt in an example is a quoted text that starts with Chinese.
	chinesePrompt = regexp.MustCompile(`'(\p{Han}[^'\n]*)'|"(\p{Han}[^"\n]*)"`)
)

func TestThePowerShellExamplesKeepChineseInBothDirections(t *testing.T) {
	needPowerShell(t)
	r := newRig(t, setup{})
	var scripts, sent []string
	pages := append(must(filepath.Glob(filepath.Join(repoRoot, "docs", "*.md"))), filepath.Join(repoRoot, "README.md"), filepath.Join(repoRoot, "examples", "README.md"))
	for _, page := range pages {
		blocks := powerShellBlock.FindAllStringSubmatch(string(must(os.ReadFile(page))), -1)
		if len(blocks) == 0 && (page == filepath.Join(repoRoot, "README.md") || strings.Contains(page, "quickstart")) {
			t.Errorf("%s has no PowerShell example", page)
		}
		for _, block := range blocks {
			script := strings.ReplaceAll(block[1], "http://127.0.0.1:8080", r.REST)
			if strings.Contains(strings.ReplaceAll(script, r.REST, ""), "://") || !chinesePrompt.MatchString(script) {
				t.Fatalf("an example in %s must send a Chinese prompt, and only to http://127.0.0.1:8080:\n%s", page, block[1])
			}
			scripts = append(scripts, script)
		}
	}
	// These are known to fail in 5.1, which shows that the imitation works.
	damaging := []string{
		`'你好' | chatgpt-web2api ask`,
		`Invoke-RestMethod ` + r.REST + `/v1/chat/completions -Method Post -Body '{"messages":[{"role":"user","content":"早上好"}]}'`,
		`chatgpt-web2api ask 'say"so"'`,
		`$answer = chatgpt-web2api ask 蓝色; $answer`,
	}

	for _, legacy := range []bool{false, true} {
		run := scripts
		if legacy {
			run = append(run, damaging...)
		}
		shown := r.powerShell(legacy, run...)
		for i, script := range scripts {
			for _, quoted := range chinesePrompt.FindAllStringSubmatch(script, -1) {
				sent = append(sent, quoted[1]+quoted[2])
				contains(t, shown[i], echo(quoted[1]+quoted[2])+"\n")
			}
		}
		if legacy {
			sent = append(sent, "??", "???", "sayso", "蓝色")
			contains(t, shown[len(shown)-1], echo("钃濊壊"))
		}
		r.sent(sent...)
	}
}
