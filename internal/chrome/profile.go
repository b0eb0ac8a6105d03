package chrome

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"chatgpt-web2api/internal/config"
)

// ErrEverydayClosed means that the user's everyday browser does not accept debugging now. We never launch it.
var ErrEverydayClosed = errors.New("your everyday browser is closed, or does not allow remote debugging")

// HowToOpenEveryday is the next step after ErrEverydayClosed.
const HowToOpenEveryday = "Open that browser yourself, and turn on remote debugging at chrome://inspect/#remote-debugging."

// chromeDefaultProfile matches where each channel of Google Chrome keeps its default profile, on any system.
var chromeDefaultProfile = regexp.MustCompile(`(?i)/(\.config/google-chrome(-\w+)?|Application Support/Google/Chrome( \w+)?|Google/Chrome( \w+)?/User Data)$`)

// IsEverydayProfile reports whether dir is a profile that we may only reach in approval mode, where the user
// allows each connection in a dialog. Chrome refuses a port flag on its default profile. On any other profile with
// that mode turned on, the flag would let every program in without the dialog.
func IsEverydayProfile(dir string) bool {
	if chromeDefaultProfile.MatchString(filepath.ToSlash(dir)) {
		return true
	}
	if filepath.Base(dir) == config.ProfileDirName {
		return false
	}
	var state struct {
		DevTools struct {
			RemoteDebugging struct {
				Enabled bool `json:"user-enabled"`
			} `json:"remote_debugging"`
		} `json:"devtools"`
	}
	data, err := os.ReadFile(filepath.Join(dir, "Local State"))
	return err == nil && json.Unmarshal(data, &state) == nil && state.DevTools.RemoteDebugging.Enabled
}

// locateEveryday uses the profile's port file, because in approval mode the browser chooses its port.
func locateEveryday(ctx context.Context, cfg config.Config) (wsURL string, err error) {
	wsURL, err = Discover(ctx, 0, cfg.UserDataDir)
	if errors.Is(err, ErrNotRunning) && cfg.CDPPort != 0 {
		// The user may have started it with a port flag, and it then writes no port file.
		if IsOpen(cfg.UserDataDir) || cfg.IsGiven("cdp_port") {
			wsURL, err = Discover(ctx, cfg.CDPPort, cfg.UserDataDir)
		}
	}
	if errors.Is(err, ErrNotRunning) || errors.Is(err, ErrNotChrome) {
		return "", fmt.Errorf("%w (its profile is %s)", ErrEverydayClosed, cfg.UserDataDir)
	}
	return wsURL, err
}

// IsOpen reports whether a browser has locked the profile. After a crash it may wrongly be true.
func IsOpen(profile string) bool {
	return slices.ContainsFunc([]string{"SingletonLock", "lockfile"}, func(name string) bool {
		_, err := os.Lstat(filepath.Join(profile, name))
		return err == nil
	})
}

// OtherProfileWarning is for a browser that was found. It is "" unless the browser is on the default port and has
// another profile than user_data_dir. The user may have launched it for us, or for a different tool.
func OtherProfileWarning(cfg config.Config) string {
	if !mayMove(cfg) || IsOpen(cfg.UserDataDir) {
		return ""
	}
	return fmt.Sprintf("the browser that was found does not use the profile %s. If you did not start it for this daemon, set cdp_port to a free port", cfg.UserDataDir)
}
