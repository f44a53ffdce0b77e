package storage

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

// twoReplicas opens two stores on one PostgreSQL database, which has the rows of addUsers.
func twoReplicas(t *testing.T) [2]*Store {
	t.Helper()
	opts := newOptions(t, "postgres")
	replicas := [2]*Store{open(t, opts), open(t, opts)}
	addUsers(t, replicas[0])
	return replicas
}

// race runs count writes at once, half of them on each replica.
func race(t *testing.T, replicas [2]*Store, count int, write func(s *Store, i int) error) {
	t.Helper()
	var writers sync.WaitGroup
	for i := range count {
		writers.Go(func() {
			if err := write(replicas[i%2], i); err != nil {
				t.Errorf("write %d: %v", i, err)
			}
		})
	}
	writers.Wait()
}

// increment is a change that reads a row, adds one to a number in it, and saves it whole.
func increment[T any](
	rows table[T], id string, number func(*T) *int64, save func(*Tx, context.Context, T) error,
) Change {
	return func(ctx context.Context, tx *Tx) error {
		row, err := rows.get(ctx, tx.Reader, "WHERE id = $1", id)
		if err != nil {
			return err
		}
		*number(&row)++
		return save(tx, ctx, row)
	}
}

func countInSession(id core.SessionID) Change {
	return increment(sessions, string(id), func(s *core.Session) *int64 { return &s.Epoch }, (*Tx).SaveSession)
}

func TestNoUpdateIsLostBetweenReplicas(t *testing.T) {
	t.Parallel()
	const writes = 60
	opts := newOptions(t, "postgres")
	opts.Clock = func() time.Time { return time.UnixMilli(0) } // so that a debt does not shrink
	replicas := [2]*Store{open(t, opts), open(t, opts)}
	addUsers(t, replicas[0])
	direct, ofSession := core.Call{ID: "c1", UserID: "u1"}, core.Call{ID: "c2", UserID: "u1", SessionID: "s1"}
	save(t, replicas[0], (*Tx).SaveCall, direct, ofSession)
	save(t, replicas[0], (*Tx).SaveConnector, core.Connector{ID: "x"})
	countInCall := func(id string) Change {
		return increment(calls, id, func(c *core.Call) *int64 { return &c.SentAt }, (*Tx).SaveCall)
	}

	for name, c := range map[string]struct {
		// scopes are used in turn.
		scopes []Scope
		change Change
		count  string
	}{
		"a session": {
			[]Scope{OnSession("u1", "s1"), OnSession("u1", "s1").ForUpkeep()},
			countInSession("s1"),
			"SELECT epoch FROM sessions WHERE id = 's1'",
		},
		"a user against their session": {
			[]Scope{OnSession("u2", "s2"), OnUser("u2")},
			countInSession("s2"),
			"SELECT epoch FROM sessions WHERE id = 's2'",
		},
		"a user": {
			[]Scope{OnUser("u1"), OnCatalog().And(OnUser("u1"))},
			increment(users, "u1", func(u *core.User) *int64 { return &u.CreatedAt }, (*Tx).SaveUser),
			"SELECT created_at FROM users WHERE id = 'u1'",
		},
		"a direct call": {
			[]Scope{OnCall(direct), OnApproval(core.Approval{CallID: "c1", UserID: "u1"}), OnUser("u1")},
			countInCall("c1"),
			"SELECT sent_at FROM calls WHERE id = 'c1'",
		},
		"a session's call": {
			[]Scope{OnCall(ofSession), OnSession("u1", "s1"), OnUser("u1")},
			countInCall("c2"),
			"SELECT sent_at FROM calls WHERE id = 'c2'",
		},
		"a user's rules": {
			[]Scope{OnRules("u1")},
			addRule("u1"),
			"SELECT COUNT(*) FROM rules WHERE owner_id = 'u1'",
		},
		"the admin's rules": {[]Scope{OnRules("")}, addRule(""), "SELECT COUNT(*) FROM rules WHERE owner_id = ''"},
		"the catalog": {
			[]Scope{OnCatalog()},
			increment(connectors, "x", func(c *core.Connector) *int64 { return &c.CreatedAt }, (*Tx).SaveConnector),
			"SELECT created_at FROM connectors",
		},
		"a debt": {[]Scope{OnThrottle("k")}, charge, "SELECT clear_at / 3600000 FROM throttle"},
	} {
		t.Run(name, func(t *testing.T) {
			race(t, replicas, writes, func(s *Store, i int) error {
				return s.Write(t.Context(), c.scopes[i/2%len(c.scopes)], c.change)
			})
			if got, err := replicas[0].count(t.Context(), c.count); got != writes {
				t.Errorf("%d of %d updates are there, %v", got, writes, err)
			}
		})
	}
}

// Each write waits, inside its transaction, until all the others are inside theirs.
func TestWritesOfDifferentScopesRunSideBySide(t *testing.T) {
	t.Parallel()
	replicas := twoReplicas(t)
	scopes := []Scope{
		OnUser("u3").WithSteadyCatalog(), OnUser("u4").WithSteadyCatalog(), OnUser("u5"), OnUser("u6"),
		OnSession("u1", "s1"), OnSession("u1", "s3"), OnSession("u1", "s4"), OnSession("u2", "s2"),
		OnCall(core.Call{ID: "c1", UserID: "u1"}), OnFile("u1", "f1"), OnThrottle("a"), OnThrottle("b"),
	}
	var inside atomic.Int64
	race(t, replicas, len(scopes), func(s *Store, i int) error {
		return s.Write(t.Context(), scopes[i], func(ctx context.Context, tx *Tx) error {
			if err := tx.Audit(ctx, core.AuditEntry{}); err != nil {
				return err
			}
			inside.Add(1)
			for inside.Load() < int64(len(scopes)) {
				if err := tx.exec(ctx, "SELECT pg_sleep(0.01)"); err != nil {
					return err
				}
			}
			return nil
		})
	})
}

func TestScopesInAnyOrderDoNotDeadlock(t *testing.T) {
	t.Parallel()
	replicas := twoReplicas(t)
	parts := []Scope{
		OnCatalog(), OnUser("u1"), OnUser("u2").WithSteadyCatalog(), OnSession("u1", "s1"), OnSession("u1", "s3"),
		OnSession("u2", "s2"), OnCall(core.Call{ID: "c1", UserID: "u1"}), OnKey("u1", "k"), OnThrottle("k"),
	}
	race(t, replicas, 300, func(s *Store, i int) error {
		order := rand.New(rand.NewPCG(uint64(i), 0)).Perm(len(parts))
		scope := parts[order[0]].And(parts[order[1]]).And(parts[order[2]])
		return s.Write(t.Context(), scope, saving((*Tx).Audit, core.AuditEntry{}))
	})
}

func TestTwoReplicasChainEveryRowOnce(t *testing.T) {
	t.Parallel()
	const rows = 3 * chainBatch
	replicas := twoReplicas(t)
	race(t, replicas, rows, func(s *Store, i int) error {
		e := core.AuditEntry{Subject: fmt.Sprint(i)}
		if i%3 != 0 {
			return s.RecordRead(t.Context(), e, nil)
		}
		return s.Write(t.Context(), OnUser(core.NewUserID()), saving((*Tx).Audit, e))
	})
	race(t, replicas, 2, func(s *Store, _ int) error { return s.ChainAudit(t.Context()) })
	log := verified(t, replicas[0], "")
	subjects, err := replicas[0].count(t.Context(), "SELECT COUNT(DISTINCT subject) FROM audit")
	must(t, err)
	if log.Rows != rows || subjects != rows || log.Unchained != 0 {
		t.Errorf("the audit log is %+v, with %d of %d different rows", log, subjects, rows)
	}
}

func TestAWriteThatGivesUpOnALockSaysSo(t *testing.T) {
	t.Parallel()
	replicas := twoReplicas(t)
	session := OnSession("u1", "s1")
	holder, err := replicas[0].beginLong(t.Context(), replicas[0].reads, nil)
	must(t, err)
	defer holder.tx.Rollback() //nolint:errcheck // it only holds the lock
	must(t, holder.exec(t.Context(), "SELECT pg_advisory_xact_lock($1)", session.narrowest().number()))
	err = replicas[1].Write(t.Context(), session.ForUpkeep(), countInSession("s1"))
	if !core.HasCode(err, "server.writes_backed_up") {
		t.Errorf("got %v", err)
	}
}
