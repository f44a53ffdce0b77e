package main

import (
	"fmt"
	"io"
	"net"
	"sync"
	"sync/atomic"

	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/pkg/protocol"
)

// switchboard holds a target's address, and lets a test choose who answers there.
type switchboard struct {
	// calls counts the connections that it has taken.
	calls  atomic.Int64
	server string

	mu     sync.Mutex
	answer func(net.Conn)
	conns  []net.Conn
}

func (d *target) behindSwitchboard() *switchboard {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	must(d.t, err)
	b := &switchboard{server: fmt.Sprintf("127.0.0.1:%d", d.port)}
	b.answer = b.realServer
	d.port = l.Addr().(*net.TCPAddr).Port
	d.t.Cleanup(func() {
		_ = l.Close()
		b.switchTo(nobody)
	})
	go func() {
		for {
			client, err := l.Accept()
			if err != nil {
				return
			}
			b.calls.Add(1)
			b.mu.Lock()
			answer := b.answer
			b.conns = append(b.conns, client)
			b.mu.Unlock()
			go func() {
				defer client.Close()
				answer(client)
			}()
		}
	}()
	return b
}

// switchTo also cuts the open connections.
func (b *switchboard) switchTo(answer func(net.Conn)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.answer = answer
	for _, c := range b.conns {
		_ = c.Close()
	}
	b.conns = nil
}

func (b *switchboard) realServer(client net.Conn) {
	server, err := net.Dial("tcp", b.server)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(server, client)
		_ = server.Close()
	}()
	_, _ = io.Copy(client, server)
}

func nobody(net.Conn) {}

// newAccount gives the target an account of its own, which may read t.
func (d *target) newAccount() {
	d.user, d.password = "marked_"+d.name, "marked-first-password"
	create := by(d, "CREATE USER %[1]s PASSWORD '%[2]s'", "CREATE USER %[1]s IDENTIFIED BY '%[2]s'", "")
	d.exec(fmt.Sprintf(create+"; GRANT SELECT ON t TO %[1]s", d.user, d.password))
}

func (s *session) status() protocol.Status { return s.Descriptor().Resources[0].Status }

func (s *session) awaitStatus(want protocol.Status) {
	s.t.Helper()
	connectortest.Eventually(s.t, "the status "+string(want), func() bool { return s.status() == want })
}

var selectOne = args{SQL: "SELECT 1"}
