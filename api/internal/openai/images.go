package openai

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"image"
	_ "image/gif" // These three let image.DecodeConfig read a picture's size.
	_ "image/jpeg"
	_ "image/png"
	"strings"

	"chatgpt-web2api/api/internal/dialogue"
	"chatgpt-web2api/internal/errcode"
)

// Picture is one picture of an answer.
type Picture struct {
	Data           []byte
	MediaType, URL string
}

func (p *Picture) format() string { return strings.TrimPrefix(p.MediaType, "image/") }

// size is "" for a format that the standard library does not read.
func (p *Picture) size() string {
	config, _, err := image.DecodeConfig(bytes.NewReader(p.Data))
	if err != nil {
		return ""
	}
	return fmt.Sprintf("%dx%d", config.Width, config.Height)
}

// Images is the reply of the image routes.
type Images struct {
	Created      int64   `json:"created"`
	Data         []Image `json:"data"`
	OutputFormat string  `json:"output_format"`
	Size         string  `json:"size,omitempty"`
	*dialogue.Extras
}

// Image is one picture of Images.
type Image struct {
	Base64 string `json:"b64_json,omitempty"`
	URL    string `json:"url,omitempty"`
}

// ImageReply makes the reply to an ImageRequest, whole or as events. Pictures must be set, and not empty, once Answer is done.
type ImageReply struct {
	Request  *ImageRequest
	IsEdit   bool
	Answer   *dialogue.Answer
	Pictures []Picture
}

// Whole returns the reply that is not streamed.
func (r *ImageReply) Whole() Images {
	first := &r.Pictures[0]
	reply := Images{Created: r.Answer.First.Times.Created.Unix(), OutputFormat: first.format(), Size: first.size(), Extras: r.extras(first)}
	wantsData, wantsLink := r.Request.Wants()
	for _, picture := range r.Pictures {
		var shown Image
		if wantsData {
			shown.Base64 = base64.StdEncoding.EncodeToString(picture.Data)
		}
		if wantsLink {
			shown.URL = picture.URL
		}
		reply.Data = append(reply.Data, shown)
	}
	return reply
}

func (r *ImageReply) extras(picture *Picture) *dialogue.Extras {
	extras := r.Answer.Extras()
	if asked := r.Request.OutputFormat; asked != "" && asked != picture.format() {
		extras.Warnings = append(extras.Warnings, fmt.Sprintf("the picture is %s, not %.20q: the site chooses the format", picture.format(), asked))
	}
	if asked, made := r.Request.Size, picture.size(); imageSize.MatchString(asked) && made != "" && made != asked {
		extras.Warnings = append(extras.Warnings, fmt.Sprintf("the picture is %s, not %s: the site chooses the size", made, asked))
	}
	return extras
}

// ImageEvent is a finished picture in a stream.
type ImageEvent struct {
	Type         string         `json:"type"`
	Base64       string         `json:"b64_json"`
	CreatedAt    int64          `json:"created_at"`
	OutputFormat string         `json:"output_format"`
	Size         string         `json:"size"`
	Background   string         `json:"background"`
	Quality      string         `json:"quality"`
	Usage        map[string]any `json:"usage"`
	*dialogue.Extras
}

// Open returns a comment, so that the headers go out.
func (r *ImageReply) Open() []dialogue.Event { return r.Beat() }

// Beat returns a comment, because this API has no event without a picture.
func (*ImageReply) Beat() []dialogue.Event {
	return []dialogue.Event{{Comment: "waiting for the picture"}}
}

// Add returns nothing: the site gives no partial pictures.
func (*ImageReply) Add(_, _ string) []dialogue.Event { return nil }

// Close returns an event for each picture.
func (r *ImageReply) Close() (events []dialogue.Event) {
	name := "image_generation.completed"
	if r.IsEdit {
		name = "image_edit.completed"
	}
	// The event must have usage. Only the prompt's text can be counted.
	input := r.Answer.InputTokens
	usage := object{"input_tokens": input, "output_tokens": 0, "total_tokens": input, "input_tokens_details": object{"text_tokens": input, "image_tokens": 0}}
	for _, picture := range r.Pictures {
		events = append(events, dialogue.Event{Name: name, Data: ImageEvent{
			Type: name, Base64: base64.StdEncoding.EncodeToString(picture.Data), CreatedAt: r.Answer.First.Times.Created.Unix(),
			OutputFormat: picture.format(), Size: cmp.Or(picture.size(), "auto"), Background: "auto", Quality: "auto", Usage: usage, Extras: r.extras(&picture),
		}})
	}
	return events
}

// Fail returns the event that ends a failed stream.
func (*ImageReply) Fail(failure *errcode.Error) []dialogue.Event { return ChatStream{}.Fail(failure) }
