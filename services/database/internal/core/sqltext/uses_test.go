package sqltext

import (
	"strings"
	"testing"
)

var usesExamples = []example{
	{postgres, `Lower(a) || s."F"(t.b) IN (1) AND CAST(c AS varchar(3)) = 'now'::date`,
		"Functions=[lower|s.F] Names=[a|t.b|c] Types=[varchar|date] Operators=[|||=] Strings=[now]"},
	{postgres, "EXISTS (SELECT FROM ONLY u, (v JOIN s.w ON true), f(1) x(n) LIMIT 1 FOR UPDATE)",
		"Functions=[f] Names=[true|n|for|update] Tables=[u|v|s.w] Subquery=true Limits=true Locks=true"},
	{postgres, "extract(year FROM a), current_date, (b).g", "Functions=[g] Niladic=[CURRENT_DATE] Names=[year|a|b]"},
	{postgres, "(SELECT DISTINCT ON (1) f(2))", "Functions=[f] Subquery=true Limits=true"},
	{mysql, "@a := NEXT VALUE FOR s", "Niladic=[NEXT VALUE FOR] Names=[NEXT|VALUE|FOR|s] Variables=true Assigns=true"},
	{mysql, "VALUES(a) + `rand` ()", "Functions=[VALUES|rand] Names=[a]"},
	{sqlite, "a IN v AND :b IN (SELECT 1 FROM 'w')", "Names=[a] Tables=[v|w] Strings=[w] Subquery=true"},
}

func TestWhatAFragmentUses(t *testing.T) {
	for _, e := range usesExamples {
		f, err := Expression(e.sql, e.dialect)
		if got := filled(f.Uses()); err != nil || got != e.want {
			t.Errorf("%s: %v\n got %s\nwant %s", e.sql, err, got, e.want)
		}
	}
}

func TestEquatesTakesOnlyPlainMatches(t *testing.T) {
	for sql, want := range map[string]bool{
		"x.a = y.B": true, "n > 1 AND (b = a)": true, "a IN (SELECT DISTINCT y.b FROM y)": true,
		"a = b + 1": false, "1 + a = b": false, "a <= b": false, "a IN (SELECT b + 1 FROM y)": false,
		"x JOIN y USING (a)": false, "a = 'b'": false,
	} {
		if f, err := Expression(sql, mysql); err != nil || f.Equates("a", "b") != want {
			t.Errorf("%s: want %t (%v)", sql, want, err)
		}
	}
	if f, _ := Expression("x JOIN y USING (a)", mysql); !f.Equates("a", "a") {
		t.Error("USING does not match its column")
	}
}

func TestSubstituteReplacesOnlyColumns(t *testing.T) {
	const sql = "day + INTERVAL t.day DAY, EXTRACT(DAY FROM day), day(1), @day, (VALUES(day)), (SELECT day), ? DAY"
	const want = "(c) + INTERVAL (c) DAY, EXTRACT(DAY FROM (c) ), day(1), @day, ( (new) ), (SELECT (inner) ), $1 DAY"
	f, err := Expression(sql, mysql)
	got := f.Substitute(func(r Reference) (Fragment, bool) {
		switch {
		case r.Inserted:
			return SQL("new"), true
		case r.InSubquery:
			return SQL("inner"), true
		}
		return SQL("c"), MySQL.SameColumn(r.Name.Name, "day")
	})
	if err != nil || got.String() != want {
		t.Errorf("%v\n got %s\nwant %s", err, got, want)
	}
}

var removalExamples = []example{
	{postgres, `DROP TABLE IF EXISTS A, s."B" CASCADE`,
		`Verb=DROP Kind=TABLE Objects=[a/A|s.B/s."B"] IfExists=true Cascade=true`},
	{postgres, "TRUNCATE ONLY a RESTART IDENTITY", "Verb=TRUNCATE Kind=TABLE Objects=[a/a] RestartIdentity=true"},
	{postgres, "DROP MATERIALIZED VIEW v", "Verb=DROP Kind=MATERIALIZED VIEW Objects=[v/v]"},
	{postgres, "ALTER TABLE t DROP index, DROP COLUMN IF EXISTS b CASCADE",
		"Verb=ALTER Kind=TABLE Objects=[t/t] Columns=[index|b] Cascade=true"},
	{mysql, "ALTER TABLE t DROP INDEX i, DROP a", "Verb=ALTER Kind=TABLE Objects=[t/t] Columns=[a] Alters=true"},
	{mysql, "DROP TEMPORARY TABLE t NOWAIT", "Verb=DROP Kind=TABLE Objects=[t/t] Temporary=true"},
	{postgres, "DROP OWNED BY ann", ""},
	{postgres, "ALTER TABLE t ALTER a DROP DEFAULT", ""},
}

func TestTheStructureOfARemoval(t *testing.T) {
	for _, e := range removalExamples {
		r, err := parsed(t, e.dialect, e.sql).Removal()
		if (err != nil) != (e.want == "") || err == nil && filled(r) != e.want {
			t.Errorf("%s: %+v, %v", e.sql, r, err)
		}
	}
}

var operationExamples = []example{
	{sqlite, "DELETE FROM \ufeffcustomer", "delete customer"},
	{mysql, "DELETE T FROM (customer T) JOIN t", ""},
	{postgres, `UPDATE "Customer" SET a = 1`, "update customer"},
	{postgres, "WITH d AS (DELETE FROM s.a RETURNING *) INSERT INTO b TABLE d", "delete s.a, insert b"},
	{postgres, "WITH d AS (DELETE FROM a RETURNING *) SELECT count(*) FROM d", "delete a"},
	{postgres, "INSERT INTO t VALUES (1) ON CONFLICT (a) DO UPDATE SET a = 2", "insert t, update t"},
	{postgres, "MERGE INTO t USING u ON a WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT VALUES (1)",
		"delete t, insert t"},
	{postgres, "DROP TABLE a, b", "drop table a, drop table b"},
	{postgres, "CREATE UNIQUE INDEX i ON t (a)", "create index"},
	{postgres, "ALTER TABLE IF EXISTS ONLY t ADD a int", "alter table t"},
	{postgres, "SELECT 1", "select"},
	{mysql, "REPLACE INTO t VALUES (1)", "insert t, delete t"},
	{mysql, "CREATE OR REPLACE TABLE t (a int)", "drop table t, create table t"},
	{mysql, "TRUNCATE t", "truncate t"},
	{sqlite, "CREATE TABLE t (a REFERENCES u (id) ON DELETE CASCADE)", "create table t"},

	{postgres, "SELECT purge()", ""},
	{postgres, "SELECT 1 INTO t", ""},
	{postgres, "CALL p()", ""},
	{postgres, "TRUNCATE t CASCADE", ""},
	{postgres, "EXPLAIN ANALYZE DELETE FROM t", ""},
	{postgres, "UPDATE t SET a = dblink_exec('x')", ""},
	{postgres, "CREATE TABLE t AS WITH d AS (DELETE FROM u RETURNING *) TABLE d", ""},
	{mysql, "UPDATE a JOIN b SET n = 1", ""},
	{mysql, "ANALYZE DELETE FROM t", ""},
}

func TestOperations(t *testing.T) {
	for _, e := range operationExamples {
		if got := strings.Join(parsed(t, e.dialect, e.sql).Operations(), ", "); got != e.want {
			t.Errorf("%s: got %q, want %q", e.sql, got, e.want)
		}
	}
}

const afterUpdate = "CREATE TRIGGER g AFTER UPDATE OF a, b ON t FOR EACH ROW "

var stampExamples = []example{
	{postgres, "BEGIN NEW.Last_Update = CURRENT_TIMESTAMP; RETURN NEW; END",
		"Columns=[last_update] Uses={Niladic=[CURRENT_TIMESTAMP]}"},
	{postgres, "begin if true then new.a := now(); else new.b := 1; end if; return new; end;",
		"Columns=[a|b] Uses={Functions=[now] Names=[true]}"},
	{mysql, "SET NEW.a = NOW(), new.b = 1", "Columns=[a|b] Uses={Functions=[NOW]}"},
	{mysql, "BEGIN IF 1 THEN SET NEW.a = CASE WHEN 1 THEN 2 END; END IF; END", "Columns=[a] Uses={Names=[END]}"},
	{sqlite, afterUpdate + "WHEN 1 BEGIN UPDATE T SET at = 1 WHERE id = NEW.id AND old.k = k; END",
		"Columns=[at] Uses={Names=[id|NEW.id|old.k|k]} Key=[id|k]"},

	{postgres, "BEGIN INSERT INTO log VALUES (1); RETURN NEW; END", ""},
	{postgres, "BEGIN NEW.a = 1; RETURN NULL; END", ""},
	{postgres, "BEGIN IF a THEN RETURN OLD; END IF; RETURN NEW; END", ""},
	{mysql, "SET NEW.a = 1, @n = 2", ""},
	{mysql, "SET NEW.a = (@n := 2)", ""},
	{sqlite, afterUpdate + "BEGIN UPDATE t SET at = 1; END", ""},
	{sqlite, afterUpdate + "BEGIN UPDATE t SET at = 1 WHERE id = NEW.parent; END", ""},
	{sqlite, afterUpdate + "BEGIN UPDATE t SET at = 1 WHERE id = NEW.id AND a OR b; END", ""},
	{sqlite, afterUpdate + "BEGIN UPDATE u SET at = 1 WHERE id = NEW.id; END", ""},
}

func TestTriggersThatOnlyStamp(t *testing.T) {
	for _, e := range stampExamples {
		stamp, only := Stamps(e.sql, e.dialect)
		if only != (e.want != "") || only && filled(stamp) != e.want {
			t.Errorf("%s: %v\n got %s\nwant %s", e.sql, only, filled(stamp), e.want)
		}
	}
}

func TestColumnsThatABusierTriggerSets(t *testing.T) {
	for _, e := range []example{
		{postgres, "BEGIN PERFORM f(); IF NEW.a = 1 THEN NEW.b := 2; END IF; SELECT 1 INTO NEW.c; END", "b c"},
		{sqlite, afterUpdate + "BEGIN UPDATE u SET a = 1; UPDATE t SET b = 1; END", "b"},
	} {
		if stamp, only := Stamps(e.sql, e.dialect); only || strings.Join(stamp.Columns, " ") != e.want {
			t.Errorf("%s: %v, %v", e.sql, stamp.Columns, only)
		}
	}
}

func TestSelectItems(t *testing.T) {
	for sql, want := range map[string]string{
		"SELECT a x, now() AS y, b IS NULL FROM t ORDER BY a": "SELECT a|now()|b IS NULL FROM t ORDER BY a",
		"SELECT INTERVAL (a) DAY":                             "SELECT INTERVAL (a) DAY ",
		"SELECT t.* FROM t":                                   "SELECT t.* FROM t",
		"SELECT DISTINCT a FROM t":                            "",
		"SELECT a FROM t UNION SELECT 1":                      "",
		"SELECT a FROM t GROUP BY 1":                          "",
		"SELECT a AS x FROM t ORDER BY x":                     "",
	} {
		before, items, after, ok := parsed(t, mysql, sql).Whole().SelectItems()
		if got := Concat(before, Join(items, "|"), after).String(); got != want || ok != (want != "") {
			t.Errorf("%s: %q, %v", sql, got, ok)
		}
	}
}
