package openai

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"chatgpt-web2api/api/internal/dialogue"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/turn"
)

// ImageRequest is the body of POST /v1/images/generations and /v1/images/edits. Other fields are ignored.
type ImageRequest struct {
	Prompt         string `json:"prompt"`
	Model          string `json:"model"`
	N              *int   `json:"n"`
	Size           string `json:"size"`
	Background     string `json:"background"`
	ResponseFormat string `json:"response_format"`
	OutputFormat   string `json:"output_format"`
	Stream         bool   `json:"stream"`

	Images []ImageRef `json:"images"`
	Mask   *ImageRef  `json:"mask"`

	ConversationID string `json:"conversation_id"`
	ProjectID      string `json:"project_id"`
	OperationID    string `json:"operation_id"`
	Confirm        bool   `json:"confirm"`
}

// ImageRef is a picture to edit. It has one of its fields set.
type ImageRef struct {
	FileID   string          `json:"file_id"`
	ImageURL json.RawMessage `json:"image_url"`
}

var (
	// The site chooses its own image model, so these names mean the default chat model.
	imageModel = regexp.MustCompile(`(?i)^(gpt-image|chatgpt-image|dall-e)`)
	imageSize  = regexp.MustCompile(`^([1-9]\d{0,4})x([1-9]\d{0,4})$`)
)

const (
	formatBase64 = "b64_json"
	formatURL    = "url"

	maskWords   = "The last attached image is a mask. Change only the area where the mask is transparent."
	maskWarning = "the site takes no mask, so it was attached and explained in words; the edit may go beyond it"
)

// Ask parses the body, or says what is wrong with it.
func (r *ImageRequest) Ask(isEdit bool) (*dialogue.Ask, error) {
	if err := r.refusal(isEdit); err != nil {
		return nil, err
	}
	model := r.Model
	if imageModel.MatchString(model) {
		model = ""
	}
	extensions := dialogue.Extensions{Image: true, ConversationID: r.ConversationID, ProjectID: r.ProjectID, OperationID: r.OperationID, Confirm: r.Confirm}
	a := extensions.NewAsk("prompt", model, "", nil, false)
	files, err := r.attachments()
	if err != nil {
		return nil, err
	}
	if r.Mask != nil {
		a.Warnings = append(a.Warnings, maskWarning)
	}
	a.Messages = []dialogue.Message{{Role: dialogue.RoleUser, Text: r.text(), Files: files}}
	return a, a.Check()
}

func (r *ImageRequest) refusal(isEdit bool) error {
	switch {
	case strings.TrimSpace(r.Prompt) == "":
		return errcode.Invalid("prompt", "the prompt is empty")
	case r.N != nil && *r.N != 1:
		return errcode.Invalid("n", "n must be 1, because each picture costs a send; make one request for each")
	case r.ResponseFormat != "" && r.ResponseFormat != formatBase64 && r.ResponseFormat != formatURL:
		return errcode.Invalid("response_format", "response_format must be b64_json or url; got %.40q", r.ResponseFormat)
	case r.Size != "" && r.Size != "auto" && !imageSize.MatchString(r.Size):
		return errcode.Invalid("size", "size must be auto, or a width and a height such as 1536x1024; got %.40q", r.Size)
	case isEdit && len(r.Images) == 0:
		return errcode.Invalid("image", "there is no picture to edit; send a form with a file named image, or JSON with images")
	case len(r.Images) > turn.MaxFilesPerPrompt:
		return errcode.Invalid("images", "a prompt takes up to %d files; got %d", turn.MaxFilesPerPrompt, len(r.Images))
	}
	return nil
}

// text says in words what the site has no control for.
func (r *ImageRequest) text() string {
	lines := []string{r.Prompt}
	if size := imageSize.FindStringSubmatch(r.Size); size != nil {
		lines = append(lines, fmt.Sprintf("Make the image %s pixels wide and %s high, or as close to that shape as you can.", size[1], size[2]))
	}
	if r.Background == "transparent" || r.Background == "opaque" {
		lines = append(lines, "Make the background "+r.Background+".")
	}
	if r.Mask != nil {
		lines = append(lines, maskWords)
	}
	return strings.Join(lines, "\n\n")
}

func (r *ImageRequest) attachments() (files []dialogue.Attachment, _ error) {
	add := func(ref ImageRef, param, name string) error {
		given := part{Type: "input_image", ImageURL: ref.ImageURL, filePart: filePart{FileID: ref.FileID, Filename: name}}
		file, err := given.attachment(param)
		files = append(files, file)
		return err
	}
	for i, ref := range r.Images {
		if err := add(ref, fmt.Sprintf("images[%d]", i), fmt.Sprint("image-", i+1)); err != nil {
			return nil, err
		}
	}
	if r.Mask == nil {
		return files, nil
	}
	err := add(*r.Mask, "mask", "mask")
	return files, err
}

// Wants says which forms of a picture the reply has. Without response_format, OpenAI's choice depends on the
// model. With neither, we cannot know which one the client reads.
func (r *ImageRequest) Wants() (data, link bool) {
	format := r.ResponseFormat
	switch family := strings.ToLower(imageModel.FindString(r.Model)); {
	case r.Stream:
		return true, false
	case family == "dall-e":
		format = cmp.Or(format, formatURL)
	case family != "":
		format = cmp.Or(format, formatBase64)
	}
	return format != formatURL, format != formatBase64
}
