package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/protocol"
)

func TestAQueryCannotWrite(t *testing.T) {
	onEngines(t, "", func(t *testing.T, s *session) {
		s.exec(by(s.target,
			"CREATE SEQUENCE q; CREATE FUNCTION wipe() RETURNS int LANGUAGE sql AS 'DELETE FROM t; SELECT 1'",
			byFlavor("CREATE SEQUENCE q; ", "")+
				"CREATE FUNCTION wipe() RETURNS int BEGIN DELETE FROM t; RETURN 1; "+
				"END; CREATE PROCEDURE p() DELETE FROM t", "SELECT 1"))
		for _, sql := range append([]string{
			"DELETE FROM t", "update t set n = 0", "DROP TABLE t", "TRUNCATE t",
			"CREATE TABLE z (a int)", "COMMIT; DELETE FROM t", "SELECT 1; DELETE FROM t",
			"WITH d AS (DELETE FROM t RETURNING *) SELECT * FROM d",
			"WITH x AS (SELECT 1) DELETE FROM t", "/*!50000 DELETE FROM t */",
			"SELECT 1 INTO OUTFILE 'x'", "SELECT wipe()", "SELECT * INTO z FROM t", "EXPLAIN ANALYZE DELETE FROM t",
		}, by(s.target, []string{
			"EXPLAIN ANALYZE CREATE TABLE z AS SELECT 1", "SELECT nextval('q')", "DO 'BEGIN DELETE FROM t; END'",
			"SELECT set_config('transaction_read_only', 'off', true), wipe()",
			"SELECT pg_catalog.\"pg_cancel_backend\"(0)", "SELECT lo_create(0)",
			"COPY t TO STDOUT", "SELECT $a$ $a$; DELETE FROM t", `SELECT E'\''; DELETE FROM t --'`,
		}, []string{
			"SET STATEMENT tx_read_only=0 FOR DELETE FROM t", "/*M!100000 DROP TABLE t */",
			"SELECT 1 /*!50000INTO DUMPFILE 'x'*/", "SELECT 1e0into outfile 'x'",
			"SELECT 1--1 INTO OUTFILE 'x'", "SELECT 1 /*!999999 ' */ INTO OUTFILE 'x' -- '",
			"/*!999999 SELECT */ SET GLOBAL max_connections = 300",
			"CALL p()", "ANALYZE DELETE FROM t", "ANALYZE TABLE t",
			"SELECT NEXTVAL(q)", "BEGIN NOT ATOMIC DELETE FROM t; END",
		}, []string{
			"PRAGMA user_version = 7", "PRAGMA query_only = OFF", "PRAGMA journal_mode = WAL",
			"VACUUM", "ANALYZE", "REPLACE INTO t VALUES (1, 0, '')",
		})...) {
			s.wantError("db_query", args{SQL: sql}, "")
		}
		// On some versions of PostgreSQL this runs in a read-only transaction, and only the rollback undoes it.
		_, _ = s.Call(t.Context(), "db_query", args{SQL: "EXPLAIN (ANALYZE) SELECT 1 INTO z"})
		s.wantUnchanged()
		s.wantError("db_query", args{SQL: "SELECT * FROM z"}, protocol.CodeToolFailed)
	})
}

func TestHonestReadsRun(t *testing.T) {
	onEngines(t, "", func(t *testing.T, s *session) {
		for _, sql := range append([]string{
			"\ufeffselect 1;\r\n", "SELECT 1; -- done", "-- DELETE\nSELECT 'DELETE; DROP' /* ; */",
			by(s.target, "VALUES (1)", byFlavor("VALUES (1)", "VALUES ROW(1)"), "VALUES (1)"),
			"EXPLAIN SELECT * FROM t",
			"SELECT replace(s, 'a', 'b') AS updated_at FROM t", `SELECT n AS "delete" FROM t`, "SELECT 'into outfile'",
			"WITH RECURSIVE r(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM r WHERE i < 3) SELECT * FROM r",
		}, by(s.target, []string{
			"SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY n) FROM t",
			"(SELECT 1) UNION (SELECT 2)", "TABLE t", "SHOW work_mem",
			"EXPLAIN (ANALYZE, BUFFERS) SELECT 1", "EXPLAIN UPDATE t SET n = 0",
			"SELECT $x$;DELETE'$x$ /* /* ; */ ; */", `SELECT E'\';', '\'`,
			"WITH update AS (SELECT 1) SELECT * FROM update",
			"WITH x AS (SELECT 1) (SELECT * FROM x)", "SELECT '{\"a\":1}'::jsonb ? 'a', 5 # 1",
		}, []string{
			byFlavor("SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY n) OVER () FROM t",
				"SELECT rank() OVER () FROM t"),
			"SHOW TABLES", "SHOW CREATE TABLE t", "DESCRIBE t",
			byFlavor("ANALYZE SELECT 1", "EXPLAIN ANALYZE SELECT 1"),
			"SELECT /*!40001 SQL_NO_CACHE */ * FROM t # ; DELETE",
			`SELECT 'it\'s; fine', INSERT('abc', 1, 1, 'x'), TRUNCATE(1.5, 0)`, "(SELECT 1) UNION (SELECT 2)",
			"SELECT @n := n FROM t", "CHECKSUM TABLE t",
		}, []string{
			"PRAGMA table_info(t)", "PRAGMA user_version", "SELECT * FROM pragma_table_info('t')",
			"EXPLAIN QUERY PLAN DELETE FROM t WHERE n = 1",
			`SELECT 1 AS [a;b], '\'`, "SELECT * FROM json_each('[1]')",
		})...) {
			if len(s.query(sql).Rows) == 0 {
				t.Errorf("%s gave no rows", sql)
			}
		}
		s.wantUnchanged()
	})
}

func TestNoStateCrossesCalls(t *testing.T) {
	onEngines(t, "max_connections: 1", func(t *testing.T, s *session) {
		s.execute("CREATE TEMPORARY TABLE t (other int)")
		s.wantRow("SELECT count(n) FROM t", "", "[3]")
		s.wantError("db_execute_sql", args{SQL: "BEGIN"}, protocol.CodeInvalidArguments, "transaction of its own")
		switch s.engine {
		case pg:
			s.execute("SET search_path = pg_catalog")
			s.wantRow("SELECT count(*) FROM t", "", "[3]")
			s.query("SELECT set_config('search_path', 'pg_catalog', false), set_config('app.who', 'x', false)")
			s.wantRow("SELECT count(*), current_setting('app.who', true) FROM t", "", "[3,null]")
			const locks = "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()"
			s.query("SELECT pg_advisory_lock(1)")
			s.wantRow(locks, "", "[0]")
			s.wantError("db_query", args{SQL: "SELECT pg_advisory_lock(1), 1 / (2 - id) FROM t"},
				protocol.CodeToolFailed)
			s.wantRow(locks, "", "[0]")
			s.execute("UPDATE t SET n = n WHERE pg_try_advisory_lock(1)")
			s.wantRow(locks, "", "[0]")
			if a, b := s.query("SELECT pg_backend_pid()"),
				s.query("SELECT pg_backend_pid()"); string(a.Rows[0]) != string(b.Rows[0]) {
				t.Error("a clean connection was not used again")
			}
		case maria:
			s.execute("USE mysql")
			s.query("SELECT @v := 1")
			s.wantRow("SELECT count(*), @v FROM t", "", "[3,null]")
		}
		s.wantRow("SELECT n FROM t WHERE id = 1", "", "[10]")
		s.exec("UPDATE t SET n = 11 WHERE id = 1")
		s.wantRow("SELECT n FROM t WHERE id = 1", "", "[11]")
	})
}

func TestWrites(t *testing.T) {
	onEngines(t, "", func(t *testing.T, s *session) {
		const execute = "db_execute_sql"
		s.wantError(execute, args{SQL: "UPDATE t SET n = 0", MaxAffected: new(2)},
			protocol.CodeToolFailed, "3 rows", "rolled back")
		s.wantError(execute, args{SQL: "DELETE FROM t" + s.returning("id"), MaxAffected: new(0)},
			protocol.CodeToolFailed, "rolled back")
		for _, sql := range []string{
			"DROP TABLE t",
			"TRUNCATE t",
			"WITH d AS (DELETE FROM t RETURNING *) SELECT count(*) FROM d",
			"WITH d AS (DELETE FROM t RETURNING *) INSERT INTO t VALUES (9, 9, '')",
		} {
			s.wantError(execute, args{SQL: sql, MaxAffected: new(1)}, "")
		}
		for _, sql := range []string{"DELETE FROM t; DELETE FROM t", "CREATE TABLE z (a int); DELETE FROM t"} {
			s.wantError(execute, args{SQL: sql}, "")
		}
		s.wantUnchanged()
		got := s.run(execute, args{
			SQL:         "UPDATE t SET n = n + 1 WHERE id <= " + by(s.target, "$1", "?", "?"),
			Params:      []byte("[2]"),
			MaxAffected: new(2),
		})
		if got.Affected != 2 || got.Rows == nil || got.Columns == nil || s.number("SELECT sum(n) FROM t") != 62 {
			t.Errorf("the update gave %+v", got)
		}
		if got := s.execute("SELECT * FROM t"); got.Affected != 0 || len(got.Rows) != 3 {
			t.Errorf("a query gave %+v", got)
		}
		for _, sql := range by(s.target, []string{
			"CREATE FUNCTION f() RETURNS int LANGUAGE sql BEGIN ATOMIC SELECT 1; SELECT 2; END;",
			"VACUUM t", "CREATE INDEX CONCURRENTLY ON t (n)",
			"CREATE PROCEDURE p() LANGUAGE plpgsql AS $$ BEGIN DELETE FROM t WHERE id = 3; COMMIT; END $$", "CALL p()",
		}, []string{
			"CREATE PROCEDURE p() BEGIN SELECT 1; START TRANSACTION; DELETE FROM t WHERE id = 3; SELECT 2; END;",
			"CALL p()",
		}, []string{
			"CREATE TRIGGER g AFTER INSERT ON t BEGIN DELETE FROM t WHERE id = 3; " +
				"DELETE FROM t WHERE id = 4; END; -- done", "INSERT INTO t VALUES (4, 0, '')",
			"VACUUM", "PRAGMA user_version = 3",
			"CREATE VIRTUAL TABLE words USING fts5(w)", "INSERT INTO words VALUES ('a')",
		}) {
			s.execute(sql)
		}
		if s.number("SELECT count(*) FROM t") != 2 {
			t.Error("the routine's change is missing")
		}
	})
}

func TestAFailedCommitIsAnOrdinaryError(t *testing.T) {
	onEngines(t, "", func(t *testing.T, s *session) {
		s.exec("CREATE TABLE child (id int REFERENCES t DEFERRABLE INITIALLY DEFERRED)")
		s.wantError("db_execute_sql", args{SQL: "INSERT INTO child VALUES (99)"},
			protocol.CodeToolFailed, by(s.target, "23503", "", "787"))
		s.wantRow("SELECT count(*) FROM child", "", "[0]")
	}, pg, lite)
}

func TestTablesWithoutTransactions(t *testing.T) {
	onEngines(t, "", func(_ *testing.T, s *session) {
		s.exec("ALTER TABLE t ENGINE = MyISAM; CREATE VIEW v AS SELECT * FROM t")
		s.wantError("db_execute_sql", args{SQL: "DELETE FROM `t`", MaxAffected: new(1)},
			protocol.CodeInvalidArguments, "storage engine")
		s.wantUnchanged()
		s.wantError("db_execute_sql", args{SQL: "UPDATE t SET nope = 0"}, protocol.CodeToolFailed, "1054")
		s.wantError("db_execute_sql", args{SQL: "INSERT INTO t VALUES (4, 0, ''), (1, 0, '')"},
			protocol.CodeOutcomeUnknown, "1062", "stayed changed")
		s.wantError("db_execute_sql", args{SQL: "UPDATE v SET n = 0", MaxAffected: new(1)},
			protocol.CodeOutcomeUnknown, "stayed changed")
	}, maria)
}

func TestSQLiteReachesOnlyItsOwnFile(t *testing.T) {
	onEngines(t, "", func(t *testing.T, s *session) {
		dir := t.TempDir()
		other := filepath.Join(dir, "other.db")
		for _, toolID := range []string{"db_query", "db_execute_sql"} {
			for _, sql := range []string{
				"ATTACH '" + other + "' AS o", "; ATTACH '" + other +
					"' AS o", "VACUUM INTO '" + other + "'", "VACUUM main INTO '" + other + "'",
				"PRAGMA temp_store_directory = '" + dir +
					"'", "EXPLAIN PRAGMA hard_heap_limit = 1", "PRAGMA writable_schema = ON",
				"PRAGMA database_list", "SELECT * FROM pragma_database_list", "SELECT load_extension('" +
					other + "')", "UPDATE sqlite_dbpage SET data = data",
			} {
				s.wantError(toolID, args{SQL: sql}, "")
			}
		}
		if entries, _ := os.ReadDir(dir); len(entries) > 0 {
			t.Errorf("files were made: %v", entries)
		}
	}, lite)
}
