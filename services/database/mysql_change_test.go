package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/xagent-fleet/xagent/pkg/protocol"
)

// wantUndone checks the preview of a statement, runs it with its guard, and undoes it.
func (s *session) wantUndone(sql, shown string, tables ...string) changeResult {
	s.t.Helper()
	before := s.rowsOf(tables...)
	p, out := s.approve(executeTool, args{SQL: sql})
	wantText(s.t, sql, outline(p), shown)
	if !p.Undoable {
		s.t.Fatalf("%s has no undo: %s", sql, sayings(p))
	}
	s.approve(undoTool, undoOf{out.UndoID})
	wantText(s.t, "after the undo of "+sql, s.rowsOf(tables...), before)
	return out
}

// wantSaid checks that a preview's sentences have each part, and none of those that start with "!".
func (s *session) wantSaid(sql string, parts ...string) *protocol.Preview {
	s.t.Helper()
	p := s.describe(executeTool, args{SQL: sql}).Preview
	for _, part := range parts {
		unwanted, negated := strings.CutPrefix(part, "!")
		if strings.Contains(sayings(p), unwanted) == negated {
			s.t.Errorf("%s: want %s in %q", sql, part, sayings(p))
		}
	}
	return p
}

func (s *session) wantRefused(a any, part string) {
	s.t.Helper()
	_, err := s.tryDescribe(executeTool, a, protocol.CallContext{})
	s.wantFailure(err, protocol.CodeInvalidArguments, part)
}

func TestMySQLAssignsFromLeftToRight(t *testing.T) {
	onEngines(t, "", func(_ *testing.T, s *session) {
		for set, shown := range map[string]string{
			"n = n + 1, s = n":                               "1 10>11 a>11",
			"s = n, n = n + 1":                               "1 10>11 a>10",
			"n = 2.5, n = t.n * 2, s = concat(s, n)":         "1 10>6 a>a6",
			"n = rand() * 5, s = n":                          "1 10>? a>?",
			"n = 7, s = (SELECT concat(s, n))":               "1 10>7 a>?",
			"n = 7, s = (SELECT max(m) FROM (SELECT 1 m) x)": "1 10>7 a>1",
		} {
			s.wantUndone("UPDATE t SET "+set+" WHERE id = 1", "update t: "+shown, "t")
		}
		s.wantUndone("UPDATE t SET n = 7, s = n WHERE id IN (SELECT 1)", "update t: 1 10>7 a>?", "t")
	}, maria)
}

func TestMySQLCountsTheRowsThatChange(t *testing.T) {
	onEngines(t, "", func(t *testing.T, s *session) {
		s.exec("CREATE TABLE o (id int, n int); INSERT INTO o VALUES (1, 10), (1, 11), (2, 5), (9, 9)")
		if out := s.wantUndone("UPDATE t SET n = 20", "update t: 1 10>20 a, 3 30>20 c", "t"); out.Affected != 2 {
			t.Errorf("%d rows were affected", out.Affected)
		}
		s.wantUndone("UPDATE t SET s = 'A' WHERE s = 'A'", "update t: 1 10 a>A", "t")
		s.wantUndone("UPDATE o LEFT JOIN t USING (id) SET t.n = o.n WHERE o.id > 1", "update t: 2 20>5 b", "t")
		s.wantUndone("DELETE t FROM o LEFT JOIN t USING (id)", "delete t: 1 10 a, 2 20 b", "t")
		s.wantSaid("UPDATE t JOIN o USING (id) SET t.n = o.n", "several different values")
		s.wantSaid("UPDATE t JOIN o USING (id) SET t.n = 0, o.n = 0", "cannot be known")
		s.wantSaid("UPDATE IGNORE t SET id = 1", "cannot be known")
		s.wantSaid("REPLACE INTO t VALUES (1, 1, 'x')", "cannot be known")
	}, maria)
}

func TestMySQLUpserts(t *testing.T) {
	onEngines(t, "", func(_ *testing.T, s *session) {
		s.exec(`CREATE TABLE u (id int AUTO_INCREMENT PRIMARY KEY, name varchar(9) UNIQUE, n int, m int);
			INSERT INTO u VALUES (1, 'ann', 1, 0), (2, 'bob', 2, 0)`)
		const onDuplicate = " ON DUPLICATE KEY UPDATE "
		s.wantUndone("INSERT INTO u (name, n) VALUES ('cy', 3), ('ANN', 4), ('di', 5), ('bob', 0), ('ed', 6)"+
			onDuplicate+"n = n + VALUES(n), m = n DIV 3",
			"insert u: ? cy 3 NULL, ? di 5 NULL, ? ed 6 NULL; update u: 1 ann 1>5 0>1", "u")
		s.wantUndone("INSERT INTO u VALUES (1, 'ann', 7, 7)"+byFlavor(onDuplicate+"n = VALUE(n)", " AS new"+onDuplicate+
			"n = new.n"), "update u: 1 ann 1>7 0", "u")
		s.wantUndone("INSERT INTO u VALUES (1, 'x', rand(), 0)"+onDuplicate+"name = 'y', n = VALUES(n) + 5",
			"update u: 1 ann>y 1>? 0", "u")
		s.exec("ALTER TABLE u ALTER m SET DEFAULT 7; UPDATE u SET m = NULL")
		s.wantUndone("INSERT INTO u (id) VALUES (1), (2), (9)"+onDuplicate+"m = NULL", "insert u: 9 NULL NULL 7", "u")
		for _, rows := range []string{"(1, 'bob')", "(8, 'x'), (9, 'X')", "(1, 'x'), (9, 'ann')"} {
			s.wantSaid("INSERT INTO u (id, name) VALUES "+rows+onDuplicate+"n = 9", "depends on their order")
		}
	}, maria)
}

func TestMySQLUpsertsRunSideBySide(t *testing.T) {
	onEngines(t, "", func(t *testing.T, s *session) {
		const writers, rounds = 3, 8
		var callers errgroup.Group
		callers.SetLimit(writers)
		for i := range writers * rounds {
			callers.Go(func() error {
				sql := fmt.Sprintf("INSERT INTO t VALUES (%d, 1, 'new') ON DUPLICATE KEY UPDATE n = n + 1", 10+i/2)
				_, err := s.tryChange(executeTool, args{SQL: sql}, protocol.CallContext{Undoable: true})
				return err
			})
		}
		must(t, callers.Wait())
		if n := s.number("SELECT sum(n) FROM t WHERE s = 'new'"); n != writers*rounds {
			t.Errorf("%d upserts have counted", n)
		}
	}, maria)
}

func TestMySQLColumnsThatSetThemselves(t *testing.T) {
	onEngines(t, "", func(t *testing.T, s *session) {
		s.exec(`CREATE TABLE k (id int AUTO_INCREMENT PRIMARY KEY, n int, hidden int DEFAULT 4 INVISIBLE,
				twice int AS (n * 2), seen datetime DEFAULT '2020-01-01' ON UPDATE CURRENT_TIMESTAMP);
			INSERT INTO k (id, n, hidden) VALUES (1, 1, 8); UPDATE k SET id = 0, seen = seen;
			CREATE VIEW all_of_k AS SELECT id, n, hidden, twice, seen FROM k`)
		const then = "2020-01-01 00:00:00"
		s.wantUndone("UPDATE k SET n = 2", "update k: 0 1>2 8 2>? "+then+">?", "all_of_k")
		s.wantUndone("UPDATE k SET n = 2, seen = seen", "update k: 0 1>2 8 2>? "+then, "all_of_k")
		s.exec("UPDATE k SET hidden = NULL, seen = seen")
		s.wantUndone("UPDATE k SET hidden = NULL", "update k: 0 1 NULL 2 "+then+">?", "all_of_k")
		s.exec("UPDATE k SET hidden = 8, seen = seen")
		s.wantUndone("DELETE FROM k", "delete k: 0 1 8 2 "+then, "all_of_k")
		s.wantUndone("INSERT INTO k VALUES (0, 5, DEFAULT, NULL), (NULL, 6, DEFAULT, NULL), "+
			"(DEFAULT, 7, DEFAULT, NULL)",
			"insert k: ? 5 4 ? NULL, ? 6 4 ? NULL, ? 7 4 ? NULL", "all_of_k")
		s.wantUndone("INSERT INTO k () VALUES ()", "insert k: ? NULL 4 ? "+then, "all_of_k")
		// Only RETURNING can tell the keys of such a mixture.
		s.wantSaid("INSERT INTO k (id) VALUES (NULL), (50), (NULL)", byFlavor("!key", "key"))

		s.exec(`CREATE TABLE a (id int AUTO_INCREMENT PRIMARY KEY);
			CREATE TABLE b (id int AUTO_INCREMENT PRIMARY KEY, a int)`)
		raw := s.MustCall(executeTool, listOf("INSERT INTO a VALUES ()", "INSERT INTO b (a) VALUES (LAST_INSERT_ID())",
			"UPDATE t SET n = 0"), nil)
		if strings.Count(string(raw), `"last_insert_id":1`) != 2 || s.number("SELECT a FROM b") != 1 {
			t.Errorf("the list's result is %s", raw)
		}
	}, maria)
}

func TestMySQLDefaultsThatTheCatalogGarbles(t *testing.T) {
	onEngines(t, "", func(_ *testing.T, s *session) {
		s.exec(`CREATE TABLE d (id int PRIMARY KEY, f float NOT NULL DEFAULT 1.2345678, e varchar(5) DEFAULT '🙂',
			b binary(2) DEFAULT x'ff', q varchar(9) DEFAULT 'it''s\\', w varchar(9) DEFAULT 'NULL',
			l enum('x','y') NOT NULL, next int DEFAULT (id + 1), c varchar(9) DEFAULT (concat('a''', 'b')),
			z int(4) ZEROFILL DEFAULT 7) CHARACTER SET utf8mb4`)
		const rest = ` 🙂 0xff00 it's\ NULL x ? a'b 7`
		s.wantUndone("INSERT INTO d (id) VALUES (1)", "insert d: 1 ?"+rest, "d")
		s.exec("INSERT INTO d (id) VALUES (2)")
		s.wantUndone("INSERT INTO d SET id = 1", "insert d: 1 1.2345678"+rest, "d")
	}, maria)
}

func TestMySQLValuesThatDoNotFitAreRefused(t *testing.T) {
	onEngines(t, "", func(t *testing.T, s *session) {
		s.exec(`CREATE TABLE v (id int PRIMARY KEY, i tinyint, s varchar(3), e enum('a'), d decimal(3,1), day date,
			y year, b bit(2), l varchar(3) CHARACTER SET latin1, z set('a')); INSERT INTO v (id) VALUES (1)`)
		for _, set := range split("i = 128 | i = id * -200 | i = 'abc' | i = id / 0 | s = 'abcd' | e = 'b' | " +
			"e = 2 | d = 100 | day = '2023-02-29' | y = 1900 | b = 4 | l = '数' | z = 'b' | " +
			"id = NULL | nope = 1 | i = nope(1)") {
			sql := "UPDATE v SET " + set
			if _, err := s.tryDescribe(executeTool, args{SQL: sql}, protocol.CallContext{}); err == nil {
				t.Errorf("%s was not refused", sql)
			}
			if _, err := s.admin.Exec(sql); err == nil {
				t.Errorf("the server accepts %s", sql)
			}
		}
		s.wantRefused(args{SQL: "INSERT INTO v (id, s) VALUES (2, ?)", Params: json.RawMessage(`["abcd"]`)},
			"does not fit the column s")
		s.wantUndone("UPDATE v SET s = 'abc   ', i = 127.4, d = 0.55, day = '2024-01-02 03:04:05'",
			"update v: 1 NULL>127 NULL>abc NULL NULL>0.6 NULL>2024-01-02 NULL NULL NULL NULL", "v")
	}, maria)
}

func TestMySQLRestoresValuesThatAreHardToWrite(t *testing.T) {
	onEngines(t, "", func(_ *testing.T, s *session) {
		s.exec(`CREATE TABLE h (k varchar(5) CHARACTER SET latin1 COLLATE latin1_german1_ci PRIMARY KEY, day date,
				at timestamp NULL, e enum('a'), j varchar(5) CHARACTER SET cp932, big longblob, long_text longtext,
				own ` + byFlavor("uuid", "binary(16)") + `) CHARACTER SET utf8mb4;
			SET @mode = @@sql_mode, sql_mode = 'ALLOW_INVALID_DATES';
			INSERT INTO h VALUES ('Ä', '0000-00-00', 0, 'none', x'8790', repeat(x'00ff80', 50000), repeat('🙂', 50000),
				` + byFlavor("uuid()", "uuid_to_bin(uuid())") + `), ('b', '2023-02-31', NULL, 'a', '≒', '', '', NULL);
			SET sql_mode = @mode;
			CREATE VIEW exact_h AS
				SELECT hex(k), concat(day), concat(at), e + 0, hex(j), md5(big), md5(long_text), own FROM h`)
		before := s.rowsOf("exact_h")
		for _, sql := range []string{
			"DELETE FROM h",
			"UPDATE h SET day = NULL, at = NULL, e = NULL, j = 'x', big = 'x', long_text = 'x', own = NULL",
			"UPDATE h SET k = 'a' WHERE k = 'A'",
		} {
			_, out := s.approve(executeTool, args{SQL: sql})
			s.approve(undoTool, undoOf{out.UndoID})
			wantText(s.t, sql, s.rowsOf("exact_h"), before)
		}

		s.exec("CREATE TABLE j (id int PRIMARY KEY, n int, doc json); INSERT INTO j VALUES (1, 1, json_array(1.10))")
		s.wantSaid("DELETE FROM j", byFlavor("!exactly", "cannot be given back exactly"))
		s.wantUndone("UPDATE j SET n = 2", "update j: 1 1>2 [1.10]", "j")
	}, maria)
}

func TestMySQLCascades(t *testing.T) {
	onEngines(t, "", func(_ *testing.T, s *session) {
		far := "far_" + s.name
		s.exec(fmt.Sprintf(`CREATE TABLE log (a int); CREATE SCHEMA %[1]s;
			CREATE TABLE %[1]s.c (id int PRIMARY KEY, t_id int,
				seen datetime DEFAULT '2020-01-01' ON UPDATE CURRENT_TIMESTAMP,
				FOREIGN KEY (t_id) REFERENCES %[2]s.t (id) ON DELETE SET NULL ON UPDATE CASCADE);
			INSERT INTO %[1]s.c (id, t_id) VALUES (7, 1);
			CREATE TABLE tree (name varchar(5) PRIMARY KEY, up varchar(5),
				FOREIGN KEY (up) REFERENCES tree (name) ON DELETE CASCADE);
			INSERT INTO tree VALUES ('z', NULL), ('m', 'Z'), ('a', 'M');
			CREATE TABLE quiet (id int PRIMARY KEY, FOREIGN KEY (id) REFERENCES t (id) ON DELETE CASCADE);
			INSERT INTO quiet VALUES (2);
			CREATE TRIGGER g AFTER DELETE ON quiet FOR EACH ROW INSERT INTO log VALUES (1)`,
			far, s.name))
		const then = " 2020-01-01 00:00:00"
		s.wantUndone("DELETE FROM t WHERE id = 1", "delete t: 1 10 a; then update "+far+".c: 7 1>NULL"+then,
			"t", far+".c")
		s.wantUndone("UPDATE t SET id = 5 WHERE id = 1", "update t: 1>5 10 a; then update "+far+".c: 7 1>5"+then,
			"t", far+".c")
		s.wantUndone("DELETE FROM tree WHERE name = 'Z'", "delete tree: z NULL; then delete tree: a M, m Z", "tree")
		s.exec("CREATE TABLE leaf (id int PRIMARY KEY, name varchar(5), FOREIGN KEY (name) REFERENCES tree (name) " +
			"ON UPDATE CASCADE ON DELETE CASCADE); INSERT INTO leaf VALUES (1, 'a')")
		s.wantUndone("UPDATE tree SET name = 'A' WHERE name = 'a'", "update tree: a>A M; then update leaf: 1 a>A",
			"leaf")
		s.exec("DROP TABLE leaf")
		s.wantUndone("DELETE FROM tree ORDER BY name", "delete tree: a M, m Z, z NULL", "tree")
		s.wantSaid("DELETE FROM t WHERE id = 2", "1 row of quiet", "!trigger")
		s.wantUndone("DELETE FROM t WHERE id = 2", "delete t: 2 20 b; then delete quiet: 2", "t", "quiet", "log")
	}, maria)
}

func TestMySQLRunsWhatDependsOnItsOrderWithoutAPreview(t *testing.T) {
	onEngines(t, "", func(_ *testing.T, s *session) {
		family := s.withFamily()
		for _, sql := range []string{
			"DELETE FROM t WHERE id IN (SELECT t_id FROM c WHERE id > 20)",
			"DELETE t FROM t JOIN c ON c.t_id = t.id WHERE c.id > 20",
			"DELETE FROM t WHERE EXISTS (SELECT 1 FROM c WHERE c.id > 20 AND t.id = c.t_id)",
			"DELETE FROM t WHERE id = (SELECT max(t_id) + 1 FROM note)",
		} {
			s.wantUndone(sql, "delete t: 2 20 b; then delete c: 21 2", family...)
		}
		s.exec(`CREATE TABLE staff (id int PRIMARY KEY, boss int,
				FOREIGN KEY (boss) REFERENCES staff (id) ON DELETE SET NULL);
			INSERT INTO staff VALUES (1, NULL), (2, 1), (3, 2);
			CREATE TABLE narrow (id int PRIMARY KEY, n int, KEY (n)); INSERT INTO narrow VALUES (1, 9), (2, 5)`)
		s.wantUndone("DELETE FROM narrow ORDER BY n LIMIT 1", "delete narrow: 2 5", "narrow")
		s.wantUndone("UPDATE t SET n = 0 LIMIT 1", "update t: 1 10>0 a", "t")
		for sql, reason := range map[string]string{
			"DELETE FROM t WHERE EXISTS (SELECT 1 FROM c WHERE t.id <= c.t_id + 1)": "its own cascade",
			"DELETE FROM staff WHERE boss IS NULL":                                  "its own cascade",
			"DELETE FROM narrow LIMIT 1":                                            "no ORDER BY",
		} {
			s.wantSaid(sql, reason)
			s.approve(executeTool, args{SQL: sql})
		}
		wantText(s.t, "what is left", s.rowsOf("c", "narrow"), "narrow 2 5")
	}, maria)
}

func TestMySQLTablesWithoutTransactions(t *testing.T) {
	onEngines(t, "", func(t *testing.T, s *session) {
		s.exec("CREATE TABLE m (id int PRIMARY KEY, n int) ENGINE = MyISAM; INSERT INTO m VALUES (1, 1)")
		update := args{SQL: "UPDATE m SET n = n + 1"}
		stale := s.describe(executeTool, update)
		p, out := s.approve(executeTool, update)
		wantText(t, "the preview", outline(p)+" "+p.NoUndo,
			"update m: 1 1>2 The storage engine of m has no transactions.")
		_, err := s.tryChange(executeTool, update, protocol.CallContext{Guard: stale.Guard})
		s.wantFailure(err, protocol.CodeTargetChanged, "")

		for _, second := range []string{update.SQL, "REPLACE INTO m VALUES (1, 9)"} {
			list := listOf("UPDATE t SET n = 0", second)
			s.wantRefused(list, "all or nothing")
			s.wantError(executeTool, list, protocol.CodeInvalidArguments, "all or nothing")
		}
		s.wantUnchanged()
		if out.UndoID != "" || s.number("SELECT n FROM m") != 2 {
			t.Errorf("the result is %+v, and the table has %s", out, s.rowsOf("m"))
		}
		s.wantUndone("UPDATE t SET n = (SELECT n FROM m) WHERE id = 1", "update t: 1 10>2 a", "t")
	}, maria)
}

func TestMySQLRunsNothingForAPreview(t *testing.T) {
	onEngines(t, "", func(t *testing.T, s *session) {
		s.exec(`CREATE TABLE log (a int) ENGINE = MyISAM;
			CREATE FUNCTION f() RETURNS int DETERMINISTIC BEGIN INSERT INTO log VALUES (1); RETURN 1; END;
			CREATE VIEW calls AS SELECT left('ab', f()) AS id; CREATE VIEW outer_calls AS SELECT id FROM calls;
			CREATE VIEW plain AS SELECT id FROM t WHERE n > 25;
			CREATE PROCEDURE p() INSERT INTO log VALUES (1); DELETE FROM log`)
		const schema = "SELECT count(*) FROM information_schema.columns WHERE table_schema = DATABASE()"
		columns := s.number(schema)
		for _, sql := range []string{
			"DELETE FROM t WHERE id = round(1.5, f())", "DELETE FROM t WHERE id IN (SELECT id FROM outer_calls)",
			"DELETE FROM t WHERE id = (@a := 1)", "DELETE FROM t WHERE sleep(60)", "UPDATE plain SET id = 9",
			"CALL p()",
			"CREATE TABLE made AS SELECT left('ab', f()) AS a", "CREATE TABLE made (a int)", "ALTER TABLE t ADD b int",
			"RENAME TABLE t TO renamed", "CREATE VIEW v AS SELECT 1", "DO left('ab', f())", "DROP VIEW plain",
			"CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW SET NEW.n = 0", "/*!DROP TABLE t*/",
		} {
			if p := s.wantSaid(sql); p.Unavailable == "" || p.RowsAffected != nil || p.Undoable {
				t.Errorf("%s has the preview %s", sql, asJSON(p))
			}
		}
		p := s.wantSaid("UPDATE t SET s = left('ab', f()) WHERE id = 1", "runs code")
		wantText(t, "a function's value", outline(p), "update t: 1 10 a>?")
		wantText(t, "a table that goes", outline(s.wantSaid("DROP TABLE t")), "delete t: 1 10 a, 2 20 b, 3 30 c")
		s.wantRefused(args{SQL: "UPDATE t SETT n = f()"}, "1064")
		s.wantRefused(args{SQL: "CREATE TABEL x (a int)"}, "1064")
		s.wantRefused(args{SQL: "DELETE FROM t WHERE nope IN (SELECT id FROM plain)"}, "nope")
		s.wantRefused(listOf("UPDATE t SET n = 0", "TRUNCATE log"), "commit")
		if s.number("SELECT count(*) FROM log") != 0 || s.number(schema) != columns {
			t.Error("a preview has run something")
		}
		s.wantUnchanged()
		s.wantUndone("DELETE FROM t WHERE id IN (SELECT id FROM (SELECT DISTINCT id FROM plain) x)",
			"delete t: 3 30 c", "t")
	}, maria)
}

func TestMySQLOwnsUpToWhatTheAccountCannotSee(t *testing.T) {
	onEngines(t, "", func(t *testing.T, s *session) {
		s.withFamily()
		s.exec(strings.NewReplacer("DB", s.name, "PASSWORD", "IDENTIFIED BY 'their-own'").Replace(`
			CREATE TRIGGER audit AFTER UPDATE ON t FOR EACH ROW DELETE FROM g; CREATE VIEW v AS SELECT 1 AS id;
			CREATE USER app_DB PASSWORD, one_DB PASSWORD, few_DB PASSWORD, reader_DB PASSWORD; CREATE ROLE role_DB;
			GRANT SELECT, INSERT, UPDATE, DELETE ON DB.* TO role_DB; GRANT role_DB TO app_DB;
			SET DEFAULT ROLE role_DB ` + byFlavor("FOR", "TO") + ` app_DB;
			GRANT SELECT, INSERT, UPDATE, DELETE ON t TO one_DB; GRANT SELECT ON note TO one_DB;
			GRANT SELECT ON DB.* TO reader_DB; GRANT INSERT, DELETE ON t TO reader_DB;
			CREATE TABLE coded (id int PRIMARY KEY, code char(1) NOT NULL);
			CREATE TRIGGER fill BEFORE INSERT ON coded FOR EACH ROW SET NEW.code = 'x';
			GRANT SELECT (id, n), UPDATE (n) ON t TO few_DB`))
		const update, remove = "UPDATE t SET n = 0 WHERE id = 3", "DELETE FROM t WHERE id = 2"
		s.wantSaid(remove, "!cannot see")

		app := s.as("app_"+s.name, "their-own")
		app.wantSaid(update, byFlavor("trigger audit", "cannot see whether t has triggers"), "!cascade")
		app.wantSaid(remove, "foreign keys of every database", "stay after an undo")
		app.wantSaid("DELETE FROM t WHERE id IN (SELECT id FROM v)", "user-defined")
		app.wantUndone(remove, "delete t: 2 20 b; then delete c: 21 2", "t", "c")
		app.wantUndone("INSERT INTO coded (id) VALUES (1)", "insert coded: 1 ?", "coded")

		reader := s.as("reader_"+s.name, "their-own")
		if p := reader.wantSaid(remove, byFlavor("foreign keys of all tables", "1 row of c")); p.Undoable {
			t.Errorf("rows that the account cannot put back have an undo: %s", asJSON(p))
		}
		s.exec("GRANT REFERENCES ON " + s.name + ".* TO reader_" + s.name)
		reader.wantSaid(remove, "1 row of c", "!foreign keys of all tables")

		s.exec(strings.ReplaceAll(`CREATE FUNCTION f() RETURNS int DETERMINISTIC RETURN 1;
			CREATE VIEW secret AS SELECT f() AS id; CREATE VIEW shown AS SELECT id FROM secret;
			GRANT SELECT, SHOW VIEW ON shown TO one_DB`, "DB", s.name))
		one := s.as("one_"+s.name, "their-own")
		p := one.wantSaid(remove, "foreign keys of all tables")
		if *p.RowsAffected != 1 || p.RowsInAll != nil || p.Undoable {
			t.Errorf("the preview is %s", asJSON(p))
		}
		one.wantSaid("DELETE FROM t WHERE id IN (SELECT id FROM shown)", "user-defined")
		one.approve(executeTool, args{SQL: "DELETE FROM t WHERE id = 1"})
		one.wantUndone(update, "update t: 3 30>0 c", "t")
		one.wantRefused(args{SQL: "DELETE FROM note"}, "note")

		p, _ = s.as("few_"+s.name, "their-own").approve(executeTool, args{SQL: update})
		wantText(t, "some columns", outline(p)+" "+p.NoUndo,
			"update t: 3 30>0 This account may not read all the columns of t.")
	}, maria)
}
