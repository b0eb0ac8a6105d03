package e2e

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
	"unicode"

	"golang.org/x/text/encoding/simplifiedchinese"
	utf "golang.org/x/text/encoding/unicode"

	"chatgpt-web2api/internal/client"
	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/statedir"
)

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII })
}

func TestChineseTextInFilesAndInJSON(t *testing.T) {
	home := t.TempDir()
	r := newRig(t, setup{env: []string{"HOME=" + home}})
	const prompt = "你好 \"世界\" 😀"
	save := func(name, content string) { check(t, os.WriteFile(filepath.Join(home, name), []byte(content), 0o600)) }
	read := func(name string) string { return string(must(os.ReadFile(filepath.Join(home, name)))) }
	save("utf16.txt", must(utf.UTF16(utf.LittleEndian, utf.UseBOM).NewEncoder().String(prompt+"\r\n")))
	save("utf8.txt", "\ufeff"+prompt)
	save("gbk.txt", must(simplifiedchinese.GBK.NewEncoder().String("你好")))
	save("unmarked.txt", "h\x00i\x00")
	save("empty.txt", "\ufeff\r\n")
	save("回答.md", "an older answer, longer than the new one will be, so that a part of it could be left")

	for _, name := range []string{"gbk.txt", "unmarked.txt"} {
		r.shell("ask", "--prompt-file", "~/"+name).want(4).says("UTF-16 with a byte order mark")
	}
	r.shell("ask", "--prompt-file", "~/empty.txt", "Review:").want(4).says("is empty")
	r.shell("ask", "--out", "~/missing/a.md", "x").want(4).says("--out cannot be written")
	r.shell("ask", "--out", "~", "x").want(4).says("--out cannot be written")
	failed := r.shell("ask", "--json", "--out", "~/new.md", "--prompt-file", "~/没有.txt").want(4).says(`\u6ca1\u6709`)
	equal(t, "whether an error is ASCII", isASCII(failed.text), true)
	r.shell("ask", "--out", "~/回答.md", "--project", "没有", "x").want(4)
	contains(t, read("回答.md"), "an older answer")
	equal(t, "files made by failed commands", len(must(filepath.Glob(filepath.Join(home, "new*")))), 0)

	equal(t, "the output", r.shell("ask", "--prompt-file", "~/utf16.txt", "--out", `~\回答.md`).want(0).text, "")
	equal(t, "the answer's file", read("回答.md"), echo(prompt)+"\n")
	turn := r.shell("ask", "--json", "--continue", "--prompt-file", "~/utf8.txt", "--file", "~/utf8.txt", "Review:").want(0)
	prompts := r.sent(prompt, "Review:\n\n"+prompt)
	equal(t, "the attachment", string(prompts[1].Attachments[0].Data), "\ufeff"+prompt)

	id, chat := turn.str("operation_id"), turn.str("conversation_id")
	r.shell("turns", "show", id, "--out", "~/again.md").want(0)
	equal(t, "the answer, saved again", read("again.md"), turn.str("content")+"\n")
	r.shell("export", chat, "--out", "~/chat.md").want(0)
	contains(t, read("chat.md"), prompt, echo(prompt))
	for _, args := range [][]string{
		{"turns", "show", id, "--json"}, {"turns", "--json"}, {"status", "--json"}, {"export", chat, "--json"}, {"export", chat, "--format", "json"},
	} {
		printed := r.shell(args...).want(0).says(`\u4f60\u597d`, `\ud83d\ude00`)
		equal(t, "whether "+strings.Join(args, " ")+" prints valid JSON in ASCII", printed.value != nil && isASCII(printed.text), true)
	}
	selectors := r.shell("doctor", "--selectors").want(0).says(`\u`)
	equal(t, "whether the selectors are valid JSON in ASCII", selectors.value != nil && isASCII(selectors.text), true)
	r.shell("skill", "install", "~/skills").want(0).says(filepath.Join(home, "skills"))

	initialize := "\ufeff" + `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{}}`
	for _, got := range []reply{
		r.get("/health"), r.get("/missing"), r.get("/metrics"), r.get("/v1/turns/" + id + "/events"),
		r.get("/v1/conversations/" + chat + "/export?format=json"), r.post(r.MCP, initialize).want(200).says("serverInfo"),
	} {
		contains(t, got.header.Get("Content-Type"), "charset=utf-8")
	}
	for name, want := range map[string]string{"utf8.txt": "text/plain; charset=utf-8", "gbk.txt": "application/octet-stream"} {
		daemon := must(client.Connect(bounded(t), config.Config{StateDir: r.stateDir}))
		got := r.get("/v1/files/" + must(daemon.UploadContent(bounded(t), name, "user_data", strings.NewReader(read(name)))) + "/content").want(200)
		equal(t, "the type of "+name, got.header.Get("Content-Type"), want)
		equal(t, "the bytes of "+name, got.text, read(name))
	}
}

func TestTheDaemonNeedsNeitherItsConsoleNorItsStartingFolder(t *testing.T) {
	r := newRig(t, setup{stopped: true})
	unread, console, err := os.Pipe()
	check(t, err)
	defer unread.Close()
	// Fill the pipe, as selecting text does to a console.
	check(t, console.SetWriteDeadline(time.Now().Add(50*time.Millisecond)))
	if _, err := io.Copy(console, bytes.NewReader(make([]byte, 8<<20))); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatalf("the pipe did not fill: %v", err)
	}
	check(t, syscall.SetNonblock(int(console.Fd()), false))
	daemon := r.command("chatgpt-web2api", "start", "--json", "--state-dir", "state")
	daemon.Dir, daemon.Stdout, daemon.Stderr = filepath.Dir(r.stateDir), console, console
	check(t, daemon.Start())
	check(t, console.Close())
	r.process, r.exited = daemon, make(chan error, 1)
	go func() { r.exited <- daemon.Wait() }()
	eventually(t, "the daemon listens", func() bool {
		r.Address, _ = statedir.ReadAddress(r.stateDir) // it is missing at first
		return r.PID != 0
	})
	r.awaitReady()
	r.chat("one").answers(echo("one"))
	equal(t, "the working folder", must(os.Readlink("/proc/"+strconv.Itoa(r.PID)+"/cwd")), "/")
	r.stop()
}
