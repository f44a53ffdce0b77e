package storage

import (
	"context"
	"time"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

// LeaseTime is how long a session, an outbox or a direct call stays with a process that has
// stopped renewing it. With the sweep's second and a reconnect, work moves again within 15 s.
const LeaseTime = 8 * time.Second

// renewInterval is how often a holder renews its lease.
const renewInterval = LeaseTime / 4

// hold runs renew at intervals until release is called. A renewal that fails is only tried again:
// if the lease lapses, its holder finds out at its next commit.
func (s *Store) hold(scope Scope, renew Change) (release func()) {
	ctx, cancel := context.WithCancel(s.ctx)
	go func() {
		ticker := time.NewTicker(renewInterval)
		defer ticker.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
				_ = s.Write(ctx, scope.ForUpkeep(), renew)
			}
		}
	}()
	return cancel
}

// HoldSession renews the lease of a running session, for as long as its epoch holds, until release is called.
func (s *Store) HoldSession(session core.Session) (release func()) {
	const query = "UPDATE sessions SET lease_until = $1 WHERE id = $2 AND epoch = $3 AND state = 'running'"
	return s.hold(OnSession(session.UserID, session.ID), func(ctx context.Context, tx *Tx) error {
		return tx.exec(ctx, query, tx.Clock.In(LeaseTime), session.ID, session.Epoch)
	})
}

// HoldOutbox renews a sender's hold on a session's outbox, for as long as it has it, until release is called.
func (s *Store) HoldOutbox(session core.SessionRef, sender string) (release func()) {
	const query = "UPDATE sessions SET sender_until = $1 WHERE id = $2 AND sender = $3"
	return s.hold(OnSession(session.UserID, session.ID), func(ctx context.Context, tx *Tx) error {
		return tx.exec(ctx, query, tx.Clock.In(LeaseTime), session.ID, sender)
	})
}

// HoldCall renews the lease of a call that has one, until release is called.
func (s *Store) HoldCall(c core.Call) (release func()) {
	const query = "UPDATE calls SET lease_until = $1 WHERE id = $2 AND lease_until > 0"
	return s.hold(OnCall(c), func(ctx context.Context, tx *Tx) error {
		return tx.exec(ctx, query, tx.Clock.In(LeaseTime), c.ID)
	})
}

// EndDeadLeases is for a server that starts. Only one server has a SQLite database, so every lease
// in it is a dead process's, and need not be waited for. On PostgreSQL it does nothing.
func (s *Store) EndDeadLeases(ctx context.Context) error {
	if s.Postgres() {
		return nil
	}
	statements := []string{
		"UPDATE sessions SET lease_until = 1 WHERE lease_until > 0",
		"UPDATE calls SET lease_until = 1 WHERE lease_until > 0",
		`UPDATE sessions SET sender = '', sender_until = 0
			WHERE id IN (SELECT session_id FROM messages WHERE delivery = 'pending')`,
	}
	return s.Write(ctx, OnCatalog(), func(ctx context.Context, tx *Tx) error {
		for _, statement := range statements {
			if err := tx.exec(ctx, statement); err != nil {
				return err
			}
		}
		return nil
	})
}

// QueueSession takes a session's lease away, if anyone has it, and has it wait for a worker.
// The caller saves the session. The row is the queue, so a session waits once however long that takes.
func (tx *Tx) QueueSession(s *core.Session) {
	s.State = core.StateQueued
	s.LeaseUntil = 0
	s.Epoch++
	ref := s.Ref()
	tx.AfterCommit(func() {
		if start := tx.store.onQueued.Load(); start != nil {
			(*start)(ref)
		}
	})
}

// OnQueued has start called for each session that this process queues, once that has committed. It must not block.
func (s *Store) OnQueued(start func(core.SessionRef)) { s.onQueued.Store(&start) }

// QueuedSessions lists sessions that wait for a worker: each user's oldest first, and at most share of one user's.
func (r Reader) QueuedSessions(ctx context.Context, share, limit int) ([]core.SessionRef, error) {
	return r.sessionRefs(ctx, `SELECT user_id, id FROM (
		SELECT user_id, id, ROW_NUMBER() OVER (PARTITION BY user_id ORDER BY updated_at) AS place
		FROM sessions WHERE state = 'queued'
	) queued WHERE place <= $1 ORDER BY place LIMIT $2`, share, limit)
}

// LapsedSessions lists sessions whose lease has ended.
func (r Reader) LapsedSessions(ctx context.Context, limit int) ([]core.SessionRef, error) {
	const query = `SELECT user_id, id FROM sessions WHERE lease_until > 0 AND lease_until < $1
		ORDER BY lease_until LIMIT $2`
	return r.sessionRefs(ctx, query, r.Clock.Now(), limit)
}

// DueOutboxes lists sessions that have pending replies and no sender, and at most share of one user's.
func (r Reader) DueOutboxes(ctx context.Context, share, limit int) ([]core.SessionRef, error) {
	return r.sessionRefs(ctx, `SELECT user_id, id FROM (
		SELECT s.user_id, s.id, ROW_NUMBER() OVER (PARTITION BY s.user_id ORDER BY s.sender_until) AS place
		FROM (SELECT DISTINCT session_id FROM messages WHERE delivery = 'pending') p CROSS JOIN sessions s
		WHERE s.id = p.session_id AND s.sender_until < $1
	) due WHERE place <= $2 ORDER BY place LIMIT $3`, r.Clock.Now(), share, limit)
}

// LapsedCalls lists calls whose lease has ended.
func (r Reader) LapsedCalls(ctx context.Context, limit int) ([]core.Call, error) {
	const clauses = "WHERE lease_until > 0 AND lease_until < $1 ORDER BY lease_until LIMIT $2"
	return calls.list(ctx, r, clauses, r.Clock.Now(), limit)
}

func (r Reader) sessionRefs(ctx context.Context, query string, args ...any) ([]core.SessionRef, error) {
	return scanAll(ctx, r, func(s *core.SessionRef) []any { return []any{&s.UserID, &s.ID} }, query, args...)
}
