package store

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"slices"

	"chatgpt-web2api/internal/agents"
)

// SaveAgent implements agents.Journal.
func (s *Store) SaveAgent(agent agents.Agent) error {
	record, err := json.Marshal(agent)
	if err == nil {
		_, err = s.db.Exec(`INSERT INTO agents (id, closed, record) VALUES (?, ?, ?)
			ON CONFLICT (id) DO UPDATE SET closed = excluded.closed, record = excluded.record`, agent.ID, agent.Closed, string(record))
	}
	return s.wrap("save an agent", err)
}

// Agents implements agents.Journal. It skips an agent whose record cannot be read.
func (s *Store) Agents(query agents.Query) ([]agents.Agent, error) {
	found, err := collect(s, func(rows *sql.Rows) (agent agents.Agent, err error) {
		var id string
		var record sql.RawBytes
		if err := rows.Scan(&id, &agent.ConversationID, &record); err != nil {
			return agent, err
		}
		if json.Unmarshal(record, &agent) != nil || agent.ID != id {
			s.noteUnreadable("agent", id)
			agent.ID = ""
		}
		return agent, nil
	}, "SELECT id, conversation_id, record FROM agents WHERE ? IN ('', id) AND NOT (? AND closed) ORDER BY closed, seq DESC LIMIT ?",
		query.ID, query.Active, cmp.Or(query.Limit, -1))
	return slices.DeleteFunc(found, func(agent agents.Agent) bool { return agent.ID == "" }), s.wrap("read agents", err)
}
