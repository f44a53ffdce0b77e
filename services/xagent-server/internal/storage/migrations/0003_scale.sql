-- The bytes of a file are its content, which several files may share. Until keep_until, a content that
-- no file names is an upload that is still on its way.
DROP INDEX files_of_session;
DROP INDEX files_by_age;
ALTER TABLE files RENAME TO contents;
ALTER TABLE file_chunks RENAME COLUMN file_id TO content_id;

CREATE TABLE files (
    id TEXT PRIMARY KEY, user_id TEXT NOT NULL REFERENCES users, session_id TEXT NOT NULL, name TEXT NOT NULL,
    mime_type TEXT NOT NULL, size BIGINT NOT NULL, sha256 TEXT NOT NULL, created_at BIGINT NOT NULL,
    content_id TEXT NOT NULL REFERENCES contents
);
INSERT INTO files SELECT id, user_id, session_id, name, mime_type, size, sha256, created_at, id FROM contents;
CREATE INDEX files_of_session ON files (session_id, created_at);
CREATE INDEX files_by_age ON files (created_at);
CREATE INDEX files_of_content ON files (content_id);

ALTER TABLE contents DROP COLUMN session_id;
ALTER TABLE contents DROP COLUMN name;
ALTER TABLE contents DROP COLUMN mime_type;
ALTER TABLE contents DROP COLUMN size;
ALTER TABLE contents DROP COLUMN sha256;
ALTER TABLE contents DROP COLUMN created_at;
ALTER TABLE contents ADD COLUMN keep_until BIGINT NOT NULL DEFAULT 0;
CREATE INDEX contents_of_user ON contents (user_id);

-- Each session counts its own usage, so that one user's sessions do not wait for the same row.
CREATE TABLE usage_by_session (
    user_id TEXT NOT NULL, model TEXT NOT NULL, day BIGINT NOT NULL, session_id TEXT NOT NULL,
    requests BIGINT NOT NULL, input_tokens BIGINT NOT NULL, output_tokens BIGINT NOT NULL,
    PRIMARY KEY (user_id, day, model, session_id)
);
INSERT INTO usage_by_session SELECT user_id, model, day, '', requests, input_tokens, output_tokens FROM usage;
DROP TABLE usage;
ALTER TABLE usage_by_session RENAME TO usage;

-- A session that waits for a worker holds no lease.
UPDATE sessions SET lease_until = 0 WHERE state = 'queued';
CREATE INDEX sessions_queued ON sessions (user_id, updated_at) WHERE state = 'queued';

-- Audit rows that have committed with their event, and wait for their place in the chain. Their ids sort by time.
CREATE TABLE audit_unchained (
    id TEXT PRIMARY KEY, at BIGINT NOT NULL, user_id TEXT NOT NULL, username TEXT NOT NULL, action TEXT NOT NULL,
    subject TEXT NOT NULL, connector TEXT NOT NULL, resource TEXT NOT NULL, source TEXT NOT NULL, call_id TEXT NOT NULL,
    decision TEXT NOT NULL, decided_by TEXT NOT NULL, outcome TEXT NOT NULL, millis BIGINT NOT NULL,
    hash TEXT NOT NULL, detail TEXT NOT NULL
);

-- Several connectors of one kind. One that was stored before is the first of its kind, and keeps its keys.
ALTER TABLE connectors ADD COLUMN name TEXT NOT NULL DEFAULT '';
ALTER TABLE connectors ADD COLUMN bare_keys TEXT NOT NULL DEFAULT 'null';
ALTER TABLE rules ADD COLUMN connector TEXT NOT NULL DEFAULT '';
ALTER TABLE rules ADD COLUMN not_for TEXT NOT NULL DEFAULT 'null';
