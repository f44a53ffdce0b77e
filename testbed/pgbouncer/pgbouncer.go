// Package pgbouncer starts a throw-away PgBouncer in front of a server of package postgres.
// Apart from the pool mode, it has the settings that PgBouncer is shipped with.
package pgbouncer

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/xagent-fleet/xagent/testbed/internal/daemon"
	"github.com/xagent-fleet/xagent/testbed/postgres"
)

// Mode says how long a client keeps a connection to the server.
type Mode string

// The pool modes.
const (
	Session     Mode = "session"
	Transaction Mode = "transaction"
)

const settings = `[databases]
* = host=%[1]s port=%[2]d

[pgbouncer]
listen_addr = %[1]s
listen_port = %[3]d
unix_socket_dir =
auth_type = md5
auth_file = userlist.txt
admin_users = %[4]s
pool_mode = %[5]s
`

// Pooler is a running PgBouncer on postgres.Host. It passes on every database of its server,
// and admits postgres.User. It ends with the test process at the latest, and is not safe for concurrent changes.
type Pooler struct {
	Port int

	daemon    *daemon.Daemon
	passwords map[string]string
}

// Start starts a pooler on a free loopback port.
func Start(server *postgres.Server, mode Mode) (*Pooler, error) {
	program, err := findProgram()
	if err != nil {
		return nil, err
	}
	d, err := daemon.New("pgbouncer", syscall.SIGKILL)
	if err != nil {
		return nil, err
	}
	p := &Pooler{daemon: d, passwords: map[string]string{postgres.User: postgres.Password}}
	err = daemon.OnFreePort(func(port int) error {
		p.Port = port
		return p.run(program, fmt.Sprintf(settings, postgres.Host, server.Port, port, postgres.User, mode))
	})
	if err != nil {
		d.Remove()
		return nil, err
	}
	return p, nil
}

func findProgram() (string, error) {
	for _, candidate := range []string{"pgbouncer", "/usr/sbin/pgbouncer"} {
		path, err := exec.LookPath(candidate)
		if err == nil {
			return path, nil
		}
	}
	return "", errors.New("pgbouncer was not found: install the package pgbouncer")
}

func (p *Pooler) run(program, config string) error {
	if err := p.daemon.WriteFile("pgbouncer.ini", []byte(config)); err != nil {
		return err
	}
	if err := p.writeAccounts(); err != nil {
		return err
	}
	ready := func(ctx context.Context) error { return p.admin(ctx, "SHOW VERSION") }
	return p.daemon.Start(ready, program, "pgbouncer.ini")
}

func (p *Pooler) writeAccounts() error {
	quote := strings.NewReplacer(`"`, `""`).Replace
	var list []byte
	for user, password := range p.passwords {
		list = fmt.Appendf(list, "\"%s\" \"%s\"\n", quote(user), quote(password))
	}
	return p.daemon.WriteFile("userlist.txt", list)
}

// Stop ends the pooler, and leaves its server running.
func (p *Pooler) Stop() { p.daemon.Remove() }

// URL connects to a database through the pooler, as the superuser.
func (p *Pooler) URL(database string) string {
	return fmt.Sprintf("postgres://%s:%s@%s:%d/%s?sslmode=disable",
		postgres.User, postgres.Password, postgres.Host, p.Port, database)
}

// SetPassword adds an account to the pooler's list, or changes it. It does not change the server's account.
func (p *Pooler) SetPassword(t testing.TB, user, password string) {
	t.Helper()
	p.passwords[user] = password
	if err := p.writeAccounts(); err != nil {
		t.Fatal(err)
	}
	p.Admin(t, "RELOAD")
}

// Admin runs a command of PgBouncer's console, such as "SET default_pool_size = 1".
func (p *Pooler) Admin(t testing.TB, command string) {
	t.Helper()
	if err := p.admin(context.Background(), command); err != nil {
		t.Fatalf("pgbouncer: %s: %v", command, err)
	}
}

func (p *Pooler) admin(ctx context.Context, command string) error {
	conn, err := pgconn.Connect(ctx, p.URL("pgbouncer"))
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	return conn.Exec(ctx, command).Close()
}
