package main

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/protocol"
)

// wantResult runs a write, and looks for the parts in its result. A part that starts with ! must be absent.
func (s *session) wantResult(sql string, parts ...string) {
	s.t.Helper()
	got := string(s.MustCall("db_execute_sql", args{SQL: sql}, nil))
	for _, part := range parts {
		text, absent := strings.CutPrefix(part, "!")
		if strings.Contains(got, text) == absent {
			s.t.Errorf("%s\n got %s\nwant %s", sql, got, part)
		}
	}
}

func TestNoCountWhereNoneIsKnown(t *testing.T) {
	onEngines(t, "", func(_ *testing.T, s *session) {
		for _, sql := range append([]string{"SELECT * FROM t", "CREATE TABLE z (a int)", "ALTER TABLE t ADD x int"},
			by(s.target, []string{
				"DO $$ BEGIN UPDATE t SET n = 1 WHERE id < 3; END $$", "TRUNCATE z",
				"CREATE PROCEDURE p() LANGUAGE sql AS 'UPDATE t SET n = 2'", "CALL p()",
				"WITH u AS (UPDATE t SET n = 3 RETURNING 1) SELECT count(*) FROM u",
				"EXPLAIN ANALYZE UPDATE t SET n = 4",
			}, []string{
				"CREATE PROCEDURE p() BEGIN UPDATE t SET n = 2; UPDATE t SET n = 3 WHERE id = 1; END", "CALL p()",
				"TRUNCATE z", "DO 1", byFlavor("BEGIN NOT ATOMIC UPDATE t SET n = 4; UPDATE t SET n = 5; END", "DO 2"),
			}, []string{
				"CREATE TABLE copy AS SELECT * FROM t", "CREATE VIEW v AS SELECT * FROM t",
				"CREATE TRIGGER g INSTEAD OF UPDATE ON v BEGIN UPDATE t SET n = 0; END", "UPDATE v SET n = 0",
			})...) {
			s.wantResult(sql, "!rows_affected")
		}
		s.wantResult("UPDATE t SET n = 9 WHERE id < 3", `"rows_affected":2`, "!command")
		s.wantResult("DELETE FROM t WHERE id < 0", `"rows_affected":0`)
		if s.engine != lite {
			s.wantResult("CREATE TABLE copy AS SELECT * FROM t", `"rows_affected":3`)
		}
		if s.engine == pg {
			s.wantResult("DROP TABLE copy", `"command":"DROP TABLE"`)
		}
	})
}

func TestLastInsertID(t *testing.T) {
	onEngines(t, "", func(t *testing.T, s *session) {
		s.exec("CREATE TABLE a (id " + by(s.target, "", "bigint AUTO_INCREMENT", "INTEGER") + " PRIMARY KEY, s text)")
		s.wantResult("INSERT INTO a (s) VALUES ('x')", `"last_insert_id":1`)
		got := s.MustCall("db_execute_sql", args{SQL: "INSERT INTO a (s) VALUES (?)", Params: []byte(`["y"]`)}, nil)
		if !strings.Contains(string(got), `"last_insert_id":2`) {
			t.Errorf("an insert with params gave %s", got)
		}
		s.wantResult("INSERT INTO a (s) VALUES ('z')"+s.returning("s"), `"last_insert_id":3`, `"rows_affected":1`)
		s.wantResult("UPDATE a SET s = 'w'", "!last_insert_id")
		s.wantResult("INSERT INTO t VALUES (77, 0, '')", "!last_insert_id") // its key is not SQLite's rowid
		s.exec("INSERT INTO a VALUES (9007199254740992, '')")
		s.wantResult("INSERT INTO a (s) VALUES ('x')", `"last_insert_id":"9007199254740993"`)
	}, maria, lite)
}

func TestNoticesAndWarningsAreShown(t *testing.T) {
	onEngines(t, "max_result_bytes: 5000", func(t *testing.T, s *session) {
		s.wantResult("DROP TABLE IF EXISTS nope", `"messages":["`, "nope")
		s.wantResult("UPDATE t SET n = 1", "!messages")
		if s.engine == maria {
			s.wantResult("INSERT IGNORE INTO t VALUES (1, 1, 'a')", "Warning 1062: Duplicate entry",
				`"rows_affected":0`)
			lossy := args{SQL: "SELECT CAST('12abc' AS SIGNED)"}
			for _, toolID := range []string{"db_query", "db_export"} {
				if got := string(s.MustCall(toolID, lossy, nil)); !strings.Contains(got, "Warning 1292") {
					t.Errorf("%s gave %s", toolID, got)
				}
			}
			return
		}
		s.wantResult("DO $$ BEGIN RAISE WARNING 'two rows' USING HINT = 'look'; END $$",
			`["WARNING: two rows\nHint: look"]`)
		s.wantError("db_execute_sql", args{SQL: "DO $$ BEGIN RAISE NOTICE 'step one'; RAISE 'failed'; END $$"},
			protocol.CodeToolFailed, "failed", "NOTICE: step one", "line 1 at RAISE")
		var out struct {
			Messages []string
			Omitted  int `json:"messages_omitted"`
		}
		many := "DO $$ BEGIN FOR i IN 1..1000 LOOP RAISE NOTICE '%', repeat('x', 500); END LOOP; END $$"
		raw := s.MustCall("db_execute_sql", args{SQL: many}, &out)
		if len(raw) > 5000 || len(out.Messages) == 0 || len(out.Messages)+out.Omitted != 1000 {
			t.Errorf("%d messages and %d omitted in %d bytes", len(out.Messages), out.Omitted, len(raw))
		}
	}, pg, maria)
}

func TestEveryResultOfAProcedureIsShown(t *testing.T) {
	onEngines(t, "max_result_bytes: 3000", func(t *testing.T, s *session) {
		s.exec(`CREATE PROCEDURE p() BEGIN SELECT id FROM t; SELECT n FROM t WHERE false; SELECT s FROM t; END;
			CREATE PROCEDURE many() BEGIN DECLARE i int DEFAULT 0; WHILE i < 500 DO SELECT i; SET i = i + 1; END WHILE;
			UPDATE t SET n = 0; END`)
		s.wantResult("CALL p()", `"rows":[[1],[2],[3]],"more_results":[`+
			`{"columns":[{"name":"n","type":"int"}],"rows":[]},`+
			`{"columns":[{"name":"s","type":"varchar"}],"rows":[["a"],["b"],["c"]]}],"truncated":false`)
		var out result
		raw := s.MustCall("db_execute_sql", args{SQL: "CALL many()"}, &out)
		if !json.Valid(raw) || len(raw) > 3000 || !out.Truncated || s.number("SELECT sum(n) FROM t") != 0 {
			t.Errorf("500 results gave %s", raw)
		}
	}, maria)
}

func TestExplainOfAWriteShowsThePlanAndCannotWrite(t *testing.T) {
	onEngines(t, "", func(t *testing.T, s *session) {
		s.exec(`CREATE TABLE log (a int) ENGINE = MyISAM;
			CREATE FUNCTION noted() RETURNS int DETERMINISTIC BEGIN INSERT INTO log VALUES (1); RETURN 1; END;
			CREATE VIEW v AS SELECT noted() AS id`)
		for _, sql := range []string{
			"EXPLAIN UPDATE t SET n = 0 WHERE id = 1", "EXPLAIN FORMAT=JSON DELETE FROM t WHERE n > 1",
			"DESCRIBE INSERT INTO t SELECT id + 9, n, s FROM t", "EXPLAIN REPLACE INTO t VALUES (1, 0, '')",
		} {
			if len(s.query(sql).Rows) == 0 {
				t.Errorf("%s gave no plan", sql)
			}
		}
		for _, sql := range []string{
			"EXPLAIN UPDATE t SET n = 0 WHERE id = NOTED()", "EXPLAIN DELETE FROM t WHERE id = (SELECT id FROM v)",
			"EXPLAIN UPDATE t, (SELECT `noted`() AS id) x SET n = 0 WHERE t.id = x.id",
			"EXPLAIN ANALYZE UPDATE t, log SET n = 0",
		} {
			_, _ = s.Call(t.Context(), "db_query", args{SQL: sql})
			if s.number("SELECT count(*) FROM log") != 0 {
				t.Fatalf("%s wrote", sql)
			}
		}
		s.wantUnchanged()
	}, maria)
}

func TestAWarningDoesNotRepeatAPassword(t *testing.T) {
	onEngines(t, "", func(_ *testing.T, s *session) {
		s.exec("CREATE TABLE users (password varchar(99) UNIQUE); INSERT INTO users VALUES ('marked-secret')")
		s.wantResult("INSERT IGNORE INTO users (password) VALUES ('marked-secret')", "Duplicate entry",
			"!marked-secret")
	}, maria)
}
