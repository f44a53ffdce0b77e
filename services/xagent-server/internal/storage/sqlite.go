package storage

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/riverqueue/river/riverdriver/riversqlite"
	_ "modernc.org/sqlite" // registers the driver
)

// FileName is the SQLite database in the data folder.
const FileName = "xagent.db"

const (
	// maxGroup bounds the writes that share one commit.
	maxGroup = 128
	// sqliteReaders counts the connection that the cache holds.
	sqliteReaders = 5
)

// sqliteWrites keeps one user's part of a group small, since everyone in it waits for its commit.
var sqliteWrites = writeLimits{users: maxGroup, share: 2, upkeep: 16}

func (s *Store) openSQLite(dataDir string) error {
	path, err := filepath.Abs(filepath.Join(dataDir, FileName))
	if err != nil {
		return err
	}
	// Made here, so that it and its journal get mode 0600.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return err
	}
	_ = file.Close()

	location := url.URL{Scheme: "file", Path: path}
	dsn := fmt.Sprintf("%s?_pragma=busy_timeout(%d)&_pragma=foreign_keys(1)", &location, busyTimeout.Milliseconds())
	writes, err := sql.Open("sqlite", dsn+"&_txlock=immediate&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)"+
		"&_pragma=temp_store(MEMORY)&_pragma=journal_size_limit(67108864)&_pragma=secure_delete(ON)")
	if err != nil {
		return err
	}
	s.writes = newPool(writes, 1).keepingStatements()
	reads, err := sql.Open("sqlite", dsn+"&_pragma=query_only(1)")
	if err != nil {
		return err
	}
	s.reads = newPool(reads, sqliteReaders).keepingStatements()
	s.driver = riversqlite.New(writes)
	s.gate = newGate(sqliteWrites)
	s.groupQueue = make(chan *groupedWrite)
	s.scrubs = make(chan struct{}, 1)
	return nil
}

// groupedWrite is a write on its way to SQLite. SQLite has one writer, so every scope holds without a lock,
// and the writes that wait together share one commit.
type groupedWrite struct {
	change Change
	tx     Tx
	err    error
	done   chan struct{}
}

func (s *Store) writeInGroup(ctx context.Context, scope Scope, change Change) error {
	w := &groupedWrite{change: change, tx: Tx{scope: scope}, done: make(chan struct{})}
	select {
	case s.groupQueue <- w:
		<-w.done
		return w.err
	case <-ctx.Done():
		return ctx.Err()
	case <-s.ctx.Done():
		return errClosed
	}
}

func (s *Store) commitGroups() {
	for group := s.nextGroup(); group != nil; group = s.nextGroup() {
		err := s.commitGroup(group)
		for _, w := range group {
			if w.err == nil {
				w.err = err
			}
			if w.err == nil {
				w.tx.afterCommit()
			}
			close(w.done)
		}
		s.writes.prepareWanted()
	}
}

// nextGroup waits for a write, and adds those that are waiting too. It returns nil once the store is closed.
func (s *Store) nextGroup() []*groupedWrite {
	var group []*groupedWrite
	select {
	case w := <-s.groupQueue:
		group = append(group, w)
	case <-s.ctx.Done():
		return nil
	}
	for len(group) < maxGroup {
		select {
		case w := <-s.groupQueue:
			group = append(group, w)
		default:
			return group
		}
	}
	return group
}

// commitGroup returns an error that all of the group share. A write that fails by itself keeps its own.
func (s *Store) commitGroup(group []*groupedWrite) error {
	ctx := context.Background()
	tx, err := s.writes.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // fails only after the commit
	for _, w := range group {
		w.tx.Reader = s.readerIn(s.writes, tx)
	}
	if len(group) == 1 {
		if err := group[0].tx.run(ctx, group[0].change); err != nil {
			return err
		}
		return tx.Commit()
	}
	for _, w := range group {
		if err := w.runApart(ctx); err != nil {
			return err
		}
	}
	return tx.Commit()
}

// runApart undoes a failed write without touching the others of its group.
func (w *groupedWrite) runApart(ctx context.Context) error {
	if err := w.tx.exec(ctx, "SAVEPOINT one"); err != nil {
		return err
	}
	w.err = w.tx.run(ctx, w.change)
	if w.err != nil {
		if err := w.tx.exec(ctx, "ROLLBACK TO SAVEPOINT one"); err != nil {
			return errors.Join(w.err, err)
		}
	}
	return w.tx.exec(ctx, "RELEASE SAVEPOINT one")
}

// fileIsOpenElsewhere tries to lock the file. In WAL mode every open connection holds a shared lock on it,
// so the store itself must not have used its pool of readers yet.
func (s *Store) fileIsOpenElsewhere(ctx context.Context) (bool, error) {
	// The pool keeps no connection meanwhile, so the lock and the changed settings end with these statements.
	s.writes.db.SetMaxIdleConns(0)
	defer s.writes.db.SetMaxIdleConns(1)
	const statements = "PRAGMA busy_timeout = 500; PRAGMA locking_mode = EXCLUSIVE; BEGIN IMMEDIATE; COMMIT"
	_, err := s.writes.db.ExecContext(ctx, statements)
	if err != nil && strings.Contains(err.Error(), "SQLITE_BUSY") {
		return true, nil
	}
	return false, err
}
