package main

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
	"github.com/xagent-fleet/xagent/services/database/internal/driver/postgres"
)

// With the default settings, a server gets 32 connections, of which 29 are for calls, and 7 of those are in reserve.
const (
	defaultCap   = 32
	sharedPlaces = 22
)

const plainText = "tls_mode: disable"

// countSessions is a query for the number of the account's sessions on the server, in any database.
func (d *target) countSessions() string {
	return fmt.Sprintf(by(d,
		"SELECT count(*) FROM pg_stat_activity WHERE usename = '%s'",
		"SELECT count(*) FROM information_schema.processlist WHERE user = '%s' AND command NOT IN ('Quit', 'Killed')",
		""), d.user)
}

func (d *target) sleepers() int {
	return d.number(d.countSessions() + by(d, " AND wait_event = 'PgSleep'", " AND state = 'User sleep'", ""))
}

func (d *target) awaitSleepers(atLeast int) {
	d.t.Helper()
	connectortest.Eventually(d.t, fmt.Sprint(atLeast, " slow queries"), func() bool { return d.sleepers() >= atLeast })
}

// anotherUser logs in to the same connector, with the same database account.
func (s *session) anotherUser() *session {
	s.t.Helper()
	return &session{s.target, s.connector.Open().Login("database_login", s.input()), s.connector, s.t}
}

// startSlowQueries sends queries that last until stop cancels them.
func (s *session) startSlowQueries(count int) (stop func()) {
	slow := args{SQL: by(s.target, "SELECT pg_sleep(600)", "SELECT SLEEP(600)", "SELECT "+s.endless())}
	ctx, cancel := context.WithCancel(context.Background())
	var calls sync.WaitGroup
	for range count {
		calls.Go(func() { _, _ = s.Call(ctx, "db_query", slow) })
	}
	stop = func() {
		cancel()
		calls.Wait()
	}
	s.t.Cleanup(stop)
	return stop
}

func TestManyUsersOfSeveralDatabasesStayWithinTheCap(t *testing.T) {
	onServers(t, func(t *testing.T, d *target) {
		d.newAccount()
		second := newTarget(t, d.engine)
		second.exec("GRANT SELECT ON t TO " + d.user)
		c := startConnector(t, d.config("query_timeout_seconds: 600", plainText)+fmt.Sprintf(
			"    - {id: second, type: %s, host: 127.0.0.1, port: %d, database_name: %s, %s}\n",
			d.engine, d.port, second.name, plainText))
		var users []*connectortest.Channel
		for i := range 110 {
			input := d.input()
			input["resource_key"] = []string{"db", "second"}[i%2]
			users = append(users, c.Open().Login("database_login", input))
		}

		// Each query counts the sessions itself, and lasts long enough to meet the others.
		count := args{SQL: "SELECT (" + d.countSessions() + "), " + by(d, "pg_sleep(0.3) IS NULL", "SLEEP(0.3)", "")}
		var calls sync.WaitGroup
		for _, user := range users {
			calls.Go(func() {
				raw, err := user.Call(t.Context(), "db_query", count)
				var out struct{ Rows [][]any }
				if err != nil || json.Unmarshal(raw, &out) != nil || out.Rows[0][0].(float64) > defaultCap {
					t.Errorf("a query that counts the sessions gave %s, %v", raw, err)
				}
			})
		}
		calls.Wait()
		if left := d.number(d.countSessions()); left > defaultCap {
			t.Errorf("%d sessions are left on the server", left)
		}
	})
}

func TestFloodsOfSlowQueriesLeaveOthersAnswered(t *testing.T) {
	t.Parallel()
	for _, engine := range []string{pg, maria, lite} {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			d := newTarget(t, engine)
			if engine != lite {
				d.newAccount()
			}
			first := d.connect("query_timeout_seconds: 600", plainText)
			second, third := first.anotherUser(), first.anotherUser()
			stops := []func(){first.startSlowQueries(4400), second.startSlowQueries(60), third.startSlowQueries(60)}
			if engine != lite {
				d.awaitSleepers(sharedPlaces)
			}

			quiet := first.anotherUser()
			quiet.wantRow("SELECT 1", "", "[1]")
			quiet.run("db_export", selectOne)
			if status := quiet.check(); status != protocol.StatusConnected {
				t.Errorf("a check gave %s", status)
			}

			// A flooder who came last has had a first place from the reserve.
			if engine != lite && d.sleepers() > sharedPlaces+2 {
				t.Errorf("the floods hold %d connections", d.sleepers())
			}
			for _, stop := range stops {
				stop()
			}
			first.wantRow("SELECT 1", "", "[1]")
			connectortest.Eventually(t, "the queries to stop", func() bool {
				return engine == lite || d.sleepers() == 0
			})
		})
	}
}

func TestACallWaitsForItsTurnUntilItsDeadline(t *testing.T) {
	onServers(t, func(t *testing.T, d *target) {
		const smallCap = plainText + ", max_total_connections: 3"
		d.newAccount()
		ann := d.connect("query_timeout_seconds: 600", smallCap)
		bo, cy := ann.anotherUser(), ann.anotherUser()
		stopAnn := ann.startSlowQueries(1)
		bo.startSlowQueries(1)
		d.awaitSleepers(2)

		// The slow queries keep their old time limit, and still count.
		ann.connector.Reconfigure(d.config("query_timeout_seconds: 1", smallCap))
		cy.wantError("db_query", selectOne, protocol.CodeTimeout, "nothing was run", "max_total_connections")
		if status := cy.status(); status != protocol.StatusConnected {
			t.Errorf("a busy database made the login %s", status)
		}

		// A cancel gets through although every place is taken.
		ann.connector.Reconfigure(d.config("query_timeout_seconds: 600", smallCap))
		answered := make(chan error, 1)
		go func() {
			_, err := cy.Call(t.Context(), "db_query", selectOne)
			answered <- err
		}()
		stopAnn()
		must(t, <-answered)
		connectortest.Eventually(t, "one query to stop", func() bool { return d.sleepers() == 1 })
	})
}

func TestIdleConnectionsMakeRoomOnAFullServer(t *testing.T) {
	t.Parallel()
	d := newTarget(t, pg)
	d.newAccount()
	d.exec("ALTER USER " + d.user + " CONNECTION LIMIT 2")
	first := d.connect("", plainText)
	for _, user := range []*session{first, first.anotherUser(), first.anotherUser()} {
		user.wantRow("SELECT 1", "", "[1]")
	}
}

func TestAnIdleConnectionCloses(t *testing.T) {
	t.Parallel()
	d := newTarget(t, pg)
	d.newAccount()
	db := postgres.New(driver.Target{
		Host:           "127.0.0.1",
		Port:           d.port,
		Database:       d.name,
		User:           d.user,
		Password:       secret.Value(d.password),
		MaxConnections: 1,
		Places:         driver.NewPlaces(defaultCap, 100*time.Millisecond),
		Timeout:        time.Minute,
	})
	defer db.Close()
	var rows driver.Strings
	_, err := db.Run(t.Context(), driver.Request{SQL: d.countSessions(), MaxRowBytes: 100}, &rows)
	must(t, err)
	if rows[0][0] != "1" {
		t.Errorf("the query saw %s sessions", rows[0][0])
	}
	connectortest.Eventually(t, "the session to end", func() bool { return d.number(d.countSessions()) == 0 })
}
