package main

import (
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/protocol"
)

func TestAReadCannotRunSQLText(t *testing.T) {
	onEngines(t, "", func(t *testing.T, s *session) {
		s.exec(`CREATE EXTENSION tablefunc; CREATE EXTENSION dblink; CREATE EXTENSION xml2;
			CREATE TABLE crosstab (ts_stat int, query_to_xml int); INSERT INTO crosstab VALUES (1, 2)`)
		const text = "$q$select 'a'::tsvector$q$"
		for _, sql := range []string{
			"select query_to_xml($q$select pg_cancel_backend(0)$q$,true,true,'')",
			"SELECT pg_catalog.Query_To_XMLSchema /**/ (§, true, true, '')",
			`SELECT "query_to_xml_and_xmlschema"(query => §, nulls => true, tableforest => true, targetns => '')`,
			`SELECT U&"\0071uery_to_xml"(§, true, true, '')`,
			`SELECT u&"ts!+00005Fstat" UESCAPE '!' (§)`,
			`SELECT U&"ts*005Fstat" /**/ uescape E'\052' (§)`,
			"SELECT U&\"ts!005Fstat\" UESCAPE ''\n'!' (§)",
			`SELECT U&"pg_cancel_backen\0064"(0)`,
			"SELECT * FROM ts_stat(§)",
			"SELECT (§::text).ts_stat",
			"SELECT (0).pg_cancel_backend",
			"SELECT q.ts_stat FROM lower(§) q",
			"SELECT q.ts_stat FROM lower(§) AS q(a)",
			"SELECT lower.ts_stat FROM pg_catalog.lower(§)",
			"SELECT btrim.ts_stat FROM trim(§)",
			"SELECT text.ts_stat FROM CAST(§ AS text)",
			"SELECT (ARRAY[§])[1].ts_stat",
			"SELECT ts_rewrite('a'::tsquery, (ARRAY[$q$select 'a'::tsquery, 'b'::tsquery$q$, ''])[1])",
			"SELECT * FROM crosstab($q$select 1, 2, 3$q$) AS c(a int, b int)",
			"SELECT * FROM public.crosstab2($q$select 'a', 'b', 'c'$q$)",
			"SELECT * FROM connectby('t', 'id', 'n', '1', 0) AS c(a int, b int, l int)",
			"SELECT * FROM xpath_table('id', 's', 't', '/a', 'false') AS x(id int, a text)",
			"SELECT dblink_get_connections()",
			"EXPLAIN ANALYZE SELECT ts_stat(§)",
		} {
			sql = strings.ReplaceAll(sql, "§", text)
			s.wantError("db_query", args{SQL: sql}, protocol.CodeInvalidArguments, "read-only", "()")
			s.wantError("db_export", args{SQL: sql}, protocol.CodeInvalidArguments, "read-only", "()")
			s.execute(sql) // proves that the server takes this spelling
		}
		for _, sql := range []string{
			"SELECT 'query_to_xml(' AS ts_stat -- ts_stat(",
			"SELECT c.ts_stat, max(c.query_to_xml) FROM public.crosstab c GROUP BY 1",
			"WITH crosstab(a) AS (SELECT 1) SELECT * FROM crosstab",
			"SELECT ts_rewrite('a & b'::tsquery, 'a'::tsquery, 'c'::tsquery)",
			"SELECT table_to_xml('t', true, true, ''), xmlelement(name a), to_tsvector('a')",
			`SELECT U&'d\0061t' AS U&"\0061", n & 2 FROM t u`,
		} {
			if len(s.query(sql).Rows) == 0 {
				t.Errorf("%s gave no rows", sql)
			}
		}
	}, pg)
}

func TestAReadCannotRunSQLTextOnMySQL(t *testing.T) {
	onEngines(t, "", func(_ *testing.T, s *session) {
		for _, sql := range []string{
			"EXECUTE IMMEDIATE 'DELETE FROM t'", "PREPARE p FROM 'DELETE FROM t'",
			"CALL sys.execute_prepared_stmt('DELETE FROM t')", "SELECT `spider_direct_sql`('DELETE FROM t', '', '')",
		} {
			s.wantError("db_query", args{SQL: sql}, protocol.CodeInvalidArguments, "read-only")
		}
	}, maria)
}

func TestAMistypedQueryIsASyntaxError(t *testing.T) {
	onEngines(t, "", func(t *testing.T, s *session) {
		for _, sql := range []string{
			"selec 1", "(selct 1)", "FROM t", `\dt`, ".tables", "'a'", "查询 t", "updat t set n = 0",
			"EXPLAIN ANALYZE selec 1",
			by(s.target, "PRAGMA table_info(t)", "PRAGMA table_info(t)", "SHOW TABLES"),
		} {
			for _, toolID := range []string{"db_query", "db_export"} {
				_, err := s.Call(t.Context(), toolID, args{SQL: sql})
				if err == nil || !strings.Contains(err.Error(), "syntax error") ||
					strings.Contains(err.Error(), "db_execute_sql") {
					t.Errorf("%s gave %v", sql, err)
				}
			}
		}
		s.wantError("db_query", args{SQL: "update t set n = 0"}, protocol.CodeInvalidArguments, "db_execute_sql")
	})
}
