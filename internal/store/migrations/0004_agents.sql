-- An agent is its JSON record, and its tasks are the turns whose session is its id.
CREATE TABLE agents (
    seq             INTEGER PRIMARY KEY,
    id              TEXT NOT NULL UNIQUE,
    closed          INTEGER NOT NULL,
    conversation_id TEXT NOT NULL DEFAULT '',
    record          TEXT NOT NULL
) STRICT;

-- In the turn's own write, so that neither a crash nor pruning parts an agent from its conversation.
CREATE TRIGGER agent_keeps_conversation AFTER UPDATE OF conversation_id ON turns WHEN NEW.conversation_id != ''
BEGIN
    UPDATE agents SET conversation_id = NEW.conversation_id
    WHERE id = NEW.session AND conversation_id != NEW.conversation_id
        AND NOT EXISTS (SELECT 1 FROM turns WHERE session = NEW.session AND seq > NEW.seq);
END;
