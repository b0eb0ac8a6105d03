// Package chrome finds, installs, launches and locates the browser. Talking to it is the browser package's job.
package chrome

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

// ErrNotInstalled means that there is no browser to launch.
var ErrNotInstalled = errors.New("no Chrome, Chromium or Edge was found")

// Find returns the configured browser, or else the first of Chrome, Chromium and Edge that is installed. A
// configured path that is wrong is not ErrNotInstalled, since installing would not fix it.
func Find(configured string) (path string, err error) {
	if configured != "" {
		path, err := exec.LookPath(insideBundle(configured))
		if err != nil {
			return "", fmt.Errorf("chrome_path does not name a program (correct it, or remove it to use an installed browser): %w", err)
		}
		return path, nil
	}
	for _, candidate := range candidates(runtime.GOOS) {
		if path, err := exec.LookPath(candidate); err == nil {
			return path, nil
		}
	}
	return "", notInstalled()
}

// insideBundle turns a macOS application, which is a folder, into its program.
func insideBundle(path string) string {
	name, isBundle := strings.CutSuffix(filepath.Base(path), ".app")
	if !isBundle {
		return path
	}
	return filepath.Join(path, "Contents", "MacOS", name)
}

func candidates(goos string) []string {
	switch goos {
	case "windows":
		return under([]string{os.Getenv("ProgramFiles"), os.Getenv("ProgramFiles(x86)"), os.Getenv("LocalAppData")},
			"Google/Chrome/Application/chrome.exe", "Chromium/Application/chrome.exe", "Microsoft/Edge/Application/msedge.exe")
	case "darwin":
		return under([]string{"/", os.Getenv("HOME")},
			insideBundle("Applications/Google Chrome.app"), insideBundle("Applications/Chromium.app"), insideBundle("Applications/Microsoft Edge.app"))
	}
	return []string{
		"google-chrome", "google-chrome-stable", "/opt/google/chrome/chrome",
		"chromium", "chromium-browser",
		"microsoft-edge", "microsoft-edge-stable", "/opt/microsoft/msedge/msedge",
	}
}

func under(roots []string, programs ...string) []string {
	var paths []string
	for _, program := range programs {
		for _, root := range roots {
			if root != "" {
				paths = append(paths, filepath.Join(root, program))
			}
		}
	}
	return paths
}
