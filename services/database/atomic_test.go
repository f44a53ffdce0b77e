package main

import (
	"testing"

	"github.com/xagent-fleet/xagent/pkg/protocol"
)

const (
	updateThenFail = "UPDATE t SET n = 0; INSERT INTO t VALUES (1, 1, 'x');"
	executeID      = "db_execute_sql"
)

func TestABlockIsAllOrNothing(t *testing.T) {
	onEngines(t, "", func(t *testing.T, s *session) {
		s.exec("CREATE PROCEDURE p() BEGIN " + updateThenFail + " END; CREATE TABLE log (a int) ENGINE = MyISAM;" +
			"CREATE PROCEDURE commits() BEGIN UPDATE t SET n = 0; COMMIT; END")
		s.wantError(executeID, args{SQL: "CALL p()"}, protocol.CodeToolFailed, "1062")
		s.wantUnchanged()
		// MySQL has no blocks outside stored programs, and refuses them as bad syntax.
		for _, sql := range []string{
			"BEGIN NOT ATOMIC " + updateThenFail + " END", "IF 1 THEN " + updateThenFail + " END IF",
			"WHILE 1 DO " + updateThenFail + " END WHILE", "FOR i IN 1..2 DO " + updateThenFail + " END FOR",
			"REPEAT " + updateThenFail + " UNTIL 1 END REPEAT", "CASE WHEN 1 THEN " + updateThenFail + " END CASE",
			"BEGIN NOT ATOMIC CALL p(); END", "EXECUTE IMMEDIATE 'CALL p()'",
			"SET STATEMENT sql_mode = '' FOR CALL p()",
			"/*!CALL p()*/",
		} {
			s.wantError(executeID, args{SQL: sql}, protocol.CodeToolFailed, byFlavor("1062", "error 10"))
			s.wantUnchanged()
		}
		for _, middle := range []string{
			"COMMIT;", "START TRANSACTION;", "CREATE TABLE z (a int);", "CALL commits();",
			"INSERT INTO log VALUES (1);",
		} {
			sql := "BEGIN NOT ATOMIC UPDATE t SET n = 0; " + middle + updateThenFail + " END"
			s.wantError(executeID, args{SQL: sql}, "", byFlavor("all or nothing", ""))
			s.wantUnchanged()
		}
		if !*onMySQL {
			s.wantResult("BEGIN NOT ATOMIC CREATE TEMPORARY TABLE x AS SELECT 7 AS a; SELECT a FROM x; END", "[[7]]")
		}
		s.execute(byFlavor("BEGIN NOT ATOMIC UPDATE t SET n = 1; UPDATE t SET n = n - 1; END", "CALL commits()"))
		if s.number("SELECT sum(n) FROM t") != 0 || s.number("SELECT count(*) FROM log") != 0 {
			t.Error("the block that succeeded was not committed, or one that failed was")
		}
	}, maria)
}

func TestARoutineThatCommitsSaysWhatStayed(t *testing.T) {
	onEngines(t, "", func(t *testing.T, s *session) {
		const body = "UPDATE t SET n = 0; COMMIT; INSERT INTO t VALUES (1, 1, 'x');"
		calls := []string{"CALL p()", "CALL wrapper()"}
		if s.engine == pg {
			s.exec(`CREATE PROCEDURE p() LANGUAGE plpgsql AS $$ BEGIN ` + body + ` END $$;
				CREATE PROCEDURE wrapper() LANGUAGE plpgsql AS $$ BEGIN CALL p(); END $$;
				CREATE PROCEDURE plain() LANGUAGE plpgsql AS $$ BEGIN ` + updateThenFail + ` END $$`)
			s.wantError(executeID, args{SQL: "CALL plain()"}, protocol.CodeToolFailed, "23505")
			s.wantError(executeID, args{SQL: "DO $$ BEGIN " + updateThenFail + " END $$"}, protocol.CodeToolFailed,
				"23505")
			s.wantError(executeID, args{SQL: "DO $$ BEGIN RAISE NOTICE 'commit'; -- a rollback follows\n" +
				updateThenFail + " END $$"}, protocol.CodeToolFailed, "23505")
			s.execute("DO $$ BEGIN COMMIT AND CHAIN /* go on */ ; END $$")
			s.wantUnchanged()
			calls = append(calls, "DO $$ BEGIN "+body+" END $$", "DO $$ BEGIN CALL p(); END $$")
		} else {
			s.exec("CREATE PROCEDURE p() BEGIN " + body + " END; CREATE PROCEDURE wrapper() CALL p();" +
				"CREATE PROCEDURE isolated() BEGIN SET TRANSACTION ISOLATION LEVEL SERIALIZABLE;" +
				"START TRANSACTION; COMMIT; END")
			s.execute("CALL isolated()")
		}
		s.wantError(executeID, args{SQL: "CALL p(1)"}, protocol.CodeToolFailed)
		for _, sql := range calls {
			s.exec("UPDATE t SET n = 1")
			s.wantError(executeID, args{SQL: sql}, protocol.CodeOutcomeUnknown, by(s.target, "23505", "1062", ""),
				"stayed")
			if s.number("SELECT sum(n) FROM t") != 0 {
				t.Errorf("%s did not commit", sql)
			}
		}
	}, pg, maria)
}

func TestDDLThatFailsHalfwaySaysSo(t *testing.T) {
	onEngines(t, "", func(_ *testing.T, s *session) {
		if s.engine == pg {
			s.wantError(executeID, args{SQL: "CREATE UNIQUE INDEX CONCURRENTLY ON t ((n * 0))"},
				protocol.CodeOutcomeUnknown, "23505", "invalid index")
			return
		}
		s.wantError(executeID, args{SQL: "DROP TABLE nope"}, protocol.CodeToolFailed, "1051")
		// MySQL's DDL is atomic.
		code := byFlavor(protocol.CodeOutcomeUnknown, protocol.CodeToolFailed)
		s.wantError(executeID, args{SQL: "DROP TABLE t, nope"}, code, "1051", byFlavor("stayed", ""))
	}, pg, maria)
}

func TestAnInterruptedWriteSaysWhatStayed(t *testing.T) {
	onEngines(t, "", func(_ *testing.T, s *session) {
		s.exec(`CREATE TABLE log (a int) ENGINE = MyISAM;
			CREATE TRIGGER g BEFORE DELETE ON t FOR EACH ROW
				BEGIN INSERT INTO log VALUES (1); DO ` + s.endless() + `; END;
			CREATE PROCEDURE p() BEGIN INSERT INTO log VALUES (1); ` + updateThenFail + ` END`)
		s.wantError(executeID, args{SQL: "CALL p()"}, protocol.CodeOutcomeUnknown, "1062", "stayed changed")
		s.connector.Reconfigure(s.config("query_timeout_seconds: 2", ""))
		s.wantError(executeID, args{SQL: "DELETE FROM t"}, protocol.CodeOutcomeUnknown, "stayed changed")
		s.wantUnchanged()
	}, maria)
}
