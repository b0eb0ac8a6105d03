package turn

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"chatgpt-web2api/internal/chatgpt"
)

// The editor may write an app's pill into the text, as a link or as @name.
var (
	mentionLink  = `\[[^\]\n]*\]\((?:app|plugin|connector)://[^)\s]*\)`
	researchName = regexp.MustCompile(`(?i)deep.?research`)
)

// withoutMentions takes the turn's own pills off the end of a text.
func (t *Turn) withoutMentions(text string) string {
	names := slices.Clone(t.Options.Apps)
	if t.Options.DeepResearch {
		names = append(names, "Deep research")
	}
	if len(names) == 0 || chatgpt.ComparePrompt(t.Prompt, text) != chatgpt.PromptDiffers {
		return text
	}
	for i, name := range names {
		names[i] = regexp.QuoteMeta(name)
	}
	pills := regexp.MustCompile(fmt.Sprintf(`(?i)(?:(?:%s|@(?:%s))(?:\s|&#x20;|\x{a0})*){1,%d}$`, mentionLink, strings.Join(names, "|"), len(names)))
	return pills.ReplaceAllString(text, "")
}

// MatchPrompt compares a text that the page sent with the turn's prompt.
func (t *Turn) MatchPrompt(text string) chatgpt.PromptMatch {
	bare := t.withoutMentions(text)
	match := chatgpt.ComparePrompt(t.Prompt, bare)
	if bare != text {
		return min(match, chatgpt.PromptEscaped)
	}
	return match
}

// Differences lists how the page's request differs from the turn, apart from its model.
func (t *Turn) Differences(send chatgpt.Send) []string {
	found := slices.Concat(t.placeDifferences(send), []string{t.fileDifference(send)}, t.toolDifferences(send))
	if t.MatchPrompt(send.Text) == chatgpt.PromptDiffers {
		found = append(found, "its text is not the prompt: "+chatgpt.PromptDifference(t.Prompt, t.withoutMentions(send.Text)))
	}
	return slices.DeleteFunc(found, func(difference string) bool { return difference == "" })
}

func (t *Turn) placeDifferences(send chatgpt.Send) (found []string) {
	if send.ConversationID != t.ConversationID {
		found = append(found, fmt.Sprintf("it is for conversation %q, not %q", send.ConversationID, t.ConversationID))
	}
	// A saved conversation stays where it is. A project applies only to new chats.
	if want := t.ProjectID + t.Options.GPTID; t.ConversationID == "" && send.GizmoID != want {
		found = append(found, fmt.Sprintf("it is for project or GPT %q, not %q", send.GizmoID, want))
	}
	// The marks of Work are known only in part, so their absence proves nothing.
	if send.Work && t.Options.Mode == ModeChat {
		found = append(found, "it is for Work, not Chat")
	}
	// The other way round proves nothing: an account's privacy settings may set the same flags.
	if t.Options.Temporary && send.Temporary != nil && !*send.Temporary {
		found = append(found, "it is not for a temporary chat")
	}
	return found
}

// fileDifference goes by number, since the site renames files and shrinks pictures.
func (t *Turn) fileDifference(send chatgpt.Send) string {
	switch extra := len(send.Attachments) - len(t.Uploads); {
	case extra > 0:
		return fmt.Sprintf("it carries %d attachments that were not asked for", extra)
	case extra == 0:
		return ""
	}
	var carried []string
	for _, attachment := range send.Attachments {
		carried = append(carried, attachment.Name)
	}
	return fmt.Sprintf("it lacks the files %q", MissingFiles(t.Uploads, carried))
}

// MissingFiles returns the names of the files that are not among those shown.
func MissingFiles(files []File, shown []string) (missing []string) {
	shown = slices.Clone(shown)
	for _, file := range files {
		if at := slices.IndexFunc(shown, file.IsNamed); at >= 0 {
			shown = slices.Delete(shown, at, at+1)
		} else {
			missing = append(missing, file.Name)
		}
	}
	return missing
}

func (t *Turn) toolDifferences(send chatgpt.Send) (found []string) {
	mentions := strings.TrimPrefix(send.Text, t.withoutMentions(send.Text))
	for _, tool := range []struct {
		name          string
		asked, chosen bool
	}{
		{"web search", t.Options.WebSearch, slices.Contains(send.Hints, "search")},
		{"image generation", t.Options.Image, slices.ContainsFunc(send.Hints, func(hint string) bool { return strings.HasPrefix(hint, "picture") })},
		{"deep research", t.Options.DeepResearch, slices.Contains(send.Hints, "research") || slices.ContainsFunc(append([]string{mentions}, send.Hints...), researchName.MatchString)},
	} {
		switch {
		case tool.asked && !tool.chosen:
			found = append(found, "it does not ask for "+tool.name)
		case tool.chosen && !tool.asked && !t.Continued:
			// A conversation may keep its tool with no pill to remove.
			found = append(found, "it asks for "+tool.name+", which the turn does not")
		}
	}
	return found
}
