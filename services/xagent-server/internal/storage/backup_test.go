package storage

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"go.uber.org/zap"
)

var backupEngines = []string{"sqlite", "postgres"}

func openForBackup(t *testing.T, opts Options) *Store {
	t.Helper()
	s, err := Open(context.Background(), opts)
	must(t, err)
	t.Cleanup(s.Close)
	return s
}

func backupTableNames(t *testing.T) []string {
	scripts, err := schemaScripts()
	must(t, err)
	return tablesOf(scripts)
}

// fillTables puts rows of awkward values in each table, whatever its columns. Row i refers to row i of other tables.
func fillTables(t *testing.T, s *Store, rows int) {
	random := rand.New(rand.NewPCG(8, 8))
	texts := []string{"", "null", "12", "订单 \"x\"\r\n\\ <&> \u2028 😀", strings.Repeat("long ", 300)}
	must(t, s.Write(t.Context(), anyScope, func(ctx context.Context, tx *Tx) error {
		for _, name := range backupTableNames(t) {
			if name == "meta" || name == "audit" || name == "audit_unchained" {
				continue
			}
			empty, err := tx.rows(ctx, "SELECT * FROM "+name+" LIMIT 0", nil)
			if err != nil {
				return err
			}
			columns, err := empty.ColumnTypes()
			if err := errors.Join(err, empty.Err(), empty.Close()); err != nil {
				return err
			}
			for i := range rows {
				var names []string
				var row []any
				for n, c := range columns {
					var v any
					switch backupTypes[c.DatabaseTypeName()] {
					case "text":
						if v = texts[random.IntN(len(texts))]; n == 0 || strings.HasSuffix(c.Name(), "id") || c.Name() == "username" || c.Name() == "hash" {
							v = fmt.Sprint("id", i)
						}
					case "integer":
						v = []int64{0, -1, math.MaxInt64, 1<<53 + 1}[random.IntN(4)]
					case "boolean":
						v = random.IntN(2) == 0
					case "bytes":
						v = [][]byte{{}, {0}, []byte("\xff\xfe\x00text")}[i%3]
					}
					names, row = append(names, c.Name()), append(row, v)
				}
				if err := tx.exec(ctx, insertRows(name, names, len(row), s.Postgres()), row...); err != nil {
					return fmt.Errorf("%s: %w", name, err)
				}
			}
		}
		return tx.AuditChange(ctx, core.User{}, "test", "订单", "")
	}))
	must(t, s.ChainAudit(t.Context()))
}

// tableContents reads each table by itself, in a form that is the same for both engines.
func tableContents(t *testing.T, s *Store, name string) (all []string) {
	rows, err := s.reads.db.Query("SELECT * FROM " + name)
	must(t, err)
	defer rows.Close()
	columns, err := rows.Columns()
	must(t, err)
	for rows.Next() {
		row, places := make([]any, len(columns)), make([]any, len(columns))
		for i := range row {
			places[i] = &row[i]
		}
		must(t, rows.Scan(places...))
		for i, v := range row {
			if flag, ok := v.(bool); ok {
				row[i] = map[bool]int64{true: 1}[flag]
			}
		}
		all = append(all, fmt.Sprintf("%q", row))
	}
	must(t, rows.Err())
	slices.Sort(all)
	return all
}

func backupBytes(t *testing.T, opts Options) []byte {
	var out bytes.Buffer
	_, err := Backup(t.Context(), opts, "1.2.3", &out)
	must(t, err)
	return out.Bytes()
}

func restoreBytes(data []byte, opts Options, how RestoreOptions) error {
	b, err := ReadBackup(bytes.NewReader(data))
	if err == nil {
		_, err = b.Restore(context.Background(), opts, how)
	}
	return err
}

func gzipped(text []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write(text)
	_ = w.Close()
	return out.Bytes()
}

func gunzipped(t testing.TB, data []byte) []byte {
	r, err := gzip.NewReader(bytes.NewReader(data))
	if err == nil {
		data, err = io.ReadAll(r)
	}
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestBackupKnowsEveryTable(t *testing.T) {
	t.Parallel()
	s := openForBackup(t, newOptions(t, "sqlite"))
	want, err := column[string](t.Context(), s.Reader, "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB 'river_*' AND name NOT GLOB 'goose_*' AND name NOT GLOB 'sqlite_*' ORDER BY name")
	must(t, err)
	if got := slices.Sorted(slices.Values(backupTableNames(t))); !slices.Equal(got, want) {
		t.Errorf("a backup has %v, and the schema %v", got, want)
	}
}

func TestBackupRestoresEveryValueIntoEitherEngine(t *testing.T) {
	t.Parallel()
	for _, from := range backupEngines {
		t.Run(from, func(t *testing.T) {
			t.Parallel()
			opts := newOptions(t, from)
			source := openForBackup(t, opts)
			fillTables(t, source, 100) // some tables then take two batches, and approvals exactly one
			data := backupBytes(t, opts)
			for _, to := range backupEngines {
				opts := newOptions(t, to)
				must(t, restoreBytes(data, opts, RestoreOptions{Resume: true}))
				target := openForBackup(t, opts)
				for _, name := range backupTableNames(t) {
					if name != "meta" && name != "audit" && !slices.Equal(tableContents(t, target, name), tableContents(t, source, name)) {
						t.Errorf("%s differs in %s", name, to)
					}
				}
				save(t, target, (*Tx).Audit, core.AuditEntry{Action: "after"})
				log := verified(t, target, verified(t, source, "").Head)
				if log.Rows != 3 || target.ServerID != source.ServerID {
					t.Errorf("in %s the audit log is %+v, and the server's id is %s", to, log, target.ServerID)
				}
			}
		})
	}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestBackupIsOneSnapshot(t *testing.T) {
	t.Parallel()
	for _, engine := range backupEngines {
		opts := newOptions(t, engine)
		s := openForBackup(t, opts)
		var out bytes.Buffer
		// Gzip writes its own header with the first line, which is before any table is read.
		_, err := Backup(t.Context(), opts, "", writerFunc(func(p []byte) (int, error) {
			if out.Len() == 0 {
				fillTables(t, s, 1)
			}
			return out.Write(p)
		}))
		must(t, err)
		if late := []byte(`"id0"`); bytes.Contains(gunzipped(t, out.Bytes()), late) || !bytes.Contains(gunzipped(t, backupBytes(t, opts)), late) {
			t.Errorf("%s: rows written during a backup belong only in the next one", engine)
		}
	}
}

func TestRefusedRestoreLosesNothing(t *testing.T) {
	t.Parallel()
	sourceOptions := newOptions(t, "sqlite")
	fillTables(t, openForBackup(t, sourceOptions), 3)
	good := backupBytes(t, sourceOptions)
	text := gunzipped(t, good)
	edited := func(from, to string) []byte { return gzipped(bytes.Replace(text, []byte(from), []byte(to), 1)) }
	wrongSum := slices.Clone(good)
	wrongSum[len(good)-6]++
	for _, engine := range backupEngines {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			opts := newOptions(t, engine)
			s, err := Open(t.Context(), opts)
			must(t, err)
			fillTables(t, s, 5)
			before := tableContents(t, s, "messages")
			s.Close()
			refuse := func(data []byte, opts Options, replace bool, want string) {
				t.Helper()
				if err := restoreBytes(data, opts, RestoreOptions{Replace: replace}); err == nil || !strings.Contains(Reason(err), want) {
					t.Errorf("got %v, want %q", err, want)
				}
			}
			otherKey := opts
			otherKey.Sealer, err = secret.NewSealer("another key of sixteen characters")
			must(t, err)
			refuse(good, otherKey, true, "another key")
			refuse(good, opts, false, "--replace")
			refuse(text, opts, true, "not a backup")
			refuse(gzipped([]byte("SELECT 1")), opts, true, "not a backup")
			refuse(edited(`"format":1,"schema":`, `"format":2,"schema":"new","x":`), opts, true, "newer release")
			refuse(edited(`"schema":`, `"schema":99`), opts, true, "newer release")
			refuse(wrongSum, opts, true, "checksum")
			refuse(gzipped(bytes.TrimSuffix(text, []byte("{}\n"))), opts, true, "cut short")
			refuse(edited(`"table":"tokens"`, `"table":"river_job"`), opts, true, "damaged")
			refuse(edited(`"name":"username"`, `"name":"user name"`), opts, true, "damaged")
			refuse(edited(`["id1",`, `[`), opts, true, "damaged")
			refuse(edited(`["id1",`, `["id0",`), opts, true, "were refused")
			random := rand.New(rand.NewPCG(8, 8))
			for range 8 {
				refuse(good[:random.IntN(len(good))], opts, true, "backup")
			}
			if !slices.Equal(tableContents(t, openForBackup(t, opts), "messages"), before) {
				t.Error("a refused restore changed the database")
			}
		})
	}
}

func TestBackupRefusesANewerDatabase(t *testing.T) {
	t.Parallel()
	opts := newOptions(t, "sqlite")
	_, err := openForBackup(t, opts).writes.db.Exec("INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, TRUE)")
	must(t, err)
	if _, err := Backup(t.Context(), opts, "", io.Discard); err == nil || !strings.Contains(err.Error(), "newer release") {
		t.Error(err)
	}
}

func FuzzRestore(f *testing.F) {
	sealer, _ := secret.NewSealer("a key of sixteen characters")
	opts := Options{DataDir: f.TempDir(), Sealer: sealer, Log: zap.NewNop()}
	s, err := Open(f.Context(), opts)
	if err != nil {
		f.Fatal(err)
	}
	s.Close()
	var seed bytes.Buffer
	if _, err := Backup(f.Context(), opts, "", &seed); err != nil {
		f.Fatal(err)
	}
	f.Add(gunzipped(f, seed.Bytes()))
	f.Fuzz(func(t *testing.T, text []byte) {
		to := opts
		to.DataDir = t.TempDir()
		if restoreBytes(gzipped(text), to, RestoreOptions{}) == nil {
			backupBytes(t, to)
		}
	})
}
