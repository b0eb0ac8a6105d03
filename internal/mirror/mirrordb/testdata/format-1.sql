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
CREATE VIRTUAL TABLE words USING fts5 (
    title, user, assistant, content = '', contentless_delete = 1, tokenize = "ascii tokenchars '+#'"
);
CREATE TABLE removed (id TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;
CREATE TABLE projects (id TEXT PRIMARY KEY, name TEXT NOT NULL) STRICT, WITHOUT ROWID;
CREATE TABLE files (
    id         TEXT PRIMARY KEY,
    name       TEXT NOT NULL,
    size       INTEGER NOT NULL,
    path       TEXT NOT NULL,
    made_in    TEXT NOT NULL,
    message_id TEXT NOT NULL
) STRICT, WITHOUT ROWID;
CREATE TABLE file_uses (
    conversation_id TEXT NOT NULL,
    file_id         TEXT NOT NULL,
    PRIMARY KEY (conversation_id, file_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX file_uses_by_file ON file_uses (file_id);
CREATE TABLE named_values (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT, WITHOUT ROWID;
INSERT OR REPLACE INTO conversations VALUES (1, 'a', 'Whales 鲸鱼', 'g-p-1', 1772366400000000, 1772452800000000, 1, 1, 0, 'site', 1772366400000001);
INSERT OR REPLACE INTO messages VALUES (1, 0, 'm0', 'user', 1772366400000000, '{"attachments":[{"id":"file-1","name":"notes.txt","mime_type":"text/plain","size":5,"big_paste":true}]}', 'How big is a' || char(0) || ' blue whale?');
INSERT OR REPLACE INTO messages VALUES (1, 1, 'm1', 'assistant', 1772452800000000, '{"status":"finished_successfully","model":"gpt-5","warning":"a map is missing","files":[{"id":"file_2","sandbox_path":"/mnt/data/a.csv","name":"a.csv","message_id":"m1","size":7}]}', 'About 30 m. 蓝鲸很大。');
INSERT OR REPLACE INTO words_data VALUES (1, X'0106090c');
INSERT OR REPLACE INTO words_data VALUES (10, X'00000002ff00000101010100010101010101000001');
INSERT OR REPLACE INTO words_data VALUES (137438953473, X'000000da023023010e0501010a01020901023330010601020301016101060101050204626f757401060102020103626967010601010302036c756501060101060103686f77010601010201026973010601010401016d010601020401056e6f74657301060101080103747874010601010901057768616c6501060101070601730102020103e5a4a70108010208070202be88010601020c0403e5a4a701060102070103e8939d010601020a0403e9b2b801060102050103e9b1bc010404050202b2b801080601020b0403e5be8801060102060403e9b1bc010203040c09080b0a0a0a09080c0a0c060b090a0a0a090a0a');
INSERT OR REPLACE INTO words_idx VALUES (1, X'', 2);
INSERT OR REPLACE INTO words_docsize VALUES (1, X'06090c', 1);
INSERT OR REPLACE INTO words_config VALUES ('automerge', 8);
INSERT OR REPLACE INTO words_config VALUES ('hashsize', 33554432);
INSERT OR REPLACE INTO words_config VALUES ('version', 4);
INSERT OR REPLACE INTO removed VALUES ('gone');
INSERT OR REPLACE INTO projects VALUES ('g-p-1', 'Sea');
INSERT OR REPLACE INTO files VALUES ('file-1', 'notes.txt', 5, 'file-1/notes.txt', '', '');
INSERT OR REPLACE INTO file_uses VALUES ('a', 'file-1');
INSERT OR REPLACE INTO file_uses VALUES ('a', 'file_2');
INSERT OR REPLACE INTO named_values VALUES ('accounts', '[{"id":"user-A","email":"a@example.com"}]');
INSERT OR REPLACE INTO named_values VALUES ('coverage', '{"exported_at":"2026-03-01T12:00:00Z","partial":true}');
PRAGMA user_version = 1;
