package chrome

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"

	"chatgpt-web2api/internal/detach"
)

// launchLogName is the file in the profile that gets the browser's output, which shows why a launch failed.
const launchLogName = "launch.log"

// ErrNoDisplay means that the browser needs a window, but there is no display.
var ErrNoDisplay = errors.New("there is no display for the browser's window")

// Options say what to launch.
type Options struct {
	Path, UserDataDir string
	Port              int // the debugging port; 0 lets the browser choose
	Headless          bool
	Args              []string // extra flags
	URL               string   // the first tab; empty is a blank one
}

// Launch starts the browser as a process that outlives us. It returns before the browser listens: Discover
// tells when it does.
func Launch(o Options) (pid int, err error) {
	if o.UserDataDir == "" {
		return 0, errors.New("user_data_dir is empty: Chrome refuses debugging on its default profile, so set it to another folder")
	}
	if !o.Headless && !hasDisplay() {
		return 0, fmt.Errorf("%w: neither DISPLAY nor WAYLAND_DISPLAY is set; start from a desktop session, or under xvfb-run", ErrNoDisplay)
	}
	if err := os.MkdirAll(o.UserDataDir, 0o700); err != nil {
		return 0, fmt.Errorf("making the browser's profile: %w", err)
	}
	log, err := os.OpenFile(filepath.Join(o.UserDataDir, launchLogName), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return 0, fmt.Errorf("making the browser's log: %w", err)
	}
	defer func() { _ = log.Close() }() // the browser has its own handle, and we wrote nothing
	cmd := exec.Command(o.Path, o.arguments(os.Geteuid() == 0)...)
	cmd.Stdout, cmd.Stderr, cmd.Dir = log, log, detach.RootFolder(o.UserDataDir)
	return detach.Start(cmd)
}

func (o Options) arguments(asRoot bool) []string {
	args := []string{
		"--remote-debugging-port=" + strconv.Itoa(o.Port),
		"--user-data-dir=" + o.UserDataDir,
		"--no-first-run",
		"--no-default-browser-check",
	}
	if o.Headless {
		args = append(args, "--headless=new")
	}
	if asRoot {
		// Chrome will not start as root with its sandbox.
		args = append(args, "--no-sandbox")
	}
	return append(append(args, o.Args...), cmp.Or(o.URL, "about:blank"))
}

func hasDisplay() bool {
	return runtime.GOOS == "windows" || runtime.GOOS == "darwin" || os.Getenv("DISPLAY") != "" || os.Getenv("WAYLAND_DISPLAY") != ""
}

// OfflineArgs are the flags for the browser of a test or the demo. They keep it on loopback.
func OfflineArgs() []string {
	return []string{
		"--disable-background-networking",
		"--disable-component-update",
		"--disable-sync",
		"--disable-quic",
		"--no-first-run",
		"--no-proxy-server", // a proxy would resolve names in the browser's place
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
		// Nobody types an address in such a browser, and these pages are two thirds of the work of starting it.
		"--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup",
	}
}
