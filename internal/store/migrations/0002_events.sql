-- AUTOINCREMENT, so that no sequence number is used again after pruning.
CREATE TABLE events (
    sequence        INTEGER PRIMARY KEY AUTOINCREMENT,
    -- The event's own id, if it has one.
    id              TEXT UNIQUE,
    -- Unix milliseconds.
    received_at     INTEGER NOT NULL,
    acknowledged_at INTEGER,
    -- The JSON object; emptied when it is acknowledged.
    body            TEXT NOT NULL
) STRICT;
CREATE INDEX events_by_acknowledged ON events (acknowledged_at);
