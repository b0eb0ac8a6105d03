package dialogue

import (
	"net/http"
	"strings"
	"testing"

	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/turn"
)

func TestOnlyTextThatIsTypedHasToFitAPrompt(t *testing.T) {
	long := strings.Repeat("<", turn.MaxPromptBytes+1)
	request := func(old, latest string) (turn.Request, error) {
		a := Ask{Messages: []Message{{Role: RoleUser, Text: old}, {Role: RoleAssistant, Text: "Yes."}, {Role: RoleUser, Text: latest}}}
		return a.Request(http.Header{}, nil)
	}
	if _, err := request("x", long); !errcode.PromptTooLong.Is(err) || !errcode.PromptTooLong.Is(turn.CheckTypable(long)) {
		t.Errorf("a long new message gave %v", err)
	}
	one, err := request(long+"1", "x")
	other, _ := request(long+"2", "x")
	if err != nil || len(one.Identity) > 1000 || one.Identity == other.Identity {
		t.Errorf("long old messages gave %v, and the fingerprints %.1000q and %.1000q", err, one.Identity, other.Identity)
	}
}
