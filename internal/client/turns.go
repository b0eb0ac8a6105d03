package client

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"mime/multipart"
	"net/http"
	"net/url"

	"github.com/tmaxmax/go-sse"

	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/view"
)

const lostConnection = "the connection to the daemon was lost: %w"

// TurnPath is the route of one turn.
func TurnPath(operationID string) string { return "/v1/turns/" + url.PathEscape(operationID) }

// Watcher receives a turn's progress and text.
type Watcher interface {
	Progress(view.Turn)
	// Text gives the next piece of the answer. An error ends the watch.
	Text(piece string) error
}

// Follow watches a turn from the start of its answer, and returns it when it has ended.
func (c *Client) Follow(ctx context.Context, operationID string, watcher Watcher) (view.Turn, error) {
	response, err := c.Open(ctx, http.MethodGet, TurnPath(operationID)+"/events", nil)
	if err != nil {
		return view.Turn{}, err
	}
	defer response.Body.Close()
	// The last event holds the whole answer, which can be of any size.
	for message, err := range sse.Read(response.Body, &sse.ReadConfig{MaxEventSize: math.MaxInt}) {
		if err != nil {
			return view.Turn{}, fmt.Errorf(lostConnection, err)
		}
		var event struct {
			Text  string
			Turn  *view.Turn
			Error *errcode.Error
		}
		switch err = json.Unmarshal([]byte(message.Data), &event); {
		case err != nil:
		case event.Error != nil:
			err = event.Error
		case event.Turn == nil:
			err = watcher.Text(event.Text)
		case event.Turn.Status.Ended():
			return *event.Turn, nil
		default:
			watcher.Progress(*event.Turn)
		}
		if err != nil {
			return view.Turn{}, err
		}
	}
	return view.Turn{}, fmt.Errorf(lostConnection, io.EOF)
}

// UploadContent gives the daemon a file under a name, and returns its id.
func (c *Client) UploadContent(ctx context.Context, name, purpose string, file io.Reader) (id string, err error) {
	// The file streams between the form's head and its tail.
	var frame bytes.Buffer
	form := multipart.NewWriter(&frame)
	if err := form.WriteField("purpose", purpose); err != nil {
		return "", err
	}
	if _, err := form.CreateFormFile("file", name); err != nil {
		return "", err
	}
	headLength := frame.Len()
	if err := form.Close(); err != nil {
		return "", err
	}
	body := io.MultiReader(bytes.NewReader(frame.Next(headLength)), file, &frame)
	response, err := c.send(ctx, http.MethodPost, "/v1/files", form.FormDataContentType(), body)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	var kept struct{ ID string }
	err = json.NewDecoder(response.Body).Decode(&kept)
	return kept.ID, err
}
