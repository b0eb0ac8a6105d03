package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
)

// shell is the language of the command lines that we print for the user to copy.
type shell int

const (
	posix shell = iota
	powerShell
)

func userShell() shell {
	if runtime.GOOS == "windows" {
		return powerShell
	}
	return posix
}

var (
	plainWord = regexp.MustCompile(`^[\w./:~-]+$`)
	// PowerShell also takes curly quotes as quotes.
	powerShellQuote = regexp.MustCompile("['‘’‚‛]")
)

// quote makes text one word.
func (s shell) quote(text string) string {
	switch {
	case plainWord.MatchString(filepath.ToSlash(text)):
		return text
	case s == powerShell:
		return "'" + powerShellQuote.ReplaceAllString(text, "$0$0") + "'"
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// invocation is how to run this program from any folder.
func (s shell) invocation() string {
	program := os.Args[0]
	if absolute, err := filepath.Abs(program); err == nil && program != filepath.Base(program) {
		program = absolute
	}
	if s == powerShell && s.quote(program) != program {
		return "& " + s.quote(program)
	}
	return s.quote(program)
}

// sampleRequest sends "Hello" to the daemon at base, and still works with other text in its place.
func (s shell) sampleRequest(base string, needsKey bool) string {
	const body = `'{"messages":[{"role":"user","content":"Hello"}]}'`
	header := ""
	if s == powerShell {
		if needsKey {
			header = ` -Headers @{Authorization='Bearer YOUR_KEY'}`
		}
		// Version 5.1 removes the quotes from curl.exe's arguments, and without the charset it sends Chinese as question marks.
		return fmt.Sprintf("(Invoke-RestMethod %s/v1/chat/completions%s -Method Post -ContentType 'application/json; charset=utf-8' -Body %s).choices[0].message.content",
			base, header, body)
	}
	if needsKey {
		header = ` -H 'Authorization: Bearer YOUR_KEY'`
	}
	return fmt.Sprintf("curl %s/v1/chat/completions%s -d %s", base, header, body)
}

// setNoProxy is the line that sets NO_PROXY to a list with commas in it.
func (s shell) setNoProxy(hosts string) string {
	if s == powerShell {
		return "$env:NO_PROXY = " + s.quote(hosts)
	}
	// Programs disagree on which of the two names they read first.
	return "export NO_PROXY=" + s.quote(hosts) + " no_proxy=" + s.quote(hosts)
}
