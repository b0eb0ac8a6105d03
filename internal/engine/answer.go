package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/files"
	"chatgpt-web2api/internal/site"
	"chatgpt-web2api/internal/turn"
)

// Each file costs a paced read, and an answer can link to any number.
const maxFilesPerAnswer = 20

// newDecoder follows one prompt of the turn's.
func newDecoder(options turn.Options, promptID, conversationID string) *chatgpt.Decoder {
	decoder := chatgpt.NewDecoder(promptID, conversationID)
	if options.DeepResearch {
		decoder.ExpectResearch()
	}
	return decoder
}

// detailed adds the answer's effort, sources and files, and any change of model.
func detailed(answer turn.Answer, t turn.Turn, decoded chatgpt.Answer) turn.Answer {
	answer.Swap, answer.Files = swapOf(&t, decoded), t.Answer.Files
	if links := pictureLinks(answer.Files); answer.Text == "" {
		answer.Text = links
	} else if links != "" && slices.ContainsFunc(decoded.Files, func(ref chatgpt.FileRef) bool { return ref.ID != "" }) {
		// The site shows these pictures beside the text. It shows only a link to a sandbox file.
		answer.Text += "\n\n" + links
	}
	if decoded.Effort != "" {
		answer.Effort = string(turn.TierOf(decoded.Model, decoded.Effort))
	}
	for _, source := range decoded.Sources {
		answer.Sources = append(answer.Sources, turn.Source(source))
	}
	return answer
}

// pictureLinks gives a client that shows only text something to show.
func pictureLinks(files []turn.File) string {
	var links []string
	for _, file := range files {
		if file.IsPicture() {
			links = append(links, "![Generated image]("+file.URL+")")
		}
	}
	return strings.Join(links, "\n\n")
}

// completeAnswer fetches a finished answer's files, and checks require_model.
func (r *runner) completeAnswer(result outcome) outcome {
	if result.status != turn.Completed {
		return result
	}
	ctx, cancel := context.WithCancel(r.ctx)
	defer cancel()
	defer context.AfterFunc(r.active.cancelled, cancel)()
	t, decoded := r.active.snapshot(), r.capture.decoded()
	var refs []turn.SiteRef
	for _, made := range decoded.Files {
		refs = append(refs, turn.SiteRef(made))
	}
	files := r.fetchFiles(ctx, r.capture.conversationID(), refs, make([]turn.File, len(refs)))
	if r.ctx.Err() != nil && slices.ContainsFunc(files, turn.File.Failed) && !t.Options.Temporary {
		// The next start reads the answer back, and fetches its files.
		return outcome{}
	}
	r.active.update(func(t *turn.Turn) {
		setFiles(t, refs, files)
		if decoded.Warning != "" {
			t.Warn(decoded.Warning)
		}
		if t.Options.Image && len(refs) == 0 {
			t.Warn("no image was generated: ChatGPT answered in words instead. If it asked you a question, reply in this conversation")
		}
	})
	if err := checkServed(&t, decoded); err != nil {
		return outcome{status: turn.Failed, sent: errcode.SentYes, err: err}
	}
	return result
}

const downloadWarning = "a download failed, which a recheck tries again: "

func setFiles(t *turn.Turn, refs []turn.SiteRef, files []turn.File) {
	t.FileRefs, t.Answer.Files = refs, files
	t.Warnings = slices.DeleteFunc(slices.Clone(t.Warnings), func(warning string) bool { return strings.HasPrefix(warning, downloadWarning) })
	for _, file := range files {
		if file.Failed() {
			t.Warn(downloadWarning + file.Name)
		}
	}
}

// fetchFiles returns a file for each reference, and downloads those that are missing.
func (s *shared) fetchFiles(ctx context.Context, conversationID string, refs []turn.SiteRef, have []turn.File) []turn.File {
	kept, fetched := slices.Clone(have), 0
	for i, ref := range refs {
		if !kept[i].Failed() {
			continue
		}
		err := error(errcode.ReadFailed.Errorf("only %d files are fetched at a time", maxFilesPerAnswer))
		if fetched++; fetched <= maxFilesPerAnswer {
			kept[i], err = s.fetchFile(ctx, site.FileLocation{FileRef: chatgpt.FileRef(ref), ConversationID: conversationID})
		}
		if err != nil {
			kept[i] = turn.File{Name: files.SafeFileName(cmp.Or(ref.Name, ref.ID)), Error: err.Error()}
		}
	}
	return kept
}

// refetch tries again for the files that an ended turn lacks.
func (e *Engine) refetch(ctx context.Context, t turn.Turn) (turn.Turn, error) {
	if !t.Status.Ended() || !slices.ContainsFunc(t.Answer.Files, turn.File.Failed) {
		return t, nil
	}
	files := e.fetchFiles(ctx, t.ConversationID, t.FileRefs, t.Answer.Files)
	return e.updateEnded(t.OperationID, func(t *turn.Turn) error {
		for i, file := range t.Answer.Files {
			// Another recheck may have got it meanwhile.
			if !file.Failed() {
				files[i] = file
			}
		}
		setFiles(t, t.FileRefs, files)
		return nil
	})
}

func (s *shared) fetchFile(ctx context.Context, location site.FileLocation) (turn.File, error) {
	got, err := s.site.Download(ctx, location)
	if err != nil {
		return turn.File{}, err
	}
	return s.files.AddDownload(got.Name, got.MimeType, got.Data)
}
