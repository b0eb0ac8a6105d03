package chatgpt

import (
	"fmt"
	"strings"
)

// What cannot be shown as text is first written as a marker of our own, so that it is counted
// where it is output.
const (
	omissionKind = "omitted"
	omissionOpen = markerOpen + omissionKind + markerField
)

func makeMarker(fields ...string) string {
	clean := make([]string, len(fields))
	for i, field := range fields {
		clean[i] = withoutMarkerParts(field)
	}
	return markerOpen + strings.Join(clean, markerField) + markerClose
}

// omission is the marker for a placeholder. what is a kind of thing, and detail may describe this one.
func omission(what, detail string) string { return makeMarker(omissionKind, what, detail) }

func placeholder(what, detail string) replacement {
	what = strings.ReplaceAll(fmt.Sprintf("%.40s", what), "_", " ")
	text := what + " not shown"
	if detail = singleLine(detail); detail != "" {
		text += ": " + detail
	}
	return replacement{text: "[" + text + "]", omitted: what}
}

func singleLine(text string) string { return strings.Join(strings.Fields(text), " ") }

const omissionWarningStart = "the text has placeholders in square brackets for what only the ChatGPT page can show: "

// PlaceholderWarning finds an Answer's Warning among a turn's warnings. It returns "" if there is none.
func PlaceholderWarning(warnings []string) string {
	for _, warning := range warnings {
		if strings.HasPrefix(warning, omissionWarningStart) {
			return warning
		}
	}
	return ""
}

func omissionWarning(omitted []string) string {
	const listed = 10
	if len(omitted) == 0 {
		return ""
	}
	return omissionWarningStart + strings.Join(omitted[:min(len(omitted), listed)], ", ")
}
