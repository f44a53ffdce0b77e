package main

import (
	"fmt"
	"os"
	"sync"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/client"
	"github.com/xagent-fleet/xagent/pkg/protocol"
)

func onServers(t *testing.T, test func(*testing.T, *target)) {
	t.Parallel()
	for _, engine := range []string{pg, maria} {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			test(t, newTarget(t, engine))
		})
	}
}

func (d *target) changePassword(password string) {
	d.exec(fmt.Sprintf(by(d, "ALTER USER %s PASSWORD '%s'", "ALTER USER %s IDENTIFIED BY '%s'", ""), d.user, password))
}

func (s *session) check() protocol.Status {
	s.t.Helper()
	descriptor, checked, err := s.Link.Check(s.t.Context(), s.ID, "db")
	must(s.t, err)
	if !checked {
		s.t.Error("the login was not checked")
	}
	return descriptor.Resources[0].Status
}

func TestARefusedPasswordIsSentOnce(t *testing.T) {
	onServers(t, func(t *testing.T, d *target) {
		d.newAccount()
		board := d.behindSwitchboard()
		s := d.connect("max_connections: 1", "")
		d.changePassword("marked-second-password")
		before := board.calls.Load()
		var calls sync.WaitGroup
		for range 5 {
			calls.Go(func() { s.wantError("db_query", selectOne, "") })
		}
		calls.Wait()
		wantExpired := func(when string) {
			s.wantError("db_query", selectOne, protocol.CodeNotAuthenticated)
			if sent := board.calls.Load() - before; sent != 1 || s.status() != protocol.StatusExpired {
				t.Errorf("%s the login is %s, and its password was sent %d times", when, s.status(), sent)
			}
		}
		wantExpired("after the refusal")
		s.connector.Reconfigure(d.config("max_rows: 7", ""))
		wantExpired("after a reload")
		s.connector.Restart()
		s.Channel = s.connector.Reopen(s.ID, client.Host{})
		wantExpired("after a restart")

		d.password = "marked-second-password"
		s.Login("database_login", d.input())
		s.wantRow("SELECT 1", "", "[1]")
	})
}

func TestAStoppedDatabaseRecoversByItself(t *testing.T) {
	onServers(t, func(t *testing.T, d *target) {
		board := d.behindSwitchboard()
		s := d.connect("", "")
		board.switchTo(nobody)
		s.wantError("db_query", selectOne, protocol.CodeToolFailed, "cannot be reached")
		s.connector.Reconfigure(d.config("max_rows: 7", ""))
		if got := s.status(); got != protocol.StatusDegraded {
			t.Errorf("after a reload the stopped database is %s", got)
		}
		s.connector.Restart()
		s.Channel = s.connector.Reopen(s.ID, client.Host{})
		if got := s.status(); got != protocol.StatusDegraded {
			t.Errorf("after a restart the stopped database is %s", got)
		}
		board.switchTo(board.realServer)
		s.awaitStatus(protocol.StatusConnected)
	})
}

func TestAMissingFileRecoversByItself(t *testing.T) {
	onEngines(t, "", func(t *testing.T, s *session) {
		must(t, os.Rename(s.name, s.name+".away"))
		s.wantError("db_query", selectOne, protocol.CodeToolFailed, "missing")
		s.awaitStatus(protocol.StatusDegraded)
		must(t, os.Rename(s.name+".away", s.name))
		s.awaitStatus(protocol.StatusConnected)
	}, lite)
}

func TestACheckTriesTheLoginNow(t *testing.T) {
	onServers(t, func(t *testing.T, d *target) {
		d.newAccount()
		board := d.behindSwitchboard()
		s := d.connect("", "")
		want := func(status protocol.Status) {
			t.Helper()
			if got := s.check(); got != status {
				t.Errorf("the check gave %s, want %s", got, status)
			}
		}
		board.switchTo(nobody)
		want(protocol.StatusDegraded)
		board.switchTo(board.realServer)
		want(protocol.StatusConnected)
		d.exec(by(d, "REVOKE CONNECT ON DATABASE "+d.name+" FROM PUBLIC", "REVOKE SELECT ON t FROM "+d.user, ""))
		want(protocol.StatusDegraded)
		d.exec(by(d, "GRANT CONNECT ON DATABASE "+d.name+" TO PUBLIC", "GRANT SELECT ON t TO "+d.user, ""))
		want(protocol.StatusConnected)
		s.wantRow("SELECT 1", "", "[1]") // which leaves a working connection in the pool
		d.changePassword("marked-second-password")
		want(protocol.StatusExpired)
	})
}

func TestALockedAccountIsExpired(t *testing.T) {
	onServers(t, func(_ *testing.T, d *target) {
		for _, lock := range by(d, []string{"NOLOGIN"}, []string{"ACCOUNT LOCK", "PASSWORD EXPIRE"}, nil) {
			d := newTarget(d.t, d.engine)
			d.newAccount()
			s := d.connect("", "")
			d.exec("ALTER USER " + d.user + " " + lock)
			s.wantError("db_query", selectOne, protocol.CodeNotAuthenticated, "locked")
		}
	})
}
