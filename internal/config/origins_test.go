package config

import (
	"strings"
	"testing"
)

func TestAllowedOriginsAreWrittenAsABrowserSendsThem(t *testing.T) {
	parse := list(splitCommas, callerOrigin)
	got, err := parse("HTTP://LocalHost:3000/, https://chat.test:443,app://obsidian.md,chrome-extension://abc,http://[::1]:80")
	if want := "http://localhost:3000 https://chat.test app://obsidian.md chrome-extension://abc http://[::1]"; err != nil || strings.Join(got, " ") != want {
		t.Errorf("got %q, %v", got, err)
	}
	for given, cause := range map[string]string{
		"*": "wildcard", "https://*.chat.test": "wildcard", `["null"]`: "any site", "file://": "any site", "https://bücher.test": "xn--",
		"localhost:3000": "a scheme and a host", "//chat.test": "a scheme and a host", "https://chat.test/app": "nothing after them",
	} {
		if _, err := parse(given); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v", given, err)
		}
	}
}
