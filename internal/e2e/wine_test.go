package e2e

import (
	"encoding/json"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	mcpclient "github.com/mark3labs/mcp-go/client"
)

// windows runs the Windows build under Wine, on a rig's site and browser. scripts/test-windows prepares it.
type windows struct {
	*rig
	bin string
	// home is the Windows user's folder as Windows names it, and homeHere is the same folder as Linux does.
	home, homeHere string
}

func newWindows(t *testing.T) *windows {
	bin := os.Getenv("W2A_TEST_WINDOWS_BIN")
	if bin == "" {
		t.Skip("run scripts/test-windows")
	}
	w := &windows{rig: newRig(t, setup{stopped: true}), bin: bin}
	// Debian's Wine finds its server through TMPDIR, which TestMain has changed. A second server would see a stale registry.
	w.env = append(w.env, "TMPDIR="+filepath.Dir(scratchDir))
	w.home = strings.TrimSpace(w.run("cmd", "/c", "echo", "%USERPROFILE%").want(0).text)
	w.homeHere = onDriveC(w.home)
	state := "状态 " + t.Name()
	w.stateDir = filepath.Join(w.homeHere, state)
	w.env = append(w.env, `W2A_STATE_DIR=~\`+state)
	t.Cleanup(func() { w.cli("stop").want(0) })
	return w
}

func onDriveC(path string) string {
	return filepath.Join(os.Getenv("WINEPREFIX"), "drive_c", strings.ReplaceAll(strings.TrimPrefix(path, "C:"), `\`, "/"))
}

// exe is a built program's path as Windows names it.
func (w *windows) exe(name string) string {
	return "Z:" + strings.ReplaceAll(filepath.Join(w.bin, name+".exe"), "/", `\`)
}

func (w *windows) wine(words ...string) *exec.Cmd {
	command := exec.Command("wine", words...)
	command.Env, command.Dir = w.command("").Env, w.t.TempDir()
	return command
}

func (w *windows) run(words ...string) reply { return w.runWithInput("", words...) }

// runWithInput uses files, because a daemon that a command starts may keep a pipe open.
func (w *windows) runWithInput(input string, words ...string) reply {
	w.t.Helper()
	command := w.wine(words...)
	stdout, stderr := must(os.CreateTemp(command.Dir, "")), must(os.CreateTemp(command.Dir, ""))
	defer stdout.Close()
	defer stderr.Close()
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(input), stdout, stderr
	if err := receive(w.t, strings.Join(words, " "), later(command.Run)); command.ProcessState == nil {
		w.t.Fatal(err)
	}
	printed := must(os.ReadFile(stdout.Name()))
	result := reply{t: w.t, status: command.ProcessState.ExitCode(), text: string(printed) + string(must(os.ReadFile(stderr.Name())))}
	_ = json.Unmarshal(printed, &result.value) // not all output is JSON
	return result
}

func (w *windows) cli(args ...string) reply {
	w.t.Helper()
	return w.run(append([]string{w.exe("chatgpt-web2api")}, args...)...)
}

func TestWineAskExportRelayAndRestart(t *testing.T) {
	w := newWindows(t)
	w.cli("ensure", "--json").want(0).says(`\u72b6\u6001 `)
	w.adoptDetached()
	w.cli("doctor", "--json").want(0).says(`\u72b6\u6001 `)

	equal(t, "the answer", w.cli("ask", `你好，"世界"`).want(0).text, echo(`你好，"世界"`)+"\n")
	check(t, os.WriteFile(filepath.Join(w.homeHere, "问题.txt"), []byte("\xff\xfe\x29\x59\x7a\x7a\r\x00\n\x00"), 0o600))
	w.cli("ask", "--continue", "--prompt-file", `~\问题.txt`, "--out", `~\回答.md`).want(0)
	equal(t, "the answer's file", string(must(os.ReadFile(filepath.Join(w.homeHere, "回答.md")))), echo("天空")+"\n")
	chat := w.site.Prompts()[0].ConversationID
	w.cli("export", chat, "--out", "~/导出.md").want(0)
	contains(t, string(must(os.ReadFile(filepath.Join(w.homeHere, "导出.md")))), `你好，"世界"`, echo("天空"))
	w.cli("export", "--all", "--out", `~\全部`, "--json").want(0, "failed", "[]")
	equal(t, "exported files of the chat", len(must(filepath.Glob(filepath.Join(w.homeHere, "全部", "*"+chat+".md")))), 1)
	w.cli("setup", "claude-desktop").want(0).says(w.home+`\AppData\Roaming\Claude`, "chatgpt-web2api-mcp.exe")

	hold := w.holdAnswers()
	ask := startJob(t, w.wine(w.exe("chatgpt-web2api"), "ask", "重启"))
	ask.prints("^About ")
	w.run("taskkill", "/f", "/pid", strconv.Itoa(w.PID)).want(0)
	ask.prints("The daemon has stopped")
	hold.Release()

	// The relay starts the daemon again.
	a := initialise(t, must(mcpclient.NewStdioMCPClient("wine", w.command("").Env, w.exe("chatgpt-web2api-mcp"))))
	equal(t, "the exit code of ask", ask.exitCode(), 0)
	equal(t, "the answer", ask.stdout.String(), "About 重启.\n")
	a.call("chat_completion", obj{"message": "转发"}).want(200, "content", "About 转发.")
	for path, status := range map[string]int{
		`\聊天.md`: 200, `\AppData\Roaming\x\b.cmd`: 500, `\appdata\Local\b.cmd`: 500, `\AppData.\Roaming\b.cmd`: 500,
	} {
		if got := a.call("export_to_file", obj{"conversation_id": chat, "out_file": w.home + path}).want(status); status != 200 {
			got.says("permission_denied")
		}
	}
	check(t, a.Close())
	w.cli("status").want(0)
	w.sent(`你好，"世界"`, "天空", "重启", "转发")
}

func TestWineTheDaemonLeavesAJobOrSaysThatItCannot(t *testing.T) {
	w := newWindows(t)
	const (
		killOnClose, mayBreakAway = "0x2000", "0x2800"
		initialize                = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{}}` + "\n"
		warning                   = "could not leave its Windows job object"
	)
	inJob := func(limits string) reply {
		return w.runWithInput(initialize, w.exe("winparent"), limits, w.exe("chatgpt-web2api-mcp")).says("serverInfo")
	}
	equal(t, "whether there is a warning", strings.Contains(inJob(mayBreakAway).text, warning), false)
	w.cli("stop", "--json").want(0, "was_running", true)

	// Wine's PowerShell does nothing, so this is the case in which WMI fails.
	inJob(killOnClose).says(warning, "chatgpt-web2api ensure", "http://127.0.0.1:")
	eventually(t, "the daemon has ended with the job", func() bool { return w.cli("status").status == 7 })
}

func TestWineADoubleClickStartsTheDaemonAndShowsAnError(t *testing.T) {
	w := newWindows(t)
	check(t, os.WriteFile(filepath.Join(w.bin, "explorer.exe"), must(os.ReadFile(filepath.Join(w.bin, "winparent.exe"))), 0o700))
	doubleClick := func() *exec.Cmd { return w.wine(w.exe("explorer"), "0", w.exe("chatgpt-web2api")) }
	daemon := startJob(t, doubleClick())
	daemon.prints("attached and signed in")
	w.cli("stop").want(0)
	equal(t, "the exit code", daemon.exitCode(), 0)

	holder := must(net.Listen("tcp", "127.0.0.1:0"))
	defer holder.Close()
	command := doubleClick()
	command.Env = append(command.Env, "W2A_PORT="+strconv.Itoa(holder.Addr().(*net.TCPAddr).Port))
	keyboard := must(command.StdinPipe())
	failed := startJob(t, command)
	failed.prints("(?s)choose another port with --port.*Press Enter")
	must(io.WriteString(keyboard, "\r\n"))
	equal(t, "the exit code", failed.exitCode(), 1)
}

func TestWineTheDemoAndTheLineThatItPrints(t *testing.T) {
	needPowerShell(t)
	w := newWindows(t)
	t.Cleanup(func() {
		for _, pid := range browserProcesses(os.Getenv("WINEPREFIX") + "/") {
			_ = syscall.Kill(pid, syscall.SIGKILL) // it may be exiting
		}
	})
	demo := startJob(t, w.wine(w.exe("chatgpt-web2api"), "demo"))
	line := demo.prints(`(?m)^  (\(Invoke-RestMethod .*)\n`)
	for _, legacy := range []bool{true, false} {
		contains(t, w.powerShell(legacy, strings.Replace(line, "Hello", "你好", 1))[0], echo("你好"))
	}
	w.cli("ask", "--json", "演示").want(0, "content", echo("演示")).says("uses the demo")
	w.cli("stop", "--state-dir", strings.Trim(demo.prints(`ask --state-dir (.*) Hello`), "'")).want(0)
	// The exit code is not checked, because Wine 8 lacks the call with which Go deletes the demo's folder.
	demo.exitCode()
	w.sent()
}

func TestWineMirrorBesideADaemon(t *testing.T) {
	w := newWindows(t)
	w.cli("ensure").want(0)
	w.adoptDetached()
	export := must(os.ReadFile(newProse().writeExport(t, 3, 2, 50, io.Discard)))
	check(t, os.WriteFile(filepath.Join(w.homeHere, "导出.zip"), export, 0o600))
	w.cli("import", `~\导出.zip`).want(0).says("3 chats added")
	w.cli("search", "chat 2").want(0).says(exportedChatID(2))
	w.cli("conversations", "chat").want(0)
	w.cli("mirror", "delete").want(0)
	equal(t, "files left", len(must(filepath.Glob(filepath.Join(w.stateDir, "mirror.sqlite3*")))), 0)
}
