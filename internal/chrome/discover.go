package chrome

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

const (
	portFileName     = "DevToolsActivePort"
	browserPath      = "/devtools/browser"
	discoveryTimeout = 5 * time.Second
)

var (
	// ErrNotRunning means that no browser is listening, so one may be launched.
	ErrNotRunning = errors.New("the browser is not running with its debugging port open")
	// ErrNotChrome means that the port is held by something that does not answer as Chrome does.
	ErrNotChrome = errors.New("the debugging port does not answer as Chrome does")
	// ErrNoAnswer means that the port is open but does not reply. The browser may be busy or suspended.
	ErrNoAnswer = errors.New("the browser does not answer on its debugging port")

	errNothingListens = errors.New("nothing listens there")
	errNoDiscovery    = errors.New("it does not offer discovery")
)

// discoveryClient uses no proxy and follows no redirect, so it speaks only to the port that it is given.
var discoveryClient = &http.Client{
	Transport:     &http.Transport{DisableKeepAlives: true},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	Timeout:       discoveryTimeout,
}

// An endpoint is a browser's debugging socket. Its path is new at each start, so it identifies the browser.
type endpoint struct {
	port int
	path string
}

func (e endpoint) url() string { return "ws://127.0.0.1:" + strconv.Itoa(e.port) + e.path }

// Discover returns the debugging socket of the browser on port, from HTTP discovery or else from the profile's
// port file. With port 0 it finds the browser that is running on the profile. It does not connect to the
// socket, because Chrome may ask the user to approve each one.
func Discover(ctx context.Context, port int, userDataDir string) (wsURL string, err error) {
	if port == 0 {
		wsURL, err = discoverByProfile(ctx, userDataDir)
	} else {
		wsURL, err = discoverByPort(ctx, port, userDataDir)
	}
	if err != nil && ctx.Err() != nil {
		return "", ctx.Err()
	}
	return wsURL, err
}

func discoverByPort(ctx context.Context, port int, userDataDir string) (string, error) {
	live, askErr := ask(ctx, port)
	if askErr == nil {
		return live.url(), nil
	}
	recorded, fileErr := readPortFile(userDataDir)
	switch {
	case fileErr != nil:
	case recorded.port != port:
		fileErr = fmt.Errorf("%s names another port, %d (to use it, set cdp_port to that number)", portFileName, recorded.port)
	case errors.Is(askErr, errNoDiscovery):
		return recorded.url(), nil
	case errors.Is(askErr, context.DeadlineExceeded):
		fileErr = fmt.Errorf("%s names that port too", portFileName)
	default:
		fileErr = fmt.Errorf("%s is left from an earlier run", portFileName)
	}
	tried := fmt.Errorf("%w; %w", askErr, fileErr)
	switch {
	case errors.Is(askErr, errNothingListens):
		return "", notRunning(tried, port, userDataDir)
	case errors.Is(askErr, context.DeadlineExceeded):
		return "", fmt.Errorf("%w: %w. It may be busy or suspended; if another program has port %d, choose another cdp_port", ErrNoAnswer, tried, port)
	}
	return "", fmt.Errorf("%w: %w. Close the program on port %d or choose another cdp_port; if it is Chrome, set user_data_dir to its profile", ErrNotChrome, tried, port)
}

func discoverByProfile(ctx context.Context, userDataDir string) (string, error) {
	recorded, err := readPortFile(userDataDir)
	if err != nil {
		return "", notRunning(err, 0, userDataDir)
	}
	live, err := ask(ctx, recorded.port)
	if live == recorded || errors.Is(err, errNoDiscovery) {
		return recorded.url(), nil
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return "", fmt.Errorf("%w: %w. It may be busy or suspended; if no browser has the profile open, delete %s", ErrNoAnswer, err, filepath.Join(userDataDir, portFileName))
	}
	if err == nil {
		err = fmt.Errorf("port %d now belongs to another browser", recorded.port)
	}
	return "", notRunning(fmt.Errorf("%s is left from an earlier run: %w", portFileName, err), 0, userDataDir)
}

func notRunning(tried error, port int, userDataDir string) error {
	advice := fmt.Sprintf(`Start Chrome with --remote-debugging-port=%d --user-data-dir="%s", after closing any window that has this profile open; Chrome refuses debugging on its default profile`, port, userDataDir)
	log := filepath.Join(userDataDir, launchLogName)
	if _, err := os.Stat(log); err == nil {
		advice += ". The output of the last launch is in " + log
	}
	return fmt.Errorf("%w: %w. %s", ErrNotRunning, tried, advice)
}

// ask asks the browser on port for the address of its socket.
func ask(ctx context.Context, port int) (endpoint, error) {
	address := "http://127.0.0.1:" + strconv.Itoa(port) + "/json/version"
	path, err := fetchSocketPath(ctx, address)
	if err != nil {
		return endpoint{}, fmt.Errorf("tried %s, but %w", address, err)
	}
	return endpoint{port, path}, nil
}

func fetchSocketPath(ctx context.Context, address string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return "", err
	}
	response, err := discoveryClient.Do(request)
	if failed, ok := errors.AsType[*net.OpError](err); ok && failed.Op == "dial" {
		return "", errNothingListens
	}
	if err != nil {
		return "", fmt.Errorf("it gave no HTTP answer (%w)", errors.Unwrap(err))
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode == http.StatusNotFound || response.StatusCode == http.StatusForbidden {
		return "", fmt.Errorf("%w (status %d)", errNoDiscovery, response.StatusCode)
	}
	var version struct {
		Socket    string `json:"webSocketDebuggerUrl"`
		UserAgent string `json:"User-Agent"`
	}
	decodeErr := json.NewDecoder(io.LimitReader(response.Body, 64<<10)).Decode(&version)
	socket, parseErr := url.Parse(version.Socket)
	if decodeErr != nil || parseErr != nil || !strings.HasPrefix(socket.Path, browserPath) {
		return "", fmt.Errorf("its answer (status %d) names no browser", response.StatusCode)
	}
	if strings.Contains(version.UserAgent, " Electron/") {
		return "", errors.New("it is an Electron application")
	}
	return socket.Path, nil
}

func readPortFile(userDataDir string) (endpoint, error) {
	if userDataDir == "" {
		return endpoint{}, fmt.Errorf("there is no profile to read %s in", portFileName)
	}
	name := filepath.Join(userDataDir, portFileName)
	data, err := os.ReadFile(name)
	if err != nil {
		return endpoint{}, fmt.Errorf("tried %s: %w", name, errors.Unwrap(err))
	}
	if lines := strings.Fields(string(data)); len(lines) == 2 && strings.HasPrefix(lines[1], browserPath) {
		if port, err := strconv.ParseUint(lines[0], 10, 16); err == nil && port != 0 {
			return endpoint{int(port), lines[1]}, nil
		}
	}
	return endpoint{}, fmt.Errorf("tried %s, but it does not hold a port and a path", name)
}
