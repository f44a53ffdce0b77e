package main

import (
	"bytes"
	"crypto/tls"
	"encoding/binary"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/xagent-fleet/xagent/pkg/client"
	"github.com/xagent-fleet/xagent/pkg/protocol"
)

// impostor is a server that asks every client for its password.
type impostor struct {
	// tls is nil if it declines TLS. plugin is the login plugin that it switches a MySQL client to.
	tls    *tls.Config
	plugin string
	// greeted is set once a client has named its account, and answered once it has met the request for the password.
	greeted, answered atomic.Bool
}

// otherCertificate is valid, and is not the server's.
func otherCertificate(t *testing.T) *tls.Config {
	pair, err := tls.LoadX509KeyPair(pgServer.CertFile, pgServer.KeyFile)
	must(t, err)
	return &tls.Config{Certificates: []tls.Certificate{pair}}
}

func (i *impostor) postgres(c net.Conn) {
	backend := pgproto3.NewBackend(c, c)
	first, err := backend.ReceiveStartupMessage()
	if _, wantsTLS := first.(*pgproto3.SSLRequest); wantsTLS {
		if i.tls == nil {
			_, _ = c.Write([]byte("N"))
		} else {
			_, _ = c.Write([]byte("S"))
			c = tls.Server(c, i.tls)
		}
		backend = pgproto3.NewBackend(c, c)
		first, err = backend.ReceiveStartupMessage()
	}
	if _, starts := first.(*pgproto3.StartupMessage); err != nil || !starts {
		return
	}
	i.greeted.Store(true)
	backend.Send(&pgproto3.AuthenticationCleartextPassword{})
	_ = backend.Flush()
	if _, err := backend.Receive(); err == nil {
		i.answered.Store(true)
	}
}

func (i *impostor) mysql(c net.Conn) {
	const (
		nonce = "01234567890123456789\x00"
		// Long passwords, a database name, protocol 4.1, a nonce of 20 bytes, and plugins.
		plain, withTLS = 0x0008_8209, 0x0800
	)
	var sequence byte
	send := func(body string) {
		head := binary.LittleEndian.AppendUint32(nil, uint32(len(body))|uint32(sequence)<<24)
		_, _ = c.Write(append(head, body...))
	}
	receive := func() bool {
		var head [4]byte
		_, err := io.ReadFull(c, head[:])
		if err == nil {
			_, err = io.CopyN(io.Discard, c, int64(binary.LittleEndian.Uint32(head[:])&0xffffff))
		}
		sequence = head[3] + 1
		return err == nil
	}
	flags := binary.LittleEndian.AppendUint32(nil, plain)
	if i.tls != nil {
		flags = binary.LittleEndian.AppendUint32(nil, plain|withTLS)
	}
	send("\x0a8.4.0\x00\x01\x00\x00\x00" + nonce[:8] + "\x00" + string(flags[:2]) + "\xff\x02\x00" + string(flags[2:]) +
		"\x15" + string(bytes.Repeat([]byte{0}, 10)) + nonce[8:] + "mysql_native_password\x00")
	if i.tls != nil && receive() {
		c = tls.Server(c, i.tls)
	}
	if !receive() {
		return
	}
	i.greeted.Store(true)
	send("\xfe" + i.plugin + "\x00" + nonce)
	if i.plugin == "caching_sha2_password" && receive() {
		send("\x01\x04") // the proof is not enough
	}
	if receive() {
		i.answered.Store(true)
	}
}

func (i *impostor) of(d *target) func(net.Conn) { return by(d, i.postgres, i.mysql, nil) }

func TestNoStepDownFromTLS(t *testing.T) {
	t.Parallel()
	for _, engine := range []string{pg, maria} {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			d := newTarget(t, engine)
			board := d.behindSwitchboard()
			s := d.connect("", "")
			fake := &impostor{plugin: "caching_sha2_password"}
			board.switchTo(fake.of(d))
			s.wantError("db_query", selectOne, protocol.CodeToolFailed, "over TLS before", "tls_mode")
			s.connector.Restart()
			s.Channel = s.connector.Reopen(s.ID, client.Host{})
			s.wantError("db_query", selectOne, protocol.CodeToolFailed, "over TLS before", "tls_mode")
			s.connector.Reconfigure(d.config("max_rows: 7", ""))
			state := s.connector.Open().TryLogin("database_login", d.input())
			if !strings.Contains(state.Message, "tls_mode") || fake.greeted.Load() {
				t.Errorf("a login went on without TLS: %s", state.Message)
			}

			s.connector.Reconfigure(d.config("", "tls_mode: prefer"))
			s.wantError("db_query", selectOne, protocol.CodeToolFailed, "the password was not sent")
			if !fake.greeted.Load() || fake.answered.Load() {
				t.Errorf("with tls_mode prefer: greeted %v, answered %v", fake.greeted.Load(), fake.answered.Load())
			}
			board.switchTo(board.realServer)
			s.awaitStatus(protocol.StatusConnected)
		})
	}
}

func TestAnUnverifiedServerGetsNoPassword(t *testing.T) {
	t.Parallel()
	for engine, plugins := range map[string][]string{
		pg: {""}, maria: {"mysql_clear_password", "caching_sha2_password", "sha256_password"},
	} {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			d := newTarget(t, engine)
			board := d.behindSwitchboard()
			s := d.connect("", "")
			for _, mode := range []string{"", "tls_mode: require"} {
				s.connector.Reconfigure(d.config("max_rows: 7", mode))
				for _, plugin := range plugins {
					fake := &impostor{tls: otherCertificate(t), plugin: plugin}
					board.switchTo(fake.of(d))
					s.wantError("db_query", selectOne, protocol.CodeToolFailed, "tls_ca_file",
						"allow_cleartext_password")
					if !fake.greeted.Load() || fake.answered.Load() {
						t.Errorf("%s %s: greeted %v, answered %v", mode, plugin, fake.greeted.Load(),
							fake.answered.Load())
					}
				}
			}
			ca := "tls_mode: verify-ca, tls_ca_file: " + pgServer.CAFile
			for _, permission := range []string{"allow_cleartext_password: true", ca} {
				s.connector.Reconfigure(d.config("", permission))
				for _, plugin := range plugins {
					fake := &impostor{tls: otherCertificate(t), plugin: plugin}
					board.switchTo(fake.of(d))
					s.wantError("db_query", selectOne, protocol.CodeToolFailed)
					if !fake.answered.Load() {
						t.Errorf("%s %s: the password was withheld", permission, plugin)
					}
				}
			}
		})
	}
}

func TestAServerWithoutTLSGetsNoPasswordAtTheFirstLogin(t *testing.T) {
	t.Parallel()
	for _, engine := range []string{pg, maria} {
		d := newTarget(t, engine)
		fake := &impostor{plugin: "caching_sha2_password"}
		d.behindSwitchboard().switchTo(fake.of(d))
		state := startConnector(t, d.config("", "")).Open().TryLogin("database_login", d.input())
		if !strings.Contains(state.Message, "tls_mode") || fake.answered.Load() {
			t.Errorf("%s: answered %v: %s", engine, fake.answered.Load(), state.Message)
		}
	}
}

// On MySQL, a new password and FLUSH PRIVILEGES each empty the cache, as a restart does.
func TestAStockServerGetsThePasswordWhenItNeedsIt(t *testing.T) {
	t.Parallel()
	plugins := byFlavor([]string{"mysql_native_password"}, []string{"caching_sha2_password", "sha256_password"})
	for _, extra := range []string{"", "tls_mode: disable"} {
		for _, plugin := range plugins {
			d := newTarget(t, maria)
			d.newAccount()
			d.exec("ALTER USER " + d.user + " IDENTIFIED WITH " + plugin +
				byFlavor(" USING PASSWORD('"+d.password+"')", " BY '"+d.password+"'"))
			s := d.connect("", extra)
			s.wantRow("SELECT 1", "", "[1]")
			s.connector.Restart()
			s.Channel = s.connector.Reopen(s.ID, client.Host{})
			d.exec("FLUSH PRIVILEGES")
			s.wantRow("SELECT 1", "", "[1]")
		}
	}
}

// For an unknown user name, the server answers as one of its accounts would. So this test runs alone and drops its
// account, or another test's unknown user could get this account's error.
func TestAMissingLoginPluginIsNamed(t *testing.T) {
	d := newTarget(t, maria)
	d.newAccount()
	defer d.exec("DROP USER " + d.user)
	plugin := byFlavor("ed25519", "mysql_native_password")
	d.exec(byFlavor("UPDATE mysql.global_priv SET priv = JSON_SET(priv, '$.plugin', 'ed25519')",
		"UPDATE mysql.user SET plugin = 'mysql_native_password', "+
			"authentication_string = CONCAT('*', repeat('A', 40))") +
		" WHERE user = '" + d.user + "'; FLUSH PRIVILEGES")
	state := startConnector(t, d.config("", "")).Open().TryLogin("database_login", d.input())
	if !strings.Contains(state.Message, plugin) || !strings.Contains(state.Message, "login plugin") {
		t.Errorf("the login gave %s: %s", state.Status, state.Message)
	}
}
