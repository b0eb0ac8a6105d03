package bundle

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/history"
	"chatgpt-web2api/internal/tokens"
	"chatgpt-web2api/internal/turn"
)

const (
	// assumedLimit stands in for a model's limit that is not known. Nothing is refused for exceeding it.
	assumedLimit = 128_000
	// documentLimit is the site's published limit for one file, in tokens.
	documentLimit = 2_000_000
	// Text of up to this many bytes fits every model, so the limit need not be looked up.
	alwaysFitsBytes = 32_000
	// Tokens are counted in about this much of the text, and estimated for the rest.
	countedBytes = 1 << 20
	// namedFiles is how many files a message names.
	namedFiles = 5
)

// The ways in which a file is sent.
const (
	sentTyped     = "typed"
	sentPacked    = "packed"
	sentAttached  = "attached"
	sentUnchanged = "unchanged"
)

// FileSize is a line of a Report.
type FileSize struct {
	Path   string `json:"path"`
	Tokens int    `json:"tokens" jsonschema:"0 for a picture or a document, which is not counted"`
	Bytes  int64  `json:"bytes"`
	As     string `json:"as" jsonschema:"typed, packed (into one attachment), attached, or unchanged and so left out"`
}

// Report says what a prompt with these files would be.
type Report struct {
	Files   []FileSize `json:"files"`
	Skipped []Skipped  `json:"skipped,omitempty"`
	Removed []string   `json:"removed,omitempty" jsonschema:"Files that the conversation was sent earlier, and that are gone"`
	// Tokens counts the prompt too, and no unchanged file.
	Tokens       int    `json:"total_tokens"`
	Estimated    bool   `json:"estimated,omitempty" jsonschema:"The tokens were counted in samples"`
	Limit        int    `json:"limit_tokens"`
	LimitAssumed bool   `json:"limit_assumed,omitempty" jsonschema:"The model's own limit is not known"`
	Fits         bool   `json:"fits"`
	Problem      string `json:"problem,omitempty"`

	// Text is the exact prompt, followed by the packed files if they are an attachment.
	Text string `json:"-"`
	// Refusal is set if the prompt plainly cannot be sent.
	Refusal error `json:"-"`
}

// Prompt is what a Report needs to know besides the files.
type Prompt struct {
	System, Message string
	Known           Known
	// Limit returns the tokens that the model takes, or 0 if that is not known.
	Limit func() int
}

// LimitingModel names the model whose limit applies. That is auto, which stands for the largest, unless
// the choice is certain: a follow-up inherits its model, and an effort can mean another one.
func LimitingModel(model, effort string) string {
	if model == "" || effort != "" {
		return turn.AutoModel
	}
	return model
}

// Notes are the warnings, and a line on what was skipped.
func (s *Selection) Notes() []string {
	if len(s.Skipped) == 0 {
		return s.Warnings
	}
	return append(slices.Clip(s.Warnings), describeSkipped(s.Skipped))
}

// Check refuses files that plainly cannot fit, and warns of those that may not. It reckons with
// all of them, because what a follow-up can leave out is not certain until it is sent.
func (s *Selection) Check(prompt Prompt) error {
	size := int64(s.textBytes)
	for _, source := range s.attachments {
		if source.start != "" {
			size += source.size
		}
	}
	if size <= alwaysFitsBytes {
		prompt.Limit = func() int { return 0 }
	}
	prompt.Known = nil
	report := s.Report(prompt)
	if report.Refusal == nil && !report.Fits && size > alwaysFitsBytes {
		s.Warnings = append(s.Warnings, report.Problem)
	}
	return report.Refusal
}

// Report counts the tokens, and judges whether they fit.
func (s *Selection) Report(prompt Prompt) Report {
	message := s.Message(prompt.Known)
	words := history.WithPreamble(turn.Preamble{System: prompt.System}, turn.LineBreaks.Replace(prompt.Message))
	r := Report{Files: []FileSize{}, Skipped: s.Skipped, Removed: message.Carried.Removed, Text: words + message.Typed, Tokens: tokens.Count(words)}
	if message.Packed != "" {
		r.Text += "\n\n" + message.Packed
	}
	sampled := s.textBytes
	for _, source := range s.attachments {
		sampled += len(source.start)
	}
	share, packedTokens := countedBytes/float64(max(countedBytes, sampled)), 0
	for _, file := range s.Files {
		size, exact := s.sizeOf(&file, share)
		if r.Estimated = r.Estimated || !exact; !file.attached() {
			packedTokens += size.Tokens + tagTokens + len(file.Path)/3
		}
		switch {
		case prompt.Known[file.Path].Digest == file.digest():
			size.As = sentUnchanged
		case file.attached():
			size.As, r.Tokens = sentAttached, r.Tokens+size.Tokens
		case message.Packed != "":
			size.As, r.Tokens = sentPacked, r.Tokens+size.Tokens+tagTokens+len(file.Path)/3
		default:
			size.As = sentTyped
		}
		r.Files = append(r.Files, size)
	}
	r.Tokens += tokens.Count(message.Typed)
	r.judge(prompt.Limit(), packedTokens, s.uploads())
	return r
}

// tagTokens is about what the two tags around a packed file take, without its path.
const tagTokens = 18

func (s *Selection) sizeOf(file *File, share float64) (_ FileSize, exact bool) {
	size, text := FileSize{Path: cmp.Or(file.Path, file.ID), Bytes: int64(len(file.Text))}, file.Text
	source, attached := s.attachments[file.Path]
	if attached {
		size.Bytes, text = source.size, source.start
	}
	size.Tokens, exact = tokens.Estimate(text, int(share*float64(len(text))))
	if attached && text != "" && source.size > sniffBytes {
		size.Tokens, exact = int(int64(size.Tokens)*source.size/sniffBytes), false
	}
	return size, exact
}

// judge refuses only for packed text. The site searches an attachment that is too long, which may be what its sender wants.
func (r *Report) judge(limit, packedTokens, uploads int) {
	r.Limit, r.LimitAssumed = cmp.Or(limit, assumedLimit), limit == 0
	largest := slices.SortedStableFunc(slices.Values(r.Files), func(a, b FileSize) int { return b.Tokens - a.Tokens })
	names := listFirst(largest, namedFiles, func(f FileSize) string { return fmt.Sprintf("%s (%d)", f.Path, f.Tokens) })
	switch {
	case uploads > turn.MaxFilesPerPrompt:
		attached := slices.DeleteFunc(largest, func(f FileSize) bool { return f.As != sentAttached })
		r.Problem = fmt.Sprintf("a prompt takes up to %d attachments, and these files need %d: %s. Exclude some, as with !*%s",
			turn.MaxFilesPerPrompt, uploads, listFirst(attached, namedFiles, func(f FileSize) string { return f.Path }), commonestExtension(attached))
		r.Refusal = errcode.Invalid("files", "%s", r.Problem)
	case packedTokens > cmp.Or(limit, documentLimit):
		r.Problem = fmt.Sprintf("the files have about %d tokens, and the limit is %d. The largest: %s", packedTokens, cmp.Or(limit, documentLimit), names)
		r.Refusal = tooLarge(r.Problem)
	case r.Tokens > r.Limit:
		r.Problem = fmt.Sprintf("the prompt has about %d tokens, so a model that takes %d may read only part of it. The largest files: %s", r.Tokens, r.Limit, names)
	default:
		r.Fits = true
	}
}

func commonestExtension(sizes []FileSize) (commonest string) {
	counts := map[string]int{}
	for _, size := range sizes {
		extension := path.Ext(size.Path)
		if counts[extension]++; counts[extension] > counts[commonest] {
			commonest = extension
		}
	}
	return cmp.Or(commonest, ".png")
}

func tooLarge(problem string) error {
	err := errcode.PromptTooLong.Errorf("%s", problem)
	err.Param, err.Next = "files", "Name fewer files, or exclude some with a pattern that starts with !. A dry run lists each file's tokens."
	return err
}

// describeSkipped names a few paths for each reason, and counts the rest. It is empty if nothing was skipped.
func describeSkipped(skipped []Skipped) string {
	byReason := map[string][]string{}
	for _, s := range skipped {
		byReason[s.Reason] = append(byReason[s.Reason], s.Path)
	}
	var parts []string
	for _, reason := range slices.Sorted(maps.Keys(byReason)) {
		parts = append(parts, listFirst(byReason[reason], namedFiles, func(path string) string { return path })+" ("+reason+")")
	}
	if len(parts) == 0 {
		return ""
	}
	return "skipped " + strings.Join(parts, "; ")
}

func listFirst[T any](items []T, count int, describe func(T) string) string {
	var described []string
	for _, item := range items[:min(count, len(items))] {
		described = append(described, describe(item))
	}
	if len(items) > count {
		return fmt.Sprintf("%s and %d more", strings.Join(described, ", "), len(items)-count)
	}
	return strings.Join(described, ", ")
}
