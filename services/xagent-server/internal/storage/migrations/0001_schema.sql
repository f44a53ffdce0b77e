-- One schema for SQLite and PostgreSQL. On PostgreSQL, BLOB is read as BYTEA.

CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);

CREATE TABLE users (
    id TEXT PRIMARY KEY, username TEXT NOT NULL UNIQUE, password_hash TEXT NOT NULL, role TEXT NOT NULL,
    disabled BOOLEAN NOT NULL, language TEXT NOT NULL, theme TEXT NOT NULL, simple BOOLEAN NOT NULL,
    created_at BIGINT NOT NULL
);

CREATE TABLE tokens (
    id TEXT PRIMARY KEY, user_id TEXT NOT NULL REFERENCES users, name TEXT NOT NULL, scope TEXT NOT NULL,
    hash TEXT NOT NULL UNIQUE, login BOOLEAN NOT NULL, created_at BIGINT NOT NULL, expires_at BIGINT NOT NULL
);
CREATE INDEX tokens_of_user ON tokens (user_id);

CREATE TABLE throttle (key TEXT PRIMARY KEY, clear_at BIGINT NOT NULL);

CREATE TABLE connectors (
    id TEXT PRIMARY KEY, url TEXT NOT NULL, sealed_key BLOB NOT NULL, card TEXT NOT NULL, skill TEXT NOT NULL,
    revision TEXT NOT NULL, instance_id TEXT NOT NULL, disabled BOOLEAN NOT NULL, shared BOOLEAN NOT NULL,
    created_at BIGINT NOT NULL
);

CREATE TABLE connections (
    id TEXT PRIMARY KEY, user_id TEXT NOT NULL REFERENCES users,
    connector_id TEXT NOT NULL REFERENCES connectors ON DELETE CASCADE, channel_id TEXT NOT NULL,
    authenticated BOOLEAN NOT NULL, descriptor TEXT NOT NULL, flow_id TEXT NOT NULL, auth_session_id TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    UNIQUE (user_id, connector_id), UNIQUE (connector_id, channel_id)
);

CREATE TABLE models (
    id TEXT PRIMARY KEY, provider TEXT NOT NULL, name TEXT NOT NULL, base_url TEXT NOT NULL, sealed_key BLOB NOT NULL,
    vision BOOLEAN NOT NULL, context_tokens BIGINT NOT NULL, max_output_tokens BIGINT NOT NULL,
    replay_reasoning TEXT NOT NULL, is_default BOOLEAN NOT NULL, created_at BIGINT NOT NULL
);

CREATE TABLE usage (
    user_id TEXT NOT NULL, model TEXT NOT NULL, day BIGINT NOT NULL,
    requests BIGINT NOT NULL, input_tokens BIGINT NOT NULL, output_tokens BIGINT NOT NULL,
    PRIMARY KEY (user_id, model, day)
);

CREATE TABLE sessions (
    id TEXT PRIMARY KEY, user_id TEXT NOT NULL REFERENCES users, title TEXT NOT NULL, kind TEXT NOT NULL,
    connection_id TEXT NOT NULL, connector_id TEXT NOT NULL, conversation TEXT NOT NULL, shared BOOLEAN NOT NULL,
    last_seq BIGINT NOT NULL, state TEXT NOT NULL, epoch BIGINT NOT NULL, lease_until BIGINT NOT NULL,
    turn BIGINT NOT NULL, stopping BOOLEAN NOT NULL,
    summary TEXT NOT NULL, summary_through BIGINT NOT NULL, summary_at BIGINT NOT NULL,
    sender TEXT NOT NULL, sender_until BIGINT NOT NULL, inbound BIGINT NOT NULL,
    created_at BIGINT NOT NULL, updated_at BIGINT NOT NULL
);
CREATE INDEX sessions_of_user ON sessions (user_id, updated_at, id);
CREATE UNIQUE INDEX sessions_by_conversation ON sessions (user_id, connection_id, conversation) WHERE kind <> 'console';
CREATE INDEX sessions_leased ON sessions (lease_until) WHERE lease_until > 0;

CREATE TABLE messages (
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE, seq BIGINT NOT NULL, id TEXT NOT NULL,
    turn BIGINT NOT NULL, role TEXT NOT NULL, aside BOOLEAN NOT NULL, queued BOOLEAN NOT NULL,
    delivery TEXT NOT NULL, delivery_reason TEXT NOT NULL, deliver_by BIGINT NOT NULL, created_at BIGINT NOT NULL,
    detail TEXT NOT NULL, text TEXT NOT NULL,
    PRIMARY KEY (session_id, seq)
);
CREATE INDEX messages_by_turn ON messages (session_id, turn, seq);
CREATE INDEX messages_queued ON messages (session_id, seq) WHERE queued;
CREATE INDEX messages_pending ON messages (session_id, seq) WHERE delivery = 'pending';
CREATE INDEX messages_held ON messages (session_id, seq) WHERE delivery = 'held';

-- Chat messages that were accepted. They outlive a deleted session, so that a resend stays a duplicate.
CREATE TABLE receipts (
    connection_id TEXT NOT NULL, conversation TEXT NOT NULL, message_id TEXT NOT NULL,
    fingerprint TEXT NOT NULL, created_at BIGINT NOT NULL,
    PRIMARY KEY (connection_id, conversation, message_id)
);
CREATE INDEX receipts_by_age ON receipts (created_at);

CREATE TABLE files (
    id TEXT PRIMARY KEY, user_id TEXT NOT NULL REFERENCES users, session_id TEXT NOT NULL, name TEXT NOT NULL,
    mime_type TEXT NOT NULL, size BIGINT NOT NULL, sha256 TEXT NOT NULL, created_at BIGINT NOT NULL
);
CREATE INDEX files_of_session ON files (session_id, created_at);
CREATE INDEX files_by_age ON files (created_at);

CREATE TABLE file_chunks (
    file_id TEXT NOT NULL REFERENCES files ON DELETE CASCADE, number BIGINT NOT NULL, data BLOB NOT NULL,
    PRIMARY KEY (file_id, number)
);

CREATE TABLE calls (
    id TEXT PRIMARY KEY, user_id TEXT NOT NULL, session_id TEXT NOT NULL, source TEXT NOT NULL, tool_id TEXT NOT NULL,
    connector_id TEXT NOT NULL, resource TEXT NOT NULL, effect TEXT NOT NULL, fingerprint TEXT NOT NULL,
    idempotency_key TEXT NOT NULL, via TEXT NOT NULL, status TEXT NOT NULL, error_code TEXT NOT NULL,
    error_message TEXT NOT NULL, decision TEXT NOT NULL, decided_by TEXT NOT NULL, approval_id TEXT NOT NULL,
    guard TEXT NOT NULL, sent_at BIGINT NOT NULL, channel_id TEXT NOT NULL, instance_id TEXT NOT NULL,
    lease_until BIGINT NOT NULL, created_at BIGINT NOT NULL, finished_at BIGINT NOT NULL,
    arguments TEXT NOT NULL, result TEXT NOT NULL
);
CREATE UNIQUE INDEX calls_by_key ON calls (user_id, idempotency_key) WHERE idempotency_key <> '';
CREATE INDEX calls_open ON calls (user_id, fingerprint) WHERE finished_at = 0;
CREATE INDEX calls_leased ON calls (lease_until) WHERE lease_until > 0;
CREATE INDEX calls_of_session ON calls (session_id) WHERE session_id <> '';
CREATE INDEX calls_by_age ON calls (finished_at);

CREATE TABLE approvals (
    id TEXT PRIMARY KEY, call_id TEXT NOT NULL, user_id TEXT NOT NULL, username TEXT NOT NULL, session_id TEXT NOT NULL,
    source TEXT NOT NULL, tool_id TEXT NOT NULL, connector_id TEXT NOT NULL, effect TEXT NOT NULL, resource TEXT NOT NULL,
    resource_label TEXT NOT NULL, summary TEXT NOT NULL, approver TEXT NOT NULL, grantable BOOLEAN NOT NULL,
    status TEXT NOT NULL, decided_by_id TEXT NOT NULL, decided_by TEXT NOT NULL,
    created_at BIGINT NOT NULL, expires_at BIGINT NOT NULL, arguments TEXT NOT NULL
);
CREATE INDEX approvals_pending ON approvals (created_at, id) WHERE status = 'pending';
CREATE INDEX approvals_of_session ON approvals (session_id, status);

CREATE TABLE grants (
    id TEXT PRIMARY KEY, user_id TEXT NOT NULL, session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    tool_id TEXT NOT NULL, connector_id TEXT NOT NULL, resource TEXT NOT NULL, created_at BIGINT NOT NULL
);
CREATE INDEX grants_of_session ON grants (session_id);

CREATE TABLE rules (
    id TEXT PRIMARY KEY, owner_id TEXT NOT NULL, position BIGINT NOT NULL, tool TEXT NOT NULL, effect TEXT NOT NULL,
    resource TEXT NOT NULL, username TEXT NOT NULL, action TEXT NOT NULL, approver TEXT NOT NULL, no_grant BOOLEAN NOT NULL
);
CREATE INDEX rules_of_owner ON rules (owner_id, position);

CREATE TABLE audit (
    seq BIGINT PRIMARY KEY, at BIGINT NOT NULL, user_id TEXT NOT NULL, username TEXT NOT NULL, action TEXT NOT NULL,
    subject TEXT NOT NULL, connector TEXT NOT NULL, resource TEXT NOT NULL, source TEXT NOT NULL, call_id TEXT NOT NULL,
    decision TEXT NOT NULL, decided_by TEXT NOT NULL, outcome TEXT NOT NULL, millis BIGINT NOT NULL,
    hash TEXT NOT NULL, detail TEXT NOT NULL
);
CREATE INDEX audit_by_user ON audit (username, seq);
CREATE INDEX audit_by_subject ON audit (subject, seq);
CREATE INDEX audit_by_time ON audit (at, seq);
CREATE INDEX audit_by_resource ON audit (resource, seq);
-- Partial indexes: they leave out the most common value, which a scan finds quickly anyway.
CREATE INDEX audit_by_action ON audit (action, seq) WHERE action <> 'tool.call';
CREATE INDEX audit_by_decision ON audit (decision, seq) WHERE decision <> 'allowed';
CREATE INDEX audit_by_outcome ON audit (outcome, seq) WHERE outcome <> 'ok';

-- The sealed state of the server's own connector.
CREATE TABLE connector_state (bucket TEXT NOT NULL, key BLOB NOT NULL, value BLOB NOT NULL, PRIMARY KEY (bucket, key));
