package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"chatgpt-web2api/internal/chrome"
	"chatgpt-web2api/internal/sim"
)

func TestAClosedBrowserStaysClosedUntilThereIsWork(t *testing.T) {
	profile := must(os.MkdirTemp(scratchDir, "profile-"))
	r := newRig(t, setup{stopped: true, env: []string{
		"W2A_LAUNCH_CHROME=true", "W2A_CDP_PORT=0", "W2A_HEADLESS=true", "W2A_USER_DATA_DIR=" + profile,
		"W2A_CHROME_ARGS=" + strings.Join(chrome.OfflineArgs(), " "),
	}})
	browser := func(wantCode int, args ...string) string {
		t.Helper()
		out, errs, code := r.cli(append([]string{"browser"}, args...)...)
		equal(t, fmt.Sprint("the exit code of ", args, ": ", errs), code, wantCode)
		return out + errs
	}
	t.Cleanup(func() { r.cli("browser", "close", "--force") })

	browser(1, "status")
	contains(t, browser(0, "open"), "has started")
	contains(t, browser(0, "open"), "already")
	r.start()
	r.awaitReady()
	contains(t, browser(0, "status", "--json"), `"running":true`, `"ready":true`)

	hold := sim.NewHold()
	r.reply(sim.Reply{Text: "ok", BeforeChunk: hold.At(0)})
	operation := r.submit("one")
	receive(t, "the turn", hold.Reached())
	contains(t, browser(1, "close"), "--force")
	hold.Release()
	r.ended(operation).want(200, "status", "completed")

	browser(0, "close")
	equal(t, "processes that still use the profile", commandLines(browserProcesses(profile)), "")
	// This warning follows a check that could have launched a browser.
	eventually(t, "the daemon has looked for it", func() bool { return strings.Contains(r.log.String(), "is not running with its debugging port") })
	r.get("/health").want(200, "chrome_running", false)
	browser(1, "status")
	equal(t, "launches by the daemon", strings.Count(r.log.String(), "started the browser"), 0)
	r.chat("two").answers("ok")
	equal(t, "launches by the daemon", strings.Count(r.log.String(), "started the browser"), 1)
}

// When a helper starts too late for the browser's list is up to chance, so a second browser in its group plays one.
func TestClosingTheBrowserWaitsForAHelperThatItHasNotListed(t *testing.T) {
	t.Parallel()
	c := newChromium(t, "")
	late := &chromium{profile: must(os.MkdirTemp(scratchDir, "late-")), port: "0", group: c.process.Process.Pid}
	t.Cleanup(late.kill)
	late.start(t)
	r := newRig(t, setup{chrome: c, stopped: true, serial: true})

	closing := startJob(t, r.command("chatgpt-web2api", "browser", "close"))
	eventually(t, "the browser has ended", func() bool { return len(browserProcesses(c.profile)) == 0 })
	late.open(t, r.siteURL)
	_, _, code := r.cli("browser", "status")
	equal(t, "the exit code of browser status", code, 1)
	equal(t, "whether close returned while the helper was at work", closing.ended(), false)
	c.kill() // the whole group
	equal(t, "the exit code", closing.exitCode(), 0)
}
