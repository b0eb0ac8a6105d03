package api

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"chatgpt-web2api/api/internal/openai"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/files"
	"chatgpt-web2api/internal/turn"
)

const (
	maxFormParts = 100
	maxFormField = 1 << 20
	// This is all that http.DetectContentType looks at.
	sniffLength = 512
)

// readImageForm fills in a request from a form. Its pictures go straight to the store.
func readImageForm(form *multipart.Reader, into *openai.ImageRequest, store *files.Store) error {
	for count := 0; ; count++ {
		part, err := form.NextPart()
		switch {
		case err == io.EOF: //nolint:errorlint // a form that is cut short gives an error that wraps io.EOF
			return nil
		case err != nil:
			return unreadableForm(err)
		case count == maxFormParts:
			return errcode.Invalid("", "the form has more than %d parts", maxFormParts)
		}
		// Clients write a list as image, image[] or image[0].
		switch name, _, _ := strings.Cut(part.FormName(), "["); name {
		case "image":
			if len(into.Images) == turn.MaxFilesPerPrompt {
				return errcode.Invalid(name, "a prompt takes up to %d files", turn.MaxFilesPerPrompt)
			}
			var ref openai.ImageRef
			ref.FileID, err = keepPicture(store, name, fmt.Sprint("image-", len(into.Images)+1), part)
			into.Images = append(into.Images, ref)
		case "mask":
			into.Mask = &openai.ImageRef{}
			into.Mask.FileID, err = keepPicture(store, name, name, part)
		default:
			err = readImageField(into, name, part)
		}
		if err != nil {
			return err
		}
	}
}

// keepPicture ignores the part's own name and type: SDKs make them up, and the site goes by the name.
func keepPicture(store *files.Store, param, name string, part io.Reader) (id string, _ error) {
	content := bufio.NewReader(part)
	head, err := content.Peek(sniffLength)
	if err != nil && !errors.Is(err, io.EOF) {
		return "", unreadableForm(err)
	}
	mediaType := http.DetectContentType(head)
	if !slices.Contains(turn.PictureTypes, mediaType) {
		return "", errcode.Invalid(param, "%s must be a PNG, JPEG, GIF or WebP file", param)
	}
	file, err := store.Add(name, mediaType, content)
	return file.ID, err
}

func readImageField(into *openai.ImageRequest, name string, part io.Reader) error {
	data, err := io.ReadAll(io.LimitReader(part, maxFormField+1))
	switch {
	case err != nil:
		return unreadableForm(err)
	case len(data) > maxFormField || !utf8.Valid(data):
		return errcode.Invalid("", "the form's field %.40q must be UTF-8 text of up to %d bytes", name, maxFormField)
	case len(data) == 0:
		return nil
	}
	fields := map[string]any{
		"prompt": &into.Prompt, "model": &into.Model, "n": &into.N, "size": &into.Size, "background": &into.Background,
		"response_format": &into.ResponseFormat, "output_format": &into.OutputFormat, "stream": &into.Stream,
		"conversation_id": &into.ConversationID, "project_id": &into.ProjectID, "operation_id": &into.OperationID, "confirm": &into.Confirm,
	}
	switch field := fields[name].(type) {
	case *string:
		*field = string(data)
	case *bool:
		if *field, err = strconv.ParseBool(string(data)); err != nil {
			return errcode.Invalid(name, "%s must be true or false; got %.40q", name, data)
		}
	case **int:
		*field = new(int)
		if **field, err = strconv.Atoi(string(data)); err != nil {
			return errcode.Invalid(name, "%s must be a whole number; got %.40q", name, data)
		}
	}
	return nil
}

func unreadableForm(err error) error {
	return errcode.Invalid("", "the form could not be read: %.200v", err)
}
