package main

import (
	"database/sql"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"
	"golang.org/x/sync/errgroup"
	_ "modernc.org/sqlite"

	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/pkg/leaktest"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/database/internal/api"
	"github.com/xagent-fleet/xagent/testbed/mariadb"
	"github.com/xagent-fleet/xagent/testbed/mysql"
	"github.com/xagent-fleet/xagent/testbed/postgres"
)

const (
	pg    = "postgresql"
	maria = "mariadb"
	lite  = "sqlite"
)

// onMySQL puts MySQL in the place of MariaDB: the engine maria is then a MySQL server.
var onMySQL = flag.Bool("mysql", false, "test on the MySQL server that $MYSQLD names, in place of MariaDB")

var (
	pgServer    *postgres.Server
	mariaServer mysqlServer
)

// mysqlServer is what the tests use of MariaDB or of MySQL.
type mysqlServer struct {
	Port                      int
	User, Password            string
	CAFile, CertFile, KeyFile string
	NewDatabase               func(testing.TB) string
	DSN                       func(database string) string
	Stop                      func()
}

func startMySQLServer() (mysqlServer, error) {
	if *onMySQL {
		s, err := mysql.Start()
		if err != nil {
			return mysqlServer{}, err
		}
		return mysqlServer{
			s.Port, mysql.User, mysql.Password, s.CAFile, s.CertFile, s.KeyFile, s.NewDatabase, s.DSN, s.Stop,
		}, nil
	}
	s, err := mariadb.StartTLS()
	if err != nil {
		return mysqlServer{}, err
	}
	return mysqlServer{
		s.Port, mariadb.User, mariadb.Password, s.CAFile, s.CertFile, s.KeyFile, s.NewDatabase, s.DSN, s.Stop,
	}, nil
}

// byFlavor picks the value for the server that stands for the engine maria.
func byFlavor[T any](forMariaDB, forMySQL T) T {
	if *onMySQL {
		return forMySQL
	}
	return forMariaDB
}

func TestMain(m *testing.M) {
	flag.Parse()
	time.Local = time.FixedZone("New York", -5*60*60) // a driver that parsed times would shift them
	var starts errgroup.Group
	starts.Go(func() (err error) { pgServer, err = postgres.StartTLS(); return err })
	starts.Go(func() (err error) { mariaServer, err = startMySQLServer(); return err })
	if err := starts.Wait(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	leaktest.Main(m, pgServer.Stop, mariaServer.Stop)
}

// target is a fresh database with a table t of three rows, and a connection of the test's own to it.
type target struct {
	t                            testing.TB
	engine, name, user, password string
	port                         int
	admin                        *sql.DB
}

func newTarget(t testing.TB, engine string) *target {
	t.Helper()
	d := &target{t: t, engine: engine}
	var err error
	switch engine {
	case pg:
		d.name, d.port, d.user, d.password = pgServer.NewDatabase(t), pgServer.Port, postgres.User, postgres.Password
		d.admin, err = sql.Open("pgx", pgServer.URL(d.name))
	case maria:
		d.name, d.port = mariaServer.NewDatabase(t), mariaServer.Port
		d.user, d.password = mariaServer.User, mariaServer.Password
		d.admin, err = sql.Open("mysql", mariaServer.DSN(d.name))
	default:
		d.name = filepath.Join(t.TempDir(), "marked file.db")
		d.admin, err = sql.Open("sqlite", d.name+"?_pragma=busy_timeout(60000)&_pragma=synchronous(0)")
	}
	must(t, err)
	t.Cleanup(func() { _ = d.admin.Close() })
	d.exec("CREATE TABLE t (id int PRIMARY KEY, n int, s varchar(100)); " +
		"INSERT INTO t VALUES (1, 10, 'a'), (2, 20, 'b'), (3, 30, 'c')")
	return d
}

func (d *target) exec(statements string) {
	d.t.Helper()
	_, err := d.admin.Exec(statements)
	must(d.t, err)
}

func (d *target) number(query string) (n int) {
	d.t.Helper()
	must(d.t, d.admin.QueryRow(query).Scan(&n))
	return n
}

func (d *target) wantUnchanged() {
	d.t.Helper()
	if got := d.number("SELECT count(*) * 1000 + sum(n) FROM t"); got != 3060 {
		d.t.Fatalf("the table changed: %d", got)
	}
}

// config has the target as the resource "db". Settings go in the section, and extra in the resource.
func (d *target) config(settings, extra string) string {
	where := fmt.Sprintf("host: 127.0.0.1, port: %d, database_name: %s", d.port, d.name)
	if d.engine == lite {
		where = fmt.Sprintf("path: %q, writable: true", d.name)
	}
	return fmt.Sprintf("database_connector:\n  %s\n  databases:\n"+
		"    - {id: db, display_name: Sales, type: %s, %s, %s}\n", settings, d.engine, where, extra)
}

func (d *target) input() map[string]string {
	if d.engine == lite {
		return map[string]string{"resource_key": "db"}
	}
	return map[string]string{"resource_key": "db", "username": d.user, "password": d.password}
}

// session is a user who is logged in to a target through a connector.
type session struct {
	*target
	*connectortest.Channel
	connector *connectortest.Connector
	t         testing.TB
}

func startConnector(t testing.TB, config string) *connectortest.Connector {
	t.Helper()
	return connectortest.Start(t, api.Definition(version, skill), config)
}

// ownAddress is where the connector's log says that it listens.
var ownAddress = regexp.MustCompile(`"addr":"[^"]*"`)

func (d *target) connect(settings, extra string) *session {
	d.t.Helper()
	c := startConnector(d.t, d.config(settings, extra))
	d.t.Cleanup(func() { d.wantNoSecret(ownAddress.ReplaceAllString(c.Log(), "")) })
	return &session{d, c.Open().Login("database_login", d.input()), c, d.t}
}

func (d *target) wantNoSecret(text string) {
	d.t.Helper()
	secrets := []string{"marked", d.name}
	if d.engine != lite {
		secrets = []string{
			"marked", "127.0.0.1", d.password, `"` + d.user + `"`, "'" + d.user + "'", d.user + "@",
			":" + strconv.Itoa(d.port),
		}
	}
	for _, s := range secrets {
		if strings.Contains(text, s) {
			d.t.Errorf("%q is in: %.600s", s, text)
		}
	}
}

func onEngines(t *testing.T, settings string, test func(*testing.T, *session), engines ...string) {
	t.Parallel()
	if engines == nil {
		engines = []string{pg, maria, lite}
	}
	for _, engine := range engines {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			test(t, newTarget(t, engine).connect(settings, ""))
		})
	}
}

// by picks the value for the target's engine.
func by[T any](d *target, onPG, onMaria, onLite T) T {
	return map[string]T{pg: onPG, maria: onMaria, lite: onLite}[d.engine]
}

// series is a subquery with n rows in a column i.
func (d *target) series(n int) string {
	if d.engine == maria && *onMySQL { // MySQL would store a derived table whole, unless it is a plain join
		return fmt.Sprintf("(SELECT a.i + 1000 * (b.i + 1000 * c.i) + 1 AS i FROM %s a, %s b, %s c "+
			"WHERE a.i + 1000 * (b.i + 1000 * c.i) < %d) g", upTo(min(n, 1000)), upTo(min(n/1000+1, 1000)),
			upTo(min(n/1_000_000+1, 1000)), n)
	}
	return fmt.Sprintf(by(d, "(SELECT generate_series(1, %d) AS i) g", "(SELECT seq AS i FROM seq_1_to_%d) g",
		"(WITH RECURSIVE r(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM r WHERE i < %d) SELECT i FROM r) g"), n)
}

// upTo is a subquery with the numbers from 0 to n - 1.
func upTo(n int) string {
	return fmt.Sprintf("(WITH RECURSIVE r(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM r WHERE i < %d) SELECT i FROM r)",
		n-1)
}

// returning is a RETURNING clause, which MySQL does not have.
func (d *target) returning(columns string) string {
	if d.engine == maria && *onMySQL {
		return ""
	}
	return " RETURNING " + columns
}

// repeated is an expression for a text of n bytes.
func (d *target) repeated(n int) string {
	return fmt.Sprintf(by(d, "repeat('x', %d)", "repeat('x', %d)", "hex(zeroblob(%d / 2))"), n)
}

type args struct {
	SQL         string          `json:"sql"`
	Params      json.RawMessage `json:"params,omitempty"`
	MaxAffected *int            `json:"max_affected_rows,omitempty"`
}

type result struct {
	Columns   []struct{ Name, Type string }
	Rows      []json.RawMessage
	Truncated bool
	Affected  int `json:"rows_affected"`
}

func (s *session) run(toolID string, a args) (out result) {
	s.t.Helper()
	raw, err := s.Call(s.t.Context(), toolID, a)
	if err != nil {
		s.t.Fatalf("%.200s: %s: %v", a.SQL, protocol.CodeOf(err), err)
	}
	must(s.t, json.Unmarshal(raw, &out))
	return out
}

func (s *session) query(sql string) result {
	s.t.Helper()
	return s.run("db_query", args{SQL: sql})
}

func (s *session) execute(sql string) result {
	s.t.Helper()
	return s.run("db_execute_sql", args{SQL: sql})
}

func (s *session) wantRow(sql, params, want string) {
	s.t.Helper()
	got := s.run("db_query", args{SQL: sql, Params: json.RawMessage(params)}).Rows
	if len(got) != 1 || string(got[0]) != want {
		s.t.Errorf("%s\n got %s\nwant %s", sql, got, want)
	}
}

// wantError checks the code unless it is empty, and that the message has the parts and no secret.
func (s *session) wantError(toolID string, a any, code protocol.Code, parts ...string) {
	s.t.Helper()
	raw, err := s.Call(s.t.Context(), toolID, a)
	if err == nil {
		s.t.Errorf("%.200v succeeded: %.200s", a, raw)
		return
	}
	if code != "" && protocol.CodeOf(err) != code {
		s.t.Errorf("%.200v: got %s (%v), want %s", a, protocol.CodeOf(err), err, code)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			s.t.Errorf("%.200v: %q is not in %q", a, part, err)
		}
	}
	s.wantNoSecret(err.Error())
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
