package sqltext

import (
	"fmt"
	"strings"
)

var (
	inspectVerbs = [...]map[string]bool{PostgreSQL: set("SHOW"), MySQL: set("SHOW HELP CHECKSUM"), SQLite: set("PRAGMA")}
	explainVerbs = set("EXPLAIN DESCRIBE DESC")
	explained    = set("SELECT WITH VALUES TABLE INSERT UPDATE DELETE MERGE REPLACE CREATE REFRESH EXECUTE DECLARE")

	// A read-only transaction lets these PostgreSQL functions through. Most also outlast a rollback.
	actingFunctions = set(`PG_TERMINATE_BACKEND PG_CANCEL_BACKEND PG_RELOAD_CONF PG_ROTATE_LOGFILE PG_PROMOTE PG_SWITCH_WAL
		PG_BACKUP_START PG_BACKUP_STOP PG_START_BACKUP PG_STOP_BACKUP PG_WAL_REPLAY_PAUSE PG_WAL_REPLAY_RESUME PG_NOTIFY
		PG_CREATE_RESTORE_POINT PG_CREATE_PHYSICAL_REPLICATION_SLOT PG_CREATE_LOGICAL_REPLICATION_SLOT PG_DROP_REPLICATION_SLOT
		PG_COPY_PHYSICAL_REPLICATION_SLOT PG_COPY_LOGICAL_REPLICATION_SLOT PG_REPLICATION_SLOT_ADVANCE PG_LOGICAL_EMIT_MESSAGE
		PG_LOGICAL_SLOT_GET_CHANGES PG_LOGICAL_SLOT_GET_BINARY_CHANGES PG_REPLICATION_ORIGIN_CREATE PG_REPLICATION_ORIGIN_DROP
		PG_REPLICATION_ORIGIN_ADVANCE PG_IMPORT_SYSTEM_COLLATIONS PG_STAT_STATEMENTS_RESET PG_TRUNCATE_VISIBILITY_MAP
		PG_FILE_WRITE PG_FILE_RENAME PG_FILE_UNLINK HEAP_FORCE_KILL HEAP_FORCE_FREEZE
		BRIN_SUMMARIZE_NEW_VALUES BRIN_SUMMARIZE_RANGE BRIN_DESUMMARIZE_RANGE GIN_CLEAN_PENDING_LIST
		LO_EXPORT LO_IMPORT LO_CREATE LO_CREAT LO_UNLINK LO_PUT LO_FROM_BYTEA LO_TRUNCATE LO_TRUNCATE64 LOWRITE
		DBLINK DBLINK_EXEC DBLINK_OPEN DBLINK_SEND_QUERY`)
)

// CheckRead says why the statement may not run as a read, or returns nil.
func (s Statement) CheckRead() error {
	if what := s.writes(); what != "" {
		return fmt.Errorf("this tool is read-only, and %s is not a read; nothing was run. Use db_execute_sql for changes", what)
	}
	return nil
}

func (s Statement) writes() string {
	switch {
	case s.Verb == "":
		return "a statement that does not start with a plain keyword, or whose meaning depends on a /*! */ comment,"
	case explainVerbs[s.Verb], s.Verb == "ANALYZE" && s.engine == MySQL && strings.Contains(" SELECT WITH FORMAT ( ", " "+s.key(1)+" "):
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
		case s.engine != PostgreSQL:
		case s.key(i+1) == "(" && (actingFunctions[s.identifier(i)] || strings.HasPrefix(s.identifier(i), "PG_STAT_RESET")):
			return fmt.Sprintf("%.60s()", strings.ToLower(s.identifier(i)))
		case queryVerbs[s.Verb] && s.key(i-1) == "(" && (s.key(i-2) == "AS" || s.key(i-2) == "MATERIALIZED") && s.writesAt(i):
			return t.key + " inside WITH"
		}
	}
	return ""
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
