package e2e

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"chatgpt-web2api/internal/store"
)

// growJournal copies the first stored turn, with its prompt and history, until there are this many.
func (r *rig) growJournal(turns int) {
	db := must(sql.Open("sqlite", filepath.Join(r.stateDir, store.FileName)))
	defer db.Close()
	must(db.Exec(`
		CREATE TEMP TABLE copies AS
			WITH RECURSIVE n (i) AS (SELECT count(*) + 1 FROM turns UNION ALL SELECT i + 1 FROM n WHERE i < ?)
			SELECT 'copy-' || i AS id FROM n;
		INSERT INTO turns (operation_id, fingerprint, session, draft_digest, status, conversation_id, prompt_id, settled_at, record)
			SELECT id, id, '', id, status, id, id, settled_at, json_set(record, '$.operation_id', id, '$.conversation_id', id)
			FROM copies, (SELECT * FROM turns ORDER BY seq LIMIT 1);
		INSERT INTO prompts SELECT id, id FROM copies;
		INSERT INTO dialogues (operation_id, thread, parent, resent, tail, answer, marks)
			SELECT id, '', '', 0, lower(hex(randomblob(16))), randomblob(8), randomblob(8) FROM copies;`, turns))
}

// journalCosts is a daemon with so many stored turns, and its samples.
type journalCosts struct {
	r                      *rig
	turns                  int
	starts, matches, lists samples
}

func (c *journalCosts) sample(round int) {
	r := c.r
	time.Sleep(benchRest)
	c.starts.measure(func() {
		r.start()
		r.awaitReady()
	})
	defer r.stop()
	opening := fmt.Sprint("opening ", round)
	first := r.chat(opening).want(200)
	time.Sleep(benchRest)
	history := []obj{{"role": "user", "content": opening}, {"role": "assistant", "content": first.content()}, {"role": "user", "content": "next"}}
	id := ""
	c.matches.measure(func() { id = r.submit("", obj{"messages": history}) })
	r.ended(id).want(200, "conversation_id", first.str("conversation_id"))
	c.lists.measure(func() { r.get("/v1/turns").want(200) })
}

// BenchmarkStoredTurns prints what a long history of turns costs. The sizes are taken in turn, each with a
// browser of its own, so that neither meets an older browser or a busier host.
func BenchmarkStoredTurns(b *testing.B) {
	reportStolenTime(b)
	sizes := []*journalCosts{{turns: 100}, {turns: 100_000}}
	for _, size := range sizes {
		size.r, _ = benchRig(b)
		size.r.site.Script(nil)
		size.r.chat("the first").want(200)
		size.r.stop()
		size.r.growJournal(size.turns)
	}
	for round := range *benchRounds {
		for _, size := range sizes {
			size.sample(round)
		}
	}
	fmt.Println("\n| Stored turns | From starting to ready | Matching a history and journalling | Listing 20 turns |\n| --- | --- | --- | --- |")
	for _, size := range sizes {
		fmt.Printf("| %d | %s | %s | %s |\n", size.turns, ms(size.starts.percentile(50)), ms(size.matches.percentile(50)), ms(size.lists.percentile(50)))
	}
}
