package storage

import (
	"context"
	"database/sql"
	"sync"
)

// maxStatements is above the number of distinct queries, filters of the audit page included.
const maxStatements = 1024

// pool is a database handle with its prepared statements.
type pool struct {
	db *sql.DB

	mu sync.Mutex
	// prepared is nil on PostgreSQL, whose driver keeps its own.
	prepared map[string]*sql.Stmt
	wanted   map[string]bool
}

func newPool(db *sql.DB, size int) *pool {
	db.SetMaxOpenConns(size)
	db.SetMaxIdleConns(size)
	return &pool{db: db}
}

func (p *pool) keepingStatements() *pool {
	p.prepared = map[string]*sql.Stmt{}
	p.wanted = map[string]bool{}
	return p
}

// statement returns the prepared query, or nil. Preparing needs a free connection,
// which a transaction cannot count on, so a missing one is only noted.
func (p *pool) statement(query string) *sql.Stmt {
	if p.prepared == nil {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	stmt := p.prepared[query]
	if stmt == nil && len(p.prepared)+len(p.wanted) < maxStatements {
		p.wanted[query] = true
	}
	return stmt
}

// prepareWanted prepares the queries that were missing. The caller holds no connection of the pool.
func (p *pool) prepareWanted() {
	for query := p.nextWanted(); query != ""; query = p.nextWanted() {
		stmt, err := p.db.PrepareContext(context.Background(), query)
		if err != nil {
			continue // running the query reports what is wrong with it
		}
		p.mu.Lock()
		p.prepared[query] = stmt
		p.mu.Unlock()
	}
}

func (p *pool) nextWanted() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	for query := range p.wanted {
		delete(p.wanted, query)
		return query
	}
	return ""
}
