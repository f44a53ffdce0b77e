package storage

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"
)

const (
	maxBatch     = 128
	batchTimeout = time.Minute
)

var errClosed = errors.New("the store is closed")

// Tx is a write transaction. It is valid only inside the function that it was given to.
type Tx struct {
	Reader
	committed []func()
	// headSeq and headHash are those of the last audit row that this write has added.
	headSeq  int64
	headHash string
}

// AfterCommit runs fn once the transaction is on disk. Fn must not block.
func (tx *Tx) AfterCommit(fn func()) { tx.committed = append(tx.committed, fn) }

type write struct {
	fn   func(context.Context, *Tx) error
	tx   Tx
	err  error
	done chan struct{}
}

// Write runs fn alone and atomically, and returns when its changes are on disk. Fn must
// not wait on the network or call Write. Once fn has begun, ctx no longer stops it: fn gets the context
// of the transaction, which other writes share, and must pass that one to the methods of Tx.
func (s *Store) Write(ctx context.Context, fn func(context.Context, *Tx) error) error {
	w := &write{fn: fn, done: make(chan struct{})}
	select {
	case s.queue <- w:
		<-w.done
		return w.err
	case <-ctx.Done():
		return ctx.Err()
	case <-s.ctx.Done():
		return errClosed
	}
}

func (s *Store) commitLoop() {
	for {
		var batch []*write
		select {
		case w := <-s.queue:
			batch = append(batch, w)
		case <-s.ctx.Done():
			return
		}
		for more := true; more && len(batch) < maxBatch; {
			select {
			case w := <-s.queue:
				batch = append(batch, w)
			default:
				more = false
			}
		}
		if late := s.lateWrite(); late != nil {
			batch = slices.Insert(batch, 0, late)
		}
		err := s.commit(batch)
		for _, w := range batch {
			if w.err == nil {
				w.err = err
			}
			if w.err == nil {
				for _, fn := range w.tx.committed {
					fn()
				}
			}
			close(w.done)
		}
		s.writes.prepareWanted()
	}
}

func (s *Store) commit(batch []*write) error {
	ctx := context.Background()
	if s.Postgres() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, batchTimeout)
		defer cancel()
	}
	tx, err := s.writes.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // fails only after the commit
	r := Reader{Clock: s.Clock, store: s, pool: s.writes, tx: tx}
	if s.Postgres() {
		if err := r.exec(ctx, "SELECT "+limitIdling+", pg_advisory_xact_lock($1)", writeLock); err != nil {
			return err
		}
	}
	for _, w := range batch {
		w.tx.Reader = r
		if len(batch) == 1 {
			if w.run(ctx); w.err != nil {
				return nil //nolint:nilerr // the write has its own error, and is rolled back
			}
		} else if err := w.runApart(ctx); err != nil {
			return err
		}
	}
	return tx.Commit()
}

func (w *write) run(ctx context.Context) {
	defer func() {
		if v := recover(); v != nil {
			w.tx.store.log.Error("panic in a transaction", zap.Stack("stack"))
			w.err = fmt.Errorf("panic: %T", v)
		}
	}()
	if w.err = w.fn(ctx, &w.tx); w.err == nil {
		w.err = w.tx.saveAuditHead(ctx)
	}
}

// runApart undoes a failed write without touching the others of its batch.
func (w *write) runApart(ctx context.Context) error {
	if err := w.tx.exec(ctx, "SAVEPOINT one"); err != nil {
		return err
	}
	if w.run(ctx); w.err != nil {
		if err := w.tx.exec(ctx, "ROLLBACK TO SAVEPOINT one"); err != nil {
			return errors.Join(w.err, err)
		}
	}
	return w.tx.exec(ctx, "RELEASE SAVEPOINT one")
}

// pool is a database handle with its prepared statements. PostgreSQL's driver keeps its own.
type pool struct {
	db      *sql.DB
	prepare bool
	mu      sync.RWMutex
	stmts   map[string]*sql.Stmt
	wanted  map[string]bool
}

// maxStatements is above the number of distinct queries, filters of the audit page included.
const maxStatements = 1024

func newPool(db *sql.DB, size int, prepare bool) *pool {
	db.SetMaxOpenConns(size)
	db.SetMaxIdleConns(size)
	return &pool{db: db, prepare: prepare, stmts: map[string]*sql.Stmt{}, wanted: map[string]bool{}}
}

// statement returns the prepared query, or nil. Preparing needs a free connection,
// which a transaction cannot count on, so a missing one is only noted.
func (p *pool) statement(query string) *sql.Stmt {
	if !p.prepare {
		return nil
	}
	p.mu.RLock()
	stmt := p.stmts[query]
	p.mu.RUnlock()
	if stmt == nil {
		p.mu.Lock()
		if len(p.stmts) < maxStatements {
			p.wanted[query] = true
		}
		p.mu.Unlock()
	}
	return stmt
}

func (p *pool) prepareWanted() {
	p.mu.Lock()
	wanted := p.wanted
	if len(wanted) == 0 {
		p.mu.Unlock()
		return
	}
	p.wanted = map[string]bool{}
	p.mu.Unlock()
	for query := range wanted {
		if stmt, err := p.db.PrepareContext(context.Background(), query); err == nil {
			p.mu.Lock()
			p.stmts[query] = stmt
			p.mu.Unlock()
		}
	}
}
