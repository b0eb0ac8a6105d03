package apitest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/engine"
	"chatgpt-web2api/internal/engine/enginetest"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/sim"
	"chatgpt-web2api/internal/site"
)

// directBrowser has no page. It makes the page's requests to the simulated site itself.
type directBrowser struct {
	*enginetest.Browser
	site    *sim.Site
	siteURL string
	sends   sync.WaitGroup
	// prepareError, when set, fails every Prepare.
	prepareError atomic.Pointer[errcode.Error]
	// freed has the conversations whose tab was to be closed.
	freed sync.Map
}

func (b *directBrowser) request(ctx context.Context, method, address string, body []byte, fromPage bool) (*http.Response, error) {
	request := must(http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body)))
	request.Header = http.Header{
		"Authorization": {"Bearer " + b.site.Token()}, "Chatgpt-Account-Id": {sim.AccountID},
		"Content-Type": {"application/json"}, "User-Agent": {"Mozilla/5.0"},
	}
	if fromPage {
		request.Header.Set("Oai-Did", "test")
	}
	return http.DefaultClient.Do(request)
}

func (b *directBrowser) fetch(ctx context.Context, method, address string, body []byte, fromPage bool) (site.Response, error) {
	response, err := b.request(ctx, method, address, body, fromPage)
	if err != nil {
		return site.Response{}, err
	}
	defer response.Body.Close()
	body, err = io.ReadAll(response.Body)
	return site.Response{Status: response.StatusCode, RetryAfter: response.Header.Get("Retry-After"), ContentType: response.Header.Get("Content-Type"), Body: body}, err
}

func (b *directBrowser) Fetch(ctx context.Context, request site.Request) (site.Response, error) {
	var body []byte
	if request.Body != nil {
		body = must(json.Marshal(request.Body))
	}
	return b.fetch(ctx, request.Method, cmp.Or(request.Download, b.siteURL+"/backend-api"+request.Path), body, false)
}

func (b *directBrowser) Free(conversationID string) { b.freed.Store(conversationID, true) }

func (b *directBrowser) Lease(ctx context.Context, destination engine.Destination) (engine.Tab, error) {
	fake, err := b.Browser.Lease(ctx, destination)
	if err != nil {
		return nil, err
	}
	t := &directTab{Tab: fake, browser: b, destination: destination}
	t.ctx, t.abort = context.WithCancel(context.Background())
	return t, nil
}

type directTab struct {
	engine.Tab
	browser     *directBrowser
	destination engine.Destination
	draft       engine.Draft
	// ctx ends the send's request.
	ctx   context.Context
	abort context.CancelFunc
}

// Prepare uploads the draft's files.
func (t *directTab) Prepare(ctx context.Context, draft engine.Draft) error {
	b := t.browser
	if err := b.prepareError.Load(); err != nil {
		return err
	}
	draft.Uploads = slices.Clone(draft.Uploads)
	for i, upload := range draft.Uploads {
		begun, err := b.fetch(ctx, http.MethodPost, b.siteURL+"/backend-api/files", must(json.Marshal(obj{"file_name": upload.Name})), true)
		var file Reply
		if err = cmp.Or(err, json.Unmarshal(begun.Body, &file.Value)); err != nil {
			return err
		}
		if _, err := b.fetch(ctx, http.MethodPut, b.siteURL+file.Str("upload_url"), must(os.ReadFile(upload.Path)), true); err != nil {
			return err
		}
		draft.Uploads[i].ID = file.Str("file_id")
	}
	t.draft = draft
	return nil
}

func (t *directTab) Send(_ context.Context, sink engine.TrafficSink, commit func(lastPromptID string) error) error {
	saved, _ := t.browser.site.Conversation(t.destination.ConversationID)
	lastPromptID := ""
	for _, message := range saved.Messages {
		if message.Role == "user" {
			lastPromptID = message.ID
		}
	}
	if err := commit(lastPromptID); err != nil {
		return err
	}
	request := enginetest.PageRequest(t.destination, t.draft)
	if len(saved.Messages) > 0 {
		request["conversation_mode"] = obj{"gizmo_id": saved.ProjectID}
		request["parent_message_id"] = saved.Messages[len(saved.Messages)-1].ID
	}
	if body := must(json.Marshal(request)); sink.Gate(body) != engine.Block {
		t.browser.sends.Go(func() { t.post(body, sink) })
	}
	return nil
}

func (t *directTab) post(body []byte, sink engine.TrafficSink) {
	response, err := t.browser.request(t.ctx, http.MethodPost, t.browser.siteURL+"/backend-api/f/conversation", body, true)
	if err != nil {
		sink.Dropped()
		return
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		refusal, _ := io.ReadAll(response.Body) // the status alone is a refusal too
		sink.Refused(chatgpt.Refusal(response.StatusCode, response.Header.Get("Retry-After"), refusal))
		return
	}
	stream := sink.OpenSend()
	defer stream.End()
	for buffer := make([]byte, 32<<10); err == nil; {
		var size int
		size, err = response.Body.Read(buffer)
		stream.Feed(buffer[:size])
	}
}

// Stop only aborts the request, so the engine must tell the site.
func (t *directTab) Stop(context.Context, string) error {
	t.abort()
	return nil
}

func (t *directTab) Release(conversationID string, current bool) {
	t.abort()
	t.Tab.Release(conversationID, current)
}
