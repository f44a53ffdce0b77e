package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/protocol"
)

func TestValuesAreExact(t *testing.T) {
	onEngines(t, "", func(t *testing.T, s *session) {
		s.exec("CREATE TABLE times (at " + by(s.target, "timestamp", "datetime", "DATETIME") +
			", day date); INSERT INTO times VALUES ('2025-01-15 09:00:00', '2025-01-15')")
		s.wantRow("SELECT at, day FROM times", "", `["2025-01-15 09:00:00","2025-01-15"]`)
		s.wantRow("SELECT 9007199254740993, -9007199254740993, 9007199254740991, 0",
			"", `["9007199254740993","-9007199254740993",9007199254740991,0]`)
		s.wantRow("SELECT 'abc', NULL, '', '你好😀', '<\"\n'", "", `["abc",null,"","你好😀","<\"\n"]`)
		for _, c := range by(s.target, [][2]string{
			{`SELECT '{"n": 9007199254740993}'::jsonb, 'null'::json`, `["{\"n\": 9007199254740993}","null"]`},
			{`SELECT 12345678901234567890.123456789, 1.10, 0.1::float8 + 0.2, ` +
				`'NaN'::float8, '-Infinity'::float4, 1e300::float8`,
				`["12345678901234567890.123456789","1.10",0.30000000000000004,"NaN","-Infinity",1e+300]`},
			{`SELECT 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid, ` +
				`'\x00ff'::bytea, true, 'infinity'::date, '1 day'::interval`,
				`["a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11","\\x00ff",true,"infinity","1 day"]`},
			{`SELECT '2025-01-15 09:00:00.123456+02'::timestamptz`, `["2025-01-15 07:00:00.123456+00"]`},
			{`SELECT ARRAY[[1,2],[NULL,9007199254740993]], ARRAY['a,b', 'NULL', ` +
				`NULL, 'q"\', ''], '{}'::int[], '[0:1]={1,2}'::int[], ARRAY[true]`,
				`[[[1,2],[null,"9007199254740993"]],["a,b","NULL",null,"q\"\\",""],[],"[0:1]={1,2}",[true]]`},
		}, [][2]string{
			{`SELECT JSON_OBJECT('n', 9007199254740993)`, `["{\"n\": 9007199254740993}"]`},
			{`SELECT 18446744073709551615, 12345678901234567890.123456789, 1.10, 0.1e0 + 0.2e0`,
				`["18446744073709551615","12345678901234567890.123456789","1.10",0.30000000000000004]`},
			{`SELECT X'00ff', CAST('-838:59:59' AS TIME)`, `["\\x00ff","-838:59:59"]`},
			byFlavor([2]string{
				`SELECT CAST('0000-00-00' AS DATE), CAST('a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11' AS UUID)`,
				`["0000-00-00","a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"]`,
			},
				[2]string{`SELECT CAST('[1]' AS JSON)`, `["[1]"]`}),
		}, [][2]string{
			{`SELECT json_object('n', 9007199254740993)`, `["{\"n\":9007199254740993}"]`},
			{`SELECT 0.1 + 0.2, 1e999, 1234567.5, x'00ff', x'', CAST(x'ff41' AS TEXT), 'a' || char(0) || 'b'`,
				`[0.30000000000000004,"+Inf",1234567.5,"\\x00ff","\\x","\\xff41","a\u0000b"]`},
		}) {
			s.wantRow(c[0], "", c[1])
		}
		if got := fmt.Sprintf("%s", s.query("SELECT 1 AS id, 2 AS id").Rows); got != "[[1,2]]" {
			t.Errorf("duplicate names gave %s", got)
		}
		want := by(s.target, "[{id int4} {id varchar}]", "[{id int} {id varchar}]", "[{id int} {id varchar(100)}]")
		got := s.query("SELECT id, s AS id FROM t WHERE id < 0")
		if fmt.Sprint(got.Columns) != want || got.Rows == nil {
			t.Errorf("an empty result is %+v", got)
		}
	})
}

func TestTypesOfOneEngine(t *testing.T) {
	onEngines(t, "", func(t *testing.T, s *session) {
		if s.engine == maria {
			s.exec("CREATE TABLE m (flag bool, bits bit(10), f float, " +
				"z int(5) zerofill, at datetime(3), u bigint unsigned); " +
				"INSERT INTO m VALUES (7, b'1000000001', 1.1, 42, '2025-01-15 09:00:00.120', 18446744073709551615)")
			const want = `[7,513,1.1,42,"2025-01-15 09:00:00.120","18446744073709551615"]`
			s.wantRow("SELECT * FROM m", "", want)
			s.wantRow("SELECT * FROM m WHERE u = ?", "[18446744073709551615]", want)
			return
		}
		s.exec("CREATE TYPE mood AS ENUM ('ok')")
		got := s.query("SELECT 'ok'::mood AS m, point(1, 2) AS p, ARRAY[1] AS a").Columns
		if fmt.Sprint(got) != "[{m mood} {p point} {a int4[]}]" {
			t.Errorf("the types are %v", got)
		}
	}, pg, maria)
}

func TestParams(t *testing.T) {
	onEngines(t, "", func(_ *testing.T, s *session) {
		s.wantRow(by(s.target, "SELECT $1::bigint, $2::text, $3::text, $4::text, $5::int",
			"SELECT ?, ?, ?, ?, ?", "SELECT ?, ?, ?, ?, ?"),
			`[9007199254740993, "'; DROP TABLE t; --", "", null, 7]`,
			`["9007199254740993","'; DROP TABLE t; --","",null,7]`)
		s.wantRow(by(s.target, "SELECT s FROM t WHERE n > $1::numeric AND $2 ORDER BY n LIMIT $3",
			"SELECT s FROM t WHERE n > ? AND ? ORDER BY n LIMIT ?",
			"SELECT s FROM t WHERE n > ? AND ? ORDER BY n LIMIT ?"), `[10.5, true, 1]`, `["b"]`)
		s.wantError("db_query",
			args{SQL: by(s.target, "SELECT $1::int", "SELECT ?", "SELECT ?"), Params: []byte("[1,2]")}, "", "2")
		if s.engine == pg {
			s.wantRow("SELECT count(*), $2::jsonb, $3::varchar[], $4::numeric FROM t WHERE id = ANY($1)",
				`[[1,3], [1,{"a":2}], ["a\"\\,", null], 0.1000000000000000000001]`,
				`[2,"[1, {\"a\": 2}]",["a\"\\,",null],"0.1000000000000000000001"]`)
		}
	})
}

func TestErrorsKeepMessageCodeAndPosition(t *testing.T) {
	onEngines(t, "", func(_ *testing.T, s *session) {
		s.wantError("db_query", args{SQL: "SELECT 'é', nope FROM t"}, protocol.CodeToolFailed,
			"nope", by(s.target, "SQLSTATE 42703, position 13", "error 1054, SQLSTATE 42S22", "code 1, position 13"))
		s.wantError("db_query", args{SQL: "SELECT * FROM nope"}, protocol.CodeToolFailed, "nope")
		s.wantError("db_execute_sql", args{SQL: "INSERT INTO t VALUES (4, 1, 'd'), (1, 1, 'e')"},
			protocol.CodeToolFailed, by(s.target, "23505", "1062", "1555"))
		// An error that follows rows is not lost.
		s.wantError("db_query", args{
			SQL: by(s.target, "SELECT 1 / (3 - id) FROM t", "SELECT 9223372036854775805 + id FROM t",
				"SELECT abs(-9223372036854775805 - id) FROM t"),
		}, protocol.CodeToolFailed)
		for _, empty := range []string{"", " ;", "-- nothing"} {
			s.wantError("db_query", args{SQL: empty}, protocol.CodeInvalidArguments, "no statement")
		}
		if s.engine == pg {
			s.wantError("db_query", args{SQL: "SELECT repeat('x', 3000000 + id)::int FROM t"},
				protocol.CodeToolFailed, "22P02")
			s.wantError("db_execute_sql", args{SQL: "COPY t FROM STDIN"}, protocol.CodeInvalidArguments, "STDIN")
		}
		s.wantUnchanged()
		s.wantRow("SELECT count(*) FROM t", "", "[3]")
	})
}

func TestCaps(t *testing.T) {
	onEngines(t, "max_rows: 100\n  max_result_bytes: 20000", func(t *testing.T, s *session) {
		for _, c := range []struct {
			sql       string
			rows      int
			truncated bool
		}{
			{"/* r */ WITH x AS (SELECT i FROM " + s.series(5000) + ") SELECT * FROM x", 100, true},
			{"SELECT i FROM " + s.series(100), 100, false},
			{"SELECT i FROM " + s.series(101), 100, true},
			{"SELECT i FROM " + s.series(2_000_000_000), 100, true},
			{"SELECT i FROM " + s.series(5000) + by(s.target, " LIMIT 10*300",
				byFlavor(" FETCH FIRST 3000 ROWS ONLY", " LIMIT 3000"), " LIMIT 10*300"), 100, true},
			{"SELECT " + s.repeated(6000) + " FROM " + s.series(10), 3, true},
			{"SELECT CASE WHEN id < 3 THEN s ELSE " + s.repeated(3_000_000) + " END FROM t", 2, true},
			{"SELECT * FROM t", 3, false},
		} {
			if got := s.query(c.sql); len(got.Rows) != c.rows || got.Truncated != c.truncated {
				t.Errorf("%s: %d rows, truncated %v", c.sql, len(got.Rows), got.Truncated)
			}
		}
		// A cap on what is shown does not cut a write short.
		got := s.execute("INSERT INTO t SELECT i + 10, 0, 'x' FROM " + s.series(300) + s.returning("id"))
		cut := len(got.Rows) == 100 && got.Truncated
		if cut != (s.returning("id") != "") || got.Affected != 300 || s.number("SELECT count(*) FROM t") != 303 {
			t.Errorf("%d rows, truncated %v, %d affected", len(got.Rows), got.Truncated, got.Affected)
		}
	})
}

func TestTheLargestResultFitsAPacket(t *testing.T) {
	onEngines(t, "max_result_bytes: 100000000", func(t *testing.T, s *session) {
		// Each character takes six bytes as JSON.
		raw := s.MustCall("db_query",
			args{SQL: "SELECT replace(hex(zeroblob(20000)), '0', char(1)) FROM " + s.series(50)}, nil)
		if len(raw) < 3<<20 || !strings.HasSuffix(string(raw), `"truncated":true}`) {
			t.Errorf("the result has %d bytes", len(raw))
		}
	}, lite)
}

func TestExport(t *testing.T) {
	onEngines(t, "max_rows: 2\n  max_file_bytes: 1000000", func(t *testing.T, s *session) {
		export := func(sql string) string {
			var out struct{ Files []protocol.File }
			s.MustCall("db_export", args{SQL: sql}, &out)
			file, data, err := s.connector.Download(t.Context(), out.Files[0], 1<<20)
			must(t, err)
			if !strings.HasSuffix(file.Name, ".csv") || !strings.HasPrefix(file.MIMEType, "text/csv") {
				t.Errorf("the file is %+v", file)
			}
			return string(data)
		}
		for sql, want := range map[string]string{
			`SELECT '=1+1' AS "=h", ' @x' AS b, '-2' AS c, -2 AS d, -1.5 AS e, 'a,"b"' AS f, ` +
				`'' AS g, NULL AS h, 9007199254740993 AS i`: "'=h,b,c,d,e,f,g,h,i\r\n" +
				`'=1+1,' @x,'-2,-2,-1.5,"a,""b""","",,9007199254740993` + "\r\n",
			"SELECT '你好' AS a, 'x;=1' AS b": "\ufeffa,b\r\n你好,\"x;=1\"\r\n",
			"SELECT id FROM t WHERE id < 0": "id\r\n",
			"SELECT NULL AS a":              "a\r\n\"\"\r\n",
		} {
			if got := export(sql); got != want {
				t.Errorf("%s\n got %q\nwant %q", sql, got, want)
			}
		}
		if got := strings.Count(export("SELECT i FROM "+s.series(50_000)), "\n"); got != 50_001 {
			t.Errorf("the export has %d lines", got)
		}
		s.wantError("db_export", args{SQL: "SELECT i FROM " + s.series(2_000_000_000)}, "", "max_file_bytes")
		s.wantError("db_export", args{SQL: "DELETE FROM t"}, protocol.CodeInvalidArguments, "read-only")
		s.wantUnchanged()
	})
}
