package bridge

import (
	"context"
	"fmt"
	"strings"
	"time"
)

// A conversation that is being answered is asked about no more often than this.
const idleRecheck = 500 * time.Millisecond

// Diagnostics is what the Browser can tell of changes to the site.
type Diagnostics interface {
	Drift() Drift
	// Survey describes the page in a tab of ours.
	Survey(ctx context.Context, tabID string) (PageSurvey, error)
	// FailedRequests returns the latest failures, newest first.
	FailedRequests() []FailedRequest
}

// Drift is how the selectors are faring.
type Drift struct {
	// Guessed names the composer's parts that only their structure showed, when last seen.
	Guessed []string
	// Overridden says that there is an override file, and OverrideProblem why it is not used.
	Overridden      bool
	OverrideProblem error
}

// PageSurvey is a page's structure. Its JSON form holds no text, id or token.
type PageSurvey struct {
	Browser string   `json:"browser"`
	Layout  string   `json:"layout"`
	Guessed []string `json:"guessed"`
	Mode    string   `json:"mode"`
	Editors int      `json:"editors"`
	Turns   int      `json:"turns"`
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

func (d Drift) warnings() (warnings []string) {
	if len(d.Guessed) > 0 {
		warnings = append(warnings, fmt.Sprintf(
			"no selector finds the composer's %s, so the page is worked by its structure; run: chatgpt-web2api doctor", strings.Join(d.Guessed, ", ")))
	}
	if d.OverrideProblem != nil {
		warnings = append(warnings, fmt.Sprintf("selectors.json in the state directory is not used, and the built-in data is: %v", d.OverrideProblem))
	}
	return warnings
}

// awaitIdleIfGuessing asks the site whether the conversation is being answered.
// A page that the selectors do not fit may hide its Stop button from us, and a
// prompt sent then would join the running turn.
func (b *Bridge) awaitIdleIfGuessing(ctx context.Context, conversationID string) error {
	if conversationID == "" || len(b.browser.Drift().Guessed) == 0 {
		return nil
	}
	for deadline := time.Now().Add(b.config.PageTimeout); time.Now().Before(deadline); {
		if streaming, err := b.isStreaming(ctx, conversationID); err != nil || !streaming {
			return err
		}
		if err := sleep(ctx, idleRecheck); err != nil {
			return err
		}
	}
	return CodeGenerating.Errorf("the conversation was still being answered after %s", b.config.PageTimeout)
}
