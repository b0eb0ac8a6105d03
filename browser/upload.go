package browser

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"chatgpt-web2api/browser/internal/page"
	"chatgpt-web2api/internal/bridge"
)

const (
	// A chip can look finished for this long before its busy sign shows.
	busySignDelay = 3 * time.Second
	// An upload gets twice the page's timeout, and a second for each of these.
	slowBytesPerSecond = 100 << 10
)

// upload attaches the files one at a time, so that a failure is one file's and
// an input that takes a single file will do. It comes after the text: without
// text a page may have no Send to tell of the upload's end.
func (h *hand) upload(ctx context.Context, uploads []bridge.Upload) error {
	for _, upload := range uploads {
		patience := 2*h.browser.config.PageTimeout + time.Duration(upload.Size/slowBytesPerSecond)*time.Second
		ctx, cancel := context.WithTimeoutCause(ctx, patience, uploadFailed(upload, "it had not ended after "+patience.String()))
		err := h.uploadOne(ctx, upload)
		cancel()
		if err != nil {
			return err
		}
	}
	return nil
}

func uploadFailed(upload bridge.Upload, reason string) error {
	err := bridge.CodeUploadFailed.Errorf("the upload of %q failed: %s", upload.Name, reason)
	err.Param = "files"
	return err
}

func (h *hand) uploadOne(ctx context.Context, upload bridge.Upload) error {
	mounted, err := h.until(ctx, h.mountGrace(), func() (bool, error) { return h.facts.Controls.FileInput, nil })
	if err != nil {
		return err
	}
	if !mounted {
		return uploadFailed(upload, "the page has no input for files")
	}
	before, began := h.facts, time.Now()
	h.with(func(doc *document) { doc.setUp.files = append(slices.Clip(doc.setUp.files), upload.File) })
	if err := h.setFile(ctx, upload.Path); err != nil {
		return err
	}
	var sawChip, sawBusy bool
	_, err = h.await(ctx, func(facts *page.Facts) (bool, error) {
		h.facts = facts
		if err := h.obstacle(ctx, facts); err != nil {
			return false, err
		}
		if h.document().typed == "" || facts.Draft != before.Draft {
			return false, bridge.ErrPageChanged
		}
		hasChip := len(facts.Attachments) > len(before.Attachments)
		if complaint := h.complaint(before, upload, hasChip); complaint != "" {
			h.outdate()
			return false, uploadFailed(upload, fmt.Sprintf("the site says: %.300s", complaint))
		}
		if !hasChip && (sawChip || time.Since(began) > h.mountGrace()) {
			return false, uploadFailed(upload, "the page did not keep it")
		}
		sawChip, sawBusy = hasChip, sawBusy || facts.Controls.Uploading
		return hasChip && !facts.Controls.Uploading && facts.SendEnabled && (sawBusy || time.Since(began) > busySignDelay), nil
	})
	return err
}

// complaint returns a new notice that is about the upload. While the file has no chip, any is.
func (h *hand) complaint(before *page.Facts, upload bridge.Upload, hasChip bool) string {
	for _, notice := range h.facts.Notices {
		if notice.Text == "" || notice.Stale || slices.Contains(before.Notices, notice) {
			continue
		}
		if _, worded := h.browser.kit.Find(&page.Facts{Notices: []page.Notice{notice}}, page.UploadFailure); worded || !hasChip || strings.Contains(notice.Text, upload.Name) {
			return notice.Text
		}
	}
	return ""
}

func (t *tab) setFile(ctx context.Context, path string) error {
	library, err := t.library(ctx)
	if err != nil {
		return asTabLost(err)
	}
	var input evaluation
	request := callFunction{FunctionDeclaration: "function () { return this.fileInput() }", ObjectID: library, Arguments: []map[string]any{}}
	if err := t.call(ctx, request, &input); err != nil {
		return asTabLost(err)
	}
	if input.Result.ObjectID == "" {
		return bridge.ErrPageChanged
	}
	return asTabLost(t.call(ctx, proto.DOMSetFileInputFiles{Files: []string{path}, ObjectID: input.Result.ObjectID}, nil))
}

// ownsChips reports whether the composer's files, if any, came with a leftover prompt of ours.
func (b *Browser) ownsChips(facts *page.Facts) bool {
	if len(facts.Attachments) == 0 {
		return true
	}
	ours, err := bridge.LeftoverFiles(b.journal, facts.Draft)
	if err != nil {
		b.log.Warn().Err(err).Msg("the composer's files could not be told from the person's")
	}
	return len(facts.Attachments) <= len(ours)
}

// removeChips takes our files out of the composer. Only when there are more
// than we put there does a name tell ours from the person's.
func (t *tab) removeChips(ctx context.Context, facts *page.Facts, ours int, isOurs func(name string) bool) error {
	for _, name := range facts.Attachments {
		if len(facts.Attachments) <= ours || isOurs(name) {
			if err := t.run(ctx, nil, "removeChip", name); err != nil {
				return err
			}
		}
	}
	return nil
}
