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
)

func TestDiscoveryOrThePortFileIsEnough(t *testing.T) {
	const (
		ours, other = "/devtools/browser/ours", "/devtools/browser/other"
		asOurs      = `{"webSocketDebuggerUrl": "ws://localhost` + ours + `"}`
		asOther     = `{"webSocketDebuggerUrl": "ws://localhost` + other + `"}`
		notFound    = "404"
		closed      = ""
		silent      = "silence"
		file        = "PORT\r\n" + ours
	)
	for name, tc := range map[string]struct {
		answer, file string
		anyPort      bool
		want         error
	}{
		"discovery alone":                 {answer: asOurs},
		"discovery beats a stale file":    {answer: asOurs, file: "PORT\n" + other},
		"file alone":                      {answer: notFound, file: file},
		"neither":                         {answer: notFound, want: ErrNotChrome},
		"file names another port":         {answer: notFound, file: "1\n" + ours, want: ErrNotChrome},
		"a web server holds the port":     {answer: "<html>", file: file, want: ErrNotChrome},
		"Node's inspector holds the port": {answer: `{"Browser": "node.js/v22"}`, want: ErrNotChrome},
		"an editor holds the port":        {answer: `{"User-Agent": "Chrome/1 Electron/2", ` + asOurs[1:], want: ErrNotChrome},
		"nothing listens":                 {answer: closed, file: file, want: ErrNotRunning},
		"a suspended browser":             {answer: silent, file: file, want: ErrNoAnswer},
		"any port, a suspended browser":   {answer: silent, file: file, anyPort: true, want: ErrNoAnswer},
		"any port":                        {answer: asOurs, file: file, anyPort: true},
		"any port, file alone":            {answer: notFound, file: file, anyPort: true},
		"any port, no file":               {answer: asOurs, anyPort: true, want: ErrNotRunning},
		"any port, half a file":           {answer: asOurs, file: "PORT\n", anyPort: true, want: ErrNotRunning},
		"any port, browser gone":          {answer: closed, file: file, anyPort: true, want: ErrNotRunning},
		"any port, another browser":       {answer: asOther, file: file, anyPort: true, want: ErrNotRunning},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if tc.answer == silent {
					<-r.Context().Done()
				}
				if tc.answer == notFound || r.URL.Path != "/json/version" {
					w.WriteHeader(http.StatusNotFound)
				}
				fmt.Fprint(w, tc.answer)
			}))
			defer server.Close()
			port, profile := server.Listener.Addr().(*net.TCPAddr).Port, t.TempDir()
			if tc.answer == closed {
				server.Close()
			}
			if tc.file != "" {
				content := strings.Replace(tc.file, "PORT", fmt.Sprint(port), 1)
				if err := os.WriteFile(filepath.Join(profile, portFileName), []byte(content), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			asked := port
			if tc.anyPort {
				asked = 0
			}

			got, err := Discover(t.Context(), asked, profile)
			switch {
			case !errors.Is(err, tc.want):
				t.Errorf("got %q, %v; want %v", got, err, tc.want)
			case err == nil && got != fmt.Sprintf("ws://127.0.0.1:%d%s", port, ours):
				t.Errorf("got %q", got)
			case err != nil && (!strings.Contains(err.Error(), portFileName) || !tc.anyPort && !strings.Contains(err.Error(), "/json/version")):
				t.Errorf("the error does not say what was tried: %v", err)
			}
		})
	}
}
