package storage

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

// chunkBytes keeps a read or a write of a large file from holding all of it in memory.
const chunkBytes = 1 << 20

var files = newTable("files", "file.not_found", 1, "id, user_id, session_id, name, mime_type, size, sha256, created_at",
	func(_ *Store, f *core.File) []any {
		return []any{&f.ID, &f.UserID, &f.SessionID, &f.Name, &f.MIMEType, &f.Size, &f.SHA256, &f.CreatedAt}
	})

// File finds one of a user's files.
func (r Reader) File(ctx context.Context, userID core.UserID, id core.FileID) (core.File, error) {
	return files.get(ctx, r, "WHERE id = $1 AND user_id = $2", id, userID)
}

// SessionFiles lists a session's newest files.
func (r Reader) SessionFiles(ctx context.Context, userID core.UserID, sessionID core.SessionID, limit int) ([]core.File, error) {
	return files.list(ctx, r, "WHERE session_id = $1 AND user_id = $2 ORDER BY created_at DESC LIMIT $3", sessionID, userID, limit)
}

// AddFile stores a file with its bytes.
func (tx *Tx) AddFile(ctx context.Context, f *Spooled) error {
	if err := files.insert(ctx, tx, &f.File); err != nil {
		return err
	}
	buffer := make([]byte, min(f.Size, chunkBytes))
	for at := int64(0); at < f.Size; at += chunkBytes {
		chunk := buffer[:min(f.Size-at, chunkBytes)]
		if _, err := f.content.ReadAt(chunk, at); err != nil {
			return err
		}
		if err := tx.exec(ctx, "INSERT INTO file_chunks (file_id, number, data) VALUES ($1, $2, $3)", f.ID, at/chunkBytes, chunk); err != nil {
			return err
		}
	}
	return nil
}

// AdoptFile gives a session one of its user's files: the file itself if it has no session yet, and otherwise a copy.
func (tx *Tx) AdoptFile(ctx context.Context, s core.Session, id core.FileID) (core.File, error) {
	f, err := tx.File(ctx, s.UserID, id)
	if err != nil || f.SessionID == s.ID {
		return f, err
	}
	if f.SessionID != "" {
		f.ID, f.CreatedAt = core.NewFileID(), tx.Clock.Now()
	}
	f.SessionID = s.ID
	if err := files.save(ctx, tx, &f); err != nil || f.ID == id {
		return f, err
	}
	// One chunk at a time, because SQLite holds in memory all that a statement copies within a table.
	for at := int64(0); at < f.Size && err == nil; at += chunkBytes {
		err = tx.exec(ctx, "INSERT INTO file_chunks (file_id, number, data) SELECT CAST($1 AS TEXT), number, data FROM file_chunks WHERE file_id = $2 AND number = $3", f.ID, id, at/chunkBytes)
	}
	return f, err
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
		if number := at / chunkBytes; c.chunk == nil || number != c.number {
			found, err := column[[]byte](c.ctx, c.r, "SELECT data FROM file_chunks WHERE file_id = $1 AND number = $2", c.id, number)
			if err != nil {
				return n, err
			}
			if len(found) == 0 {
				return n, io.ErrUnexpectedEOF // deleted while it was read
			}
			c.number, c.chunk = number, found[0]
		}
		if at%chunkBytes >= int64(len(c.chunk)) {
			return n, io.EOF
		}
		n += copy(p[n:], c.chunk[at%chunkBytes:])
	}
	return n, nil
}

// Lifetimes of records that only guard against repeats.
const (
	receiptLifetime = 7 * 24 * time.Hour
	callLifetime    = 7 * 24 * time.Hour
)

// Expire removes a batch of what is past its time, and reports whether there may be more.
// Files are kept for fileRetention, or for good if that is zero.
func (tx *Tx) Expire(ctx context.Context, fileRetention time.Duration) (more bool, err error) {
	const fileBatch, rowBatch = 8, 5000
	oldFiles := int64(0)
	if fileRetention > 0 {
		oldFiles = tx.Clock.In(-fileRetention)
	}
	gone, err := column[string](ctx, tx.Reader, "DELETE FROM files WHERE id IN (SELECT id FROM files WHERE created_at < $1 LIMIT $2) RETURNING id", oldFiles, fileBatch)
	if err != nil {
		return false, err
	}
	oldCalls, err := column[string](ctx, tx.Reader, "DELETE FROM calls WHERE id IN (SELECT id FROM calls WHERE finished_at > 0 AND finished_at < $1 LIMIT $2) RETURNING id", tx.Clock.In(-callLifetime), rowBatch)
	return len(gone) == fileBatch || len(oldCalls) == rowBatch, errors.Join(err,
		tx.exec(ctx, "DELETE FROM approvals WHERE session_id = '' AND status <> 'pending' AND expires_at < $1", tx.Clock.In(-callLifetime)),
		tx.exec(ctx, "DELETE FROM receipts WHERE created_at < $1", tx.Clock.In(-receiptLifetime)),
		tx.exec(ctx, "DELETE FROM tokens WHERE expires_at > 0 AND expires_at < $1", tx.Clock.Now()),
		tx.exec(ctx, "DELETE FROM throttle WHERE clear_at < $1", tx.Clock.Now()))
}
