package engine_test

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"
	"time"

	"chatgpt-web2api/internal/bundle"
	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/engine"
	"chatgpt-web2api/internal/engine/enginetest"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/turn"
)

// withFiles is a request in one session, with the files a and b.
func withFiles(t *testing.T, r *enginetest.Rig, message, a, b string) turn.Request {
	encoded, err := json.Marshal(bundle.Bundle{Files: []bundle.File{{Path: "a", Text: a}, {Path: "b", Text: b}}})
	expect(t, "error", err, nil)
	kept, err := r.Files.Add(bundle.StoredName, "", strings.NewReader(string(encoded)))
	expect(t, "error", err, nil)
	ref, err := bundle.Ref(r.Files, kept.ID, false)
	expect(t, "error", err, nil)
	return turn.Request{Message: message, Bundle: ref, Session: "s", ContinueSession: true}
}

// carried gives each prompt that the site got as its message and its files' contents.
func carried(r *enginetest.Rig) string {
	var prompts []string
	for _, prompt := range r.Site.Prompts() {
		summary, _, _ := strings.Cut(prompt.Text, "\n")
		for _, file := range regexp.MustCompile(`path="\w">\n(\w+)`).FindAllStringSubmatch(prompt.Text, -1) {
			summary += " " + file[1]
		}
		prompts = append(prompts, summary)
	}
	return strings.Join(prompts, "; ")
}

func TestAQueuedFollowUpLeavesOutOnlyWhatWasReallySent(t *testing.T) {
	withRig(t, func(t *testing.T, r *enginetest.Rig) {
		r.Browser.Script(func(draft engine.Draft) enginetest.Script {
			if strings.HasPrefix(draft.Text, "fails") {
				return enginetest.Script{PrepareError: errcode.UploadFailed.Errorf("no")}
			}
			return enginetest.Script{AnswerTakes: time.Minute}
		})
		r.Submit(withFiles(t, r, "first", "a1", "b1"))
		time.Sleep(time.Second)
		withdrawn := r.Submit(withFiles(t, r, "withdrawn", "a2", "b1"))
		r.Submit(withFiles(t, r, "fails", "a2", "b1"))
		r.Submit(withFiles(t, r, "second", "a2", "b1"))
		last := r.Submit(withFiles(t, r, "third", "a2", "b2"))
		_, err := r.Engine.Cancel(t.Context(), withdrawn.OperationID)
		expect(t, "error", err, nil)
		r.Restart()
		_, err = r.Wait(last.OperationID)
		expect(t, "error", err, nil)
		expect(t, "prompts", carried(r), "first a1 b1; second a2; third b2")
	})
}

func TestARetryWithFilesIsNotSentAgain(t *testing.T) {
	withRig(t, func(t *testing.T, r *enginetest.Rig) {
		r.Ask(withFiles(t, r, "first", "a1", "b1"))
		for _, key := range []string{"", "key"} {
			request := withFiles(t, r, "again"+key, "a2"+key, "b1")
			request.Key = key
			expect(t, "the retry's turn", r.Ask(request).OperationID, r.Ask(request).OperationID)
		}
		edited := withFiles(t, r, "againkey", "a3", "b1")
		edited.Key = "key"
		_, err := r.Engine.Submit(edited)
		expect(t, "a conflict", errcode.KeyConflict.Is(err), true)
		edited.Key, edited.Bundle.Resend = "", true
		r.Ask(edited)
		expect(t, "prompts", carried(r), "first a1 b1; again a2; againkey a2key; againkey a3 b1")
	})
}

func TestARotatedTurnCarriesEveryFile(t *testing.T) {
	withRig(t, func(t *testing.T, r *enginetest.Rig) {
		r.Config.Rotate = true
		r.Restart()
		first := r.Ask(withFiles(t, r, "first", "a1", "b1"))
		r.Browser.Script(func(draft engine.Draft) enginetest.Script {
			if strings.Contains(draft.Text, "b1") || strings.HasPrefix(draft.Text, "third") {
				return enginetest.Script{}
			}
			return enginetest.Script{Refusal: &chatgpt.Failure{Kind: chatgpt.FailConversationFull}}
		})
		r.Ask(withFiles(t, r, "second", "a2", "b1"))
		third := withFiles(t, r, "third", "a2", "b2")
		third.ConversationID = first.ConversationID
		r.Ask(third)
		expect(t, "prompts", carried(r), "first a1 b1; second a2 b1; third b2")
	})
}
