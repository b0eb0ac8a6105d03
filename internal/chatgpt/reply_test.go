package chatgpt_test

import (
	"errors"
	"testing"
	"time"

	"chatgpt-web2api/internal/chatgpt"
)

func TestSyntheticRefusals(t *testing.T) {
	for _, c := range []struct {
		status       int
		header, body string
		kind         chatgpt.FailureKind
		seconds      int
	}{
		{401, "", `{"detail":"Unauthorized"}`, chatgpt.FailSignedOut, 0},
		{403, "", `{"detail":"異常なアクティビティ"}`, chatgpt.FailAccountWarning, 0},
		{403, "", "\n<!DOCTYPE html><html>", chatgpt.FailChallenge, 0},
		{403, "", `{"detail":{"code":"novel"}}`, chatgpt.FailOther, 0},
		{404, "", `{"detail":{"code":"conversation_deleted"}}`, chatgpt.FailNotFound, 0},
		{413, "", ``, chatgpt.FailPromptTooLong, 0},
		{413, "", `{"detail":{"code":"conversation_length_exceeds_limit"}}`, chatgpt.FailConversationFull, 0},
		{429, "", `{"detail":{"code":"model_cap_exceeded","clears_in":900}}`, chatgpt.FailModelCap, 900},
		{429, "12", `{"detail":"model_cap_exceeded"}`, chatgpt.FailRateLimit, 12},
		{429, "NaN", ``, chatgpt.FailRateLimit, 0},
		{400, "-1", `{"detail":"Too many requests"}`, chatgpt.FailOther, 0},
		{503, "", `<html>`, chatgpt.FailServer, 0},
	} {
		if f := chatgpt.Refusal(c.status, c.header, []byte(c.body)); f.Kind != c.kind || f.RetryAfter != time.Duration(c.seconds)*time.Second {
			t.Errorf("%d %s: %+v", c.status, c.body, *f)
		}
	}
	equal(t, chatgpt.Refusal(429, "Sat, 02 Jan 2027 00:00:00 GMT", nil).ResetsAt, day)
}

var day = time.Date(2027, 1, 2, 0, 0, 0, 0, time.UTC)

// checkReply decodes each good body to want, and requires a typed error from each bad one.
func checkReply[T any](t *testing.T, decode func([]byte) (T, error), want T, bodies ...string) {
	t.Helper()
	for _, body := range bodies {
		got, err := decode([]byte(body))
		if err != nil {
			t.Errorf("%s: %v", body, err)
		}
		equal(t, got, want)
	}
	for _, body := range []string{``, `null`, `{}`, `[]`, `<html>`, `{"items":null}`, `{"items":[{}]}`} {
		if _, err := decode([]byte(body)); !errors.Is(err, chatgpt.ErrUnknownShape) {
			t.Errorf("%T from %q: %v", want, body, err)
		}
	}
	var failure *chatgpt.Failure
	_, err := decode([]byte(`{"detail":{"code":"conversation_inaccessible"},"items":[]}`))
	if !errors.As(err, &failure) || failure.Kind != chatgpt.FailNotFound {
		t.Errorf("%T from an error body: %v", want, err)
	}
}

func TestSyntheticReplies(t *testing.T) {
	checkReply(t, chatgpt.ParseModels, chatgpt.Models{
		Default: "m", Models: []chatgpt.Model{{Slug: "m", Title: "M", Efforts: []string{"min", "max"}, WorkMode: true}},
		Versions: []chatgpt.ModelVersion{{ID: "latest", Slugs: []string{"m"}, Presets: []chatgpt.Preset{{ID: "2", Title: "High", Model: "m", Effort: "max", Type: "available"}}}},
	}, `{"default_model_slug":"m","models":[{"slug":"m","title":"M","thinking_efforts":["min",{"thinking_effort":"max"}],"is_work_mode_model":true}],
		"versions":[{"id":"latest","slugs":["m"],"intelligence_presets":[{"id":2,"title":"High","model_slug":"m","thinking_effort":"max","preset_type":"available"}]}]}`)

	chats := []chatgpt.ConversationSummary{{ID: "c", Title: "T", Updated: day, Pinned: true}}
	const item = `{"id":"c","title":"T\n","update_time":"2027-01-02T00:00:00.000000Z","gizmo_id":null,"is_starred":true}`
	checkReply(t, chatgpt.ParseConversationList, chats, `{"items":[`+item+`],"total":2}`)
	checkReply(t, chatgpt.ParseConversationList, []chatgpt.ConversationSummary{}, `{"items":[]}`)
	checkReply(t, chatgpt.ParseProjectConversations, chatgpt.Page[chatgpt.ConversationSummary]{Items: chats, Cursor: "50"}, `{"items":[`+item+`],"cursor":50}`)

	project := chatgpt.Project{ID: "p", Name: "N", Instructions: "I", Files: []chatgpt.ProjectFile{{ID: "file-1", Name: "f", Size: 2}}}
	const gizmo = `{"gizmo":{"id":"p","instructions":"I","display":{"name":"N","emoji":null}},"files":[{"id":"x","file_id":"file-1","name":"f","size":2}]}`
	checkReply(t, chatgpt.ParseProject, project, gizmo, `{"resource":`+gizmo+`,"error":null}`)
	checkReply(t, chatgpt.ParseProjects, chatgpt.Page[chatgpt.Project]{Items: []chatgpt.Project{project}, Cursor: "c"},
		`{"items":[`+gizmo+`],"cursor":"c"}`, `{"items":[{"gizmo":`+gizmo+`}],"cursor":"c"}`)
	checkReply(t, chatgpt.ParseGPTs, []chatgpt.GPT{{ID: "p", Name: "N"}}, `{"gizmos":[{"resource":`+gizmo+`}]}`)

	checkReply(t, chatgpt.ParseMemories, []chatgpt.Memory{{ID: "m", Content: "C", Created: day, Updated: day}},
		`{"memories":[{"id":"m","content":"C","updated_at":"2027-01-02","created_timestamp":1798848000}]}`)
	hits := []chatgpt.SearchHit{{ConversationID: "c", MessageID: "m", Snippet: "s"}}
	checkReply(t, chatgpt.ParseSearch, chatgpt.SearchPage{Page: chatgpt.Page[chatgpt.SearchHit]{Items: hits}},
		`{"items":[{"id":"conversation:c","snippet":"s","payload":{"conversation_id":"c","message_id":"m"}},{"source_type":"file"}],"cursor":null}`,
		`{"items":[{"conversation_id":"c","payload":{"message_id":"m","snippet":"s"}}]}`)
	checkReply(t, chatgpt.ParseDownload, chatgpt.Download{URL: "u", Size: 3}, `{"status":"success","download_url":"u","file_name":null,"file_size_bytes":3}`)
	checkReply(t, chatgpt.ParseStreamStatus, chatgpt.StreamRunning, `{"status":"IS_STREAMING"}`)
	checkReply(t, chatgpt.ParseConversation, &chatgpt.Conversation{ID: "c", Created: day}, `{"conversation_id":"c","create_time":1798848000,"mapping":null,"messages":[]}`)
}

func TestSyntheticFailuresUnderStatus200(t *testing.T) {
	_, download := chatgpt.ParseDownload([]byte(`{"status":"error","error_code":"file_not_found","error_message":null}`))
	_, search := chatgpt.ParseSearch([]byte(`{"items":[],"source_statuses":[{"source_type":"conversation","status":"timeout"}]}`))
	for i, err := range []error{download, search, chatgpt.ParseSuccess([]byte(`{"success":false}`)), chatgpt.ParseSuccess([]byte(`{"detail":"no"}`))} {
		if failure := new(chatgpt.Failure); !errors.As(err, &failure) {
			t.Errorf("reply %d: %v", i, err)
		}
	}
	for _, body := range []string{``, `{"success":true}`, `{"deleted":true}`} {
		if err := chatgpt.ParseSuccess([]byte(body)); err != nil {
			t.Errorf("%q: %v", body, err)
		}
	}
}
