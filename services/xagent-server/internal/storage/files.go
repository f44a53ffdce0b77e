package storage

import (
	"context"
	"io"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

var files = newTable("files", "file.not_found", 1, func(_ *Store, f *core.File) []field {
	return []field{
		{"id", &f.ID},
		{"user_id", &f.UserID},
		{"session_id", &f.SessionID},
		{"name", &f.Name},
		{"mime_type", &f.MIMEType},
		{"size", &f.Size},
		{"sha256", &f.SHA256},
		{"created_at", &f.CreatedAt},
	}
})

// File finds one of a user's files.
func (r Reader) File(ctx context.Context, userID core.UserID, id core.FileID) (core.File, error) {
	return files.get(ctx, r, "WHERE id = $1 AND user_id = $2", id, userID)
}

// SessionFiles lists a session's newest files.
func (r Reader) SessionFiles(ctx context.Context, s core.SessionRef, limit int) ([]core.File, error) {
	const clauses = "WHERE session_id = $1 AND user_id = $2 ORDER BY created_at DESC LIMIT $3"
	return files.list(ctx, r, clauses, s.ID, s.UserID, limit)
}

// OnFile is the scope in which a file that has no session is given one.
func OnFile(owner core.UserID, id core.FileID) Scope { return OnKey(owner, "file/"+string(id)) }

// AddFile makes an upload a file: of the session that its SessionID names, or of none.
func (tx *Tx) AddFile(ctx context.Context, u *Upload) error {
	if u.SessionID != "" {
		if err := tx.require(OnSession(u.UserID, u.SessionID)); err != nil {
			return err
		}
	}
	if err := tx.exec(ctx, "UPDATE contents SET keep_until = 0 WHERE id = $1", u.ID); err != nil {
		return err
	}
	tx.AfterCommit(func() { u.named = true })
	return tx.insertFile(ctx, u.File, string(u.ID))
}

func (tx *Tx) insertFile(ctx context.Context, f core.File, contentID string) error {
	const query = `INSERT INTO files (id, user_id, session_id, name, mime_type, size, sha256, created_at, content_id)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)`
	return tx.exec(ctx, query, append(files.places(tx.store, &f), contentID)...)
}

// AdoptFile gives a session one of its user's files: the file itself if it has no session yet,
// and otherwise a new file with the same content. The scope must also hold OnFile.
func (tx *Tx) AdoptFile(ctx context.Context, s core.Session, id core.FileID) (core.File, error) {
	if err := tx.require(OnSession(s.UserID, s.ID)); err != nil {
		return core.File{}, err
	}
	if err := tx.require(OnFile(s.UserID, id)); err != nil {
		return core.File{}, err
	}
	f, err := tx.File(ctx, s.UserID, id)
	if err != nil || f.SessionID == s.ID {
		return f, err
	}
	if f.SessionID == "" {
		f.SessionID = s.ID
		return f, tx.exec(ctx, "UPDATE files SET session_id = $1 WHERE id = $2", s.ID, id)
	}
	contentID, err := firstValue[string](ctx, tx.Reader, "SELECT content_id FROM files WHERE id = $1", id)
	if err != nil {
		return f, err
	}
	if contentID == "" {
		return f, core.NewError(core.NotFound, "file.not_found")
	}
	f.ID = core.NewFileID()
	f.SessionID = s.ID
	f.CreatedAt = tx.Clock.Now()
	return f, tx.insertFile(ctx, f, contentID)
}

// Content reads a file's bytes, one chunk at a time.
func (s *Store) Content(ctx context.Context, f core.File) *io.SectionReader {
	return io.NewSectionReader(&chunkReader{ctx: ctx, r: s.Reader, id: f.ID}, 0, f.Size)
}

// chunkReader holds a context because ReadAt takes none.
type chunkReader struct {
	ctx    context.Context
	r      Reader
	id     core.FileID
	number int64
	chunk  []byte
}

func (c *chunkReader) ReadAt(p []byte, offset int64) (n int, err error) {
	for n < len(p) {
		at := offset + int64(n)
		if err := c.load(at / chunkBytes); err != nil {
			return n, err
		}
		if at%chunkBytes >= int64(len(c.chunk)) {
			return n, io.EOF
		}
		n += copy(p[n:], c.chunk[at%chunkBytes:])
	}
	return n, nil
}

func (c *chunkReader) load(number int64) error {
	if c.chunk != nil && number == c.number {
		return nil
	}
	const query = `SELECT data FROM file_chunks
		WHERE content_id = (SELECT content_id FROM files WHERE id = $1) AND number = $2`
	found, err := column[[]byte](c.ctx, c.r, query, c.id, number)
	if err != nil {
		return err
	}
	if len(found) == 0 {
		return io.ErrUnexpectedEOF // deleted while it was read
	}
	c.number, c.chunk = number, found[0]
	return nil
}
