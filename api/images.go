package api

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/gin-gonic/gin"

	"chatgpt-web2api/api/internal/openai"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/guard"
	"chatgpt-web2api/internal/turn"
)

// Nothing keeps the caller's connection alive during a second download.
const refetchTimeout = time.Minute

// imageOperations are the routes that send a prompt with the image tool, and return its pictures.
func (s *server) imageOperations() []operation {
	h := s.answerHandlers()
	// A prompt for a picture is never a request for a title.
	h.localHousekeeping = false
	route := func(route, summary string, isEdit bool) operation {
		return operation{
			route: route, handler: s.reply.answerRoute(func(c *gin.Context) error { return h.createImage(c, isEdit) }),
			summary: summary, body: openai.ImageRequest{}, reply: openai.Images{}, events: openai.ImageEvent{},
		}
	}
	return []operation{
		route("POST /v1/images/generations", "Generate a picture with OpenAI's Images API", false),
		route("POST /v1/images/edits", "Edit pictures. The body can also be a form, with files named image and mask", true),
	}
}

func (h *answerHandlers) createImage(c *gin.Context, isEdit bool) (err error) {
	var body openai.ImageRequest
	if form, notForm := c.Request.MultipartReader(); notForm == nil {
		err = readImageForm(form, &body, h.files)
	} else {
		err = guard.ReadJSON(c.Request, &body)
	}
	if err != nil {
		return err
	}
	ask, err := body.Ask(isEdit)
	if err != nil {
		return err
	}
	a, err := h.begin(c, ask, nil)
	if err != nil {
		return err
	}
	if a.Local {
		return errcode.Invalid("model", "the model %.40q sends nothing, so it cannot make a picture; use gpt-image-1 or auto", body.Model)
	}
	reply := &openai.ImageReply{Request: &body, IsEdit: isEdit, Answer: &a.Answer}
	a.accept = func(t *turn.Turn) (err error) {
		reply.Pictures, err = h.picturesOf(c, t)
		return err
	}
	if body.Stream {
		a.InputTokens = ask.InputTokens()
		return h.replyStream(c, a, reply)
	}
	return h.replyWhole(c, a, func() any { return reply.Whole() })
}

// picturesOf reads the pictures of a completed turn. It returns at least one, or an error.
func (h *answerHandlers) picturesOf(c *gin.Context, t *turn.Turn) (pictures []openai.Picture, _ error) {
	if slices.ContainsFunc(t.Answer.Files, turn.File.Failed) {
		// A repeat of the request comes to the same turn, so it gets the picture without another send.
		ctx, cancel := context.WithTimeout(c.Request.Context(), refetchTimeout)
		defer cancel()
		rechecked, err := h.engine.Recheck(ctx, t.OperationID)
		if err != nil {
			return nil, t.Describe(errcode.From(err))
		}
		*t = rechecked
	}
	for _, file := range t.Answer.Files {
		if !file.IsPicture() {
			continue
		}
		data, err := h.readFile(file.ID)
		if err != nil {
			return nil, t.Describe(errcode.From(err))
		}
		// The caller's own name for us works where 127.0.0.1 does not, as in a container.
		pictures = append(pictures, openai.Picture{Data: data, MediaType: file.Type, URL: guard.OwnOrigin(c.Request) + h.files.LinkPath(file)})
	}
	if len(pictures) == 0 {
		return nil, h.noPicture(t)
	}
	return pictures, nil
}

func (h *answerHandlers) readFile(id string) ([]byte, error) {
	_, content, err := h.files.Open(id)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(content)
	return data, errors.Join(err, content.Close())
}

func (h *answerHandlers) noPicture(t *turn.Turn) error {
	if at := slices.IndexFunc(t.Answer.Files, turn.File.Failed); at >= 0 {
		failure := errcode.ReadFailed.Errorf("the picture was made, but could not be downloaded: %s", t.Answer.Files[at].Error)
		failure.Next = "Repeat the same request later, or recheck the turn. Neither sends the prompt again."
		return t.Describe(failure)
	}
	// Once the turn is rejected, a client's automatic retries get this error and send nothing.
	failure := errcode.From(h.engine.Reject(t, errors.New("it has no picture")))
	instead := errcode.NoImage.Errorf("ChatGPT made no picture. It said: %.2000q", t.Answer.Text)
	failure.Code, failure.Message, failure.Next = instead.Code, instead.Message, instead.Next
	return failure
}
