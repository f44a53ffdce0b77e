package sqltext

import (
	"errors"
	"fmt"
	"strings"
)

var (
	inspectVerbs = [...]map[string]bool{
		PostgreSQL: set("SHOW"),
		MySQL:      set("SHOW HELP CHECKSUM"),
		SQLite:     set("PRAGMA"),
	}
	explainVerbs = set("EXPLAIN DESCRIBE DESC")
	explained    = set("SELECT WITH VALUES TABLE INSERT UPDATE DELETE MERGE REPLACE CREATE REFRESH EXECUTE DECLARE")
	// analyzesQuery has the words after which MariaDB's ANALYZE explains a query, as opposed to ANALYZE TABLE.
	analyzesQuery = set("SELECT WITH FORMAT (")
)

// otherVerbs has the words that start any other statement of an engine.
var otherVerbs = [...]map[string]bool{
	PostgreSQL: set(`ALTER ANALYSE ANALYZE CALL CHECKPOINT CLOSE CLUSTER COMMENT COPY CREATE DEALLOCATE DECLARE DELETE
		DISCARD DO DROP EXECUTE FETCH GRANT IMPORT INSERT LISTEN LOAD LOCK MERGE MOVE NOTIFY PREPARE REASSIGN REFRESH
		REINDEX RESET REVOKE SECURITY SET TRUNCATE UNLISTEN UPDATE VACUUM`),
	MySQL: set(`ALTER ANALYZE BACKUP BEGIN BINLOG CACHE CALL CASE CHANGE CHECK CLONE CREATE DEALLOCATE DECLARE DELETE DO
		DROP EXECUTE FLUSH FOR GET GRANT HANDLER IF IMPORT INSERT INSTALL KILL LOAD LOCK LOOP OPTIMIZE PREPARE PURGE
		RENAME REPAIR REPEAT REPLACE RESET RESIGNAL RESTART REVOKE SET SHUTDOWN SIGNAL START STOP TRUNCATE UNINSTALL
		UNLOCK UPDATE USE WHILE`),
	SQLite: set("ALTER ANALYZE ATTACH CREATE DELETE DETACH DROP INSERT REINDEX REPLACE UPDATE VACUUM"),
}

var engineNames = [...]string{PostgreSQL: "PostgreSQL", MySQL: "MySQL or MariaDB", SQLite: "SQLite"}

// CheckRead says why the statement may not run as a read, or returns nil.
func (s Statement) CheckRead() error {
	if err := s.checkStart(); err != nil {
		return err
	}
	what := s.writes()
	function := s.refusedCall()
	switch {
	case what != "":
	case s.runsText(function):
		return fmt.Errorf("this tool is read-only, and %s() runs SQL that is given as text, which could be anything; "+
			"nothing was run. Write the query out, or use db_execute_sql", strings.ToLower(function))
	case function != "":
		what = fmt.Sprintf("%.60s()", strings.ToLower(function))
	default:
		return nil
	}
	return fmt.Errorf("this tool is read-only, and %s is not a read; nothing was run. "+
		"Use db_execute_sql for changes", what)
}

// checkStart reports a text that is no statement at all, for which db_execute_sql would be no help.
func (s Statement) checkStart() error {
	first := 0
	for s.key(first) == "(" && first+1 < len(s.tokens) {
		first++
	}
	key := s.key(first)
	switch {
	case s.ambiguous, len(s.tokens) == 0, s.tokens[first].conditional:
		return nil
	case key == "WITH", s.engine == MySQL && s.key(first+1) == ":": // the label of a block
		return nil
	case explainVerbs[key]:
		if inner, runs := s.explains(); runs && inner == "" {
			return errors.New("syntax error: no query follows ANALYZE; nothing was run")
		}
		return nil
	case queryVerbs[key], inspectVerbs[s.engine][key], otherVerbs[s.engine][key]:
		return nil
	}
	t := s.tokens[first]
	return fmt.Errorf("syntax error at or near %.40q: no statement of %s starts with that; nothing was run",
		s.Text[t.start:t.end], engineNames[s.engine])
}

// writes names what makes the statement more than a read, or returns "".
func (s Statement) writes() string {
	switch {
	case s.Verb == "":
		return "a statement whose meaning depends on a /*! */ comment"
	case explainVerbs[s.Verb], s.engine == MySQL && s.Verb == "ANALYZE" && analyzesQuery[s.key(1)]:
		inner, runs := s.explains()
		if runs && !queryVerbs[inner] {
			return "ANALYZE of anything but a query"
		}
	case !queryVerbs[s.Verb] && !inspectVerbs[s.engine][s.Verb]:
		return fmt.Sprintf("%.40s", s.Verb)
	}
	into := false
	for i, t := range s.tokens {
		// MySQL ends a number where a keyword starts, so 1e0INTO holds one.
		into = into || strings.HasSuffix(t.key, "INTO")
		switch {
		case s.engine == MySQL && into && (t.key == "OUTFILE" || t.key == "DUMPFILE"):
			return "INTO " + t.key
		case s.engine == PostgreSQL && queryVerbs[s.Verb] && s.startsWithQuery(i) && s.writesAt(i):
			return t.key + " inside WITH"
		}
	}
	return ""
}

// startsWithQuery reports whether token i is the first inside the brackets of WITH name AS (…).
func (s Statement) startsWithQuery(i int) bool {
	return s.key(i-1) == "(" && (s.key(i-2) == "AS" || s.key(i-2) == "MATERIALIZED")
}

// explains returns the verb under an EXPLAIN, and whether that statement would be run.
func (s Statement) explains() (verb string, runs bool) {
	for i, t := range s.tokens {
		switch id := s.identifier(i); {
		case (id == "ANALYZE" || id == "ANALYSE") && s.key(i+1) != "FALSE" && s.key(i+1) != "OFF":
			runs = true
		case explained[t.key]:
			return s.verbAt(i), runs
		}
	}
	return "", runs
}
