package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/protocol"
)

type info struct {
	Count     int `json:"table_count"`
	Tables    []json.RawMessage
	Truncated bool
}

func (s *session) info(table string) (out info, text string) {
	s.t.Helper()
	text = string(s.MustCall("db_getinfo", map[string]string{"table": table}, &out))
	s.wantNoSecret(text)
	return out, text
}

func TestGetInfo(t *testing.T) {
	onEngines(t, "", func(t *testing.T, s *session) {
		s.exec(
			`CREATE TABLE orders (a int NOT NULL, b int NOT NULL, t_id int DEFAULT 1,
				PRIMARY KEY (b, a), FOREIGN KEY (t_id) REFERENCES t (id));
			CREATE UNIQUE INDEX by_t ON orders (t_id, a); CREATE VIEW v AS SELECT id FROM t;` + by(s.target,
				`COMMENT ON TABLE orders IS '订单'; COMMENT ON COLUMN orders.a IS 'first'; `+
					`CREATE SCHEMA hr; CREATE TABLE hr."Pay Slips" (x int)`,
				"ALTER TABLE orders COMMENT '订单', MODIFY a int NOT NULL COMMENT 'first';"+
					byFlavor("CREATE SEQUENCE q; CREATE TABLE `Pay Slips` (x int DEFAULT NEXTVAL(q))",
						"CREATE TABLE `Pay Slips` (x int)"),
				`CREATE TABLE "Pay Slips" (x int); CREATE VIEW broken AS SELECT * FROM gone`))
		_, all := s.info("")
		for _, want := range append([]string{
			`"primary_key":["b","a"]`,
			`"foreign_keys":[{"columns":["t_id"],"references":"t","referenced_columns":["id"]}]`,
			`{"name":"by_t","columns":["t_id","a"],"unique":true}`,
			`{"name":"v","kind":"view","columns":[{"name":"id"`, `"nullable":true,"default":"1"`,
		}, by(s.target, []string{
			`"comment":"订单"`,
			`{"name":"a","type":"integer","nullable":false,"comment":"first"}`,
			`hr.\"Pay Slips\"`,
		},
			[]string{`"comment":"订单"`, `"nullable":false,"comment":"first"`},
			[]string{`{"name":"broken","kind":"view"}`})...) {
			if !strings.Contains(all, want) {
				t.Errorf("%s is not in %s", want, all)
			}
		}
		for _, name := range []string{
			"orders", " ORDERS ", `"orders"`, "ord*", "pay slips", by(s.target, "public.t", "`t`", "main.t"),
		} {
			if got, text := s.info(name); got.Count != 1 || !strings.Contains(text, `"columns"`) {
				t.Errorf("%q gave %s", name, text)
			}
		}
		s.wantError("db_getinfo", `{"table":"order"}`, protocol.CodeToolFailed, "similar names: orders")
		s.wantError("db_getinfo", `{"table":"t'; DROP TABLE t; --("}`, protocol.CodeToolFailed, "no table or view")
	})
}

func TestGetInfoStaysSmall(t *testing.T) {
	onEngines(t, "", func(t *testing.T, s *session) {
		var ddl strings.Builder
		for i := range 2000 {
			fmt.Fprintf(&ddl, "CREATE TABLE ledger_%04d (id int, amount int)%s;",
				i, by(s.target, "", " ENGINE = MEMORY", ""))
		}
		s.exec("BEGIN;" + ddl.String() + "COMMIT")
		if got, text := s.info(""); got.Count != 2001 || !got.Truncated || len(got.Tables) < 100 || len(text) > 16<<10 {
			t.Errorf("%d of %d tables in %d bytes", len(got.Tables), got.Count, len(text))
		}
		if got, text := s.info("*_199*"); got.Count != 10 || strings.Count(text, `"amount"`) != 10 {
			t.Errorf("the search gave %s", text)
		}
	})
}
