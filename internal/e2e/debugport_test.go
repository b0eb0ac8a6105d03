package e2e

import (
	"bytes"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"chatgpt-web2api/browser"
	"chatgpt-web2api/internal/chrome"
	"chatgpt-web2api/internal/config"
)

func TestTheBrowserStartsOnAnotherPortWhenTheDefaultIsTaken(t *testing.T) {
	t.Parallel()
	// An everyday Chrome in approval mode answers like this.
	holder := httptest.NewServer(http.NotFoundHandler())
	defer holder.Close()
	stateDir := must(os.MkdirTemp(scratchDir, "state-"))
	cfg := config.Config{
		CDPPort: holder.Listener.Addr().(*net.TCPAddr).Port, StateDir: stateDir, UserDataDir: filepath.Join(stateDir, config.ProfileDirName),
		LaunchChrome: true, Headless: true, ChromeArgs: chrome.OfflineArgs(),
	}
	t.Cleanup(func() { check(t, browser.Quit(bounded(t), cfg)) })
	equal(t, "whether a browser was started", must(browser.Open(bounded(t), cfg)), true)
	equal(t, "whether a second one was started", must(browser.Open(bounded(t), cfg)), false)
	equal(t, "the warning about its profile", chrome.OtherProfileWarning(cfg), "")

	port := must(url.Parse(must(chrome.Locate(bounded(t), cfg)))).Port()
	for _, pid := range browserProcesses(cfg.UserDataDir) {
		if arguments, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/cmdline"); err == nil && isMainProcess(arguments) {
			contains(t, string(arguments), "--remote-debugging-port="+port)
			equal(t, "the browser's working folder", must(os.Readlink("/proc/"+strconv.Itoa(pid)+"/cwd")), "/")
			return
		}
	}
	t.Fatal("the browser's main process was not found")
}

func isMainProcess(arguments []byte) bool { return !bytes.Contains(arguments, []byte("--type=")) }

func TestAfterCancelOnlyANewRequestAsksForApprovalAgain(t *testing.T) {
	r := newRig(t, setup{stopped: true})
	link := r.relayed()
	// Each check of the browser could have opened the dialog.
	dialogsAfterMoreChecks := func() int32 {
		eventually(t, "health reports the refusal", func() bool {
			return r.get("/health").str("problems.0.message") == "you did not allow the debugging connection in the browser"
		})
		checks := link.discoveries.Load()
		eventually(t, "the daemon has checked again", func() bool { return link.discoveries.Load() >= checks+3 })
		return link.connections.Load()
	}
	link.denies.Store(true)
	r.start()
	equal(t, "dialogs after the start", dialogsAfterMoreChecks(), 1)
	r.chat("refused").fails(503, "browser_unavailable", "no").says("press Allow")
	equal(t, "dialogs after one request", link.connections.Load(), 2)

	link.denies.Store(false)
	id, _, hold := r.midAnswer("allowed")
	link.denies.Store(true)
	link.cut()
	r.until(id, "status", "recovering")
	equal(t, "dialogs while a turn keeps trying", dialogsAfterMoreChecks(), 4)

	hold.Release()
	link.denies.Store(false)
	r.get("/v1/projects").want(200)
	r.ended(id).want(200, "content", "About allowed.")
	equal(t, "dialogs in all", link.connections.Load(), 5)
	r.sent("allowed")
}
