package storage

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/xagent-fleet/xagent/pkg/secret"
)

// connectionBudget is the most connections that a store opens for each purpose, beside the two that listen.
type connectionBudget struct {
	reads, notifications int
	writes               writeLimits
	// idleTime is when a connection that is not needed is closed.
	idleTime time.Duration
}

var (
	// directBudget fits three replicas into the 100 connections of a stock PostgreSQL.
	directBudget = connectionBudget{
		reads:         10,
		writes:        writeLimits{users: 10, share: 3, upkeep: 3},
		notifications: 2,
		idleTime:      30 * time.Second,
	}
	// pooledBudget fits two replicas and a backup into the 20 connections of a stock PgBouncer.
	pooledBudget = connectionBudget{
		reads:         3,
		writes:        writeLimits{users: 2, share: 1, upkeep: 1},
		notifications: 1,
		idleTime:      10 * time.Second,
	}
)

// poolerWait is how long a pooler may take to find a connection at the start, beyond the time to connect.
const poolerWait = 10 * time.Second

var (
	errDatabaseURL = errors.New("the database URL must look like postgres://user:password@host:5432/database, " +
		"with odd characters of the password percent-encoded")
	errSharedConnections = errors.New("the pooler in front of the database shares a connection between clients, " +
		"which breaks LISTEN and locks: set pool_mode = session for this database, or connect to PostgreSQL directly")
	errPoolerFull = errors.New("no connection became free in time: if there is a pooler, check that it reaches " +
		"PostgreSQL, and that its pool_size has 9 connections for each server and Executor")
)

func (s *Store) openPostgres(ctx context.Context, databaseURL secret.Value) error {
	text := strings.TrimSpace(databaseURL.Reveal())
	config, err := pgxpool.ParseConfig(text)
	if err != nil || !strings.HasPrefix(text, "postgres") {
		return errDatabaseURL
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = 5 * time.Second
	}
	budget, err := chooseBudget(ctx, &config.ConnConfig.Config)
	if err != nil {
		return fmt.Errorf("cannot connect to PostgreSQL: %s", Reason(err))
	}
	config.ConnConfig.DialFunc = s.sockets.track(config.ConnConfig.DialFunc)
	s.reads = newPool(stdlib.OpenDB(*config.ConnConfig), budget.reads)
	s.reads.db.SetConnMaxIdleTime(budget.idleTime)
	writes := stdlib.OpenDB(*config.ConnConfig, stdlib.OptionAfterConnect(watchLink))
	s.writes = newPool(writes, budget.writes.users+budget.writes.upkeep)
	s.writes.db.SetConnMaxIdleTime(budget.idleTime)
	s.gate = newGate(budget.writes)
	s.bus.outgoing = make(chan notification, notifyBuffer)
	config.MaxConns = int32(budget.notifications)
	s.listeners, err = pgxpool.NewWithConfig(s.ctx, config)
	if err != nil {
		return err
	}
	s.driver = riverdatabasesql.NewWithPgxListener(s.reads.db, s.listeners)
	return nil
}

// chooseBudget finds out whether a pooler answers, and refuses one that the store cannot work through.
func chooseBudget(ctx context.Context, config *pgconn.Config) (connectionBudget, error) {
	first, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return connectionBudget{}, err
	}
	defer first.Close(ctx) //nolint:errcheck // it is unwanted
	backend, err := ask(ctx, first, "SELECT pg_backend_pid()")
	if err != nil {
		return connectionBudget{}, err
	}
	// A pooler makes up the process id that it gives a client.
	if backend == fmt.Sprint(first.PID()) {
		return directBudget, nil
	}
	second, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return connectionBudget{}, err
	}
	defer second.Close(ctx) //nolint:errcheck // it is unwanted
	return pooledBudget, checkOwnSessions(ctx, first, second)
}

// checkOwnSessions has each client leave a mark in its session, and look for it again. A pooler that hands
// out the connection last used shows one client the other's mark, and one that takes turns shows it none.
func checkOwnSessions(ctx context.Context, clients ...*pgconn.PgConn) error {
	const looks = 3
	marks := make([]string, len(clients))
	for i, client := range clients {
		var err error
		marks[i], err = ask(ctx, client, "SELECT set_config('xagent.mark', random()::text, false)")
		if err != nil {
			return err
		}
	}
	for i, client := range clients {
		for range looks {
			found, err := ask(ctx, client, "SELECT current_setting('xagent.mark', true)")
			if err != nil {
				return err
			}
			if found != marks[i] {
				return errSharedConnections
			}
		}
	}
	return nil
}

// ask returns the one value of a query. It prepares no statement, so it passes through any pooler.
func ask(ctx context.Context, conn *pgconn.PgConn, query string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, poolerWait, errPoolerFull)
	defer cancel()
	results, err := conn.Exec(ctx, query).ReadAll()
	if err != nil && ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	if err != nil {
		return "", err
	}
	if len(results) != 1 || len(results[0].Rows) != 1 || len(results[0].Rows[0]) != 1 {
		return "", errors.New("what answers is not PostgreSQL")
	}
	return string(results[0].Rows[0][0]), nil
}
