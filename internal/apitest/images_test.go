package apitest

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/png"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/openai/openai-go/v3"

	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/sim"
)

const generations, edits = "/v1/images/generations", "/v1/images/edits"

// newImageRig has a model that draws one picture, unless the prompt is "refuse".
func newImageRig(t *testing.T) (r *rig, picture []byte, encoded string) {
	// With no page to announce a picture, the daemon polls for it after a silence.
	r = newRig(t, setup{config: func(cfg *config.Config) { cfg.StallAfter = 300 * time.Millisecond }})
	var drawn bytes.Buffer
	check(t, png.Encode(&drawn, image.NewGray(image.Rect(0, 0, 3, 2))))
	r.Site.Script(func(p sim.Prompt) sim.Reply {
		if p.Text == "refuse" {
			return sim.Reply{Text: "I cannot draw that."}
		}
		equal(t, "the tool", strings.Join(p.Hints, ","), "picture_v2")
		return sim.Reply{Image: &sim.File{Name: "image.png", MIME: "image/png", Data: drawn.Bytes()}}
	})
	return r, drawn.Bytes(), base64.StdEncoding.EncodeToString(drawn.Bytes())
}

func attachedNames(p sim.Prompt) string {
	var names []string
	for _, file := range p.Attachments {
		names = append(names, file.Name)
	}
	return strings.Join(names, " ")
}

func TestImagesWithTheGoSDK(t *testing.T) {
	r, picture, encoded := newImageRig(t)
	images := r.goClient().Images
	made, err := images.Generate(bounded(t), openai.ImageGenerateParams{Prompt: "A cat", Model: "gpt-image-1", Size: "1536x1024", Background: "transparent", OutputFormat: "webp"})
	check(t, err)
	fitsSDK[openai.ImagesResponse](t, made.RawJSON())
	equal(t, "the picture", made.Data[0].B64JSON+made.Data[0].URL, encoded)
	equal(t, "its real size and format", string(made.Size)+" "+string(made.OutputFormat), "3x2 png")
	Reply{T: t, Text: made.RawJSON()}.Says("3x2, not 1536x1024", "the site chooses the format")
	r.Sent("A cat\n\nMake the image 1536 pixels wide and 1024 high, or as close to that shape as you can.\n\nMake the background transparent.")

	made, err = images.Edit(bounded(t), openai.ImageEditParams{
		Prompt: "Add a hat", Model: "dall-e-2", N: openai.Int(1), Mask: bytes.NewReader(picture),
		Image: openai.ImageEditParamsImageUnion{OfFileArray: []io.Reader{bytes.NewReader(picture), bytes.NewReader(picture)}},
	})
	check(t, err)
	equal(t, "the picture by its url", made.Data[0].B64JSON+r.Get(made.Data[0].URL).Text, string(picture))
	equal(t, "the uploads", attachedNames(r.LastPrompt()), "image-1.png image-2.png mask.png")
	Reply{T: t, Text: r.LastPrompt().Text + made.RawJSON()}.Says("The last attached image is a mask", "the site takes no mask")

	stream := images.GenerateStreaming(bounded(t), openai.ImageGenerateParams{Prompt: "A dog"})
	equal(t, "whether there is an event", stream.Next(), true)
	fitsSDK[openai.ImageGenCompletedEvent](t, stream.Current().RawJSON())
	equal(t, "the event", stream.Current().Type+stream.Current().B64JSON, "image_generation.completed"+encoded)
	equal(t, "whether there is another", stream.Next(), false)
	check(t, stream.Err())
}

func TestImagesWithTheNodeSDKs(t *testing.T) {
	needsNode(t)
	r, _, encoded := newImageRig(t)
	r.Node("images.mjs").Want(200, "generated", encoded, "edited", encoded, "other", encoded, "events", []any{"image_edit.completed " + encoded}).
		Says("no_image: 502", "I cannot draw that.")
	equal(t, "the uploads", attachedNames(r.Sent("generate", "edit", "stream", "refuse", "ai-sdk")[1]), "image-1.png image-2.png")
}

func TestAnImageIsAnOrdinaryTurn(t *testing.T) {
	r, _, encoded := newImageRig(t)
	body := obj{"prompt": "A cat", "operation_id": "cat"}
	first := r.Post(generations, body, "Host", "localhost:9").Want(200, "data.0.b64_json", encoded).Says(`"url":"http://localhost:9/v1/files/`)
	r.Post(generations, body).Want(200, "data.0.b64_json", encoded)
	r.Ended("cat").Want(200, "status", "completed")
	r.Post(edits, obj{
		"prompt": "Both", "conversation_id": first.Str("conversation_id"),
		"images": []obj{{"file_id": first.Str("files.0.id")}, {"image_url": "data:image/png;base64," + encoded}},
	}).Want(200, "conversation_id", first.Str("conversation_id"))
	equal(t, "the uploads", len(r.Sent("A cat", "Both")[1].Attachments), 2)
}

func TestARefusalInWordsIsQuotedAndNotSentAgain(t *testing.T) {
	r, _, _ := newImageRig(t)
	for range 2 {
		got := r.Post(generations, obj{"prompt": "refuse"}).Fails(502, "no_image", "yes").Says("I cannot draw that.")
		equal(t, "the conversation to reply in", got.Str("error.conversation_id"), r.LastPrompt().ConversationID)
	}
	r.Post(generations, obj{"prompt": "refuse", "stream": true}).Says(`"code":"no_image"`, "I cannot draw that.")
	r.Sent("refuse")
}

func TestARepeatFetchesAPictureThatWasNotDownloaded(t *testing.T) {
	r, _, encoded := newImageRig(t)
	var works atomic.Bool
	r.Intercept("/files/download", func(*http.Request) *sim.Refusal {
		return map[bool]*sim.Refusal{false: {Status: 500}}[works.Load()]
	})
	r.Post(generations, obj{"prompt": "A cat"}).Fails(502, "backend_read_failed", "yes")
	works.Store(true)
	r.Post(generations, obj{"prompt": "A cat"}).Want(200, "data.0.b64_json", encoded, "warnings", nil)
	r.Sent("A cat")
}

func TestBadImageRequestsSendNothing(t *testing.T) {
	r, picture, _ := newImageRig(t)
	for cause, body := range map[string]obj{
		"prompt is empty": {"prompt": " "}, "n must be 1": {"prompt": "x", "n": 2}, "b64_json or url": {"prompt": "x", "response_format": "png"},
		"1536x1024": {"prompt": "x", "size": "large"}, "no picture to edit": {"prompt": "x"},
		"does not fetch": {"prompt": "x", "images": []obj{{"image_url": r.SiteURL + "/a.png"}}},
	} {
		r.Post(edits, body).Fails(400, "invalid_request", "no").Says(cause)
	}
	field := func(name, value string) string {
		return "--b\r\nContent-Disposition: form-data; name=\"" + name + "\"\r\n\r\n" + value + "\r\n"
	}
	const end = "--b--\r\n"
	good := field("prompt", "x") + field("image", string(picture))
	for cause, form := range map[string]string{
		"PNG, JPEG": good + field("mask", "text") + end, "whole number": good + field("n", "one") + end, "true or false": good + field("stream", "maybe") + end,
		"UTF-8": good + field("prompt", "\xff") + end, "100 parts": good + strings.Repeat(field("user", "u"), 99) + end,
		"20 files": good + strings.Repeat(field("image[]", string(picture)), 20) + end, "could not be read": good + "--b",
	} {
		r.Post(edits, form, "Content-Type", "multipart/form-data; boundary=b").Fails(400, "invalid_request", "no").Says(cause)
	}
	r.Sent()
}
