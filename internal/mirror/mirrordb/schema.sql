-- Format 1. Times are microseconds since 1970, and 0 when unknown.
CREATE TABLE conversations (
    seq      INTEGER PRIMARY KEY,
    id       TEXT NOT NULL UNIQUE,
    title    TEXT NOT NULL,
    gizmo_id TEXT NOT NULL,
    created  INTEGER NOT NULL,
    updated  INTEGER NOT NULL,
    archived INTEGER NOT NULL,
    pinned   INTEGER NOT NULL,
    deleted  INTEGER NOT NULL,
    source   TEXT NOT NULL,
    checked  INTEGER NOT NULL
) STRICT;
CREATE INDEX conversations_by_update ON conversations (updated);

-- Copies of a chat can share message ids, so a message is known by its place. details is JSON.
CREATE TABLE messages (
    conversation INTEGER NOT NULL,
    position     INTEGER NOT NULL,
    id           TEXT NOT NULL,
    role         TEXT NOT NULL,
    created      INTEGER NOT NULL,
    details      TEXT NOT NULL,
    text         TEXT NOT NULL,
    PRIMARY KEY (conversation, position)
) STRICT;

-- One row for each conversation, under its seq. The program splits the text into words.
CREATE VIRTUAL TABLE words USING fts5 (
    title, user, assistant, content = '', contentless_delete = 1, tokenize = "ascii tokenchars '+#'"
);
INSERT INTO words (words, rank) VALUES ('hashsize', 33554432), ('automerge', 8);

-- The chats that the user deleted through us, so that an old export does not bring them back.
CREATE TABLE removed (id TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

CREATE TABLE projects (id TEXT PRIMARY KEY, name TEXT NOT NULL) STRICT, WITHOUT ROWID;

-- path is relative to the folder of files, with forward slashes.
CREATE TABLE files (
    id         TEXT PRIMARY KEY,
    name       TEXT NOT NULL,
    size       INTEGER NOT NULL,
    path       TEXT NOT NULL,
    made_in    TEXT NOT NULL,
    message_id TEXT NOT NULL
) STRICT, WITHOUT ROWID;

-- Which chats use which files, whether or not the file is held.
CREATE TABLE file_uses (
    conversation_id TEXT NOT NULL,
    file_id         TEXT NOT NULL,
    PRIMARY KEY (conversation_id, file_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX file_uses_by_file ON file_uses (file_id);

CREATE TABLE named_values (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT, WITHOUT ROWID;

PRAGMA user_version = 1;
