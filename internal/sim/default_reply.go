package sim

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"regexp"
	"slices"
	"unicode/utf8"
)

const (
	quotedRunes = 200
	imageSide   = 64
)

var rememberRequest = regexp.MustCompile(`(?is)^(?:please )?(?:remember|save|add)\b(?:[^:\n]*(?:memory|remember|this|following)[^:\n]*:| that\b|:)\s*(.+)`)

// DefaultReply answers "Simulated answer to: " and the prompt, abbreviated above 200
// characters. It also responds to the tools menu (with a citation, an image or a report), and
// to "Remember that ..." or "Please remember this: ...".
func DefaultReply(p Prompt) Reply {
	reply := Reply{Text: "Simulated answer to: " + abbreviate(p.Text, quotedRunes)}
	if n := utf8.RuneCountInString(p.Text); n > quotedRunes {
		reply.Text += fmt.Sprintf(" (%d characters)", n)
	}
	switch {
	case slices.Contains(p.Hints, "search"):
		reply.Text += " " + Cite(0)
		reply.Sources = []Source{{Title: "Example", URL: "https://example.com/"}}
	case slices.Contains(p.Hints, "picture_v2"):
		reply.Image = &File{Name: "image.png", MIME: "image/png", Data: gradient()}
	case slices.Contains(p.Hints, researchHint):
		reply.Text, reply.Report = "I have started the research.", "# Simulated report\n\n"+reply.Text
	}
	if match := rememberRequest.FindStringSubmatch(p.Text); match != nil && !p.Temporary {
		reply.Remember = match[1]
	}
	return reply
}

func gradient() []byte {
	picture := image.NewRGBA(image.Rect(0, 0, imageSide, imageSide))
	for x := range uint8(imageSide) {
		for y := range uint8(imageSide) {
			picture.Set(int(x), int(y), color.RGBA{R: 4 * x, G: 4 * y, B: 160, A: 255})
		}
	}
	var out bytes.Buffer
	if err := png.Encode(&out, picture); err != nil {
		panic(fmt.Errorf("sim: encoding its own image: %w", err))
	}
	return out.Bytes()
}
