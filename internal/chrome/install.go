package chrome

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
)

// An installer is the commands by which one package manager installs a browser.
type installer struct {
	goos      string
	needsRoot bool
	steps     []string
}

var installers = []installer{
	{"linux", true, []string{"apt-get update", "apt-get install -y chromium"}},
	{"linux", true, []string{"dnf install -y chromium"}},
	{"linux", true, []string{"pacman -S --needed --noconfirm chromium"}},
	{"linux", true, []string{"apk add chromium"}},
	{"darwin", false, []string{"brew install --cask google-chrome"}},
	{"windows", false, []string{"winget install --exact --id Google.Chrome --silent --disable-interactivity --accept-source-agreements --accept-package-agreements"}},
}

// Install installs a browser with the system's package manager, if it can without asking for a password.
// Otherwise, and on failure, the error is ErrNotInstalled with the command to run by hand.
func Install(ctx context.Context, out io.Writer) error {
	chosen, ok := systemInstaller()
	if !ok {
		return notInstalled()
	}
	prefix := ""
	if chosen.needsSudo() {
		if exec.CommandContext(ctx, "sudo", "-n", "true").Run() != nil {
			return notInstalled()
		}
		prefix = "sudo -n "
	}
	for _, step := range chosen.steps {
		if err := runStep(ctx, prefix+step, out); err != nil {
			return fmt.Errorf("%q failed (%w), so %w", prefix+step, err, notInstalled())
		}
	}
	return nil
}

func runStep(ctx context.Context, step string, out io.Writer) error {
	if _, err := fmt.Fprintln(out, "Installing a browser:", step); err != nil {
		return err
	}
	words := strings.Fields(step)
	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	cmd.Env = append(os.Environ(), "DEBIAN_FRONTEND=noninteractive", "NONINTERACTIVE=1")
	cmd.Stdout, cmd.Stderr = out, out
	return cmd.Run()
}

func systemInstaller() (installer, bool) {
	for _, candidate := range installers {
		if candidate.goos != runtime.GOOS {
			continue
		}
		if _, err := exec.LookPath(strings.Fields(candidate.steps[0])[0]); err == nil {
			return candidate, true
		}
	}
	return installer{}, false
}

func (i installer) needsSudo() bool { return i.needsRoot && os.Geteuid() != 0 }

func notInstalled() error {
	chosen, ok := systemInstaller()
	if !ok {
		return fmt.Errorf("%w; install Chrome from https://www.google.com/chrome/ or set chrome_path", ErrNotInstalled)
	}
	prefix := ""
	if chosen.needsSudo() {
		prefix = "sudo "
	}
	return fmt.Errorf("%w; set chrome_path, or install one with: %s", ErrNotInstalled, prefix+strings.Join(chosen.steps, " && "+prefix))
}
