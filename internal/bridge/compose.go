package bridge

import (
	"cmp"
	"regexp"
	"strings"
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

// optionalDigest is empty for no text.
func optionalDigest(text string) string {
	if text == "" {
		return ""
	}
	return digest(text)
}

// compose returns the text to type: what the conversation has not had, then
// the message. A lone message goes bare. It notes in the turn what the
// conversation knows afterwards.
func compose(turn *Turn, request *Request, place *dialoguePlace) string {
	var parts []string
	if place.replay != "" {
		parts = append(parts, place.replay)
	}
	turn.SystemDigest, turn.Dialogue.ToolsDigest = place.previous.SystemDigest, place.previous.Dialogue.ToolsDigest
	if request.System != "" && digest(request.System) != turn.SystemDigest {
		turn.SystemDigest = digest(request.System)
		parts = append(parts, labelled(systemLabel, request.System+"\n"))
	}
	speaker := ""
	if dialogue := request.Dialogue; dialogue != nil && dialogue.repairs == "" {
		speaker = dialogue.Speaker
		if tools := optionalDigest(dialogue.Tools); tools != turn.Dialogue.ToolsDigest {
			turn.Dialogue.ToolsDigest = tools
			parts = append(parts, labelled(toolsLabel, cmp.Or(dialogue.Tools, noMoreTools)+"\n"))
		}
	}
	if !turn.Continued {
		for _, earlier := range request.History {
			parts = append(parts, labelled(earlier.Speaker, earlier.Text))
		}
	}
	if len(parts) == 0 && speaker == "" {
		return request.Message
	}
	return strings.Join(append(parts, labelled(cmp.Or(speaker, userLabel), request.Message)), "\n")
}
