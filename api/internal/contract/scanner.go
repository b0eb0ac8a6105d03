package contract

import (
	"regexp"
	"strings"
)

// scanner splits an answer into prose and call blocks as it arrives. Prose is
// given out once nothing that follows can make it part of a call.
//
// A block marked tool_call is a call wherever it stands. Other JSON is one
// only if it calls a known tool and ends the answer. Neither is when it is
// quoted, inside another fence, or introduced as an example.
type scanner struct {
	contract *Contract
	// blocks are the bodies of the calls.
	blocks []string

	prose strings.Builder
	// line is the unfinished line, of which given bytes are out.
	line  strings.Builder
	given int
	// lastProse is the last line of prose with words in it.
	lastProse string
	// blanks wait for more prose: beside a call they are dropped.
	blanks    string
	afterCall bool
	started   bool

	open *block
	// unmarked are blocks that are calls unless prose follows; withheld is their text.
	unmarked []string
	withheld strings.Builder
}

type block struct {
	// closer is a fence, a closing tag, or "" for bare JSON.
	closer         string
	marked, quoted bool
	text, body     strings.Builder
	json           depth
}

const (
	tagOpener = "<tool_call>"
	tagCloser = "</tool_call>"
)

var (
	fenceLine  = regexp.MustCompile("^ {0,3}(```+|~~~+)([^`]*)$")
	callMark   = regexp.MustCompile(`(?i)^(?:json[ :]+)?tool[_-]?calls?\b`)
	exampleCue = regexp.MustCompile(`(?i)\b(for (example|instance)|an example|example (call|of)|e\.g\.|would (look|be written)|looks? like)|^\W*examples?\W*$|例如|示例|比如`)
	intentCue  = regexp.MustCompile(`(?i)\b(let me|let's|I['’]ll|I will|I['’]m going to|I am going to)\b`)
)

// feed adds text, and returns the prose that can now be given out.
func (s *scanner) feed(text string) string {
	for text != "" {
		piece, rest, ended := strings.Cut(text, "\n")
		s.line.WriteString(piece)
		if text = rest; ended {
			s.line.WriteByte('\n')
			s.endLine()
		} else if line := s.line.String(); s.given > 0 || s.isProse(line) {
			s.say(line[s.given:])
			s.given = len(line)
		}
	}
	return s.take()
}

// end returns the last of the prose.
func (s *scanner) end() string {
	s.endLine()
	if s.open != nil {
		s.closeBlock()
	}
	if s.blocks = append(s.blocks, s.unmarked...); len(s.blocks) == 0 {
		s.prose.WriteString(s.blanks)
	}
	return s.take()
}

func (s *scanner) take() string {
	defer s.prose.Reset()
	return s.prose.String()
}

// isProse reports whether a line that starts so is prose, however it ends.
func (s *scanner) isProse(start string) bool {
	if s.open != nil {
		return s.open.quoted
	}
	start = strings.TrimLeft(start, " ")
	for _, opener := range []string{"```", "~~~", "{", tagOpener} {
		if strings.HasPrefix(start, opener) || strings.HasPrefix(opener, start) {
			return false
		}
	}
	return strings.TrimSpace(start) != ""
}

func (s *scanner) endLine() {
	line, given := s.line.String(), s.given
	s.line.Reset()
	s.given = 0
	bare := strings.TrimSpace(line)
	switch {
	case s.open != nil && s.open.quoted:
		s.say(line[given:])
		if s.open.endsAt(bare) {
			s.open = nil
		}
	case s.open != nil:
		s.extend(line, line)
	case bare == "" && s.withheld.Len() > 0:
		s.withheld.WriteString(line)
	case given > 0 || !s.openBlock(line):
		s.say(line[given:])
		if bare != "" {
			s.lastProse = bare
		}
	}
}

func (s *scanner) openBlock(line string) bool {
	start := strings.TrimLeft(line, " ")
	if len(line)-len(start) > 3 {
		return false
	}
	example := introducesExample(s.lastProse)
	switch fence := fenceLine.FindStringSubmatch(strings.TrimRight(line, "\r\n")); {
	case fence != nil:
		info := strings.TrimSpace(fence[2])
		language, _, _ := strings.Cut(info, " ")
		s.open = &block{closer: fence[1], marked: callMark.MatchString(info)}
		if example || !s.open.marked && language != "" && !strings.EqualFold(language, "json") {
			s.open.quoted = true
			s.say(line)
		} else {
			s.open.text.WriteString(line)
		}
	case example:
		return false
	case strings.HasPrefix(start, tagOpener):
		s.open = &block{closer: tagCloser, marked: true}
		s.extend(line, start[len(tagOpener):])
	case strings.HasPrefix(start, "{"):
		s.open = &block{}
		s.extend(line, line)
	default:
		return false
	}
	return true
}

// introducesExample looks at the last sentence of a line, if that leads into what follows.
func introducesExample(line string) bool {
	line = strings.TrimRight(line, "*_ ")
	if strings.HasSuffix(line, ".") && !strings.HasSuffix(line, "e.g.") || strings.HasSuffix(line, "。") {
		return false
	}
	cues := exampleCue.FindAllStringIndex(line, -1)
	if len(cues) == 0 {
		return false
	}
	sentence := line[strings.LastIndex(line[:cues[len(cues)-1][0]], ". ")+1:]
	return !intentCue.MatchString(sentence)
}

func (b *block) endsAt(bare string) bool {
	return strings.HasPrefix(bare, b.closer) && strings.Trim(bare, b.closer[:1]) == ""
}

// extend adds a line to the open block; content is the line less any opener.
func (s *scanner) extend(line, content string) {
	b := s.open
	b.text.WriteString(line)
	bare, ends := strings.TrimSpace(content), false
	switch {
	case b.closer == "":
		ends = b.json.closes(content) || b.json.inString || bare == ""
	case b.closer == tagCloser:
		if ends = strings.HasSuffix(bare, tagCloser); ends {
			content = strings.TrimSuffix(bare, tagCloser)
		}
	case b.endsAt(bare):
		ends, content = true, ""
	}
	b.body.WriteString(content)
	if start := strings.TrimSpace(b.body.String()); ends {
		s.closeBlock()
	} else if !b.marked && start != "" && start[0] != '{' && start[0] != '[' {
		// Ordinary code need not wait for its end.
		b.quoted = true
		s.say(b.text.String())
	}
}

func (s *scanner) closeBlock() {
	b := s.open
	s.open, s.lastProse = nil, ""
	switch body := b.body.String(); {
	case b.quoted:
	case b.marked:
		s.release()
		s.blocks, s.afterCall = append(s.blocks, body), true
	case s.contract.callsKnownTools(body):
		s.unmarked = append(s.unmarked, body)
		s.withheld.WriteString(b.text.String())
	default:
		s.say(b.text.String())
	}
}

// release makes prose of the unmarked blocks, since something follows them.
func (s *scanner) release() {
	if text := s.withheld.String(); text != "" {
		s.withheld.Reset()
		s.unmarked = nil
		s.say(text)
	}
}

func (s *scanner) say(text string) {
	const blank = " \t\r\n"
	words := strings.TrimRight(text, blank)
	if words == "" {
		s.blanks += text
		return
	}
	s.release()
	before, after := s.blanks, text[len(words):]
	if s.afterCall {
		before, words = "", strings.TrimLeft(words, blank)
		if s.started {
			before = "\n\n"
		}
	}
	s.prose.WriteString(before + words)
	s.blanks, s.afterCall, s.started = after, false, true
}

// depth follows the brackets of JSON that may be malformed.
type depth struct {
	level             int
	inString, escaped bool
}

// closes reports whether every bracket is closed after the text.
func (d *depth) closes(text string) bool {
	for i := range len(text) {
		d.step(text[i])
	}
	return d.level <= 0
}

func (d *depth) step(c byte) {
	switch {
	case d.escaped:
		d.escaped = false
	case c == '"':
		d.inString = !d.inString
	case d.inString:
		d.escaped = c == '\\'
	case c == '{' || c == '[':
		d.level++
	case c == '}' || c == ']':
		d.level--
	}
}
