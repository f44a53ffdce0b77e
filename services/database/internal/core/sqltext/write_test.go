package sqltext

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
)

var postgres, mysql, sqlite = dialects[0], dialects[1], dialects[2]

func parsed(t *testing.T, d Dialect, sql string) Statement {
	t.Helper()
	s, err := Parse(sql, d)
	if err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
	return s
}

// filled prints the fields of a struct that are not zero.
func filled(value any) string {
	var fields []string
	v := reflect.Indirect(reflect.ValueOf(value))
	for i := range v.NumField() {
		field := v.Type().Field(i)
		if field.IsExported() && !v.Field(i).IsZero() {
			fields = append(fields, field.Name+"="+printed(v.Field(i)))
		}
	}
	return strings.Join(fields, " ")
}

func printed(v reflect.Value) string {
	switch value := v.Interface().(type) {
	case Table:
		return value.String() + "/" + value.Ref
	case Assignment, Conflict, Uses:
		return "{" + filled(value) + "}"
	}
	if v.Kind() != reflect.Slice {
		return fmt.Sprint(v.Interface())
	}
	var items []string
	for i := range v.Len() {
		items = append(items, printed(v.Index(i)))
	}
	return "[" + strings.Join(items, "|") + "]"
}

type example struct {
	dialect   Dialect
	sql, want string
}

var writeExamples = []example{
	{postgres, `UPDATE ONLY Shop."Order" o SET A = $2, b[1] = a IS DISTINCT FROM o.from WHERE id = $1 RETURNING *`,
		`Verb=UPDATE Target=shop.Order/o From=ONLY Shop."Order" o Set=[{Column=a Value=$2}|` +
			`{Column=b Value=a IS DISTINCT FROM o.from Partial=true}] Where=id = $1 Returning=*`},
	{postgres, "WITH x AS (SELECT 1) UPDATE t SET (a, b) = ROW(1., DEFAULT), (c) = (SELECT 2) FROM x WHERE j ? 'k'",
		"Verb=UPDATE With=WITH x AS (SELECT 1) Target=t/t Joined=true From=t, x Set=[{Column=a Value=1.}|" +
			"{Column=b Value=DEFAULT}|{Column=c Value=(SELECT 2) Item=1}] Where=j ? 'k'"},
	{postgres, "UPDATE t SET a = 1. WHERE b", "Verb=UPDATE Target=t/t From=t Set=[{Column=a Value=1.}] Where=b"},
	{postgres, "DELETE FROM t AS a USING u JOIN v USING (id) WHERE a.id = u.id -- done",
		"Verb=DELETE Target=t/a Joined=true From=t AS a, u JOIN v USING (id) Where=a.id = u.id"},
	{postgres, "INSERT INTO t AS x (a) OVERRIDING SYSTEM VALUE VALUES (1), (DEFAULT) " +
		"ON CONFLICT (a) DO UPDATE SET a = excluded.a WHERE x.a > 0 RETURNING a",
		"Verb=INSERT Modifiers=[OVERRIDING SYSTEM VALUE] Target=t/x Returning=a Columns=[a] Rows=[[1]|[DEFAULT]] " +
			"Conflicts=[{Columns=[a] Target=(a) Set=[{Column=a Value=excluded.a}] Where=x.a > 0}]"},
	{postgres, "INSERT INTO t (SELECT 1 FROM u JOIN v ON true) ON CONFLICT ON CONSTRAINT k DO NOTHING",
		"Verb=INSERT Target=t/t Query=(SELECT 1 FROM u JOIN v ON true) " +
			"Conflicts=[{Target=ON CONSTRAINT k Constraint=k Nothing=true}]"},
	{postgres, "INSERT INTO t VALUES (1), (2) LIMIT 1", "Verb=INSERT Target=t/t Query=VALUES (1), (2) LIMIT 1"},
	{postgres, "INSERT INTO t DEFAULT VALUES", "Verb=INSERT Target=t/t Rows=[[]]"},
	{mysql, "UPDATE LOW_PRIORITY IGNORE 2fa SET `A` := @where, b = ? ORDER BY a DESC LIMIT ?",
		"Verb=UPDATE Modifiers=[LOW_PRIORITY|IGNORE] Target=2fa/2fa From=2fa " +
			"Set=[{Column=A Value=@where}|{Column=b Value=$1}] OrderBy=a DESC Limit=$2"},
	{mysql, "UPDATE a USE INDEX FOR JOIN (i) LEFT JOIN s.b x ON a.id = ? SET x.n = ?",
		"Verb=UPDATE Target=s.b/x Joined=true From=a USE INDEX FOR JOIN (i) LEFT JOIN s.b x ON a.id = $1 " +
			"Set=[{Column=n Value=$2}]"},
	{mysql, "DELETE b.* FROM a, b WHERE a.id = b.id", "Verb=DELETE Target=b/b Joined=true From=a, b Where=a.id = b.id"},
	{mysql, "DELETE FROM a USING a JOIN b USING (id)", "Verb=DELETE Target=a/a Joined=true From=a JOIN b USING (id)"},
	{mysql, "DELETE FROM t PARTITION (p)", "Verb=DELETE Target=t/t From=t PARTITION (p)"},
	{mysql, "REPLACE t SET a = 1, b = 2", "Verb=INSERT Modifiers=[REPLACE] Target=t/t Columns=[a|b] Rows=[[1|2]]"},
	{mysql, "INSERT INTO t () VALUE () AS n ON DUPLICATE KEY UPDATE a = VALUES(a)",
		"Verb=INSERT Target=t/t Rows=[[]] RowAlias=n Conflicts=[{Set=[{Column=a Value=VALUES(a)}]}]"},
	{sqlite, "UPDATE OR REPLACE [a b] NOT INDEXED SET end = :limit, c = ?5 WHERE d = ?AND :limit RETURNING c LIMIT 1",
		"Verb=UPDATE Modifiers=[REPLACE] Target=a b/[a b] From=[a b] NOT INDEXED " +
			"Set=[{Column=end Value=$1}|{Column=c Value=$5}] Where=d = $6 AND $1 Limit=1 Returning=c"},
	{sqlite, "UPDATE t SET a = 1 FROM u NATURAL JOIN v",
		"Verb=UPDATE Target=t/t Joined=true From=t, (u NATURAL JOIN v) Set=[{Column=a Value=1}]"},

	{postgres, "DELETE FROM t WHERE CURRENT OF c", ""},
	{postgres, "WITH t AS (SELECT 1 AS a) UPDATE t SET a = 2", ""},
	{postgres, "MERGE INTO t USING u ON true WHEN MATCHED THEN DELETE", ""},
	{postgres, "UPDATE t SET a = (1 WHERE b", ""},
	{postgres, "INSERT INTO t (a[1]) VALUES (1)", ""},
	{mysql, "UPDATE a, b SET a.n = 1, b.n = 2", ""},
	{mysql, "DELETE a, b FROM a JOIN b", ""},
	{mysql, "UPDATE t SET a = 1e0WHERE b", ""},
	{mysql, "DELETE FROM t /*!50000 WHERE a */", ""},
	{mysql, "DELETE FROM t FOR PORTION OF p FROM 1 TO 2", ""},
	{mysql, "DELETE HISTORY FROM t", ""},
	{sqlite, "UPDATE t SET a = $b::c(d)", ""},
}

func TestTheStructureOfAWrite(t *testing.T) {
	for _, e := range writeExamples {
		w, err := parsed(t, e.dialect, e.sql).Write()
		switch {
		case err != nil && (e.want != "" || !errors.Is(err, ErrNotUnderstood)):
			t.Errorf("%s: %v", e.sql, err)
		case err == nil && filled(w) != e.want:
			t.Errorf("%s:\n got %s\nwant %s", e.sql, filled(w), e.want)
		}
	}
}

// randomValue is an expression whose strings, comments and brackets are full of what would end a clause.
// Each placeholder takes the next number.
func randomValue(r *rand.Rand, d Dialect, params *int, depth int) (written, numbered string) {
	if depth > 2 || r.IntN(3) == 0 {
		if r.IntN(2) == 0 {
			text := pick(r, enclosed(r, d), "t.where", "t . limit", "1.5")
			return text, text
		}
		*params++
		numbered = fmt.Sprintf("$%d", *params)
		if d.Engine == PostgreSQL {
			return numbered, numbered
		}
		return "?", numbered
	}
	form := pick(r, "f(%s,%s)", "(SELECT %s FROM u WHERE %s ORDER BY 1 LIMIT 1)", "%s IS DISTINCT FROM %s",
		"CASE WHEN %s THEN %s END", "%s"+strings.ReplaceAll(gap(r, d), "%", "")+"+ %s")
	left, leftNumbered := randomValue(r, d, params, depth+1)
	right, rightNumbered := randomValue(r, d, params, depth+1)
	return fmt.Sprintf(form, left, right), fmt.Sprintf(form, leftNumbered, rightNumbered)
}

func TestClausesComeBackAsTheyWereWritten(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for range 3000 {
		d := pick(r, dialects...)
		params := 0
		var sql string
		var want []string
		for _, before := range []string{"UPDATE t SET a =", ", b =", "WHERE", "ORDER BY", "LIMIT", "RETURNING"} {
			written, numbered := randomValue(r, d, &params, 0)
			sql += gap(r, d) + before + gap(r, d) + written
			want = append(want, numbered)
		}
		w, err := parsed(t, d, sql+gap(r, d)).Write()
		if err != nil {
			t.Fatalf("%+v: %q: %v", d, sql, err)
		}
		clauses := []Fragment{w.Set[0].Value, w.Set[1].Value, w.Where, w.OrderBy, w.Limit, w.Returning}
		for i, clause := range clauses {
			if clause.String() != want[i] {
				t.Fatalf("%+v: %q: clause %d is %q, not %q", d, sql, i, clause, want[i])
			}
		}
		if got := Concat(clauses...).Params(); len(got) != params {
			t.Fatalf("%+v: %q has %d placeholders, not %v", d, sql, params, got)
		}
	}
}

func TestRenderRenumbersPlaceholders(t *testing.T) {
	for _, e := range []example{
		{postgres, "UPDATE t SET a = $2, b = $1 WHERE c = $3", "SELECT $1, $2, $2 WHERE c = $3 [own y z]"},
		{mysql, "UPDATE t SET a = ?, b = ? WHERE c = ?", "SELECT ?, ?, ? WHERE c = ? [own x x z]"},
		{sqlite, "UPDATE t SET a = :a, b = @b WHERE c = :a", "SELECT ?1, ?2, ?2 WHERE c = ?2 [own x]"},
	} {
		w, err := parsed(t, e.dialect, e.sql).Write()
		if err != nil {
			t.Fatal(err)
		}
		query := Format("SELECT %s, %s, %s %s %s", Arg("own"), w.Set[0].Value, w.Set[0].Value, "WHERE", w.Where)
		sql, args, err := query.Render(e.dialect.Engine, []any{"x", "y", "z"})
		if got := fmt.Sprint(sql, " ", args); err != nil || got != e.want {
			t.Errorf("%s: %s, %v", e.sql, got, err)
		}
		if _, _, err := query.Render(e.dialect.Engine, nil); err == nil {
			t.Errorf("%s was rendered without its params", e.sql)
		}
	}
}

func FuzzStructure(f *testing.F) {
	for _, e := range slices.Concat(writeExamples, usesExamples, removalExamples, operationExamples, stampExamples) {
		f.Add(e.sql)
	}
	f.Fuzz(checkStructure)
}

// checkStructure wants no panic, and no placeholder lost between a write and its clauses.
func checkStructure(t *testing.T, text string) {
	for _, d := range dialects {
		Stamps(text, d)
		DefaultValue(text)
		if _, err := ReadTableDefinition(text); err != nil && !errors.Is(err, ErrNotUnderstood) {
			t.Fatalf("%q: %v", text, err)
		}
		s, err := Parse(text, d)
		if err != nil {
			continue
		}
		s.Operations()
		s.Whole().Uses()
		s.Whole().SelectItems()
		s.Whole().Substitute(func(Reference) (Fragment, bool) { return SQL("1"), true }).Params()
		if _, err := s.Removal(); err != nil && !errors.Is(err, ErrNotUnderstood) {
			t.Fatalf("%+v: %q: %v", d, text, err)
		}
		w, err := s.Write()
		partial := func(a Assignment) bool { return a.Partial }
		if err != nil || w.Verb == "INSERT" || slices.ContainsFunc(w.Set, partial) {
			continue
		}
		all := Concat(w.With, w.From, w.Where, w.OrderBy, w.Limit, w.Returning)
		for _, a := range w.Set {
			all = Concat(all, a.Value)
		}
		all.Uses()
		if !slices.Equal(all.Params(), s.Whole().Params()) {
			t.Fatalf("%+v: the clauses of %q have the params %v", d, text, all.Params())
		}
	}
}

func TestDamagedStatementsAreReadSafely(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	examples := slices.Concat(writeExamples, usesExamples, removalExamples, operationExamples, stampExamples)
	for range 5000 {
		words := strings.Fields(pick(r, examples...).sql)
		other := strings.Fields(pick(r, examples...).sql)
		words = slices.Concat(words[:r.IntN(len(words)+1)], other[r.IntN(len(other)+1):])
		checkStructure(t, strings.Join(words, " "))
	}
}
