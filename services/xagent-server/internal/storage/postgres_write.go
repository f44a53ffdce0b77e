package storage

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// A transaction whose link dies keeps its locks for idleLimit. Whoever waits for one of them outlasts that,
// and the client gives a statement up only after PostgreSQL would have.
const (
	idleLimit       = 5 * time.Second
	lockWait        = 7 * time.Second
	upkeepLockWait  = 2 * time.Second
	statementTime   = 8 * time.Second
	transactionTime = time.Minute
)

// limitIdling is set in each transaction, because a pooler refuses it as a parameter of the connection.
var limitIdling = fmt.Sprintf("SET LOCAL idle_in_transaction_session_timeout = %d", idleLimit.Milliseconds())

var errNoAnswer = errors.New("the database did not answer in time")

// lockNotAvailable is the SQLSTATE of a wait for a lock that has timed out.
const lockNotAvailable = "55P03"

// watchLink has PostgreSQL notice within idleLimit that a link has died in the middle of a statement or of its
// answer. Such a transaction is not idle, so it would keep its locks until TCP gives up, which takes minutes.
func watchLink(ctx context.Context, conn *pgx.Conn) error {
	const settings = "SET tcp_user_timeout = %d; SET tcp_keepalives_idle = 2; SET tcp_keepalives_interval = 1"
	_, err := conn.Exec(ctx, fmt.Sprintf(settings, idleLimit.Milliseconds()))
	return err
}

// writeUnderLocks runs a change in a transaction of its own, which first takes the locks of its scope.
func (s *Store) writeUnderLocks(ctx context.Context, scope Scope, change Change) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	ctx, cancelAll := context.WithTimeoutCause(context.WithoutCancel(ctx), transactionTime, errNoAnswer)
	defer cancelAll()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stalled := time.AfterFunc(statementTime, func() { cancel(errNoAnswer) })
	defer stalled.Stop()

	err := s.transact(ctx, scope, stalled, change)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok && failure.Code == lockNotAvailable {
		return errBackedUp()
	}
	return err
}

func (s *Store) transact(ctx context.Context, scope Scope, stalled *time.Timer, change Change) error {
	// At this level, each statement sees what the lock's last holder has committed.
	sqlTx, err := s.writes.db.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelReadCommitted})
	if err != nil {
		return err
	}
	defer sqlTx.Rollback() //nolint:errcheck // fails only after the commit, or on a connection that is gone
	tx := &Tx{Reader: s.readerIn(s.writes, sqlTx), scope: scope}
	tx.stalled = stalled
	if err := tx.exec(ctx, lockStatement(scope)); err != nil {
		return err
	}
	if err := tx.run(ctx, change); err != nil {
		return err
	}
	stalled.Reset(statementTime)
	if err := sqlTx.Commit(); err != nil {
		return err
	}
	tx.afterCommit()
	return nil
}

// lockStatement has no parameters, so that all of its parts travel in one round trip.
func lockStatement(scope Scope) string {
	wait := lockWait
	if scope.upkeep {
		wait = upkeepLockWait
	}
	parts := []string{limitIdling, fmt.Sprintf("SET LOCAL lock_timeout = %d", wait.Milliseconds())}
	for _, l := range scope.inOrder() {
		function := "pg_advisory_xact_lock"
		if l.shared {
			function = "pg_advisory_xact_lock_shared"
		}
		parts = append(parts, fmt.Sprintf("SELECT %s(%d)", function, l.number()))
	}
	return strings.Join(parts, "; ")
}

// skipLocked ends a SELECT whose rows are about to be deleted, so that it waits for no other transaction.
func (r Reader) skipLocked() string {
	if r.store.Postgres() {
		return " FOR UPDATE SKIP LOCKED"
	}
	return ""
}
