-- A batch is its JSON record. The other columns are copies, for the indexes.
CREATE TABLE batches (
    seq      INTEGER PRIMARY KEY AUTOINCREMENT,
    id       TEXT NOT NULL UNIQUE,
    digest   TEXT NOT NULL,
    -- Unix milliseconds; NULL until the batch ends.
    ended_at INTEGER,
    record   TEXT NOT NULL
) STRICT;

-- An item outlives its turn, which is pruned by its own age.
CREATE TABLE batch_items (
    batch_id     TEXT NOT NULL REFERENCES batches (id) ON DELETE CASCADE,
    line         INTEGER NOT NULL,
    custom_id    TEXT NOT NULL,
    operation_id TEXT NOT NULL,
    -- Empty until there is a result; then answered, failed, unsent or expired.
    outcome      TEXT NOT NULL DEFAULT '',
    -- Counts the batch's results in the order that they were stored.
    finished     INTEGER NOT NULL DEFAULT 0,
    spec         BLOB,
    -- The request, kept for as long as it may have to be sent.
    body         BLOB,
    result       BLOB,
    PRIMARY KEY (batch_id, line)
) STRICT;
CREATE INDEX batch_items_by_outcome ON batch_items (batch_id, outcome);
CREATE INDEX batch_items_by_finish ON batch_items (batch_id, finished);
