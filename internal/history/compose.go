package history

import (
	"cmp"
	"regexp"
	"strings"

	"chatgpt-web2api/internal/turn"
)

const (
	systemLabel    = "System Instructions"
	toolsLabel     = "Tools"
	userLabel      = "User"
	assistantLabel = "Assistant"

	noMoreTools = "The tools described earlier are withdrawn. Do not call them."
)

var opensWithLabel = regexp.MustCompile(`^\[(System Instructions|Tools|Tool Results|User|Assistant)\]\n`)

func labelled(label, text string) string { return "[" + label + "]\n" + text }

// compose returns the text to type: what the conversation has not had, then
// the message. A lone message goes bare. It notes in the turn what the
// conversation knows afterwards.
func compose(t *turn.Turn, request *turn.Request, found *match) string {
	var parts []string
	if found.replay != "" {
		parts = append(parts, found.replay)
	}
	t.SystemDigest, t.History.ToolsDigest = found.previous.SystemDigest, found.previous.History.ToolsDigest
	if request.System != "" && turn.Digest(request.System) != t.SystemDigest {
		t.SystemDigest = turn.Digest(request.System)
		parts = append(parts, labelled(systemLabel, request.System+"\n"))
	}
	speaker := ""
	if client := request.ClientHistory; client != nil && client.Repairs == "" {
		speaker = client.Speaker
		if tools := turn.OptionalDigest(client.Tools); tools != t.History.ToolsDigest {
			t.History.ToolsDigest = tools
			parts = append(parts, labelled(toolsLabel, cmp.Or(client.Tools, noMoreTools)+"\n"))
		}
	}
	if !t.Continued {
		for _, earlier := range request.History {
			parts = append(parts, labelled(earlier.Speaker, earlier.Text))
		}
	}
	if len(parts) == 0 && speaker == "" {
		return request.Message
	}
	return strings.Join(append(parts, labelled(cmp.Or(speaker, userLabel), request.Message)), "\n")
}

func PreambleOf(request *turn.Request, previous *turn.Turn) turn.Preamble {
	preamble := turn.Preamble{System: cmp.Or(request.System, previous.Preamble.System), Tools: previous.Preamble.Tools}
	if request.ClientHistory != nil && request.ClientHistory.Repairs == "" {
		preamble.Tools = request.ClientHistory.Tools
	}
	return preamble
}

func WithPreamble(preamble turn.Preamble, prompt string) string {
	for _, part := range [][2]string{{toolsLabel, preamble.Tools}, {systemLabel, preamble.System}} {
		text := turn.LineBreaks.Replace(labelled(part[0], part[1]+"\n"))
		if part[1] == "" || strings.Contains(prompt, text) {
			continue
		}
		if !opensWithLabel.MatchString(prompt) {
			prompt = labelled(userLabel, prompt)
		}
		prompt = text + "\n" + prompt
	}
	return prompt
}
