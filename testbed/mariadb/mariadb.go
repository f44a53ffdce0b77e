// Package mariadb starts a throw-away MariaDB server for tests. Start one per
// test binary, and give each test a database of its own.
package mariadb

import (
	"context"
	"database/sql"
	"fmt"
	"os/exec"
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
	Password = "testbed-maria-password"
)

// Server is a running MariaDB. It ends with the test process at the latest.
type Server struct {
	Port int
	// After StartTLS: the authority that signed the server's certificate for the
	// name localhost, and a client's pair from the same authority.
	CAFile, CertFile, KeyFile string

	program   string
	daemon    *daemon.Daemon
	databases atomic.Int64
}

// Start starts a server on a free loopback port.
func Start() (*Server, error) { return start(false) }

// StartTLS starts a server that also offers TLS.
func StartTLS() (*Server, error) { return start(true) }

func start(withTLS bool) (*Server, error) {
	program, err := find("mariadbd")
	if err != nil {
		return nil, err
	}
	d, err := daemon.New("mariadb", syscall.SIGKILL)
	if err != nil {
		return nil, err
	}
	s := &Server{program: program, daemon: d}
	if err := s.create(withTLS); err != nil {
		d.Remove()
		return nil, err
	}
	return s, nil
}

func find(name string) (string, error) {
	for _, candidate := range []string{name, "/usr/sbin/" + name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s was not found: install the package mariadb-server", name)
}

func (s *Server) create(withTLS bool) error {
	d := s.daemon
	install, err := find("mariadb-install-db")
	if err != nil {
		return err
	}
	if withTLS {
		if err := d.WriteCertificates(); err != nil {
			return err
		}
		s.CAFile = d.Path("ca.crt")
		s.CertFile = d.Path("client.crt")
		s.KeyFile = d.Path("client.key")
	}
	// Anonymous accounts would shadow the tests' own accounts on loopback.
	accounts := fmt.Sprintf("DELETE FROM mysql.global_priv WHERE User = '';\nFLUSH PRIVILEGES;\n"+
		"GRANT ALL ON *.* TO %s IDENTIFIED BY '%s' WITH GRANT OPTION;\n", User, Password)
	if err := d.WriteFile("init.sql", []byte(accounts)); err != nil {
		return err
	}
	if err := d.Run(install, append(s.storageFlags(), "--skip-test-db", "--skip-name-resolve")...); err != nil {
		return err
	}
	return daemon.OnFreePort(func(port int) error {
		s.Port = port
		return s.run()
	})
}

// Without syncs a commit still reaches the kernel, so it survives Restart.
func (s *Server) storageFlags() []string {
	return []string{"--no-defaults", "--datadir=" + s.daemon.Path("data"), "--innodb-buffer-pool-size=32M",
		"--innodb-log-file-size=16M", "--innodb-flush-log-at-trx-commit=2", "--innodb-flush-method=fsync",
		"--innodb-use-native-aio=0", "--debug-no-sync"}
}

func (s *Server) run() error {
	d := s.daemon
	args := append(s.storageFlags(),
		"--bind-address="+Host,
		"--port="+strconv.Itoa(s.Port),
		"--socket="+d.Path("socket"),
		"--pid-file="+d.Path("pid"),
		"--init-file="+d.Path("init.sql"),
		"--skip-name-resolve",
		"--max-connections=300",
		"--max-allowed-packet=1G",
		"--character-set-server=utf8mb4",
	)
	if s.CAFile != "" {
		args = append(args, "--ssl-ca="+s.CAFile, "--ssl-cert="+d.Path("server.crt"), "--ssl-key="+d.Path("server.key"))
	}
	return d.Start(func(ctx context.Context) error { return s.exec(ctx, "", "SELECT 1") }, s.program, args...)
}

// Stop ends the server and deletes its data.
func (s *Server) Stop() { s.daemon.Remove() }

// Restart kills the server, and returns when it has recovered on the same port.
func (s *Server) Restart() error {
	s.daemon.Kill()
	return s.run()
}

// DSN connects to a database as the superuser, through sql.Open("mysql", …).
func (s *Server) DSN(database string) string {
	return fmt.Sprintf("%s:%s@tcp(%s:%d)/%s?multiStatements=true", User, Password, Host, s.Port, database)
}

// URL is the same as a mysql:// URL.
func (s *Server) URL(database string) string {
	return fmt.Sprintf("mysql://%s:%s@%s:%d/%s", User, Password, Host, s.Port, database)
}

// NewDatabase creates an empty database, which lasts until Stop.
func (s *Server) NewDatabase(t testing.TB) (name string) {
	t.Helper()
	name = fmt.Sprintf("testbed_%d", s.databases.Add(1))
	s.Exec(t, "", "CREATE DATABASE "+name)
	return name
}

// Exec runs one or more statements as the superuser, and fails the test on an error.
func (s *Server) Exec(t testing.TB, database, sql string) {
	t.Helper()
	if err := s.exec(context.Background(), database, sql); err != nil {
		t.Fatalf("mariadb: %.200s: %v", sql, err)
	}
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
