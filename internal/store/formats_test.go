package store_test

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"chatgpt-web2api/internal/agents"
	"chatgpt-web2api/internal/batches"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/store"
	"chatgpt-web2api/internal/turn"
)

// Each file is a dump of what a released daemon stored. None is ever edited.
func TestEveryReleasedFormatOpensWhole(t *testing.T) {
	dumps := must(filepath.Glob("testdata/format-*.sql"))
	if len(dumps) == 0 {
		t.Fatal("there are no dumps")
	}
	for _, dump := range dumps {
		t.Run(filepath.Base(dump), func(t *testing.T) {
			dir := t.TempDir()
			raw := must(sql.Open("sqlite", filepath.Join(dir, store.FileName)))
			must(raw.Exec(string(must(os.ReadFile(dump)))))
			var records []byte
			check(t, raw.QueryRow("SELECT json_group_array(json(record)) FROM (SELECT record FROM turns ORDER BY seq DESC)").Scan(&records))
			rows := map[string]int{}
			for _, table := range []string{"sends", "batches"} {
				rows[table] = bytes.Count(must(os.ReadFile(dump)), []byte(`INSERT INTO "`+table+`"`))
			}
			check(t, raw.Close())

			db := must(store.Open(dir))
			defer db.Close()
			turns := must(db.Turns(turn.Query{}))
			var stored, read any
			check(t, json.Unmarshal(records, &stored))
			check(t, json.Unmarshal(must(json.Marshal(turns)), &read))
			if !holds(read, stored) {
				t.Errorf("a field of a turn was lost:\n%v\n%v", read, stored)
			}
			oldest := turns[len(turns)-3:]
			pace, sends, err := db.LoadPacing(time.Time{})
			check(t, err)
			agent, event := must(db.Agents(agents.Query{}))[0], must(db.PendingEvents(0, 10))[0]
			for what, whole := range map[string]bool{
				"the answer":  oldest[2].Answer.Text == "Simulated answer to: Hello 你好",
				"the prompt":  must(db.Prompt("done")) == "Hello 你好",
				"the error":   oldest[0].Error.Code == errcode.RateLimited && oldest[0].Sent == errcode.SentNo,
				"the history": must(db.Histories(turn.HistoryQuery{OperationID: "done", Limit: 1}))[0].Answer != nil,
				"the pace":    len(sends) == rows["sends"] && !pace.CooldownUntil.IsZero(),
				"the agent":   agent.Role == "Be strict." && agent.ConversationID == oldest[1].ConversationID,
				"the event":   event.Sequence == 1 && bytes.Contains(event.Body, []byte("build-1")),
			} {
				if !whole {
					t.Errorf("%s did not survive", what)
				}
			}
			found := must(db.Batches(batches.Query{}))
			if len(found) != rows["batches"] {
				t.Fatalf("%d batches were read", len(found))
			}
			for _, b := range found {
				result, queued := must(db.BatchResults(b.ID, 0, 10))[0], must(db.BatchItems(b.ID, batches.Pending))[0]
				if b.Total() != 2 || b.Window != 24*time.Hour || !bytes.Contains(result.Result, []byte("answer to: 一")) ||
					queued.OperationID != turns[0].OperationID || turns[0].Batch != b.ID || !json.Valid(queued.Spec) {
					t.Errorf("the batch did not survive: %+v", b)
				}
			}
		})
	}
}

// holds reports whether everything in the JSON value part is also in whole.
func holds(whole, part any) bool {
	switch part := part.(type) {
	case map[string]any:
		fields, _ := whole.(map[string]any)
		for name, value := range part {
			if !holds(fields[name], value) {
				return false
			}
		}
		return true
	case []any:
		items, _ := whole.([]any)
		for i, value := range part {
			if i >= len(items) || !holds(items[i], value) {
				return false
			}
		}
		return true
	}
	return reflect.DeepEqual(whole, part)
}
