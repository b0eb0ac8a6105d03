package store

import (
	"database/sql"
	"fmt"
	"strings"
	"testing"
	"time"

	"chatgpt-web2api/internal/turn"
)

// withHistories has count turns whose records all share one thread and one tail.
func withHistories(t testing.TB, count int) *Store {
	t.Helper()
	s, err := Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	if _, err := s.db.Exec(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?)
		INSERT INTO turns (operation_id, fingerprint, session, draft_digest, settled_at) SELECT 'op-' || i, i, '', i, i FROM n;
		INSERT INTO dialogues (operation_id, thread, parent, resent, tail, unfollowed) SELECT operation_id, 'a', '', 0, 'b', seq % 2 FROM turns`, count); err != nil {
		t.Fatal(err)
	}
	return s
}

func TestHistoriesAreFoundByIndexAndPrunedWithTheirTurns(t *testing.T) {
	s := withHistories(t, 4)
	for _, statement := range []string{historyByID, historiesByTail, historiesByThread} {
		steps, err := collect(s, func(rows *sql.Rows) (step string, err error) {
			err = rows.Scan(new(int), new(int), new(int), &step)
			return step, err
		}, "EXPLAIN QUERY PLAN "+statement, []any{"a", "a", "a"}[:strings.Count(statement, "?")]...)
		if plan := strings.Join(steps, "; "); err != nil || !strings.Contains(plan, "USING INDEX") || strings.Contains(plan, "SCAN") || strings.Contains(plan, "TEMP") {
			t.Errorf("%s\nruns as %s (%v)", statement, plan, err)
		}
	}
	if err := s.PruneTurns(time.UnixMilli(2)); err != nil {
		t.Fatal(err)
	}
	records, err := s.Histories(turn.HistoryQuery{Thread: "a", Tail: "b", Limit: 9})
	var ids []string
	for _, record := range records {
		ids = append(ids, record.OperationID)
	}
	if got := strings.Join(ids, " "); err != nil || got != "op-3 op-4 op-2" {
		t.Errorf("got %s (%v)", got, err)
	}
}

func TestATurnThatIsAddedAgainKeepsItsHistory(t *testing.T) {
	s := withHistories(t, 1)
	record := &turn.HistoryRecord{OperationID: "op", ResponseSpec: []byte("{}")}
	for _, added := range []turn.Turn{{OperationID: "op", History: turn.HistoryState{Record: record}}, {OperationID: "op"}} {
		if err := s.AddTurn(added); err != nil {
			t.Fatal(err)
		}
	}
	if spec, err := s.ResponseSpec("op"); err != nil || string(spec) != "{}" {
		t.Errorf("got %q (%v)", spec, err)
	}
}

func BenchmarkDialoguesByTail(b *testing.B) {
	for _, count := range []int{100, 100_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			s := withHistories(b, count)
			for b.Loop() {
				if _, err := s.Histories(turn.HistoryQuery{Thread: "a", Tail: "b", Limit: 64}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
