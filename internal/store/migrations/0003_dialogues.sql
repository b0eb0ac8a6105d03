-- Where a stateless caller's history stood at a turn, as digests.
CREATE TABLE dialogues (
    seq          INTEGER PRIMARY KEY,
    operation_id TEXT NOT NULL UNIQUE REFERENCES turns (operation_id) ON DELETE CASCADE,
    thread       TEXT NOT NULL,
    parent       TEXT NOT NULL,
    resent       INTEGER NOT NULL,
    -- 1 until a later turn of the same history has been answered.
    unfollowed   INTEGER NOT NULL DEFAULT 1,
    -- The last message with its answer; both are empty until that is delivered.
    tail         TEXT NOT NULL DEFAULT '',
    answer       BLOB,
    -- Eight bytes for each message before the answer.
    marks        BLOB,
    -- JSON: what a stored response needs to be read again.
    terms        BLOB
) STRICT;
CREATE INDEX dialogues_by_tail ON dialogues (tail, thread, unfollowed);
CREATE INDEX dialogues_by_thread ON dialogues (thread);
