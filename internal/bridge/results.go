package bridge

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"

	"chatgpt-web2api/internal/chatgpt"
)

// Each file costs a paced read, and an answer can link to any number.
const maxFilesPerAnswer = 20

// Source is a page that an answer cites. Start and End are the citation's
// offsets in the text, in runes.
type Source struct {
	URL   string `json:"url"`
	Title string `json:"title"`
	Start int    `json:"start_index"`
	End   int    `json:"end_index"`
}

// newDecoder follows one prompt of the turn's.
func newDecoder(options Options, promptID, conversationID string) *chatgpt.Turn {
	decoder := chatgpt.NewTurn(promptID, conversationID)
	if options.DeepResearch {
		decoder.ExpectResearch()
	}
	return decoder
}

// detailed adds to an answer what the site said of its making.
func detailed(answer Answer, turn Turn, decoded chatgpt.Answer) Answer {
	answer.Swap, answer.Files = swapOf(&turn, decoded), turn.Answer.Files
	if answer.Text == "" {
		answer.Text = pictureLinks(answer.Files)
	}
	if decoded.Effort != "" {
		answer.Effort = string(tierOf(decoded.Model, decoded.Effort))
	}
	for _, source := range decoded.Sources {
		answer.Sources = append(answer.Sources, Source(source))
	}
	return answer
}

// pictureLinks gives a client that shows only text something to show.
func pictureLinks(files []File) string {
	var links []string
	for _, file := range files {
		if file.IsPicture() {
			links = append(links, "![Generated image]("+file.URL+")")
		}
	}
	return strings.Join(links, "\n\n")
}

// SiteRef is where the site keeps one of an answer's files.
type SiteRef struct {
	ID          string `json:"id,omitempty"`
	SandboxPath string `json:"sandbox_path,omitempty"`
	Name        string `json:"name,omitempty"`
	MessageID   string `json:"message_id,omitempty"`
	Size        int64  `json:"size,omitempty"`
}

// conclude fetches a finished answer's files, and holds it to require_model.
func (b *Bridge) conclude(l *live, c *capture, result outcome) outcome {
	if result.status != Completed {
		return result
	}
	ctx, cancel := context.WithCancel(b.ctx)
	defer cancel()
	defer context.AfterFunc(l.cancelled, cancel)()
	turn, decoded := l.snapshot(), c.decoded()
	var refs []SiteRef
	for _, made := range decoded.Files {
		refs = append(refs, SiteRef(made))
	}
	files := b.fetchFiles(ctx, c.conversationID(), refs, make([]File, len(refs)))
	if b.ctx.Err() != nil && slices.ContainsFunc(files, File.failed) && !turn.Options.Temporary {
		// The next start reads the answer back, and fetches its files.
		return outcome{}
	}
	l.update(func(turn *Turn) { turn.setFiles(refs, files) })
	if err := checkServed(&turn, decoded); err != nil {
		return outcome{status: Failed, sent: SentYes, err: err}
	}
	return result
}

func (f File) failed() bool { return f.ID == "" }

const downloadWarning = "a download failed, which a recheck tries again: "

func (t *Turn) setFiles(refs []SiteRef, files []File) {
	t.FileRefs, t.Answer.Files = refs, files
	t.Warnings = slices.DeleteFunc(slices.Clone(t.Warnings), func(warning string) bool { return strings.HasPrefix(warning, downloadWarning) })
	for _, file := range files {
		if file.failed() {
			t.warn(downloadWarning + file.Name)
		}
	}
}

// fetchFiles returns a file for each reference, fetching those that are not had yet.
func (b *Bridge) fetchFiles(ctx context.Context, conversationID string, refs []SiteRef, have []File) []File {
	files, fetched := slices.Clone(have), 0
	for i, ref := range refs {
		if !files[i].failed() {
			continue
		}
		err := error(CodeReadFailed.Errorf("only %d files are fetched at a time", maxFilesPerAnswer))
		if fetched++; fetched <= maxFilesPerAnswer {
			files[i], err = b.fetchFile(ctx, fileLocation{FileRef: chatgpt.FileRef(ref), conversationID: conversationID})
		}
		if err != nil {
			files[i] = File{Name: safeFileName(cmp.Or(ref.Name, ref.ID)), Error: err.Error()}
		}
	}
	return files
}

// refetch tries again for the files that an ended turn lacks.
func (b *Bridge) refetch(ctx context.Context, turn Turn) (Turn, error) {
	if !turn.Status.Ended() || !slices.ContainsFunc(turn.Answer.Files, File.failed) {
		return turn, nil
	}
	files := b.fetchFiles(ctx, turn.ConversationID, turn.FileRefs, turn.Answer.Files)
	return b.amend(turn.OperationID, func(turn *Turn) error {
		for i, file := range turn.Answer.Files {
			// Another recheck may have got it meanwhile.
			if !file.failed() {
				files[i] = file
			}
		}
		turn.setFiles(turn.FileRefs, files)
		return nil
	})
}

func (b *Bridge) fetchFile(ctx context.Context, location fileLocation) (File, error) {
	got, err := b.download(ctx, location)
	if err != nil {
		return File{}, err
	}
	return b.keepFile(describeFile(got.Name, got.MimeType, got.Data), bytes.NewReader(got.Data), maxFileBytes)
}
