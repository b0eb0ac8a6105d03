package turn

import (
	"strings"
	"testing"

	"chatgpt-web2api/internal/chatgpt"
)

// The simulated page gives a pill only as a hint. The site's editor is also reported to write it into the text.
func TestTheGateTakesOnlyTheTurnsOwnPillsOffTheText(t *testing.T) {
	for _, c := range []struct {
		options    Options
		text, want string
	}{
		{Options{Apps: []string{"GitHub"}}, "Look [$github](app://connector_1) ", ""},
		{Options{Apps: []string{"GitHub"}}, "Look@GitHub", ""},
		{Options{DeepResearch: true}, "Look[@Deep research](plugin://connector_openai_deep_research)", ""},
		{Options{DeepResearch: true}, "Look", "does not ask for deep research"},
		{Options{Apps: []string{"GitHub"}}, "Look [$mail](app://2) [$github](app://1)", "not the prompt"},
		{Options{Apps: []string{"GitHub"}}, "Look [here](https://example.test)", "not the prompt"},
		{Options{}, "Look [$github](app://connector_1)", "not the prompt"},
	} {
		turn := Turn{Prompt: "Look", Options: c.options}
		got := strings.Join(turn.Differences(chatgpt.Send{Text: c.text}), "; ")
		if (got == "") != (c.want == "") || !strings.Contains(got, c.want) {
			t.Errorf("%q: differences %q, want %q", c.text, got, c.want)
		}
	}
}
