package storage

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"mime"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

// chunkBytes keeps a read of a large file from holding all of it in memory.
const chunkBytes = 1 << 20

var files = newTable("files", "file", 1, "id, user_id, session_id, name, mime_type, size, sha256, created_at",
	func(_ *Store, f *core.File) []any {
		return []any{&f.ID, &f.UserID, &f.SessionID, &f.Name, &f.MIMEType, &f.Size, &f.SHA256, &f.CreatedAt}
	})

// NewFile describes data as a new file, with a name that is safe to show and a type that is guessed if need be.
func NewFile(name, mimeType string, data []byte) core.File {
	name = core.Trim(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return -1
		}
		return r
	}, name[strings.LastIndexAny(name, `/\`)+1:]))
	if strings.Trim(name, ".") == "" {
		name = "file"
	}
	kind, params, err := mime.ParseMediaType(mimeType)
	if mimeType = mime.FormatMediaType(kind, params); err != nil || kind == "application/octet-stream" {
		if mimeType = mime.TypeByExtension(path.Ext(name)); mimeType == "" {
			mimeType = http.DetectContentType(data)
		}
	}
	sum := sha256.Sum256(data)
	return core.File{ID: protocol.NewID("file"), Name: core.Clip(name, 255), MIMEType: mimeType, Size: int64(len(data)),
		SHA256: hex.EncodeToString(sum[:]), CreatedAt: core.Now()}
}

// File finds one of a user's files.
func (r Reader) File(userID, id string) (core.File, error) {
	return files.get(r, "WHERE id = $1 AND user_id = $2", id, userID)
}

// SessionFiles lists a session's newest files.
func (r Reader) SessionFiles(userID, sessionID string, limit int) ([]core.File, error) {
	return files.list(r, "WHERE session_id = $1 AND user_id = $2 ORDER BY created_at DESC LIMIT $3", sessionID, userID, limit)
}

// AddFile stores a file with its bytes.
func (tx *Tx) AddFile(f core.File, data []byte) error {
	if err := files.insert(tx, &f); err != nil {
		return err
	}
	number := 0
	for chunk := range slices.Chunk(data, chunkBytes) {
		if err := tx.exec("INSERT INTO file_chunks (file_id, number, data) VALUES ($1, $2, $3)", f.ID, number, chunk); err != nil {
			return err
		}
		number++
	}
	return nil
}

// AdoptFile gives a session one of its user's files: the file itself if it has no session yet, and otherwise a copy.
func (tx *Tx) AdoptFile(s core.Session, id string) (core.File, error) {
	f, err := tx.File(s.UserID, id)
	if err != nil || f.SessionID == s.ID {
		return f, err
	}
	if f.SessionID != "" {
		f.ID, f.CreatedAt = protocol.NewID("file"), core.Now()
	}
	f.SessionID = s.ID
	if err := files.save(tx, &f); err != nil || f.ID == id {
		return f, err
	}
	return f, tx.exec("INSERT INTO file_chunks (file_id, number, data) SELECT CAST($1 AS TEXT), number, data FROM file_chunks WHERE file_id = $2", f.ID, id)
}

// Content reads a file's bytes, one chunk at a time.
func (s *Store) Content(ctx context.Context, f core.File) *io.SectionReader {
	return io.NewSectionReader(&chunkReader{r: s.Read(ctx), id: f.ID}, 0, f.Size)
}

type chunkReader struct {
	r      Reader
	id     string
	number int64
	chunk  []byte
}

func (c *chunkReader) ReadAt(p []byte, offset int64) (n int, err error) {
	for n < len(p) {
		at := offset + int64(n)
		if number := at / chunkBytes; c.chunk == nil || number != c.number {
			found, err := column[[]byte](c.r, "SELECT data FROM file_chunks WHERE file_id = $1 AND number = $2", c.id, number)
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
func (tx *Tx) Expire(fileRetention time.Duration) (more bool, err error) {
	const fileBatch, rowBatch = 8, 5000
	oldFiles := int64(0)
	if fileRetention > 0 {
		oldFiles = core.In(-fileRetention)
	}
	gone, err := column[string](tx.Reader, "DELETE FROM files WHERE id IN (SELECT id FROM files WHERE created_at < $1 LIMIT $2) RETURNING id", oldFiles, fileBatch)
	if err != nil {
		return false, err
	}
	oldCalls, err := column[string](tx.Reader, "DELETE FROM calls WHERE id IN (SELECT id FROM calls WHERE finished_at > 0 AND finished_at < $1 LIMIT $2) RETURNING id", core.In(-callLifetime), rowBatch)
	return len(gone) == fileBatch || len(oldCalls) == rowBatch, errors.Join(err,
		tx.exec("DELETE FROM approvals WHERE session_id = '' AND status <> 'pending' AND expires_at < $1", core.In(-callLifetime)),
		tx.exec("DELETE FROM receipts WHERE created_at < $1", core.In(-receiptLifetime)),
		tx.exec("DELETE FROM tokens WHERE expires_at > 0 AND expires_at < $1", core.Now()),
		tx.exec("DELETE FROM throttle WHERE clear_at < $1", core.Now()))
}
