-- The real arguments of a call that holds a secret, sealed, and only until the call ends.
ALTER TABLE calls ADD COLUMN sealed_arguments BLOB NOT NULL DEFAULT '';

-- An approver follows their own recent decisions to the outcome.
ALTER TABLE approvals ADD COLUMN decided_at BIGINT NOT NULL DEFAULT 0;
CREATE INDEX approvals_by_decider ON approvals (decided_by_id, decided_at);
