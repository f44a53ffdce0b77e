-- Rules may go by what a call does.
ALTER TABLE rules ADD COLUMN operation TEXT NOT NULL DEFAULT '';
ALTER TABLE rules ADD COLUMN over_rows TEXT NOT NULL DEFAULT 'null';
ALTER TABLE rules ADD COLUMN ready TEXT NOT NULL DEFAULT '';

-- The approvals of one answer of the model are asked together.
ALTER TABLE approvals ADD COLUMN together TEXT NOT NULL DEFAULT '';
