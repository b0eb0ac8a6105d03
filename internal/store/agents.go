package store

import (
	"cmp"
	"database/sql"
	"encoding/json"

	"chatgpt-web2api/internal/bridge"
)

// SaveAgent implements bridge.AgentJournal.
func (s *Store) SaveAgent(agent bridge.Agent) error {
	record, err := json.Marshal(agent)
	if err == nil {
		_, err = s.db.Exec(`INSERT INTO agents (id, closed, record) VALUES (?, ?, ?)
			ON CONFLICT (id) DO UPDATE SET closed = excluded.closed, record = excluded.record`, agent.ID, agent.Closed, string(record))
	}
	return wrap("save an agent", err)
}

// Agents implements bridge.AgentJournal.
func (s *Store) Agents(query bridge.AgentQuery) ([]bridge.Agent, error) {
	agents, err := collect(s, func(rows *sql.Rows) (agent bridge.Agent, err error) {
		var record sql.RawBytes
		if err := rows.Scan(&agent.ConversationID, &record); err != nil {
			return agent, err
		}
		err = json.Unmarshal(record, &agent)
		return agent, err
	}, "SELECT conversation_id, record FROM agents WHERE ? IN ('', id) AND NOT (? AND closed) ORDER BY closed, seq DESC LIMIT ?",
		query.ID, query.Active, cmp.Or(query.Limit, -1))
	return agents, wrap("read agents", err)
}
