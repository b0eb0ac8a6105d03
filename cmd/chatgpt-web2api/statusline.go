package main

import (
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"
	"golang.org/x/text/width"
)

// statusLine is one line of a terminal that is written over. Anywhere else it
// shows nothing. It needs no escape sequences, which older Windows consoles lack.
type statusLine struct {
	terminal *os.File
	columns  int
}

func newStatusLine(out io.Writer) *statusLine {
	if !isTerminal(out) {
		return &statusLine{}
	}
	return &statusLine{terminal: out.(*os.File)}
}

func (l *statusLine) show(format string, args ...any) {
	if l.terminal == nil {
		return
	}
	room, _, err := term.GetSize(int(l.terminal.Fd()))
	if err != nil || room == 0 {
		room = 80
	}
	// A line that wraps cannot be written over.
	text, columns := fit(oneLine(fmt.Sprintf(format, args...)), room-1)
	fmt.Fprint(l.terminal, "\r", text, strings.Repeat(" ", max(0, min(l.columns, room-1)-columns)))
	l.columns = columns
}

func (l *statusLine) clear() {
	if l.columns > 0 {
		// The terminal's own "^C" may stand after the text.
		l.columns += len("^C")
		l.show("")
		fmt.Fprint(l.terminal, "\r")
	}
}

// fit cuts text to the room, and says how many columns it then takes.
func fit(text string, room int) (fitted string, columns int) {
	for at, r := range text {
		needed := 1
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			needed = 2
		}
		if columns+needed > room {
			return text[:at], columns
		}
		columns += needed
	}
	return text, columns
}
