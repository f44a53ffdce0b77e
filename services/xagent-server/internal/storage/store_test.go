package storage

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/pkg/state"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/testbed/postgres"
	"go.uber.org/zap"
)

var sharedPostgres = sync.OnceValues(postgres.Start)

func TestMain(m *testing.M) {
	code := m.Run()
	if pg, err := sharedPostgres(); err == nil {
		pg.Stop()
	}
	os.Exit(code)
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

// onBoth runs a test on SQLite and on PostgreSQL, each with the users u1 and u2, and u1's session s1.
func onBoth(t *testing.T, test func(*testing.T, *Store, Options)) {
	t.Parallel()
	for _, engine := range []string{"sqlite", "postgres"} {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			opts := newOptions(t, engine)
			s := open(t, opts)
			change(t, s, func(ctx context.Context, tx *Tx) error {
				return errors.Join(tx.SaveUser(ctx, core.User{ID: "u1", Username: "one"}), tx.SaveUser(ctx, core.User{ID: "u2", Username: "two"}),
					tx.SaveSession(ctx, core.Session{ID: "s1", UserID: "u1", Kind: core.KindConsole, State: core.StateIdle}))
			})
			test(t, s, opts)
		})
	}
}

func change(t *testing.T, s *Store, fn func(context.Context, *Tx) error) {
	t.Helper()
	must(t, s.Write(t.Context(), fn))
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
		change(t, s, func(ctx context.Context, tx *Tx) error {
			return tx.exec(ctx, "INSERT INTO goose_db_version (version_id, is_applied) VALUES (99, TRUE)")
		})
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
			writers.Go(func() {
				err := stores[i%2].Write(t.Context(), func(ctx context.Context, tx *Tx) error {
					session, err := tx.AnySession(ctx, "s1")
					if err := errors.Join(err, tx.AddMessage(ctx, &session, &core.Message{Text: "m"}), tx.SaveSession(ctx, session)); err != nil || i%3 != 0 {
						return err
					}
					return tx.SaveUser(ctx, core.User{ID: core.UserID(fmt.Sprint("taken", i)), Username: "one"})
				})
				if (err != nil) != (i%3 == 0) {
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
		change(t, s, func(ctx context.Context, tx *Tx) error {
			session, _ := tx.AnySession(ctx, "s1")
			return errors.Join(tx.SaveCall(ctx, core.Call{ID: "c1", UserID: "u1", Arguments: []byte(arguments)}),
				tx.SaveConnector(ctx, core.Connector{ID: "x", APIKey: "marked-key", Card: &protocol.Card{ID: "x"}}),
				tx.AddMessage(ctx, &session, &core.Message{Text: "a\x00b\xff", Detail: core.Detail{Calls: []core.PlannedCall{{Arguments: []byte(arguments)}}}}))
		})
		call, err1 := s.Call(t.Context(), "u1", "c1")
		m, err2 := s.Message(t.Context(), "s1", 1)
		connector, err3 := s.Connector(t.Context(), "x")
		stored, err4 := column[[]byte](t.Context(), s.Reader, "SELECT sealed_key FROM connectors")
		must(t, errors.Join(err1, err2, err3, err4))
		if string(call.Arguments) != arguments || string(m.Calls[0].Arguments) != arguments || m.Text != "a\ufffdb\ufffd" {
			t.Errorf("got %s, %s and %q", call.Arguments, m.Calls[0].Arguments, m.Text)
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
		change(t, s, func(ctx context.Context, tx *Tx) (err error) {
			for i := range 25 {
				err = errors.Join(err, tx.SaveSession(ctx, core.Session{ID: core.SessionID(fmt.Sprint("p", i)), UserID: "u2", Kind: core.KindConsole, UpdatedAt: int64(i / 10)}))
			}
			return err
		})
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

func TestFilesAreChunkedCopiedAndExpired(t *testing.T) {
	onBoth(t, func(t *testing.T, s *Store, _ Options) {
		data := bytes.Repeat([]byte("0123456789\x00"), 250_000)
		f, err := s.Spool("../a\u202eb.bin", "", bytes.NewReader(data))
		must(t, err)
		defer f.Close()
		f.UserID, f.SessionID, f.CreatedAt = "u1", "s1", 1
		var copied core.File
		change(t, s, func(ctx context.Context, tx *Tx) (err error) {
			if err := tx.AddFile(ctx, f); err != nil {
				return err
			}
			copied, err = tx.AdoptFile(ctx, core.Session{ID: "s2", UserID: "u1"}, f.ID)
			_, expireErr := tx.Expire(ctx, receiptLifetime)
			return errors.Join(err, expireErr)
		})
		got, err := io.ReadAll(s.Content(t.Context(), copied))
		if err != nil || !bytes.Equal(got, data) || copied.Name != "ab.bin" {
			t.Errorf("the copy %q has %d bytes, %v", copied.Name, len(got), err)
		}
		if chunks, _ := s.count(t.Context(), "SELECT COUNT(*) FROM file_chunks WHERE file_id = $1", f.ID); chunks != 0 {
			t.Errorf("%d chunks outlived their file", chunks)
		}
	})
}

func TestTheAuditChainShowsTampering(t *testing.T) {
	onBoth(t, func(t *testing.T, s *Store, _ Options) {
		for i := range 5 {
			must(t, s.WriteLate(func(ctx context.Context, tx *Tx) error {
				return tx.Audit(ctx, core.AuditEntry{Username: "one", Subject: fmt.Sprint("tool", i%2), Detail: strings.Repeat("é\x00", 9000)})
			}))
		}
		s.Flush()
		rows, head, err := s.VerifyAudit(t.Context(), "")
		page, listErr := s.AuditLog(t.Context(), core.AuditFilter{Username: "one", Subject: "tool0", From: 1}, "", 10)
		if err != nil || listErr != nil || rows != 5 || len(page.Items) != 3 || page.Items[0].Hash != head {
			t.Fatalf("got %d rows, %d listed, %v, %v", rows, len(page.Items), err, listErr)
		}
		for tamper, want := range map[string]string{
			"UPDATE audit SET outcome = 'denied' WHERE seq = 2":            "row 2 was altered",
			"DELETE FROM audit WHERE seq = 3":                              "row 3 was removed",
			"DELETE FROM audit WHERE seq = 5":                              "row 5 was removed",
			"DELETE FROM audit; DELETE FROM meta WHERE key = 'audit_head'": "rewritten or cut",
		} {
			err := s.Write(t.Context(), func(ctx context.Context, tx *Tx) error {
				for statement := range strings.SplitSeq(tamper, ";") {
					if err := tx.exec(ctx, statement); err != nil {
						return err
					}
				}
				_, _, err := tx.VerifyAudit(ctx, head)
				return errors.Join(err, context.Canceled) // rolled back, for the next case
			})
			if !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v", tamper, err)
			}
		}
	})
}

func TestALateRowPrecedesALaterWrite(t *testing.T) {
	onBoth(t, func(t *testing.T, s *Store, _ Options) {
		must(t, s.WriteLate(func(ctx context.Context, tx *Tx) error { return tx.Audit(ctx, core.AuditEntry{Subject: "read"}) }))
		_ = s.Write(t.Context(), func(context.Context, *Tx) error { return context.Canceled })
		change(t, s, func(ctx context.Context, tx *Tx) error { return tx.Audit(ctx, core.AuditEntry{Subject: "write"}) })
		must(t, s.WriteLate(func(ctx context.Context, tx *Tx) error { return tx.Audit(ctx, core.AuditEntry{Subject: "unprompted"}) }))
		connectortest.Eventually(t, "the three rows in order", func() bool {
			page, err := s.AuditLog(t.Context(), core.AuditFilter{}, "", 10)
			return err == nil && slices.EqualFunc(page.Items, []string{"unprompted", "write", "read"}, func(e core.AuditEntry, want string) bool { return e.Subject == want })
		})
	})
}

func TestAuditPagesByTimeWhateverTheChainsOrder(t *testing.T) {
	onBoth(t, func(t *testing.T, s *Store, _ Options) {
		change(t, s, func(ctx context.Context, tx *Tx) (err error) {
			for _, at := range []int64{30, 10, 20, 20, 20, 40, 5} {
				err = errors.Join(err, tx.Audit(ctx, core.AuditEntry{At: at}))
			}
			return err
		})
		var got []int64
		for cursor := ""; len(got) == 0 || cursor != ""; {
			page, err := s.AuditLog(t.Context(), core.AuditFilter{From: 10, Until: 40}, cursor, 2)
			if err != nil || len(page.Items) == 0 {
				t.Fatalf("after %v: %v", got, err)
			}
			for _, e := range page.Items {
				got = append(got, e.Seq)
			}
			cursor = page.Next
		}
		if !slices.Equal(got, []int64{1, 5, 4, 3, 2}) {
			t.Fatalf("got the rows %v", got)
		}
	})
}

func TestAJobCommitsWithItsTransaction(t *testing.T) {
	onBoth(t, func(t *testing.T, s *Store, _ Options) {
		worked := make(chan string, 2)
		stop, err := s.Work(func(id core.SessionID) { worked <- string(id) }, func(id core.CallID) { worked <- string(id) })
		must(t, err)
		defer stop()
		_ = s.Write(t.Context(), func(ctx context.Context, tx *Tx) error {
			return errors.Join(tx.QueueCall(ctx, &core.Call{ID: "undone"}), context.Canceled)
		})
		change(t, s, func(ctx context.Context, tx *Tx) error { return tx.QueueSession(ctx, &core.Session{ID: "s1"}) })
		jobs, err := s.count(t.Context(), "SELECT COUNT(*) FROM river_job")
		if id := <-worked; id != "s1" || jobs != 1 {
			t.Fatalf("worked on %s, of %d jobs, %v", id, jobs, err)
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
	if starting.Wait(); t.Failed() {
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
		must(t, store.Update(func(tx *state.Tx) (err error) {
			for i := range 620 {
				err = errors.Join(err, tx.Put("b", fmt.Sprintf("%c/%03d", "aB"[i/600], i), i))
			}
			return err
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
