package storage

import (
	"context"
	"database/sql"
	"sync"
)

// maxCached bounds the answers that are kept between two commits.
const maxCached = 4096

// cache keeps the answers to the questions that every call asks, until anything at all is committed.
// SQLite counts the commits, those of other processes too, so no write has to remember the cache.
type cache struct {
	conn *sql.Conn
	// dataVersion changes with each commit. Its values compare only on one connection, which never writes.
	dataVersion *sql.Stmt

	mu      sync.Mutex
	version int64
	answers *answers
}

// answers were read when the database was at one version, or later.
type answers struct {
	mu    sync.Mutex
	byKey map[question]any
}

type question struct{ kind, a, b string }

func openCache(ctx context.Context, db *sql.DB) (*cache, error) {
	conn, err := db.Conn(ctx)
	if err != nil {
		return nil, err
	}
	stmt, err := conn.PrepareContext(ctx, "PRAGMA data_version")
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	return &cache{conn: conn, dataVersion: stmt}, nil
}

func (c *cache) close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	_ = c.dataVersion.Close()
	_ = c.conn.Close()
}

// current returns nil if the version cannot be read, and the queries then report why.
func (c *cache) current(ctx context.Context) *answers {
	c.mu.Lock()
	defer c.mu.Unlock()
	var version int64
	if c.dataVersion.QueryRowContext(context.WithoutCancel(ctx)).Scan(&version) != nil {
		return nil
	}
	if c.answers == nil || version != c.version {
		c.version = version
		c.answers = &answers{byKey: map[question]any{}}
	}
	return c.answers
}

// Cached returns a Reader for one decision: it sees all that was committed before this call, and perhaps
// nothing after it. Its tokens, users, connections and rules are shared with other callers, and must not be changed.
// On PostgreSQL it is the store's own Reader.
func (s *Store) Cached(ctx context.Context) Reader {
	r := s.Reader
	if s.cache != nil {
		r.answers = s.cache.current(ctx)
	}
	return r
}

// cached keeps no failure, so wrong tokens cannot fill the cache.
func cached[T any](r Reader, q question, read func() (T, error)) (T, error) {
	a := r.answers
	if a == nil {
		return read()
	}
	a.mu.Lock()
	v, known := a.byKey[q].(T)
	a.mu.Unlock()
	if known {
		return v, nil
	}
	v, err := read()
	a.mu.Lock()
	defer a.mu.Unlock()
	if err == nil && len(a.byKey) < maxCached {
		a.byKey[q] = v
	}
	return v, err
}
