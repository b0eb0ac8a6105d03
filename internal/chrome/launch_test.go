//go:build linux

package chrome

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

func eventually(t *testing.T, condition func() error) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		err := condition()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
}

func TestALaunchedBrowserIsDiscovered(t *testing.T) {
	path, err := Find("")
	if err != nil {
		t.Fatal(err)
	}
	// Not t.TempDir: a socket's path must be short.
	temp, err := os.MkdirTemp("", "w2a-launch-")
	if err != nil {
		t.Fatal(err)
	}
	profile := filepath.Join(temp, "a profile")
	t.Setenv("TMPDIR", temp) // a browser that is killed leaves its temporary files
	pid, err := Launch(Options{Path: path, UserDataDir: profile, Headless: true, Args: OfflineArgs()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := syscall.Kill(-pid, syscall.SIGKILL); err != nil {
			t.Error(err)
		}
		// Dying processes may still be writing.
		eventually(t, func() error { return os.RemoveAll(temp) })
	})

	var byProfile string
	eventually(t, func() (err error) {
		byProfile, err = Discover(t.Context(), 0, profile)
		return err
	})
	recorded, err := readPortFile(profile)
	if err != nil {
		t.Fatal(err)
	}
	if byPort, err := Discover(t.Context(), recorded.port, ""); err != nil || byPort != byProfile {
		t.Errorf("by port %q, %v; by profile %q", byPort, err, byProfile)
	}
}

func TestOnlyRootLosesTheSandbox(t *testing.T) {
	for _, asRoot := range []bool{false, true} {
		if args := (Options{}).arguments(asRoot); slices.Contains(args, "--no-sandbox") != asRoot {
			t.Errorf("as root %v: %q", asRoot, args)
		}
	}
}

func TestAWindowNeedsADisplay(t *testing.T) {
	t.Setenv("DISPLAY", "")
	t.Setenv("WAYLAND_DISPLAY", "")
	if _, err := Launch(Options{Path: "false", UserDataDir: t.TempDir()}); !errors.Is(err, ErrNoDisplay) {
		t.Errorf("got %v", err)
	}
}

func TestAWrongPathIsNotAMissingBrowser(t *testing.T) {
	_, err := Find(filepath.Join(t.TempDir(), "chrome"))
	if err == nil || errors.Is(err, ErrNotInstalled) || !strings.Contains(err.Error(), "chrome_path") {
		t.Errorf("got %v", err)
	}
}

// onlyPrograms replaces PATH with a folder of links to harmless programs.
func onlyPrograms(t *testing.T, links map[string]string) {
	t.Helper()
	dir := t.TempDir()
	for name, target := range links {
		if err := os.Symlink(target, filepath.Join(dir, name)); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", dir)
}

func TestInstall(t *testing.T) {
	t.Run("runs the package manager", func(t *testing.T) {
		onlyPrograms(t, map[string]string{"dnf": "/bin/echo", "sudo": "/bin/echo"})
		var out strings.Builder
		// Once as announced, and once as the program received it.
		if err := Install(t.Context(), &out); err != nil || strings.Count(out.String(), "install -y chromium\n") != 2 {
			t.Errorf("output %q, error %v", out.String(), err)
		}
	})
	for name, tc := range map[string]struct {
		programs map[string]string
		advice   string
	}{
		"may not, or fails":  {map[string]string{"apt-get": "/bin/false", "sudo": "/bin/false"}, "apt-get install -y chromium"},
		"no package manager": {nil, "install Chrome from"},
	} {
		t.Run(name, func(t *testing.T) {
			onlyPrograms(t, tc.programs)
			if err := Install(t.Context(), io.Discard); !errors.Is(err, ErrNotInstalled) || !strings.Contains(err.Error(), tc.advice) {
				t.Errorf("got %v", err)
			}
		})
	}
}
