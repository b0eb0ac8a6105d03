package chrome

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	"chatgpt-web2api/internal/atomicfile"
	"chatgpt-web2api/internal/config"
)

const (
	// otherPortFile, in the state folder, has the port on which we launch the browser instead of the default.
	otherPortFile = "browser-port"
	// These ports are below the ones that systems give to outgoing connections.
	firstOtherPort, otherPortCount = 11000, 9000
	otherPortAttempts              = 100
)

// mayMove reports whether the browser may use another port than cdp_port, because the user did not choose that one.
func mayMove(cfg config.Config) bool { return cfg.CDPPort != 0 && !cfg.IsGiven("cdp_port") }

// Locate returns the debugging socket of the browser that the settings describe. ErrNotRunning means that one may be launched.
func Locate(ctx context.Context, cfg config.Config) (wsURL string, err error) {
	if IsEverydayProfile(cfg.UserDataDir) {
		return locateEveryday(ctx, cfg)
	}
	if !mayMove(cfg) {
		return Discover(ctx, cfg.CDPPort, cfg.UserDataDir)
	}
	if other := rememberedPort(cfg.StateDir); other != 0 {
		if wsURL, err = Discover(ctx, other, cfg.UserDataDir); !errors.Is(err, ErrNotRunning) && !errors.Is(err, ErrNotChrome) {
			return wsURL, err
		}
	}
	wsURL, err = Discover(ctx, cfg.CDPPort, cfg.UserDataDir)
	if errors.Is(err, ErrNotChrome) && cfg.LaunchChrome {
		return "", fmt.Errorf("%w. Another program has port %d, so the browser will start on another port", ErrNotRunning, cfg.CDPPort)
	}
	return wsURL, err
}

// LaunchPort returns the debugging port for a new browser. If the default port is not free, it chooses
// another and remembers it. It does not let the browser choose, because Chrome then sets navigator.webdriver.
func LaunchPort(cfg config.Config) (int, error) {
	if !mayMove(cfg) {
		return cfg.CDPPort, nil
	}
	// The remembered port comes first, so that the browser does not take the default from the program that needs it.
	if other := rememberedPort(cfg.StateDir); other != 0 && isFree(other) {
		return other, nil
	}
	if isFree(cfg.CDPPort) {
		return cfg.CDPPort, nil
	}
	// A random port, so that two state folders are unlikely to remember the same one.
	for range otherPortAttempts {
		if port := firstOtherPort + rand.IntN(otherPortCount); isFree(port) {
			return port, rememberPort(cfg.StateDir, port)
		}
	}
	return 0, fmt.Errorf("port %d is taken, and no other free port was found for the browser; set cdp_port", cfg.CDPPort)
}

func isFree(port int) bool {
	address := "127.0.0.1:" + strconv.Itoa(port)
	listener, err := net.Listen("tcp", address)
	if err != nil || listener.Close() != nil {
		return false
	}
	if runtime.GOOS == "linux" {
		return true
	}
	// On Windows and macOS, listening also succeeds if another program has the port on all addresses.
	conn, err := net.DialTimeout("tcp", address, 200*time.Millisecond)
	if err == nil {
		_ = conn.Close() // nothing was sent
	}
	return err != nil
}

// rememberedPort returns 0 if the file is missing or damaged. A port is then chosen again.
func rememberedPort(stateDir string) int {
	text, err := os.ReadFile(filepath.Join(stateDir, otherPortFile))
	if err != nil {
		return 0
	}
	port, err := strconv.ParseUint(strings.TrimSpace(string(text)), 10, 16)
	if err != nil {
		return 0
	}
	return int(port)
}

func rememberPort(stateDir string, port int) error {
	err := os.MkdirAll(stateDir, 0o700)
	if err == nil {
		err = atomicfile.Write(filepath.Join(stateDir, otherPortFile), fmt.Appendln(nil, port), time.Time{})
	}
	if err != nil {
		return fmt.Errorf("saving the browser's port: %w", err)
	}
	return nil
}
