-- A turn is its JSON record. The other columns are copies, for the indexes.
CREATE TABLE turns (
    seq             INTEGER PRIMARY KEY AUTOINCREMENT,
    operation_id    TEXT NOT NULL UNIQUE,
    fingerprint     TEXT NOT NULL,
    session         TEXT NOT NULL,
    draft_digest    TEXT NOT NULL,
    status          TEXT NOT NULL DEFAULT '',
    conversation_id TEXT NOT NULL DEFAULT '',
    prompt_id       TEXT NOT NULL DEFAULT '',
    reached         INTEGER NOT NULL DEFAULT 1,
    -- Unix milliseconds; NULL while the turn runs or holds its conversation.
    settled_at      INTEGER,
    record          TEXT NOT NULL DEFAULT '{}'
) STRICT;
CREATE INDEX turns_by_fingerprint ON turns (fingerprint);
CREATE INDEX turns_by_session ON turns (session);
CREATE INDEX turns_by_draft ON turns (draft_digest);
CREATE INDEX turns_by_status ON turns (status);
CREATE INDEX turns_by_conversation ON turns (conversation_id);
CREATE INDEX turns_by_prompt ON turns (prompt_id);
CREATE INDEX turns_by_settled ON turns (settled_at);

-- Apart from the record, so that a change of state does not rewrite a long prompt.
CREATE TABLE prompts (
    operation_id TEXT PRIMARY KEY REFERENCES turns (operation_id) ON DELETE CASCADE,
    text         TEXT NOT NULL
) STRICT;

-- The last day's sends, in Unix nanoseconds.
CREATE TABLE sends (at INTEGER NOT NULL) STRICT;
CREATE INDEX sends_by_time ON sends (at);

-- Small JSON documents: pacing, tabs, allowances.
CREATE TABLE named_values (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;
