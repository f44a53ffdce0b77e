package sqlite

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/xagent-fleet/xagent/services/database/internal/core/sqltext"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

// writing opens a session on a new file, which the script fills.
func writing(t *testing.T, script string) *session {
	t.Helper()
	path := filepath.Join(t.TempDir(), "test.db")
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	target := driver.Target{Path: path, Writable: true, MaxConnections: 2, Places: driver.NewPlaces(32, time.Hour)}
	setup := &conn{ctx: t.Context(), writes: true}
	defer setup.close()
	must(t, setup.open(target, false))
	must(t, setup.exec("PRAGMA synchronous = OFF", script))
	s, err := New(target).(*database).Begin(t.Context(), true)
	must(t, err)
	t.Cleanup(s.Close)
	return s.(*session)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func shapeOf(t *testing.T, s *session, table string) *driver.Shape {
	t.Helper()
	shape, err := s.Shape(t.Context(), sqltext.Name{Name: table}, false)
	must(t, err)
	return shape
}

// exactly returns the exact form of one value.
func exactly(t *testing.T, s *session, value sqltext.Fragment) (got driver.Value, err error) {
	t.Helper()
	err = s.Query(t.Context(), sqltext.Format("SELECT %s", s.Exact(nil, value)), func(row []driver.Value) error {
		got = row[0]
		return nil
	})
	return got, err
}

func awkwardValues() []string {
	values := []string{
		"NULL", "0", "-0.0", "'-0.0'", "1.0", "1.5", "'1.0'", "' 12 '", "'1e3'", "'0x10'", "'12abc'", "''",
		"x''", "x'31'",
		"9007199254740993", "'9007199254740993'", "9223372036854775807", "-9223372036854775808",
		"'9223372036854775808'",
		"9223372036854775807.0", "-9223372036854775808.0", "'-9223372036854775808.0'", "9223372036854774784.0", "1e18",
		"'9007199254740993.0'", "1e999", "-1e999", "'1e999'", "5e-324", "0.1 + 0.2", "'0.30000000000000004441'",
		"CAST(x'ff00fe41' AS TEXT)", "CAST(x'fffe00d8' AS TEXT)", "'1' || char(0) || 'b'", "'数据😀'", "json('[1]')",
	}
	r := rand.New(rand.NewPCG(1, 2))
	for range 20 {
		digits := strconv.FormatFloat(math.Float64frombits(r.Uint64()&^(1<<52)), 'g', -1, 64)
		values = append(values, digits, "'"+digits+"'")
	}
	return values
}

func TestAValueIsForeseenAndRestoredExactly(t *testing.T) {
	for encoding := range textClasses {
		for _, definition := range []string{
			"(v)", "(v TEXT)", "(v INT)", "(v REAL)", "(v DECIMAL(5, 2))", "(v BLOB)", "(v FLOATING POINT)", "(v ANY)",
			"(v ANY) STRICT", "(v INT) STRICT", "(v REAL) STRICT", "(v TEXT) STRICT", "(v BLOB) STRICT",
		} {
			t.Run(encoding+definition, func(t *testing.T) {
				s := writing(t, fmt.Sprintf("PRAGMA encoding = '%s'; CREATE TABLE t %s", encoding, definition))
				field := &shapeOf(t, s, "t").Fields[0]
				for _, value := range awkwardValues() {
					checkValue(t, s, field, value)
				}
			})
		}
	}
}

func checkValue(t *testing.T, s *session, field *driver.TableField, value string) {
	stored, _ := s.Stored(field, sqltext.SQL(value))
	foreseen, refusal := exactly(t, s, stored)
	must(t, s.conn.exec("DELETE FROM t"))
	var returned driver.Value
	written := &driver.Written{Columns: exactFunction + "(v)", Count: 1}
	written.Row = func(row []driver.Value) { returned = row[0] }
	insert := driver.Request{SQL: "INSERT INTO t VALUES (" + value + ")", Write: true}
	_, err := s.Apply(t.Context(), insert, written, nil)
	if (err != nil) != driver.HasKind(refusal, driver.BadValue) {
		t.Fatalf("%s: foreseeing it gave %v, and storing it %v", value, refusal, err)
	}
	if err != nil {
		return
	}
	held, err := exactly(t, s, sqltext.SQL("(SELECT v FROM t)"))
	must(t, err)
	if foreseen != held || returned != held {
		t.Errorf("%s is held as %+v, but was foreseen as %+v, and returned as %+v", value, held, foreseen, returned)
	}
	if held.Null {
		return
	}
	must(t, s.Restore(t.Context(), sqltext.Format("INSERT INTO t VALUES (%s)", s.Literal(field, held.Text))))
	same, err := s.conn.texts("SELECT count(DISTINCT v), count(DISTINCT typeof(v) || hex(v)), count(*) FROM t")
	must(t, err)
	if !slices.Equal(same[0], []string{"1", "1", "2"}) {
		t.Errorf("%s came back as another value: %v", value, same)
	}
}

func TestTheKeyOfATable(t *testing.T) {
	for definition, want := range map[string]string{
		"(a INTEGER PRIMARY KEY, b NOT NULL UNIQUE)":             "[a]",
		"(a INT PRIMARY KEY)":                                    "[rowid]", // it may hold NULL
		"(a INTEGER PRIMARY KEY DESC)":                           "[rowid]",
		"(a TEXT PRIMARY KEY) STRICT":                            "[a]",
		"(a, b, PRIMARY KEY (b, a)) WITHOUT ROWID":               "[b a]",
		"(a NOT NULL COLLATE NOCASE, UNIQUE (a COLLATE BINARY))": "[rowid]",
		"(a NOT NULL COLLATE nocase UNIQUE)":                     "[a]",
		"(ROWID, 'b' AS (rowid + 1) NOT NULL UNIQUE, CHECK (1))": "[_rowid_]",
		"(rowid, _rowid_, oid)":                                  "[]",
	} {
		shape := shapeOf(t, writing(t, "CREATE TABLE t "+definition), "T")
		var key []string
		for _, place := range shape.Key {
			key = append(key, shape.Fields[place].Name)
		}
		if fmt.Sprint(key) != want {
			t.Errorf("%s has the key %v, want %s", definition, key, want)
		}
	}
}

func TestWhatANewValueTakesToEvaluate(t *testing.T) {
	s := writing(t, `CREATE TABLE t (id INTEGER PRIMARY KEY, a); CREATE TABLE u (a);
		CREATE VIEW dice AS SELECT random() AS n; CREATE VIEW cup AS SELECT n FROM dice`)
	for value, want := range map[string]driver.Safety{
		"date(a, '+1 day')":                          driver.Steady,
		"strftime('%Y', a)":                          driver.Steady,
		"(SELECT max(a) FROM t) + 1":                 driver.Steady,
		"(SELECT a FROM u WHERE u.a = t.id)":         driver.Steady,
		"date()":                                     driver.Moving,
		"strftime('%s')":                             driver.Moving,
		"datetime('NOW')":                            driver.Moving,
		"unixepoch(?1)":                              driver.Moving,
		"CURRENT_TIME":                               driver.Moving,
		"hex(randomblob(4))":                         driver.Volatile,
		"(SELECT n FROM CUP)":                        driver.Volatile,
		"(SELECT sum(a) FROM t x WHERE x.id < t.id)": driver.Volatile,
		`iif("a", (SELECT sum(a) FROM t), 0)`:        driver.Volatile,
	} {
		r := driver.Request{SQL: "UPDATE t SET a = " + value + " WHERE ?1", Write: true}
		r.Params = []json.RawMessage{[]byte(`"now"`)}
		must(t, s.Check(t.Context(), r))
		found, err := s.Vet(t.Context(), []sqltext.Fragment{s.write.Set[0].Value})
		if err != nil || found[0].Safety != want {
			t.Errorf("%s: %v, %v; want %v", value, found, err, want)
		}
	}
}
