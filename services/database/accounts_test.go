package main

import (
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/xagent-fleet/xagent/pkg/client"
	"github.com/xagent-fleet/xagent/pkg/protocol"
)

func TestEachUserHasTheirOwnAccount(t *testing.T) {
	onEngines(t, "", func(t *testing.T, admin *session) {
		reader := *admin.target
		reader.user, reader.password = "marked_"+admin.name, " marked p@ss:/ 密码"
		admin.exec(fmt.Sprintf(by(&reader, "CREATE USER %[1]s PASSWORD '%[2]s'",
			"CREATE USER %[1]s IDENTIFIED BY '%[2]s'", "")+
			"; GRANT SELECT ON t TO %[1]s; CREATE TABLE private (a int)", reader.user, reader.password))
		s := &session{&reader, admin.connector.Open(), admin.connector, t}
		for input, want := range map[[2]string]string{
			{reader.user, "marked wrong"}: "refused",
			{"marked_nobody", "x"}:        "refused",
			{reader.user, ""}:             "needs",
			{"", ""}:                      "needs",
		} {
			state := s.TryLogin("database_login",
				map[string]string{"resource_key": "db", "username": input[0], "password": input[1]})
			s.wantNoSecret(state.Message)
			if state.Status != protocol.AuthFailed ||
				!strings.Contains(state.Message, want) {
				t.Errorf("%q gave %s: %s", input, state.Status, state.Message)
			}
		}
		s.wantError("db_query", args{SQL: "SELECT 1"}, protocol.CodeNotAuthenticated)
		s.Login("database_login", reader.input())
		s.wantRow("SELECT count(*) FROM t", "", "[3]")
		s.wantError("db_execute_sql", args{SQL: "DELETE FROM t"}, protocol.CodeToolFailed, "denied")
		if got, text := s.info(""); got.Count != 1 {
			t.Errorf("the reader sees %s", text)
		}
		admin.execute("DELETE FROM private")

		admin.exec(fmt.Sprintf(by(&reader, "ALTER USER %s PASSWORD 'marked new'",
			"ALTER USER %s IDENTIFIED BY 'marked new'", ""), reader.user))
		admin.connector.Reconfigure(admin.config("max_rows: 7", "")) // which closes the pooled connections
		s.wantError("db_query", args{SQL: "SELECT 1"}, protocol.CodeNotAuthenticated, "refused")
		if got := s.Descriptor().Resources[0]; got.Status != protocol.StatusExpired {
			t.Errorf("the resource is %+v", got)
		}
		reader.password = "marked new"
		s.Login("database_login", reader.input())
		s.wantRow("SELECT 1", "", "[1]")
	}, pg, maria)
}

func TestReloadAndRestart(t *testing.T) {
	t.Parallel()
	first, second := newTarget(t, lite), newTarget(t, pg)
	c := startConnector(t, "database_connector: {}\n")
	card, err := c.Card(t.Context())
	must(t, err)
	if len(card.AuthFlows) != 0 || len(card.Tools) != 6 {
		t.Fatalf("without resources the Card is %+v", card)
	}
	for _, tool := range card.Tools {
		if want := map[string]string{"db_list": "resources"}[tool.ID]; tool.Listing != want {
			t.Errorf("the listing mark of %s is %q, want %q", tool.ID, tool.Listing, want)
		}
	}
	c.Reconfigure(first.config("", ""))
	s := &session{first, c.Open().Login("database_login", first.input()), c, t}
	got := string(s.MustCall("db_list", "{}", nil))
	if got != `{"resources":[{"resource_key":"db","label":"Sales","type":"sqlite","writable":true}]}` {
		t.Errorf("db_list gave %s", got)
	}
	if c.Reconfigure(first.config("", "")+"    - {id: x, type: oracle, host: marked}\n") ||
		!strings.Contains(c.Log(), "line 5: type must be") {
		t.Error("the broken line was not named")
	}
	s.execute("UPDATE t SET n = n")

	readOnly := strings.Replace(first.config("max_rows: 2", ""), "writable: true,", "", 1)
	c.Reconfigure(readOnly + fmt.Sprintf("    - {id: two, type: Postgres, host: '127.0.0.1:%d', database_name: %s}\n",
		second.port, second.name))
	s.wantError("db_execute_sql", args{SQL: "DELETE FROM t"}, protocol.CodeToolFailed, "read-only")
	if got := s.query("SELECT * FROM t"); len(got.Rows) != 2 {
		t.Errorf("the new cap gave %d rows", len(got.Rows))
	}
	s.Login("database_login", map[string]string{
		"resource_key": "two",
		"username":     second.user,
		"password":     second.password,
	})

	c.Restart()
	s.Channel = c.Reopen(s.ID, client.Host{})
	s.MustCall("db_query", `{"resource_key":"two","sql":"SELECT pg_backend_pid()"}`, nil)
	must(t, os.Remove(first.name))
	s.wantError("db_query", `{"resource_key":"db","sql":"SELECT 1"}`, protocol.CodeToolFailed, "missing")
	s.wantNoSecret(c.Log())
}

func TestManyCallersAcrossAReload(t *testing.T) {
	onEngines(t, "max_connections: 4", func(t *testing.T, s *session) {
		var callers errgroup.Group
		var reloaded atomic.Bool
		var writes atomic.Int64
		for caller := range 8 {
			callers.Go(func() error {
				for i := 0; i < 5 || !reloaded.Load() && i < 200; i++ {
					want := fmt.Sprint(caller*1000 + i)
					raw, err := s.Call(t.Context(), "db_query",
						args{SQL: "SELECT n * 0 + " + want + " FROM t WHERE id = 1"})
					if err != nil || !strings.Contains(string(raw), "[["+want+"]]") {
						return fmt.Errorf("wanted %s, got %s: %w", want, raw, err)
					}
					_, err = s.Call(t.Context(), "db_execute_sql", args{SQL: "UPDATE t SET n = n + 1 WHERE id = 1"})
					if err != nil {
						return err
					}
					writes.Add(1)
				}
				return nil
			})
		}
		s.connector.Reconfigure(s.config("max_connections: 2", ""))
		reloaded.Store(true)
		must(t, callers.Wait())
		if got := s.number("SELECT n - 10 FROM t WHERE id = 1"); got != int(writes.Load()) {
			t.Errorf("%d of %d writes took effect", got, writes.Load())
		}
	})
}

func TestTLS(t *testing.T) {
	t.Parallel()
	for _, engine := range []string{pg, maria} {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			d := newTarget(t, engine)
			ca := "tls_ca_file: " + by(d, pgServer.CAFile, mariaServer.CAFile, "")
			foreign := "tls_ca_file: " + by(d, mariaServer.CAFile, pgServer.CAFile, "")
			encrypted := by(d, "SELECT ssl::int FROM pg_stat_ssl WHERE pid = pg_backend_pid()",
				"SELECT variable_value <> '' FROM "+byFlavor("information_schema", "performance_schema")+
					".session_status WHERE variable_name = 'Ssl_cipher'", "")
			for extra, want := range map[string]string{
				"": "[1]", "tls_mode: disable": "[0]", "tls_mode: REQUIRED": "[1]",
				"tls_mode: verify-ca, " + ca: "[1]", "tls_server_name: localhost, " + ca: "[1]",
			} {
				d.connect("", extra).wantRow(encrypted, "", want)
			}
			for extra, want := range map[string]string{
				ca: "another host name", "tls_mode: verify-ca, " + foreign: "unknown authority",
				"tls_server_name: localhost, " + foreign: "unknown authority",
			} {
				state := startConnector(t, d.config("", extra)).Open().TryLogin("database_login", d.input())
				d.wantNoSecret(state.Message)
				if state.Status != protocol.AuthFailed ||
					!strings.Contains(state.Message, want) {
					t.Errorf("%s gave %s: %s", extra, state.Status, state.Message)
				}
			}
			pair := fmt.Sprintf("tls_cert_file: %s, tls_key_file: %s",
				by(d, pgServer.CertFile, mariaServer.CertFile, ""), by(d, pgServer.KeyFile, mariaServer.KeyFile, ""))
			if engine == maria {
				d.user = "marked_x509"
				d.exec(fmt.Sprintf("CREATE USER %[1]s IDENTIFIED BY '%[2]s' REQUIRE X509; GRANT SELECT ON t TO %[1]s",
					d.user, d.password))
			}
			d.connect("", pair).wantRow(by(d,
				"SELECT count(client_dn) FROM pg_stat_ssl WHERE pid = pg_backend_pid()", "SELECT 1", ""), "", "[1]")
		})
	}
}
