package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestJSONIsASCIIAndKeepsItsText(t *testing.T) {
	const text = "é 你好 😀 <a> \\u4f60 \u2028"
	var out strings.Builder
	if err := writeJSON(&out, object{"键": text}); err != nil {
		t.Fatal(err)
	}
	if want := `{"\u952e":"\u00e9 \u4f60\u597d \ud83d\ude00 <a> \\u4f60 \u2028"}` + "\n"; out.String() != want {
		t.Errorf("got %s, want %s", &out, want)
	}
	var read map[string]string
	if err := json.Unmarshal([]byte(out.String()), &read); err != nil || read["键"] != text {
		t.Errorf("read back %q, %v", read, err)
	}
}

func TestABlockedConsoleDropsLinesAndCountsThem(t *testing.T) {
	screen, console := io.Pipe()
	queue := newQueuedWriter(console)
	defer queue.Close()
	const written = 3 * consoleQueueLength
	for i := range written {
		fmt.Fprintln(queue, i)
	}
	lines, shown, dropped := bufio.NewScanner(screen), 0, 0
	for dropped == 0 && lines.Scan() {
		if _, err := fmt.Sscanf(lines.Text(), "warning: %d log lines dropped", &dropped); err != nil {
			shown++
		}
	}
	if shown < consoleQueueLength || shown+dropped != written {
		t.Errorf("%d lines were shown and %d dropped, of %d", shown, dropped, written)
	}
}

func TestAProxyIsReportedUnlessLoopbackIsExcluded(t *testing.T) {
	for variables, wantList := range map[string]string{
		"":                                    "",
		"HTTP_PROXY=p":                        "127.0.0.1,localhost",
		"ALL_PROXY=p NO_PROXY=localhost,corp": "localhost,corp,127.0.0.1",
		"https_proxy=p no_proxy=127.0.0.0/8":  "127.0.0.0/8,127.0.0.1,localhost",
		"http_proxy=p NO_PROXY=127.0.0.1 no_proxy=corp": "127.0.0.1,corp,localhost",
		"HTTP_PROXY=p NO_PROXY=corp,127.0.0.1":          "",
		"HTTP_PROXY=p no_proxy=*":                       "",
	} {
		for _, name := range append([]string{"NO_PROXY", "no_proxy"}, proxyVariables...) {
			t.Setenv(name, "")
		}
		for variable := range strings.FieldsSeq(variables) {
			name, value, _ := strings.Cut(variable, "=")
			t.Setenv(name, value)
		}
		if problem, fix := proxyProblem(); (problem == "") != (wantList == "") || wantList != "" && !strings.Contains(fix, "'"+wantList+"'") {
			t.Errorf("%s: got %q, %q; want the list %q", variables, problem, fix, wantList)
		}
	}
}

func TestAPathStaysOneWord(t *testing.T) {
	for sh, want := range map[shell]string{posix: `'O'\''Neil’s $文件'`, powerShell: `'O''Neil’’s $文件'`} {
		if got := sh.quote("O'Neil’s $文件"); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestClaudeDesktopFromTheStoreHasItsOwnFile(t *testing.T) {
	local, roaming := t.TempDir(), t.TempDir()
	t.Setenv("LOCALAPPDATA", local)
	t.Setenv("APPDATA", roaming)
	store := filepath.Join(local, "Packages", "Claude_abc")
	for _, folder := range []string{roaming, filepath.Join(store, "LocalCache", "Roaming")} {
		if got, want := claudeDesktopFile("windows"), filepath.Join(folder, "Claude", "claude_desktop_config.json"); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		if err := os.MkdirAll(store, 0o700); err != nil {
			t.Fatal(err)
		}
	}
}

func TestArgumentsThatDirectlyFollowAFileAreFiles(t *testing.T) {
	for line, want := range map[string]string{
		"Review -f ask.go main.go wait.go":        "[ask.go main.go wait.go] [Review]",
		"-f ask.go main.go Compare with wait.go":  "[ask.go main.go] [Compare with wait.go]",
		"main.go --file=ask.go -m pro wait.go":    "[ask.go] [main.go wait.go]",
		"-f ask.go --json main.go -f wait.go .":   "[ask.go wait.go .] [main.go]",
		"-f ask.go -- main.go":                    "[ask.go] [main.go]",
		"-f . *.md !*_test.go 2*3 -f ask.go - Hi": "[. *.md !*_test.go ask.go] [2*3 - Hi]",
	} {
		var files fileFlag
		command := withJSON(&cobra.Command{})
		command.Flags().StringP("model", "m", "", "")
		files.addFlag(command)
		if err := command.ParseFlags(strings.Fields(line)); err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(files.split(command, command.Flags().Args())); got != want {
			t.Errorf("%s: got %s, want %s", line, got, want)
		}
	}
}
