BEGIN TRANSACTION;
CREATE TABLE agents (
    seq             INTEGER PRIMARY KEY,
    id              TEXT NOT NULL UNIQUE,
    closed          INTEGER NOT NULL,
    conversation_id TEXT NOT NULL DEFAULT '',
    record          TEXT NOT NULL
) STRICT;
INSERT INTO "agents" VALUES(1,'agent-2e7d2c03a9507ae2',0,'ea5fba2a-95f4-4bd0-92ca-b45b4fabfca4','{"id":"agent-2e7d2c03a9507ae2","name":"reviewer","role":"Be strict.","options":{},"created":"2026-12-25T12:00:17.482586444Z"}');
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
INSERT INTO "dialogues" VALUES(1,'done','','',0,1,'bbb4815ac01a894374dc0601f383ab31',X'480BEB32040D22CD',X'EEF119CD95BCAED2',NULL);
INSERT INTO "dialogues" VALUES(2,'limited','','',0,1,'',NULL,X'90264C0FEB9626CC',NULL);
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
INSERT INTO "events" VALUES(1,'build-1',1798200017609,NULL,'{"id":"build-1","ok":true}');
CREATE TABLE named_values (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;
INSERT INTO "named_values" VALUES('tabs','{"utility":"532371EBD0513A301F22D4EC9612078D","chats":["74A0106B0AA10D2BF6FBDFAEA2B929B4","8F623CD4EBCF7F9D783FF6331964AE11","DAA9D77B0F20CBB0C077FAA9C517B39D","A84E814FD90C32C3EC19BAB3DF77EF05"]}');
INSERT INTO "named_values" VALUES('pacing','{"last_read":"2026-12-25T12:00:16.811568197Z","last_limit":"2026-12-25T12:00:18.105362345Z","cooldown_until":"2026-12-25T12:05:18.105362345Z"}');
CREATE TABLE prompts (
    operation_id TEXT PRIMARY KEY REFERENCES turns (operation_id) ON DELETE CASCADE,
    text         TEXT NOT NULL
) STRICT;
INSERT INTO "prompts" VALUES('done','Hello 你好');
INSERT INTO "prompts" VALUES('task-87c2e2472c71ade9','[System Instructions]
Be strict.

[User]
Review');
INSERT INTO "prompts" VALUES('limited','Refused');
CREATE TABLE sends (at INTEGER NOT NULL) STRICT;
INSERT INTO "sends" VALUES(1798200017423752554);
INSERT INTO "sends" VALUES(1798200017560611166);
INSERT INTO "sends" VALUES(1798200018074462262);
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
INSERT INTO "turns" VALUES(1,'done','b9c4b0ab8c1c846f56fef6436f6778ac','','b699c01dfb7fb6b38a4b68ca707c93af','completed','06244eda-7a57-4f04-acae-3661ac96ef58','957ac890-5a03-42eb-a461-f212c8b4e5e8',1,1798200017473,'{"operation_id":"done","status":"completed","sent":"yes","options":{"project":"Notes","model":"auto","mode":"chat"},"sent_model":"gpt-6","digest":"b9c4b0ab8c1c846f56fef6436f6778ac","fingerprint":"b9c4b0ab8c1c846f56fef6436f6778ac","conversation_id":"06244eda-7a57-4f04-acae-3661ac96ef58","project_id":"g-p-00000000000000000000000000000001","tab_id":"8F623CD4EBCF7F9D783FF6331964AE11","prompt_id":"957ac890-5a03-42eb-a461-f212c8b4e5e8","answer":{"text":"Simulated answer to: Hello 你好","message_id":"6537e436-86d0-4bd6-a08f-dd9806d0c2d9","model":"gpt-6","title":"Hello 你好"},"times":{"created":"2026-12-25T12:00:16.799709128Z","started":"2026-12-25T12:00:16.81138966Z","prepared":"2026-12-25T12:00:17.423725204Z","sending":"2026-12-25T12:00:17.423752244Z","ended":"2026-12-25T12:00:17.473561351Z","delivered":"2026-12-25T12:00:17.481412114Z"}}');
INSERT INTO "turns" VALUES(2,'task-87c2e2472c71ade9','f0db8e9470805f8b62ca36df57ce8136','agent-2e7d2c03a9507ae2','25c930a7d3f5afd342ff3d68367fa6a4','completed','ea5fba2a-95f4-4bd0-92ca-b45b4fabfca4','f05fef1e-daec-417e-b693-9dcdca24ceb3',1,1798200017602,'{"operation_id":"task-87c2e2472c71ade9","status":"completed","sent":"yes","options":{"model":"auto","mode":"chat"},"sent_model":"gpt-6","digest":"f0db8e9470805f8b62ca36df57ce8136","fingerprint":"f0db8e9470805f8b62ca36df57ce8136","system_digest":"133b78833b949f344fd349ec90127e0c","session":"agent-2e7d2c03a9507ae2","conversation_id":"ea5fba2a-95f4-4bd0-92ca-b45b4fabfca4","tab_id":"74A0106B0AA10D2BF6FBDFAEA2B929B4","prompt_id":"f05fef1e-daec-417e-b693-9dcdca24ceb3","answer":{"text":"Simulated answer to: [System Instructions]\nBe strict.\n\n[User]\nReview","message_id":"d18a6317-84b2-4b33-b986-f6a2e0b64915","model":"gpt-6","title":"[System Instructions] Be strict. [User]"},"times":{"created":"2026-12-25T12:00:17.485262774Z","started":"2026-12-25T12:00:17.486720301Z","prepared":"2026-12-25T12:00:17.560587901Z","sending":"2026-12-25T12:00:17.560610895Z","ended":"2026-12-25T12:00:17.602491293Z","delivered":"2026-12-25T12:00:17.606639941Z"}}');
INSERT INTO "turns" VALUES(3,'limited','3b6c494062594c314d216a253447bdf7','','66b873543aebf01b33f9a69013d6ba12','failed','','dcc63e3d-7514-433b-b346-9690c61e4096',0,1798200018138,'{"operation_id":"limited","status":"failed","sent":"no","options":{"model":"auto","mode":"chat"},"sent_model":"gpt-6","digest":"3b6c494062594c314d216a253447bdf7","fingerprint":"3b6c494062594c314d216a253447bdf7","dialogue":{},"tab_id":"DAA9D77B0F20CBB0C077FAA9C517B39D","prompt_id":"dcc63e3d-7514-433b-b346-9690c61e4096","error":{"code":"rate_limit_exceeded","message":"the site reported rate_limit (status 429): Too many requests","next_step":"Wait for the cooldown to end. Do not loop.","sent":"no","operation_id":"limited","retry_at":"2026-12-25T12:05:18.105362345Z"},"times":{"created":"2026-12-25T12:00:17.612147378Z","started":"2026-12-25T12:00:17.615171229Z","prepared":"2026-12-25T12:00:18.074433719Z","sending":"2026-12-25T12:00:18.074461991Z","ended":"2026-12-25T12:00:18.138840922Z"}}');
CREATE INDEX turns_by_fingerprint ON turns (fingerprint);
CREATE INDEX turns_by_session ON turns (session);
CREATE INDEX turns_by_draft ON turns (draft_digest);
CREATE INDEX turns_by_status ON turns (status);
CREATE INDEX turns_by_conversation ON turns (conversation_id);
CREATE INDEX turns_by_prompt ON turns (prompt_id);
CREATE INDEX turns_by_settled ON turns (settled_at);
CREATE INDEX sends_by_time ON sends (at);
CREATE INDEX events_by_acknowledged ON events (acknowledged_at);
CREATE INDEX dialogues_by_tail ON dialogues (tail, thread, unfollowed);
CREATE INDEX dialogues_by_thread ON dialogues (thread);
CREATE TRIGGER agent_keeps_conversation AFTER UPDATE OF conversation_id ON turns WHEN NEW.conversation_id != ''
BEGIN
    UPDATE agents SET conversation_id = NEW.conversation_id
    WHERE id = NEW.session AND conversation_id != NEW.conversation_id
        AND NOT EXISTS (SELECT 1 FROM turns WHERE session = NEW.session AND seq > NEW.seq);
END;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('turns',3);
INSERT INTO "sqlite_sequence" VALUES('events',1);
COMMIT;
PRAGMA user_version = 4;
