package importer

import (
	"bufio"
	"errors"
	"fmt"
	"io"
)

const (
	maxItemBytes = 64 << 20
	maxItemDepth = 200
)

var (
	errNotJSON  = errors.New("it is neither a zip nor JSON")
	errCutShort = errors.New("the JSON is cut short")
	errTooLarge = fmt.Errorf("it is larger than the limit of %d MiB", maxItemBytes>>20)
	errTooDeep  = fmt.Errorf("it is nested deeper than the limit of %d levels", maxItemDepth)
)

// splitter cuts a JSON array into its items by their brackets. Unlike json.Decoder, it can go on
// after an item that is invalid, too large or too deep, and never holds more than the limit.
// Objects that are not in an array are items too.
type splitter struct {
	input    *bufio.Reader
	maxBytes int
	inArray  bool
	item     []byte
	// flaw is the limit that the item is past. item then has only its start.
	flaw error
}

// next reads an item. It returns io.EOF after the last.
func (s *splitter) next() error {
	for {
		c, err := s.input.ReadByte()
		switch {
		case errors.Is(err, io.EOF) && s.inArray:
			return errCutShort
		case err != nil:
			return err
		case c == ' ', c == '\n', c == '\r', c == '\t', c == ',' && s.inArray:
		case c == '[' && !s.inArray, c == ']' && s.inArray:
			s.inArray = !s.inArray
		case c == '{' || s.inArray && c != '}':
			return errors.Join(s.input.UnreadByte(), s.readItem())
		default:
			return errNotJSON
		}
	}
}

func (s *splitter) readItem() error {
	s.item, s.flaw = s.item[:0], nil
	var at position
	for {
		if _, err := s.input.Peek(1); errors.Is(err, io.EOF) {
			return errCutShort
		} else if err != nil {
			return err
		}
		chunk, _ := s.input.Peek(s.input.Buffered()) // these bytes are there
		length, ended := at.advance(chunk)
		switch {
		case s.flaw != nil:
		case len(s.item)+length > s.maxBytes:
			s.flaw = errTooLarge
		case at.deepest > maxItemDepth:
			s.item, s.flaw = append(s.item, chunk[:length]...), errTooDeep
		default:
			s.item = append(s.item, chunk[:length]...)
		}
		if _, err := s.input.Discard(length); err != nil || ended {
			return err
		}
	}
}

// position is a place inside an item.
type position struct {
	depth, deepest    int
	inString, escaped bool
}

// advance returns how much of the chunk belongs to the item, and whether the item ends there.
func (p *position) advance(chunk []byte) (length int, ended bool) {
	for i, c := range chunk {
		switch {
		case p.escaped:
			p.escaped = false
		case p.inString:
			p.inString, p.escaped = c != '"', c == '\\'
		case c == '"':
			p.inString = true
		case c == '{' || c == '[':
			p.depth++
			p.deepest = max(p.deepest, p.depth)
		case p.depth == 0 && (c == ',' || c == ']' || c == '}'):
			return i, true
		case c == '}' || c == ']':
			if p.depth--; p.depth == 0 {
				return i + 1, true
			}
		}
	}
	return len(chunk), false
}
