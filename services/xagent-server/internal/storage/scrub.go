package storage

import (
	"context"
	"fmt"
	"time"

	"go.uber.org/zap"
)

const (
	// busyTimeout is how long a statement waits for another process's lock on SQLite.
	busyTimeout = 30 * time.Second
	// scrubWait is how long a scrub waits for readers. Writes wait as long.
	scrubWait = 20 * time.Millisecond
	// scrubPause is the least time between two scrubs.
	scrubPause = 250 * time.Millisecond
)

// Scrub asks that what committed writes have replaced or deleted leave SQLite's files soon. The database
// file zeroes it by itself, but the write-ahead log keeps old pages until it is emptied. Scrub does not
// block, so it suits Tx.AfterCommit. It does nothing on PostgreSQL.
func (s *Store) Scrub() {
	select {
	case s.scrubs <- struct{}{}:
	default:
	}
}

// scrubLoop empties the log when asked. A reader that still needs the log, such as a backup, puts that off.
func (s *Store) scrubLoop() {
	for {
		select {
		case <-s.scrubs:
		case <-s.ctx.Done():
			return // the last connection to close removes the log
		}
		busy, err := s.emptyLog()
		if err != nil {
			s.log.Warn("cannot empty the write-ahead log", zap.String("reason", Reason(err)))
		}
		if busy {
			s.Scrub()
		}
		s.pause(scrubPause)
	}
}

func (s *Store) emptyLog() (busy bool, err error) {
	ctx := context.Background()
	conn, err := s.writes.db.Conn(ctx)
	if err != nil {
		return false, err
	}
	defer conn.Close()
	waitForLocks := func(d time.Duration) error {
		_, err := conn.ExecContext(ctx, fmt.Sprintf("PRAGMA busy_timeout = %d", d.Milliseconds()))
		return err
	}
	if err := waitForLocks(scrubWait); err != nil {
		return false, err
	}
	var pages, moved int
	checkpointErr := conn.QueryRowContext(ctx, "PRAGMA wal_checkpoint(TRUNCATE)").Scan(&busy, &pages, &moved)
	if err := waitForLocks(busyTimeout); err != nil {
		return false, err
	}
	return busy, checkpointErr
}

// ScrubAfterCommit clears the database's own files of the old text of what this transaction rewrites.
func (tx *Tx) ScrubAfterCommit() { tx.AfterCommit(tx.store.Scrub) }
