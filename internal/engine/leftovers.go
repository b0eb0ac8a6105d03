package engine

import "chatgpt-web2api/internal/turn"

// LeftoverFiles returns the most files that went with a prompt of ours with this text.
func LeftoverFiles(journal Journal, text string) (files []turn.File, err error) {
	const recent = 20
	turns, err := journal.Turns(turn.Query{DraftDigest: turn.DraftDigest(text), Limit: recent})
	for _, t := range turns {
		if len(t.Uploads) > len(files) {
			files = t.Uploads
		}
	}
	return files, err
}

// ProbeWord is what doctor types, because Send shows only when the composer has something in it.
const ProbeWord = "chatgpt-web2api-doctor"

// IsOurDraft reports whether a draft is a leftover prompt of ours, and not the user's own text.
func IsOurDraft(journal Journal, text string) (bool, error) {
	if text == ProbeWord {
		return true, nil
	}
	turns, err := journal.Turns(turn.Query{DraftDigest: turn.DraftDigest(text), Limit: 1})
	return len(turns) > 0, err
}
