package openai

import (
	"encoding/json"
	"testing"

	"chatgpt-web2api/internal/errcode"
)

func TestOnlyOpencodeGetsAnOverflowInsideTheMessage(t *testing.T) {
	for agent, want := range map[string]string{"opencode/1.19.5 ai-sdk/provider-utils": "error " + overflowCode, "OpenAI/JS": " "} {
		events := ChatStream{UserAgent: agent}.Fail(errcode.PromptTooLong.Errorf("too long"))
		detail := events[0].Data.(ErrorBody).Error
		var inner struct {
			Type  string
			Error struct{ Code string }
		}
		_ = json.Unmarshal([]byte(detail.Message), &inner) // a plain message leaves it empty
		if got := inner.Type + " " + inner.Error.Code; got != want || detail.Code != overflowCode {
			t.Errorf("%s got %+v", agent, detail)
		}
	}
}
