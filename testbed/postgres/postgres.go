// Package postgres starts a throw-away PostgreSQL server for tests. Start one
// per test binary, and give each test a database of its own.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/xagent-fleet/xagent/testbed/internal/daemon"
	"github.com/xagent-fleet/xagent/testbed/link"
)

// The server's address and its superuser.
const (
	Host     = "127.0.0.1"
	User     = "postgres"
	Password = "testbed-pg-password"
)

// Server is a running PostgreSQL. It ends with the test process at the latest.
type Server struct {
	Port int
	// After StartTLS: the authority that signed the server's certificate for the
	// name localhost, and a client's pair from the same authority.
	CAFile, CertFile, KeyFile string

	bin       string
	daemon    *daemon.Daemon
	databases atomic.Int64
}

// Start starts a server on a free loopback port.
func Start() (*Server, error) { return start(false) }

// StartTLS starts a server that also offers TLS.
func StartTLS() (*Server, error) { return start(true) }

func start(withTLS bool) (*Server, error) {
	bin, err := findPrograms()
	if err != nil {
		return nil, err
	}
	d, err := daemon.New("postgres", syscall.SIGQUIT)
	if err != nil {
		return nil, err
	}
	s := &Server{bin: bin, daemon: d}
	if err := s.create(withTLS); err != nil {
		d.Remove()
		return nil, err
	}
	return s, nil
}

func findPrograms() (string, error) {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if len(found) > 0 {
		return filepath.Dir(slices.Max(found)), nil
	}
	if path, err := exec.LookPath("initdb"); err == nil {
		return filepath.Dir(path), nil
	}
	return "", errors.New("initdb was not found: install the package postgresql")
}

func (s *Server) create(withTLS bool) error {
	d := s.daemon
	if withTLS {
		if err := d.WriteCertificates(); err != nil {
			return err
		}
		s.CAFile = d.Path("ca.crt")
		s.CertFile = d.Path("client.crt")
		s.KeyFile = d.Path("client.key")
	}
	if err := d.WriteFile("password", []byte(Password)); err != nil {
		return err
	}
	if err := d.Run(filepath.Join(s.bin, "initdb"), "-D", d.Path("data"), "-U", User, "--pwfile", d.Path("password"),
		"--auth=scram-sha-256", "--encoding=UTF8", "--no-locale", "--no-sync"); err != nil {
		return err
	}
	return daemon.OnFreePort(func(port int) error {
		s.Port = port
		return s.run()
	})
}

func (s *Server) run() error {
	// Without fsync a commit still reaches the kernel, so it survives Restart.
	settings := []string{"listen_addresses=" + Host, "unix_socket_directories=", "fsync=off", "full_page_writes=off",
		"shared_buffers=32MB", "max_connections=300", "dynamic_shared_memory_type=mmap", "jit=off"}
	if s.CAFile != "" {
		settings = append(settings, "ssl=on", "ssl_ca_file="+s.CAFile,
			"ssl_cert_file="+s.daemon.Path("server.crt"), "ssl_key_file="+s.daemon.Path("server.key"))
	}
	args := []string{"-D", s.daemon.Path("data"), "-p", strconv.Itoa(s.Port)}
	for _, setting := range settings {
		args = append(args, "-c", setting)
	}
	ready := func(ctx context.Context) error { return s.exec(ctx, "postgres", "SELECT 1") }
	return s.daemon.Start(ready, filepath.Join(s.bin, "postgres"), args...)
}

// Stop ends the server and deletes its data.
func (s *Server) Stop() { s.daemon.Remove() }

// Restart makes an immediate shutdown, as in a crash, and returns when the
// server has recovered on the same port.
func (s *Server) Restart() error {
	s.daemon.Kill()
	return s.run()
}

// URL connects to a database as the superuser.
func (s *Server) URL(database string) string { return urlAt(s.addr(), database) }

// Link puts a network between a client and the server, and returns it with the URL of a database through it.
func (s *Server) Link(t testing.TB, database string) (*link.Link, string) {
	t.Helper()
	network := link.Start(t, s.addr())
	return network, urlAt(network.Addr, database)
}

func (s *Server) addr() string { return net.JoinHostPort(Host, strconv.Itoa(s.Port)) }

func urlAt(addr, database string) string {
	return fmt.Sprintf("postgres://%s:%s@%s/%s?sslmode=disable", User, Password, addr, database)
}

// NewDatabase creates an empty database, which lasts until Stop.
func (s *Server) NewDatabase(t testing.TB) (name string) {
	t.Helper()
	name = fmt.Sprintf("testbed_%d", s.databases.Add(1))
	s.Exec(t, "postgres", "CREATE DATABASE "+name)
	return name
}

// Exec runs one or more statements as the superuser, and fails the test on an error.
func (s *Server) Exec(t testing.TB, database, sql string) {
	t.Helper()
	if err := s.exec(context.Background(), database, sql); err != nil {
		t.Fatalf("postgres: %.200s: %v", sql, err)
	}
}

func (s *Server) exec(ctx context.Context, database, sql string) error {
	conn, err := pgconn.Connect(ctx, s.URL(database))
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	return conn.Exec(ctx, sql).Close()
}
