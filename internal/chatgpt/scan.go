package chatgpt

import (
	"regexp"
	"strings"
)

const (
	markerOpen  = "\ue200"
	markerClose = "\ue201"
	markerField = "\ue202"

	writingFence = ":::writing"
	// lookahead limits how far ahead the scanner reads to classify a span.
	lookahead = 512
	// maxWritingLine limits the line that opens a writing block.
	maxWritingLine = 8192
)

var (
	oldCitation      = regexp.MustCompile(`^【\d+(:\d+)?†[^】\n]*】`)
	citationStart    = regexp.MustCompile("^" + markerOpen + "[a-z]*cite(?:" + markerField + `[\w-]*)+`)
	oldCitationStart = regexp.MustCompile(`^【(\d[\d:]*(†[^】\n]*)?)?$`)
)

type spanKind int

const (
	spanWait    spanKind = iota // more text is needed to tell
	spanText                    // passes unchanged
	spanDropped                 // never shown
	spanMarker                  // a citation, entity or the like
	spanWriting                 // the opening of a writing block
	spanMarkup                  // the first byte of what may be a component
)

// scanner reads a message's Markdown as it grows, and never moves backward.
type scanner struct {
	pos      int
	midLine  bool   // the line holds more than indentation and list or quote marks
	fence    string // the run that opened the current code block
	ticks    int    // the length of the run that opened the current code span
	writing  bool
	searched int // how far the search for the current marker's end has gone
}

// next classifies what starts at s.pos, and returns its length. whole says that
// the text will not grow. The caller moves on with skip.
func (s *scanner) next(text string, whole bool) (spanKind, int) {
	rest := text[s.pos:]
	if rest == "" {
		return spanWait, 0
	}
	near := rest[:min(len(rest), lookahead)]
	decided := whole || len(near) == lookahead
	inCode := s.fence != "" || s.ticks > 0
	switch c := rest[0]; {
	case strings.HasPrefix(rest, markerOpen):
		return s.marker(text, whole)
	case isMarkerPart(rest):
		return spanDropped, len(markerOpen)
	case c == '`' || c == '~':
		n := len(near) - len(strings.TrimLeft(near, rest[:1]))
		if n == len(near) && !decided {
			return spanWait, 0
		}
		return spanText, n
	case inCode:
	case c == '\\':
		if len(rest) == 1 && !whole {
			return spanWait, 0
		}
		if len(rest) > 1 && strings.IndexByte("\\`<{", rest[1]) >= 0 {
			return spanText, 2
		}
	case c == ':' && (s.pos == 0 || text[s.pos-1] == '\n'):
		return s.writingLine(rest, whole)
	case c == '<' || c == '{':
		return markupStart(near, decided), 1
	case strings.HasPrefix(rest, "【"):
		if citation := oldCitation.FindString(near); citation != "" {
			return spanMarker, len(citation)
		}
		if !decided && oldCitationStart.MatchString(near) {
			return spanWait, 0
		}
	}
	return spanText, plainRun(rest)
}

// plainRun measures the text up to the next byte that needs a decision.
func plainRun(text string) int {
	if text[0] == '\n' {
		return 1
	}
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\n', '`', '~', '\\', '<', '{', markerOpen[0], "【"[0]:
			return i
		}
	}
	return len(text)
}

// skip moves past the next n bytes, which next has classified.
func (s *scanner) skip(text string, kind spanKind, n int) {
	span := text[s.pos : s.pos+n]
	s.pos += n
	switch c := span[0]; {
	case kind == spanWriting:
		s.writing = true
	case kind == spanDropped:
		s.writing = s.writing && c != ':'
	case c == '\n':
		s.midLine, s.ticks = false, 0
	case c == '`' || c == '~':
		s.codeRun(span)
		s.midLine = true
	case !s.midLine:
		s.midLine = strings.TrimLeft(span, " \t>-*+.0123456789") != ""
	}
}

func (s *scanner) codeRun(run string) {
	switch {
	case s.fence != "":
		// Backticks that close on the same line are a code span, not a code block.
		if (!s.midLine || s.ticks > 0) && strings.HasPrefix(run, s.fence) {
			s.fence, s.ticks = "", 0
		}
	case !s.midLine && len(run) >= 3:
		s.fence, s.ticks = run, len(run)
	case run[0] == '~':
	case s.ticks == 0:
		s.ticks = len(run)
	case s.ticks == len(run):
		s.ticks = 0
	}
}

func (s *scanner) marker(text string, whole bool) (spanKind, int) {
	from := max(s.searched, s.pos+len(markerOpen))
	end := strings.IndexAny(text[from:], markerOpen+markerClose)
	s.searched = len(text)
	if end >= 0 {
		s.searched = from + end
	}
	switch {
	case strings.HasPrefix(text[s.searched:], markerClose):
		return spanMarker, s.searched + len(markerClose) - s.pos
	case end < 0 && !whole:
		return spanWait, 0
	}
	// The marker is never closed. Drop what clearly belongs to it, and keep the text after it.
	line, _, _ := strings.Cut(text[s.pos:s.searched], "\n")
	if citation := citationStart.FindString(line); citation != "" {
		return spanDropped, len(citation)
	}
	name, _, hasFields := strings.Cut(line, markerField)
	if strings.Contains(name, " ") || (!hasFields && s.pos+len(line) < len(text)) {
		return spanDropped, len(markerOpen)
	}
	if hasFields {
		return spanMarker, len(line)
	}
	return spanDropped, len(line)
}

// isMarkerPart reports whether text starts with one of U+E200 to U+E206.
func isMarkerPart(text string) bool {
	return len(text) >= 3 && text[:2] == markerOpen[:2] && text[2] >= 0x80 && text[2] <= 0x86
}

func withoutMarkerParts(text string) string {
	return strings.Map(func(r rune) rune {
		if r >= '\ue200' && r <= '\ue206' {
			return -1
		}
		return r
	}, text)
}

func (s *scanner) writingLine(rest string, whole bool) (spanKind, int) {
	near := rest[:min(len(rest), maxWritingLine)]
	line, _, ended := strings.Cut(near, "\n")
	trimmed := strings.TrimRight(line, " \r")
	opens := trimmed == writingFence || strings.HasPrefix(line, writingFence+"{")
	closes := s.writing && trimmed == ":::"
	size := min(len(line)+1, len(near))
	switch {
	case !ended && len(near) == maxWritingLine:
	case !ended && !whole && (opens || closes || strings.HasPrefix(writingFence, line)):
		return spanWait, 0
	case closes:
		return spanDropped, size
	case opens:
		// The body may start on the same line.
		if n, ends := markupLength(trimmed[len(writingFence):]); ends && len(writingFence)+n < len(trimmed) {
			size = len(writingFence) + n
		}
		return spanWriting, size
	}
	return spanText, 1
}
