-- Rules may go by what a call does.
ALTER TABLE rules ADD COLUMN operation TEXT NOT NULL DEFAULT '';
ALTER TABLE rules ADD COLUMN over_rows TEXT NOT NULL DEFAULT 'null';
ALTER TABLE rules ADD COLUMN ready TEXT NOT NULL DEFAULT '';

-- The approvals of one answer of the model are asked together.
ALTER TABLE approvals ADD COLUMN together TEXT NOT NULL DEFAULT '';
ALTER TABLE approvals ADD COLUMN place BIGINT NOT NULL DEFAULT 0;
ALTER TABLE approvals ADD COLUMN follows BOOLEAN NOT NULL DEFAULT FALSE;

-- What a connector has said of a call. The sealed parts are kept only until the call ends.
ALTER TABLE calls ADD COLUMN sealed_facts BLOB NOT NULL DEFAULT '';
ALTER TABLE approvals ADD COLUMN sealed_facts BLOB NOT NULL DEFAULT '';
ALTER TABLE approvals ADD COLUMN declared_first BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE approvals ADD COLUMN traits TEXT NOT NULL DEFAULT '{}';
ALTER TABLE approvals ADD COLUMN preview_read TEXT NOT NULL DEFAULT '{}';
ALTER TABLE approvals ADD COLUMN scope_key TEXT NOT NULL DEFAULT '';
ALTER TABLE approvals ADD COLUMN scope_text TEXT NOT NULL DEFAULT '';
ALTER TABLE approvals ADD COLUMN turn BIGINT NOT NULL DEFAULT 0;
ALTER TABLE approvals ADD COLUMN unguarded BOOLEAN NOT NULL DEFAULT FALSE;
CREATE TABLE previews (approval_id TEXT PRIMARY KEY REFERENCES approvals ON DELETE CASCADE, sealed BLOB NOT NULL);

-- A change names the tool that undoes it, and an undo names its change.
ALTER TABLE calls ADD COLUMN undone_by TEXT NOT NULL DEFAULT '';
ALTER TABLE calls ADD COLUMN undoes TEXT NOT NULL DEFAULT '';
CREATE INDEX calls_undoing ON calls (user_id, undoes) WHERE undoes <> '';

-- A grant has a scope and an end. An earlier one covered the whole tool, so it ends an hour after it was given.
ALTER TABLE grants ADD COLUMN scope_key TEXT NOT NULL DEFAULT '';
ALTER TABLE grants ADD COLUMN scope_text TEXT NOT NULL DEFAULT '';
ALTER TABLE grants ADD COLUMN summary TEXT NOT NULL DEFAULT '';
ALTER TABLE grants ADD COLUMN wide BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE grants ADD COLUMN expires_at BIGINT NOT NULL DEFAULT 0;
UPDATE grants SET wide = TRUE, expires_at = created_at + 3600000;

-- The audit row of a change has the rows that it really changed.
ALTER TABLE audit ADD COLUMN rows_affected BIGINT;
ALTER TABLE audit ADD COLUMN rows_in_all BIGINT;
ALTER TABLE audit_unchained ADD COLUMN rows_affected BIGINT;
ALTER TABLE audit_unchained ADD COLUMN rows_in_all BIGINT;
