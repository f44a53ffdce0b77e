package storage

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/pkg/leaktest"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/pkg/state"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/clocktest"
	"github.com/xagent-fleet/xagent/testbed/postgres"
	"go.uber.org/zap"
)

var sharedPostgres = sync.OnceValues(postgres.Start)

func TestMain(m *testing.M) { leaktest.Main(m, stopPostgres) }

func stopPostgres() {
	if pg, err := sharedPostgres(); err == nil {
		pg.Stop()
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newOptions(t *testing.T, engine string) Options {
	sealer, err := secret.NewSealer("a key of sixteen characters")
	must(t, err)
	opts := Options{DataDir: t.TempDir(), Sealer: sealer, Log: zap.NewNop()}
	if engine == "postgres" {
		pg, err := sharedPostgres()
		must(t, err)
		opts.DatabaseURL = secret.Value(pg.URL(pg.NewDatabase(t)))
	}
	return opts
}

func open(t *testing.T, opts Options) *Store {
	t.Helper()
	s, err := Open(t.Context(), opts)
	must(t, err)
	t.Cleanup(s.Close)
	return s
}

// openWithClock returns a store whose time moves only by advance.
func openWithClock(t *testing.T, opts Options) (s *Store, advance func(time.Duration)) {
	t.Helper()
	clock := clocktest.Stopped()
	opts.Clock = clock.Time
	return open(t, opts), clock.Advance
}

// onBoth runs a test on SQLite and on PostgreSQL, each with the rows of addUsers.
func onBoth(t *testing.T, test func(*testing.T, *Store, Options)) {
	t.Parallel()
	for _, engine := range []string{"sqlite", "postgres"} {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			opts := newOptions(t, engine)
			s := open(t, opts)
			addUsers(t, s)
			test(t, s, opts)
		})
	}
}

// addUsers stores the users u1 and u2, and their sessions s1 and s2.
func addUsers(t *testing.T, s *Store) {
	t.Helper()
	save(t, s, (*Tx).SaveUser, core.User{ID: "u1", Username: "one"}, core.User{ID: "u2", Username: "two"})
	save(t, s, (*Tx).SaveSession, newSession("u1", "s1"), newSession("u2", "s2"))
}

func newSession(owner core.UserID, id core.SessionID) core.Session {
	return core.Session{ID: id, UserID: owner, Kind: core.KindConsole, State: core.StateIdle}
}

// anyScope is for the writes of a test that is not about scopes.
var anyScope = Scope{locks: OnCatalog().locks, everything: true}

func change(t *testing.T, s *Store, fn Change) {
	t.Helper()
	must(t, s.Write(t.Context(), anyScope, fn))
}

// save gives each value to a method of Tx, all in one transaction.
func save[T any](t *testing.T, s *Store, method func(*Tx, context.Context, T) error, values ...T) {
	t.Helper()
	change(t, s, func(ctx context.Context, tx *Tx) error {
		for _, v := range values {
			if err := method(tx, ctx, v); err != nil {
				return err
			}
		}
		return nil
	})
}

// execute runs each statement in a transaction of its own.
func execute(t *testing.T, s *Store, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		change(t, s, func(ctx context.Context, tx *Tx) error { return tx.exec(ctx, statement) })
	}
}

// countRows takes a table's name, perhaps with a WHERE clause.
func countRows(t *testing.T, s *Store, rows string) int {
	t.Helper()
	count, err := s.count(t.Context(), "SELECT COUNT(*) FROM "+rows)
	must(t, err)
	return count
}

// addMessage appends to a session in the way that the runtime does: it reads the row, and saves it whole.
func addMessage(ctx context.Context, tx *Tx, id core.SessionID, m core.Message) error {
	session, err := tx.AnySession(ctx, id)
	if err != nil {
		return err
	}
	if err := tx.AddMessage(ctx, &session, &m); err != nil {
		return err
	}
	return tx.SaveSession(ctx, session)
}

func TestANewerFormatOrAnotherKeyIsRefused(t *testing.T) {
	onBoth(t, func(t *testing.T, s *Store, opts Options) {
		if again := open(t, opts); again.ServerID != s.ServerID {
			t.Errorf("the server's id changed from %s to %s", s.ServerID, again.ServerID)
		}
		wrong := opts
		wrong.Sealer, _ = secret.NewSealer("another key of sixteen characters")
		if _, err := Open(t.Context(), wrong); !errors.Is(err, secret.ErrWrongKey) {
			t.Errorf("another key gave %v", err)
		}
		execute(t, s, "INSERT INTO goose_db_version (version_id, is_applied) VALUES (99, TRUE)")
		if _, err := Open(t.Context(), opts); err == nil || !strings.Contains(err.Error(), "format 99") {
			t.Errorf("a newer format gave %v", err)
		}
	})
}

func TestWritesAreSerialAndFailAlone(t *testing.T) {
	onBoth(t, func(t *testing.T, s *Store, opts Options) {
		stores := []*Store{s, open(t, opts)}
		var writers sync.WaitGroup
		for i := range 120 {
			fails := i%3 == 0
			writers.Go(func() {
				err := stores[i%2].Write(t.Context(), OnSession("u1", "s1"), func(ctx context.Context, tx *Tx) error {
					if err := addMessage(ctx, tx, "s1", core.Message{Text: "m"}); err != nil {
						return err
					}
					if fails {
						return tx.exec(ctx, "UPDATE sessions SET title = NULL WHERE id = 's1'")
					}
					return nil
				})
				if (err != nil) != fails {
					t.Errorf("write %d: %v", i, err)
				}
			})
		}
		writers.Wait()
		all, err := s.MessagesAfter(t.Context(), "s1", 0, 1000)
		if err != nil || len(all) != 80 || all[79].Seq != 80 {
			t.Fatalf("got %d messages, %v; want 80 without a gap", len(all), err)
		}
	})
}

func TestValuesComeBackAsTheyWere(t *testing.T) {
	onBoth(t, func(t *testing.T, s *Store, _ Options) {
		const arguments = `{"n":9007199254740993,"d":1.10,"s":"<\u0000>"}`
		save(t, s, (*Tx).SaveCall, core.Call{ID: "c1", UserID: "u1", Arguments: []byte(arguments)})
		save(t, s, (*Tx).SaveConnector, core.Connector{ID: "x", APIKey: "marked-key", Card: &protocol.Card{ID: "x"}})
		change(t, s, func(ctx context.Context, tx *Tx) error {
			detail := core.Detail{Calls: []core.PlannedCall{{Arguments: []byte(arguments)}}}
			return addMessage(ctx, tx, "s1", core.Message{Text: "a\x00b\xff", Detail: detail})
		})
		call, err1 := s.Call(t.Context(), "u1", "c1")
		m, err2 := s.Message(t.Context(), "s1", 1)
		connector, err3 := s.Connector(t.Context(), "x")
		stored, err4 := column[[]byte](t.Context(), s.Reader, "SELECT sealed_key FROM connectors")
		must(t, errors.Join(err1, err2, err3, err4))
		if string(call.Arguments) != arguments || string(m.Calls[0].Arguments) != arguments {
			t.Errorf("the arguments came back as %s and %s", call.Arguments, m.Calls[0].Arguments)
		}
		if m.Text != "a\ufffdb\ufffd" {
			t.Errorf("the text came back as %q", m.Text)
		}
		if connector.APIKey != "marked-key" || bytes.Contains(stored[0], []byte("marked")) {
			t.Error("the key is lost, or is not sealed")
		}
		_, err1 = s.Call(t.Context(), "u2", "c1")
		_, err2 = s.Session(t.Context(), "u2", "s1")
		if !core.IsNotFound(err1) || !core.IsNotFound(err2) {
			t.Errorf("another user got %v and %v", err1, err2)
		}
	})
}

func TestPagesNeitherSkipNorRepeat(t *testing.T) {
	onBoth(t, func(t *testing.T, s *Store, _ Options) {
		for i := range 24 {
			session := newSession("u2", core.SessionID(fmt.Sprint("p", i)))
			session.UpdatedAt = int64(i / 10)
			save(t, s, (*Tx).SaveSession, session)
		}
		var ids []string
		for cursor := ""; len(ids) == 0 || cursor != ""; {
			page, err := s.Sessions(t.Context(), "u2", cursor, 4)
			must(t, err)
			for _, session := range page.Items {
				ids = append(ids, string(session.ID))
			}
			cursor = page.Next
		}
		if len(ids) != 25 || len(slices.Compact(slices.Sorted(slices.Values(ids)))) != 25 {
			t.Fatalf("got %v", ids)
		}
	})
}

// work runs a store's jobs, and returns the calls that it is asked to resume.
func work(t *testing.T, s *Store) <-chan core.CallID {
	t.Helper()
	resumed := make(chan core.CallID, 10)
	stop, err := s.Work(Workers{ResumeCall: func(id core.CallID) { resumed <- id }, Expire: func() {}})
	must(t, err)
	t.Cleanup(func() { stop(context.Background()) })
	return resumed
}

func TestAJobCommitsWithItsTransaction(t *testing.T) {
	onBoth(t, func(t *testing.T, s *Store, _ Options) {
		resumed := work(t, s)
		undo := errors.New("undo")
		err := s.Write(t.Context(), anyScope, func(ctx context.Context, tx *Tx) error {
			if err := tx.QueueCall(ctx, &core.Call{ID: "undone"}); err != nil {
				return err
			}
			return undo
		})
		if !errors.Is(err, undo) {
			t.Fatal(err)
		}
		save(t, s, (*Tx).QueueCall, &core.Call{ID: "c1"})
		if id, jobs := <-resumed, countRows(t, s, "river_job"); id != "c1" || jobs != 1 {
			t.Fatalf("worked on %s, of %d jobs", id, jobs)
		}
	})
}

func TestEventsCrossReplicas(t *testing.T) {
	t.Parallel()
	opts := newOptions(t, "postgres")
	var replicas [2]*Store
	var starting sync.WaitGroup
	for i := range replicas {
		starting.Go(func() {
			var err error
			if replicas[i], err = Open(t.Context(), opts); err != nil {
				t.Errorf("replicas cannot start together: %v", err)
				return
			}
			t.Cleanup(replicas[i].Close)
		})
	}
	starting.Wait()
	if t.Failed() {
		return
	}
	events, cancel := replicas[1].Subscribe(SessionTopic("s1"))
	defer cancel()
	want := core.Event{Type: core.EventDelta, Text: strings.Repeat("\x01", MaxEventText)}
	connectortest.Eventually(t, "the event", func() bool {
		replicas[0].Publish(SessionTopic("s1"), want)
		return len(events) > 0 && <-events == want
	})
}

func TestConnectorStateScansInOrder(t *testing.T) {
	onBoth(t, func(t *testing.T, s *Store, opts Options) {
		store, err := state.New(s.ConnectorState(), opts.Sealer)
		must(t, err)
		must(t, store.Update(func(tx *state.Tx) error {
			for i := range 620 {
				if err := tx.Put("b", fmt.Sprintf("%c/%03d", "aB"[i/600], i), i); err != nil {
					return err
				}
			}
			return nil
		}))
		var got []int
		must(t, store.View(func(tx *state.Tx) error {
			return state.Scan(tx, "b", "a/", func(_ string, v int) bool { got = append(got, v); return true })
		}))
		if len(got) != 600 || !slices.IsSorted(got) {
			t.Fatalf("got %d values", len(got))
		}
	})
}
