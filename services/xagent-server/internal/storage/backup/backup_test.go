package backup

import (
	"bytes"
	"io"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

func onBoth(t *testing.T, test func(t *testing.T, engine string)) {
	t.Parallel()
	for _, engine := range engines {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			test(t, engine)
		})
	}
}

func TestEveryValueIsRestoredIntoEitherEngine(t *testing.T) {
	onBoth(t, func(t *testing.T, engine string) {
		from := newFilled(t, engine, 100) // some tables then take two batches
		source := open(t, from)
		before, err := source.VerifyAudit(t.Context(), "")
		must(t, err)
		data, want := backUp(t, from), contents(t, from)
		for _, toEngine := range engines {
			to := newOptions(t, toEngine)
			must(t, restore(data, to, false))
			got := contents(t, to)
			for name := range want {
				if !slices.Equal(got[name], want[name]) {
					t.Errorf("%s differs in %s", name, toEngine)
				}
			}
			target := open(t, to)
			audit(t, target, 1)
			must(t, target.ChainAudit(t.Context()))
			log, err := target.VerifyAudit(t.Context(), before.Head)
			must(t, err)
			if log.Rows != 3 || target.ServerID != source.ServerID {
				t.Errorf("in %s the audit log is %+v, and the server's id is %s", toEngine, log, target.ServerID)
			}
		}
	})
}

func TestAuditRowsThatAreNotChainedYetAreRestored(t *testing.T) {
	onBoth(t, func(t *testing.T, engine string) {
		const rows = 600 // more than are chained at once
		from := newOptions(t, engine)
		s := open(t, from)
		// This stands for a server that dies before it has chained them.
		execute(t, from, "ALTER TABLE audit RENAME TO out_of_reach")
		audit(t, s, rows)
		s.Close()
		execute(t, from, "ALTER TABLE out_of_reach RENAME TO audit")
		before, err := open(t, from).VerifyAudit(t.Context(), "")
		if err != nil || before.Unchained != rows {
			t.Fatalf("the source's audit log is %+v, %v", before, err)
		}

		data := backUp(t, from)
		for _, toEngine := range engines {
			to := newOptions(t, toEngine)
			must(t, restore(data, to, false))
			log, err := open(t, to).VerifyAudit(t.Context(), "")
			if err != nil || log.Rows != rows+1 || log.Unchained != 0 {
				t.Errorf("with the row of the restore, the audit log in %s is %+v, %v", toEngine, log, err)
			}
		}
	})
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestABackupIsOneSnapshot(t *testing.T) {
	onBoth(t, func(t *testing.T, engine string) {
		opts := newOptions(t, engine)
		open(t, opts)
		var out bytes.Buffer
		// Gzip writes its own header with the first line, which is before any table is read.
		_, err := Write(t.Context(), opts, "", writerFunc(func(p []byte) (int, error) {
			if out.Len() == 0 {
				execute(t, opts, "INSERT INTO throttle VALUES ('written late', 1)")
			}
			return out.Write(p)
		}))
		must(t, err)
		holdsIt := func(data []byte) bool { return bytes.Contains(gunzipped(t, data), []byte("written late")) }
		if holdsIt(out.Bytes()) || !holdsIt(backUp(t, opts)) {
			t.Error("a row that is written during a backup belongs only in the next one")
		}
	})
}

func TestARefusedRestoreLosesNothing(t *testing.T) {
	good := backUp(t, newFilled(t, "sqlite", 3))
	text := gunzipped(t, good)
	edited := func(from, to string) []byte { return gzipped(bytes.Replace(text, []byte(from), []byte(to), 1)) }
	wrongSum := slices.Clone(good)
	wrongSum[len(good)-6]++
	onBoth(t, func(t *testing.T, engine string) {
		opts := newFilled(t, engine, 5)
		before := contents(t, opts)
		refuse := func(data []byte, opts storage.Options, replace bool, want string) {
			t.Helper()
			err := restore(data, opts, replace)
			if err == nil || !strings.Contains(storage.Reason(err), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
		otherSealer, err := secret.NewSealer("another key of sixteen characters")
		must(t, err)
		otherKey := opts
		otherKey.Sealer = otherSealer
		refuse(good, otherKey, true, "another key")
		refuse(good, opts, false, "--replace")
		refuse(text, opts, true, "not a backup")
		refuse(gzipped([]byte("SELECT 1")), opts, true, "not a backup")
		refuse(edited(`"format":1,"schema":`, `"format":2,"schema":"new","x":`), opts, true, "newer release")
		refuse(edited(`"schema":`, `"schema":99`), opts, true, "newer release")
		refuse(wrongSum, opts, true, "checksum")
		refuse(gzipped(bytes.TrimSuffix(text, []byte("{}\n"))), opts, true, "cut short")
		refuse(gzipped(slices.Concat(text, []byte("{}"))), opts, true, "follows its end")
		refuse(edited(`"table":"tokens"`, `"table":"river_job"`), opts, true, "damaged")
		refuse(edited(`"name":"username"`, `"name":"user name"`), opts, true, "damaged")
		refuse(edited(`["id1",`, `[`), opts, true, "damaged")
		refuse(edited(`["id1",`, `["id0",`), opts, true, "were refused")
		random := rand.New(rand.NewPCG(8, 8))
		for range 8 {
			refuse(good[:random.IntN(len(good))], opts, true, "backup")
		}
		open(t, opts)
		refuse(good, opts, true, "stop them all")
		if !reflect.DeepEqual(contents(t, opts), before) {
			t.Error("a refused restore changed the database")
		}
	})
}

func TestANewerDatabaseIsNotBackedUp(t *testing.T) {
	t.Parallel()
	opts := newOptions(t, "sqlite")
	open(t, opts)
	execute(t, opts, "INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, TRUE)")
	_, err := Write(t.Context(), opts, "", io.Discard)
	if err == nil || !strings.Contains(err.Error(), "newer release") {
		t.Errorf("got %v", err)
	}
}

func FuzzRestore(f *testing.F) {
	seed := newOptions(f, "sqlite")
	open(f, seed).Close()
	f.Add(gunzipped(f, backUp(f, seed)))
	f.Fuzz(func(t *testing.T, text []byte) {
		to := newOptions(t, "sqlite")
		if restore(gzipped(text), to, false) == nil {
			backUp(t, to)
		}
	})
}
