package sqltext

import (
	"slices"
	"strings"
)

var (
	// A read-only transaction lets these PostgreSQL functions through. Most also outlast a rollback.
	actingFunctions = set(`PG_TERMINATE_BACKEND PG_CANCEL_BACKEND PG_RELOAD_CONF PG_PROMOTE PG_SWITCH_WAL PG_NOTIFY
		PG_ROTATE_LOGFILE PG_ROTATE_LOGFILE_OLD PG_LOGFILE_ROTATE PG_LOG_BACKEND_MEMORY_CONTEXTS PG_LOG_STANDBY_SNAPSHOT
		PG_BACKUP_START PG_BACKUP_STOP PG_START_BACKUP PG_STOP_BACKUP PG_WAL_REPLAY_PAUSE PG_WAL_REPLAY_RESUME
		PG_CREATE_RESTORE_POINT PG_CREATE_PHYSICAL_REPLICATION_SLOT PG_CREATE_LOGICAL_REPLICATION_SLOT
		PG_DROP_REPLICATION_SLOT PG_COPY_PHYSICAL_REPLICATION_SLOT PG_COPY_LOGICAL_REPLICATION_SLOT
		PG_REPLICATION_SLOT_ADVANCE PG_SYNC_REPLICATION_SLOTS PG_LOGICAL_EMIT_MESSAGE
		PG_LOGICAL_SLOT_GET_CHANGES PG_LOGICAL_SLOT_GET_BINARY_CHANGES
		PG_REPLICATION_ORIGIN_CREATE PG_REPLICATION_ORIGIN_DROP PG_REPLICATION_ORIGIN_ADVANCE
		PG_IMPORT_SYSTEM_COLLATIONS PG_STAT_STATEMENTS_RESET PG_TRUNCATE_VISIBILITY_MAP
		PG_FILE_WRITE PG_FILE_RENAME PG_FILE_UNLINK HEAP_FORCE_KILL HEAP_FORCE_FREEZE
		AUTOPREWARM_DUMP_NOW AUTOPREWARM_START_WORKER
		BRIN_SUMMARIZE_NEW_VALUES BRIN_SUMMARIZE_RANGE BRIN_DESUMMARIZE_RANGE GIN_CLEAN_PENDING_LIST
		LO_EXPORT LO_IMPORT LO_CREATE LO_CREAT LO_UNLINK LO_PUT LO_FROM_BYTEA LO_TRUNCATE LO_TRUNCATE64 LOWRITE`)

	// These run a statement or a command that they are given as text, which no check of ours has read.
	textFunctions = [...]map[string]bool{
		PostgreSQL: set(`QUERY_TO_XML QUERY_TO_XMLSCHEMA QUERY_TO_XML_AND_XMLSCHEMA CURSOR_TO_XML CURSOR_TO_XMLSCHEMA
			TS_STAT TS_REWRITE CROSSTAB CROSSTAB2 CROSSTAB3 CROSSTAB4 CONNECTBY XPATH_TABLE PG_BACKGROUND_LAUNCH
			DBLINK DBLINK_EXEC DBLINK_OPEN DBLINK_SEND_QUERY`),
		MySQL: set(`SPIDER_DIRECT_SQL SPIDER_BG_DIRECT_SQL SPIDER_COPY_TABLES MROONGA_COMMAND EXECUTE_PREPARED_STMT
			SYS_EXEC SYS_EVAL`),
		SQLite: set("EVAL SHA3_QUERY"),
	}

	// After these words, name(…) is a table with a list of its columns.
	beforeColumnList = set("WITH RECURSIVE AS")
	// As a table in FROM, these forms get a name that the statement does not spell.
	renamedCalls = []string{"CAST", "TREAT", "TRIM", "COLLATION"}
)

// surelyWhole is a length at which PostgreSQL cuts no name. Longer names may differ and yet mean one table.
const surelyWhole = 48

func (s Statement) runsText(function string) bool { return textFunctions[s.engine][function] }

// refusedCall returns the first function that the statement calls and a read may not, in upper case.
func (s Statement) refusedCall() string {
	var scalars map[string]bool
	for i := range s.tokens {
		function := s.identifier(i)
		if !s.runsText(function) && !s.acts(function) {
			continue
		}
		if s.key(i+1) == "(" {
			// With three arguments, ts_rewrite takes no query.
			if beforeColumnList[s.key(i-1)] && s.key(i-2) != "." || function == "TS_REWRITE" && s.commas(i+1) == 2 {
				continue
			}
			return function
		}
		// PostgreSQL reads (x).f as f(x), and t.f too if t is the result of a function.
		if s.engine != PostgreSQL || i < 2 || s.key(i-1) != "." {
			continue
		}
		if scalars == nil {
			scalars = s.possibleScalars()
		}
		if s.tokens[i-2].kind == symbol || s.key(i-3) == "." || s.key(i-3) == "$" ||
			scalars[""] || scalars[s.identifier(i-2)] || len(s.identifier(i-2)) > surelyWhole {
			return function
		}
	}
	return ""
}

func (s Statement) acts(function string) bool {
	inFamily := strings.HasPrefix(function, "PG_STAT_RESET") || strings.HasPrefix(function, "DBLINK_")
	return s.engine == PostgreSQL && (actingFunctions[function] || inFamily)
}

// possibleScalars has the names that may stand for the result of a function in FROM, and "" if any name may.
func (s Statement) possibleScalars() map[string]bool {
	names := map[string]bool{}
	for i, t := range s.tokens {
		alias := s.key(i-1) == ")" || s.key(i-1) == "AS" && s.key(i-2) == ")"
		if t.kind != literal && (alias || s.key(i+1) == "(") {
			names[s.identifier(i)] = true
		}
		if slices.Contains(renamedCalls, t.key) || alias && len(s.identifier(i)) > surelyWhole {
			names[""] = true
		}
	}
	return names
}

// commas counts those that stand directly in the bracket at open. It gives up on a long call.
func (s Statement) commas(open int) int {
	const maxTokens = 1000
	count, depth := 0, 0
	for i := open; i < min(len(s.tokens), open+maxTokens); i++ {
		switch s.key(i) {
		case "(", "[":
			depth++
		case ")", "]":
			depth--
		case ",":
			if depth == 1 {
				count++
			}
		}
		if depth == 0 {
			return count
		}
	}
	return 0
}
