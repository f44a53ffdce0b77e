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

// limitIdling keeps a replica that freezes inside a transaction from holding its locks for long.
// It is set in each transaction, because a pooler refuses it as a parameter of the connection.
const limitIdling = "set_config('idle_in_transaction_session_timeout', '10s', true)"

// connectionBudget is the most connections that a store opens for each purpose, beside those that listen.
type connectionBudget struct {
	reads, writes, notifications int
	// idleTime is when a reading connection that is not needed is closed, or 0 for never.
	idleTime time.Duration
}

var (
	directBudget = connectionBudget{reads: 12, writes: 2, notifications: 4}
	// pooledBudget fits two replicas and a backup into the 20 connections of a stock PgBouncer.
	pooledBudget = connectionBudget{reads: 4, writes: 1, notifications: 1, idleTime: 10 * time.Second}
)

// poolerWait is how long a pooler may take to find a connection at the start, beyond the time to connect.
const poolerWait = 10 * time.Second

var (
	errDatabaseURL = errors.New("the database URL must look like postgres://user:password@host:5432/database, " +
		"with odd characters of the password percent-encoded")
	errSharedConnections = errors.New("the pooler in front of the database shares a connection between clients, " +
		"which breaks LISTEN and locks: set pool_mode = session for this database, or connect to PostgreSQL directly")
	errPoolerFull = errors.New("no connection became free in time: if there is a pooler, check that it reaches " +
		"PostgreSQL, and that its pool_size has 8 connections for each server and Executor")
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
	s.reads = newPool(stdlib.OpenDB(*config.ConnConfig), budget.reads, false)
	s.reads.db.SetConnMaxIdleTime(budget.idleTime)
	s.writes = newPool(stdlib.OpenDB(*config.ConnConfig), budget.writes, false)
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
