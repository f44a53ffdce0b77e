// Package mysql starts a throw-away MySQL server for tests, with the accounts and TLS of a stock one.
// Debian has no MySQL, so only `make test-mysql` uses it.
package mysql

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"strconv"
	"sync/atomic"
	"syscall"
	"testing"

	_ "github.com/go-sql-driver/mysql" // the driver that DSN is for

	"github.com/xagent-fleet/xagent/testbed/internal/daemon"
)

// The server's address and its superuser.
const (
	Host     = "127.0.0.1"
	User     = "testbed_admin"
	Password = "testbed-mysql-password"
)

// ProgramVariable is the environment variable that holds the path of mysqld.
const ProgramVariable = "MYSQLD"

// Server is a running MySQL. It ends with the test process at the latest.
type Server struct {
	Port int
	// The authority that signed the server's certificate for the name localhost,
	// and a client's pair from the same authority.
	CAFile, CertFile, KeyFile string

	program   string
	daemon    *daemon.Daemon
	databases atomic.Int64
}

// Start starts a server on a free loopback port.
func Start() (*Server, error) {
	program := os.Getenv(ProgramVariable)
	if program == "" {
		return nil, fmt.Errorf("%s does not name a mysqld: run make test-mysql", ProgramVariable)
	}
	d, err := daemon.New("mysql", syscall.SIGKILL)
	if err != nil {
		return nil, err
	}
	s := &Server{program: program, daemon: d}
	s.CAFile = d.Path("ca.crt")
	s.CertFile = d.Path("client.crt")
	s.KeyFile = d.Path("client.key")
	if err := s.create(); err != nil {
		d.Remove()
		return nil, err
	}
	return s, nil
}

func (s *Server) create() error {
	d := s.daemon
	if err := d.WriteCertificates(); err != nil {
		return err
	}
	accounts := fmt.Sprintf("CREATE USER IF NOT EXISTS %[1]s IDENTIFIED BY '%[2]s';\n"+
		"GRANT ALL ON *.* TO %[1]s WITH GRANT OPTION;\n", User, Password)
	if err := d.WriteFile("init.sql", []byte(accounts)); err != nil {
		return err
	}
	if err := d.Run(s.program, append(s.storageFlags(), "--initialize-insecure")...); err != nil {
		return err
	}
	return daemon.OnFreePort(func(port int) error {
		s.Port = port
		return s.run()
	})
}

func (s *Server) storageFlags() []string {
	return []string{
		"--no-defaults", "--datadir=" + s.daemon.Path("data"), "--sync-binlog=0", "--innodb-buffer-pool-size=64M",
		"--innodb-flush-log-at-trx-commit=2", "--innodb-flush-method=nosync", "--innodb-use-native-aio=0",
		"--innodb-doublewrite=off", "--log-bin-trust-function-creators",
	}
}

func (s *Server) run() error {
	d := s.daemon
	args := append(s.storageFlags(),
		"--bind-address="+Host, "--port="+strconv.Itoa(s.Port), "--socket="+d.Path("socket"), "--mysqlx=off",
		"--pid-file="+d.Path("pid"), "--init-file="+d.Path("init.sql"), "--skip-name-resolve",
		"--max-connections=300", "--max-allowed-packet=1G", "--cte-max-recursion-depth=4294967295",
		"--ssl-ca="+s.CAFile, "--ssl-cert="+d.Path("server.crt"), "--ssl-key="+d.Path("server.key"))
	ready := func(ctx context.Context) error { return s.exec(ctx, "", "SELECT 1") }
	return d.Start(ready, s.program, args...)
}

// Stop ends the server and deletes its data.
func (s *Server) Stop() { s.daemon.Remove() }

// DSN connects to a database as the superuser, through sql.Open("mysql", …).
func (s *Server) DSN(database string) string {
	return fmt.Sprintf("%s:%s@tcp(%s:%d)/%s?multiStatements=true", User, Password, Host, s.Port, database)
}

// NewDatabase creates an empty database, which lasts until Stop.
func (s *Server) NewDatabase(t testing.TB) (name string) {
	t.Helper()
	name = fmt.Sprintf("testbed_%d", s.databases.Add(1))
	if err := s.exec(context.Background(), "", "CREATE DATABASE "+name); err != nil {
		t.Fatalf("mysql: %v", err)
	}
	return name
}

func (s *Server) exec(ctx context.Context, database, statements string) error {
	db, err := sql.Open("mysql", s.DSN(database))
	if err != nil {
		return err
	}
	defer db.Close()
	_, err = db.ExecContext(ctx, statements)
	return err
}
