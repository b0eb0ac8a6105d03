package words

import (
	"regexp"
	"slices"
	"strings"
)

// A quotation mark begins a phrase only at the start of a word, and if it has a partner.
var termPattern = regexp.MustCompile(`["“]([^"“”]*)["”]|[^\s\p{Z}]+`)

// Terms are the words and phrases that a user looks for.
type Terms []term

type term struct {
	// text is plain, and pieces are its words in lower case.
	text   string
	pieces []string
}

// Parse splits a query at spaces, except between quotation marks.
func Parse(query string) (terms Terms) {
	for _, match := range termPattern.FindAllStringSubmatch(plain(strings.ToValidUTF8(query, " ")), -1) {
		text := match[1]
		if strings.TrimSpace(text) == "" {
			text = match[0]
		}
		pieces := strings.Fields(strings.ToLower(text))
		if len(pieces) > 0 && !slices.ContainsFunc(terms, func(t term) bool { return t.text == text }) {
			terms = append(terms, term{text, pieces})
		}
	}
	return terms
}

// Expression is an FTS5 query that every text with the terms satisfies. It is empty if they are
// all punctuation. Only tokens go into it, and they hold no quotation mark.
func (terms Terms) Expression() string {
	var all []string
	for _, t := range terms {
		all = append(all, t.conditions()...)
	}
	return strings.Join(all, " AND ")
}

func phrase(tokens ...string) string { return `"` + strings.ToLower(strings.Join(tokens, " ")) + `"` }

func (t term) conditions() (all []string) {
	// series is a run of tokens that the index has side by side.
	var series []string
	end := func() {
		if len(series) > 0 {
			all, series = append(all, phrase(series...)), nil
		}
	}
	first, joined := true, false
	eachRun(t.text, func(kind class, run, rest string) {
		split, atEdge := parts(run), first || rest == ""
		next, afterJoint := joinedWord(rest), joined
		first, joined = false, kind == letter && next != "" && split == nil && parts(next) == nil
		switch {
		case kind == unspaced:
			last := eachPair(run, func(pair string) { series = append(series, pair) })
			if rest != "" {
				series = append(series, last)
			} else if last == run { // in the text, the run may go on
				end()
				all = append(all, phrase(last))
			}
		case suffix(rest) != "":
			end()
			all = append(all, phrase(run+suffix(rest)))
		case joined:
			end()
			all = append(all, phrase(joint(run, next)))
		case afterJoint:
		case split != nil && atEdge: // it may be part of a longer identifier
			end()
			all = append(all, "("+phrase(run)+" OR "+phrase(split...)+")")
		default:
			series = append(series, run)
		}
	})
	end()
	return all
}
