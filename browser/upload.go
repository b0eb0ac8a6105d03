package browser

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"chatgpt-web2api/browser/internal/page"
	"chatgpt-web2api/internal/engine"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/files"
)

const (
	// A chip can look finished for this long before its busy sign shows.
	busySignDelay = 3 * time.Second
	// An upload gets twice the page's timeout, and a second for each of these.
	slowBytesPerSecond = 100 << 10
)

// uploadFiles attaches the files one at a time, so that a failure is one file's and
// an input that takes a single file will do. It comes after the text: without
// text a page may have no Send button to show the upload's end.
func uploadFiles(ctx context.Context, c *composer) error {
	if len(c.draft.Uploads) == 0 {
		return nil
	}
	// The gate would be handed a copy of every file.
	if err := c.tab.gate.holdAll(false); err != nil {
		return err
	}
	for _, upload := range c.draft.Uploads {
		timeout := 2*c.env.config.PageTimeout + time.Duration(upload.Size/slowBytesPerSecond)*time.Second
		ctx, cancel := context.WithTimeoutCause(ctx, timeout, uploadFailed(upload, "it had not ended after "+timeout.String()))
		err := uploadOne(ctx, c, upload, timeout)
		cancel()
		if err != nil {
			return err
		}
	}
	return nil
}

func uploadFailed(upload files.Upload, reason string) error {
	err := errcode.UploadFailed.Errorf("the upload of %q failed: %s", upload.Name, reason)
	err.Param = "files"
	return err
}

func uploadOne(ctx context.Context, c *composer, upload files.Upload, timeout time.Duration) error {
	mounted, err := c.waitFor(ctx, c.controlsWait(), func() bool { return c.snap.Controls.FileInput })
	if err != nil {
		return err
	}
	if !mounted {
		return uploadFailed(upload, "the page has no input for files")
	}
	before, began := c.snap, time.Now()
	c.text.files = append(c.text.files, upload.File)
	if err := c.tab.setFile(ctx, upload.Path); err != nil {
		return err
	}
	var sawChip, sawBusy bool
	_, err = c.until(ctx, 2*timeout, func() (bool, error) {
		if !c.holdsText() {
			return false, engine.ErrPageChanged
		}
		hasChip := len(c.snap.Attachments) > len(before.Attachments)
		if complaint := uploadComplaint(c, before, upload, hasChip); complaint != "" {
			c.tab.outdate()
			return false, uploadFailed(upload, fmt.Sprintf("the site says: %.300s", complaint))
		}
		if !hasChip && (sawChip || time.Since(began) > c.controlsWait()) {
			return false, uploadFailed(upload, "the page did not keep it")
		}
		sawChip, sawBusy = hasChip, sawBusy || c.snap.Controls.Uploading
		return hasChip && !c.snap.Controls.Uploading && (c.snap.SendEnabled || c.snap.Redesigned && c.canSubmit()) && (sawBusy || time.Since(began) > busySignDelay), nil
	})
	return err
}

// uploadComplaint returns a new notice that is about the upload. While the file has no chip, any is.
func uploadComplaint(c *composer, before *page.Snapshot, upload files.Upload, hasChip bool) string {
	for _, notice := range c.snap.Notices {
		if notice.Text == "" || notice.Stale || slices.Contains(before.Notices, notice) {
			continue
		}
		if c.env.kit.MeaningOf(notice) == page.UploadFailure || !hasChip || strings.Contains(notice.Text, upload.Name) {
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
		return engine.ErrPageChanged
	}
	return asTabLost(t.call(ctx, proto.DOMSetFileInputFiles{Files: []string{path}, ObjectID: input.Result.ObjectID}, nil))
}
