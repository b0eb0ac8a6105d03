package chrome

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"chatgpt-web2api/internal/config"
)

var asBrowser = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
	fmt.Fprint(w, `{"webSocketDebuggerUrl": "ws://localhost/devtools/browser/id"}`)
})

// onDefaultPort returns settings whose default debugging port is a test server's.
func onDefaultPort(t *testing.T, handler http.Handler) (config.Config, *httptest.Server) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	state := filepath.Join(t.TempDir(), "state")
	return config.Config{CDPPort: server.Listener.Addr().(*net.TCPAddr).Port, StateDir: state, UserDataDir: t.TempDir(), LaunchChrome: true}, server
}

func launchPort(t *testing.T, cfg config.Config) int {
	t.Helper()
	port, err := LaunchPort(cfg)
	if err != nil {
		t.Fatal(err)
	}
	return port
}

func TestATakenDefaultPortIsReplacedByAFixedOneThatIsRemembered(t *testing.T) {
	cfg, holder := onDefaultPort(t, http.NotFoundHandler())
	if _, err := Locate(t.Context(), cfg); !errors.Is(err, ErrNotRunning) {
		t.Fatalf("got %v, want a browser that may be launched", err)
	}
	other := launchPort(t, cfg)
	if other == 0 || other == cfg.CDPPort {
		t.Fatalf("the browser would get port %d", other)
	}
	holder.Close()
	if again := launchPort(t, cfg); again != other {
		t.Errorf("the next launch gets port %d, not %d", again, other)
	}
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", other))
	if err != nil {
		t.Fatal(err)
	}
	ours := &httptest.Server{Listener: listener, Config: &http.Server{Handler: asBrowser}}
	ours.Start()
	defer ours.Close()
	if socket, err := Locate(t.Context(), cfg); err != nil || !strings.Contains(socket, listener.Addr().String()) {
		t.Errorf("got %q, %v", socket, err)
	}
	if next := launchPort(t, cfg); next == other {
		t.Error("a remembered port is used although it is taken")
	}
}

func TestAPortThatTheUserChoseIsNeverReplaced(t *testing.T) {
	cfg, _ := onDefaultPort(t, http.NotFoundHandler())
	cfg.Given = []string{"cdp_port"}
	if _, err := Locate(t.Context(), cfg); !errors.Is(err, ErrNotChrome) || launchPort(t, cfg) != cfg.CDPPort {
		t.Errorf("got %v, and port %d", err, launchPort(t, cfg))
	}
}

func TestABrowserOnTheDefaultPortIsUsedWithAWarningAboutItsProfile(t *testing.T) {
	cfg, _ := onDefaultPort(t, asBrowser)
	if _, err := Locate(t.Context(), cfg); err != nil || !strings.Contains(OtherProfileWarning(cfg), cfg.UserDataDir) {
		t.Errorf("got %v, and the warning %q", err, OtherProfileWarning(cfg))
	}
}

func TestAnEverydayProfileIsAttachedToButNeverLaunched(t *testing.T) {
	for folder, localState := range map[string]string{
		"AppData/Local/Google/Chrome/User Data":          "{}",
		"Library/Application Support/Google/Chrome Beta": "{}",
		".config/google-chrome":                          "{}",
		".config/chromium":                               `{"devtools": {"remote_debugging": {"user-enabled": true}}}`,
	} {
		// Some other tool's browser has the default port, and the everyday one has chosen its own.
		cfg, _ := onDefaultPort(t, asBrowser)
		approving, everyday := onDefaultPort(t, http.NotFoundHandler())
		cfg.UserDataDir = filepath.Join(cfg.UserDataDir, folder)
		if err := errors.Join(
			os.MkdirAll(cfg.UserDataDir, 0o700),
			os.WriteFile(filepath.Join(cfg.UserDataDir, "Local State"), []byte(localState), 0o600),
			os.WriteFile(filepath.Join(cfg.UserDataDir, portFileName), fmt.Append(nil, approving.CDPPort, "\n/devtools/browser/id"), 0o600),
		); err != nil {
			t.Fatal(err)
		}
		if socket, err := Locate(t.Context(), cfg); err != nil || !strings.Contains(socket, everyday.Listener.Addr().String()) {
			t.Errorf("%s, open: got %q, %v", folder, socket, err)
		}
		everyday.Close()
		if _, err := Locate(t.Context(), cfg); !errors.Is(err, ErrEverydayClosed) || errors.Is(err, ErrNotRunning) {
			t.Errorf("%s, closed: got %v", folder, err)
		}
	}
}
