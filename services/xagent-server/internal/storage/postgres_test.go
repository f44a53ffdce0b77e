package storage

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/testbed/pgbouncer"
	"github.com/xagent-fleet/xagent/testbed/postgres"
)

// behindPooler returns the options of a new database that is reached through a stock PgBouncer.
func behindPooler(t *testing.T, mode pgbouncer.Mode) (Options, *pgbouncer.Pooler) {
	t.Helper()
	pg, err := sharedPostgres()
	must(t, err)
	pooler, err := pgbouncer.Start(pg, mode)
	must(t, err)
	t.Cleanup(pooler.Stop)
	opts := newOptions(t, "sqlite")
	opts.DatabaseURL = secret.Value(pooler.URL(pg.NewDatabase(t)))
	return opts, pooler
}

func wantRefusal(t *testing.T, opts Options, want string) {
	t.Helper()
	s, err := Open(t.Context(), opts)
	if err == nil {
		s.Close()
		t.Fatalf("the store opened, want a refusal with %q", want)
	}
	if !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), postgres.Host) {
		t.Errorf("got %q, want %q and no address", err, want)
	}
}

func TestTwoBusyReplicasAndABackupFitAStockPgBouncer(t *testing.T) {
	t.Parallel()
	opts, _ := behindPooler(t, pgbouncer.Session)
	replicas := []*Store{open(t, opts), open(t, opts)}
	first, second := work(t, replicas[0]), work(t, replicas[1])
	var busy sync.WaitGroup
	for _, s := range replicas {
		for range 30 {
			busy.Go(func() {
				_, err := column[string](t.Context(), s.Reader, "SELECT pg_sleep(0.05)::text")
				if err != nil {
					t.Errorf("a read: %v", err)
				}
				err = s.Write(t.Context(), OnUser(core.NewUserID()), func(ctx context.Context, tx *Tx) error {
					return tx.AuditChange(ctx, core.User{}, "test", "", "")
				})
				if err != nil {
					t.Errorf("a write: %v", err)
				}
			})
		}
	}
	busy.Wait()
	if log := verified(t, replicas[0], ""); log.Rows != 60 {
		t.Errorf("the audit log is %+v", log)
	}

	save(t, replicas[0], (*Tx).QueueCall, &core.Call{ID: "c1"})
	connectortest.Eventually(t, "the job", func() bool { return len(first)+len(second) > 0 })
	events, cancel := replicas[1].Subscribe(SessionTopic("s1"))
	defer cancel()
	want := core.Event{Type: core.EventDelta, Text: "across"}
	connectortest.Eventually(t, "the event", func() bool {
		replicas[0].Publish(SessionTopic("s1"), want)
		return len(events) > 0 && <-events == want
	})

	var load Load
	must(t, ReadSnapshot(t.Context(), opts, func(snapshot *Snapshot) error {
		load.Origin = snapshot.Origin
		return nil
	}))
	if err := load.Into(t.Context(), opts); !errors.Is(err, errInUse) {
		t.Errorf("a restore beside the replicas gave %v", err)
	}
	load.Fill = func(context.Context, []EmptyTable) error { return nil }
	load.Finish = func(ctx context.Context, tx *Tx) error { return tx.Audit(ctx, core.AuditEntry{}) }
	empty, _ := behindPooler(t, pgbouncer.Session)
	must(t, load.Into(t.Context(), empty))
}

func TestTheIdleLimitIsSetInTheTransaction(t *testing.T) {
	t.Parallel()
	s := open(t, newOptions(t, "postgres"))
	const query = "SELECT current_setting('idle_in_transaction_session_timeout')"
	var inside []string
	change(t, s, func(ctx context.Context, tx *Tx) (err error) {
		inside, err = column[string](ctx, tx.Reader, query)
		return err
	})
	var outside string
	must(t, s.writes.db.QueryRowContext(t.Context(), query).Scan(&outside))
	if inside[0] != "5s" || outside != "0" {
		t.Errorf("the limit is %s in a write, and %s after it", inside[0], outside)
	}
}

func TestAPoolerThatSharesConnectionsIsRefused(t *testing.T) {
	t.Parallel()
	opts, pooler := behindPooler(t, pgbouncer.Transaction)
	wantRefusal(t, opts, "pool_mode = session")
	pooler.Admin(t, "SET server_round_robin = 1")
	pooler.Admin(t, "SET min_pool_size = 3")
	wantRefusal(t, opts, "pool_mode = session")
	pooler.Admin(t, "SET pool_mode = statement")
	wantRefusal(t, opts, "pool_mode = session")
}

func TestARefusedConnectionNamesItsCause(t *testing.T) {
	t.Parallel()
	pooled, _ := behindPooler(t, pgbouncer.Session)
	for name, opts := range map[string]Options{"direct": newOptions(t, "postgres"), "pooled": pooled} {
		t.Run(name, func(t *testing.T) {
			for _, c := range []struct{ from, to, want string }{
				{postgres.Password, "wrong", "the user name or password was refused"},
				{"//" + postgres.User, "//nobody", "the user name or password was refused"},
				{"/testbed_", "/missing_", "the database does not exist"},
				{"sslmode=disable", "sslmode=require", "does not offer TLS"},
				{"sslmode=disable", "sslmode=disable&pgbouncer=true", "a parameter of the URL"},
			} {
				edited := opts
				edited.DatabaseURL = secret.Value(strings.Replace(opts.DatabaseURL.Reveal(), c.from, c.to, 1))
				wantRefusal(t, edited, c.want)
			}
		})
	}
}
