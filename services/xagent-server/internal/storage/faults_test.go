package storage

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/testbed/link"
)

// acrossLink opens two stores on one database: far through a link that the test can break, and near without.
func acrossLink(t *testing.T) (far, near *Store, network *link.Link) {
	t.Helper()
	pg, err := sharedPostgres()
	must(t, err)
	database := pg.NewDatabase(t)
	network, url := pg.Link(t, database)
	opts := newOptions(t, "sqlite")
	opts.DatabaseURL = secret.Value(pg.URL(database))
	near = open(t, opts)
	addUsers(t, near)
	opts.DatabaseURL = secret.Value(url)
	far = open(t, opts)
	t.Cleanup(network.Cut) // so that closing waits for no silent connection
	return far, near, network
}

// inBackground runs a write, and delivers its outcome.
func inBackground(s *Store, scope Scope, change Change) <-chan error {
	outcome := make(chan error, 1)
	go func() { outcome <- s.Write(context.Background(), scope, change) }()
	return outcome
}

func pingBriefly(ctx context.Context, s *Store) error {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	return s.Ping(ctx)
}

func TestWorkGoesOnAfterTheOpenConnectionsGoSilent(t *testing.T) {
	t.Parallel()
	far, near, network := acrossLink(t)
	// Every connection of the pool of readers is opened, so that each could cost its own wait.
	race(t, [2]*Store{far, far}, directBudget.reads, func(s *Store, _ int) error {
		_, err := column[string](t.Context(), s.Reader, "SELECT pg_sleep(0.2)::text")
		return err
	})
	must(t, far.Write(t.Context(), OnSession("u1", "s1"), countInSession("s1")))
	events, unsubscribe := far.Subscribe(UserTopic("u2"))
	defer unsubscribe()

	network.Strand()
	began := time.Now()
	write := inBackground(far, OnSession("u1", "s1"), countInSession("s1"))
	// What was under way is retried or fails, as soon as the heartbeat is missed and not at its own deadline.
	if _, err := far.User(t.Context(), "u1"); errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a read waited for its deadline")
	}
	t.Logf("the write that was under way gave %v", <-write)
	connectortest.Eventually(t, "a good Ping", func() bool { return pingBriefly(t.Context(), far) == nil })
	race(t, [2]*Store{far, far}, directBudget.reads, func(s *Store, _ int) error {
		return s.Write(t.Context(), OnSession("u2", "s2"), countInSession("s2"))
	})
	t.Logf("work went on after %v", time.Since(began))

	connectortest.Eventually(t, "word that events were missed", func() bool { return len(events) > 0 })
	want := core.Event{Type: core.EventDelta, Text: "again"}
	connectortest.Eventually(t, "an event of the other replica", func() bool {
		near.Publish(UserTopic("u2"), want)
		return len(events) > 0 && <-events == want
	})
}

func TestPingTellsTheTruth(t *testing.T) {
	t.Parallel()
	far, _, network := acrossLink(t)
	must(t, far.Ping(t.Context()))

	// Only the listening connection goes silent, so a query would still be answered.
	<-network.StrandAfter(listenStatement, link.ThatConnection)
	connectortest.Eventually(t, "a bad Ping", func() bool { return errors.Is(far.Ping(t.Context()), errNoAnswer) })
	connectortest.Eventually(t, "a good Ping", func() bool { return far.Ping(t.Context()) == nil })

	network.Stall()
	if pingBriefly(t.Context(), far) == nil {
		t.Error("Ping is good while nothing passes")
	}
	network.Mend()
	connectortest.Eventually(t, "a good Ping", func() bool { return pingBriefly(t.Context(), far) == nil })
}

func TestALinkThatDiesInAWriteHoldsUpOnlyThatSession(t *testing.T) {
	t.Parallel()
	for name, lastStatement := range map[string]string{
		"between two statements": "SELECT 'last words'",
		// No buffer holds this answer, so PostgreSQL is left sending, and never idle.
		"during a long answer": "SELECT 'last words', repeat('x', 1000000) FROM generate_series(1, 200)",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			far, near, network := acrossLink(t)
			died := network.StrandAfter("last words", link.ThatConnection)
			dying := inBackground(far, OnSession("u1", "s1"), func(ctx context.Context, tx *Tx) error {
				if err := addMessage(ctx, tx, "s1", core.Message{Text: "lost"}); err != nil {
					return err
				}
				if err := tx.Audit(ctx, core.AuditEntry{Subject: "lost"}); err != nil {
					return err
				}
				return tx.exec(ctx, lastStatement)
			})
			<-died
			began := time.Now()

			for _, s := range []*Store{far, near} {
				must(t, s.Write(t.Context(), OnUser("u2"), countInSession("s2")))
				must(t, s.Write(t.Context(), OnSession("u1", "s3"), saving((*Tx).SaveSession, newSession("u1", "s3"))))
				must(t, s.Write(t.Context(), OnCatalog(), saving((*Tx).Audit, core.AuditEntry{})))
				must(t, s.ChainAudit(t.Context()))
			}
			sessionLock := OnSession("u1", "s1").narrowest().number()
			free, err := firstValue[bool](t.Context(), near.Reader, "SELECT pg_try_advisory_xact_lock($1)", sessionLock)
			if err != nil || free {
				t.Errorf("the other writes ended only after the session's lock had, %v", err)
			}

			connectortest.Eventually(t, "the session's lock", func() bool {
				return near.Write(t.Context(), OnSession("u1", "s1"), countInSession("s1")) == nil
			})
			t.Logf("the session waited for %v", time.Since(began))
			if err := <-dying; !errors.Is(err, errNoAnswer) {
				t.Errorf("the write whose link died gave %v", err)
			}
			if countRows(t, near, "messages") != 0 || verified(t, near, "").Rows != 2 {
				t.Error("a part of the write whose link died is stored")
			}
		})
	}
}

func TestAReadIsChainedOnceThoughTheAnswerToItsCommitIsLost(t *testing.T) {
	t.Parallel()
	far, near, network := acrossLink(t)
	committed := network.StrandAfter("commit\x00", link.ThatConnection) // and not "read committed"
	must(t, far.RecordRead(t.Context(), core.AuditEntry{Subject: "first"}, &core.Call{ID: "c1", UserID: "u1"}))
	<-committed
	connectortest.Eventually(t, "the row", func() bool { return countRows(t, near, "audit") == 1 })
	must(t, far.RecordRead(t.Context(), core.AuditEntry{Subject: "second"}, nil))
	if log := verified(t, far, ""); log.Rows != 2 {
		t.Errorf("two reads left the audit log %+v", log)
	}
}

func TestRecordsOfReadsOutlastAnOutageUpToTheirLimit(t *testing.T) {
	t.Parallel()
	far, near, network := acrossLink(t)
	network.Cut()
	for range maxReadRecords {
		must(t, far.RecordRead(t.Context(), core.AuditEntry{}, nil))
	}
	if far.RecordRead(t.Context(), core.AuditEntry{}, nil) == nil {
		t.Error("a record past the limit was taken")
	}
	network.Mend()
	connectortest.Eventually(t, "the chain", func() bool { return far.ChainAudit(t.Context()) == nil })
	// Far's pool for reads may still hold a connection that the cut has closed.
	if log := verified(t, near, ""); log.Rows != maxReadRecords {
		t.Errorf("the audit log is %+v", log)
	}
}
