package chatgpt_test

import (
	"testing"

	"chatgpt-web2api/internal/chatgpt"
)

func TestAChipStandsOnlyForAnAddress(t *testing.T) {
	const prompt = "See https://example.test/a_b?c=d now"
	for shown, same := range map[string]bool{
		prompt: true, "See \ufffc now": true, "See \ufffc": false, "\ufffc https://example.test/a_b?c=d now": false, "See \ufffc now and more": false,
	} {
		if got := chatgpt.CompareDraft(prompt, shown) != chatgpt.PromptDiffers; got != same {
			t.Errorf("whether %q is the prompt: %v", shown, got)
		}
	}
	for sent, same := range map[string]bool{
		"See [Example](https://example.test/a_b?c=d) now": true, "See [Example](https://elsewhere.test/) now": false, "See \ufffc now": false,
	} {
		if got := chatgpt.ComparePrompt(prompt, sent) != chatgpt.PromptDiffers; got != same {
			t.Errorf("whether a request with %q is the prompt: %v", sent, got)
		}
	}
}

func TestASendIsToldFromOtherRequestsByItsBody(t *testing.T) {
	const message = `{"id": "m", "author": {"role": "user"}, "content": {"content_type": "text", "parts": ["partial_query messages"]}}`
	for body, want := range map[string][2]bool{
		`{"action": "next", "messages": [` + message + `]}`:       {true, false},
		`{"partial_query": null, "messages": [` + message + `]}`:  {true, false},
		`{"action": "next", "partial_query": ` + message + `}`:    {false, true},
		`{"messages": [{"level": "error", "text": "telemetry"}]}`: {false, false},
		`not JSON "messages"`: {false, false},
	} {
		if got := [2]bool{chatgpt.IsSend([]byte(body)), chatgpt.IsPrepare([]byte(body))}; got != want {
			t.Errorf("whether it is a send, and a prepare request: %v for %s", got, body)
		}
	}
}
