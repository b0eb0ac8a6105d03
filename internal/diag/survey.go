package diag

import (
	"fmt"
	"strings"

	"chatgpt-web2api/internal/engine"
)

// PageSurvey is a page's structure. Its JSON form holds no text, id or token.
type PageSurvey struct {
	Browser string   `json:"browser"`
	Layout  string   `json:"layout"`
	Guessed []string `json:"guessed"`
	Mode    string   `json:"mode"`
	Editors int      `json:"editors"`
	Turns   int      `json:"turns"`
	// These say which controls were found, by any means.
	SendFound bool `json:"send_found"`
	Picker    bool `json:"picker_found"`
	Tools     bool `json:"tools_found"`
	Files     bool `json:"file_input_found"`
	Headless  bool `json:"headless"`
	// Matches counts the elements that each selector finds, by its key.
	Matches        map[string]int `json:"matches"`
	Outline        []string       `json:"outline"`
	DataAttributes []string       `json:"data_attributes"`

	// The last exchange, as the page draws it.
	PromptID  string   `json:"-"`
	AnswerIDs []string `json:"-"`
	Answer    string   `json:"-"`
	Finished  bool     `json:"-"`
}

func driftWarnings(d engine.Drift) (warnings []string) {
	if len(d.Guessed) > 0 {
		warnings = append(warnings, fmt.Sprintf(
			"the site has changed: no selector finds the composer's %s, so the daemon goes by what the controls do; run: %s", strings.Join(d.Guessed, ", "), fixCommand))
	}
	if len(d.Learned) > 0 {
		warnings = append(warnings, fmt.Sprintf(
			"the site has changed, and the daemon has learned %s; prompts still go out, and you can check the rest with: %s", strings.Join(d.Learned, " and "), fixCommand))
	}
	if d.OverrideProblem != nil {
		warnings = append(warnings, fmt.Sprintf("selectors.json in the state directory is not used, and the built-in data is: %v", d.OverrideProblem))
	}
	return warnings
}
