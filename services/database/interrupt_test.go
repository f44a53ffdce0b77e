package main

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"sync"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/pkg/protocol"
)

// endless is an expression that outlasts any test, and that a server does not stop for a closed socket.
func (d *target) endless() string {
	return by(d, "(SELECT 1 FROM pg_sleep(600))", "BENCHMARK(1e12, md5('endless'))",
		"(SELECT count(*) FROM "+d.series(1e12)+")")
}

func (d *target) running() bool {
	return d.number(by(d,
		"SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'",
		"SELECT count(*) FROM information_schema.processlist WHERE db = DATABASE() "+
			"AND info LIKE '%endless%' AND id <> CONNECTION_ID()", "SELECT 0")) > 0
}

func TestACancelStopsTheStatementOnTheServer(t *testing.T) {
	onEngines(t, "query_timeout_seconds: 600", wantCancelsToStop)
}

func wantCancelsToStop(t *testing.T, s *session) {
	for toolID, sql := range map[string]string{"db_query": "SELECT ", "db_execute_sql": "UPDATE t SET n = "} {
		ended := make(chan error, 1)
		go func() {
			_, err := s.Link.Invoke(t.Context(), s.ID, "",
				protocol.Invoke{ToolID: toolID, Arguments: fmt.Appendf(nil, `{"sql":%q}`, sql+s.endless()),
					Context: protocol.CallContext{CallID: toolID}})
			ended <- err
		}()
		connectortest.Eventually(t, "the statement to start", func() bool { return s.engine == lite || s.running() })
		s.wantRow("SELECT 1", "", "[1]") // a slow call holds up no other
		connectortest.Eventually(t, "the call to end",
			func() bool { must(t, s.Link.Cancel(s.ID, toolID)); return len(ended) > 0 })
		if err := <-ended; protocol.CodeOf(err) != protocol.CodeCanceled {
			t.Errorf("%s ended with %s: %v", toolID, protocol.CodeOf(err), err)
		}
		connectortest.Eventually(t, "the statement to stop", func() bool { return !s.running() })
	}
	s.wantUnchanged()
}

func TestTimeout(t *testing.T) {
	onEngines(t, "query_timeout_seconds: 2", func(t *testing.T, s *session) {
		if s.engine != lite { // the server has a limit of its own, for when the connector dies
			limit := byFlavor("SELECT @@max_statement_time", "SELECT @@max_execution_time DIV 1000")
			s.wantRow(by(s.target, "SHOW statement_timeout", limit, ""), "", by(s.target, `["3s"]`, "[3]", ""))
		}
		blocker, err := s.admin.Begin()
		must(t, err)
		_, err = blocker.Exec("UPDATE t SET n = 1")
		must(t, err)
		var calls sync.WaitGroup
		calls.Go(func() {
			s.wantError("db_query", args{SQL: "SELECT " + s.endless()}, protocol.CodeTimeout, "query_timeout_seconds")
		})
		calls.Go(func() {
			s.wantError("db_execute_sql", args{SQL: "UPDATE t SET n = 0"}, protocol.CodeTimeout, "nothing was changed")
		})
		if s.engine == maria { // DDL has no rollback there
			calls.Go(func() {
				s.wantError("db_execute_sql", args{SQL: "ALTER TABLE t ADD x int"}, protocol.CodeOutcomeUnknown)
			})
		}
		calls.Wait()
		must(t, blocker.Rollback())
		connectortest.Eventually(t, "the statement to stop", func() bool { return !s.running() })
		s.wantUnchanged()
	})
}

// relay stands between the connector and a target, and hangs up on the connector once it has passed on the mark.
type relay struct {
	net.Listener
	mu    sync.Mutex
	mark  []byte
	conns []net.Conn
}

func (d *target) behindRelay() *relay {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	must(d.t, err)
	r, server := &relay{Listener: l}, fmt.Sprintf("127.0.0.1:%d", d.port)
	d.port = l.Addr().(*net.TCPAddr).Port
	d.t.Cleanup(func() { _ = l.Close(); r.cutAll() })
	go func() {
		for {
			client, err := l.Accept()
			if err != nil {
				return
			}
			go r.serve(client, server)
		}
	}()
	return r
}

func (r *relay) serve(client net.Conn, addr string) {
	defer client.Close()
	server, err := net.Dial("tcp", addr)
	if err != nil {
		return
	}
	defer server.(*net.TCPConn).CloseWrite() //nolint:errcheck // the server may have hung up first
	r.mu.Lock()
	r.conns = append(r.conns, client, server)
	r.mu.Unlock()
	go func() { _, _ = io.Copy(client, server); _ = client.Close() }()
	for buf := make([]byte, 64<<10); ; {
		n, err := client.Read(buf)
		r.mu.Lock()
		if r.mark != nil && bytes.Contains(buf[:n], r.mark) {
			_ = client.Close()
		}
		r.mu.Unlock()
		_, _ = server.Write(buf[:n])
		if err != nil {
			return
		}
	}
}

func (r *relay) cutAt(mark string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.mark = []byte(mark)
}

func (r *relay) cutAll() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, c := range r.conns {
		_ = c.Close()
	}
}

func TestLostConnections(t *testing.T) {
	t.Parallel()
	for _, engine := range []string{pg, maria} {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			d := newTarget(t, engine)
			r := d.behindRelay()
			s := d.connect("", "tls_mode: disable")
			update := args{SQL: "UPDATE t SET n = n + 1 WHERE id = 1"}

			// Connections that died while idle, as in a restart, fail no call.
			s.query("SELECT 1")
			r.cutAll()
			s.query("SELECT 1")
			r.cutAll()
			s.execute("UPDATE t SET n = n")

			r.cutAt(update.SQL)
			s.wantError("db_execute_sql", update, protocol.CodeToolFailed, "nothing was changed")
			s.wantUnchanged()

			r.cutAt("COMMIT")
			s.wantError("db_execute_sql", update, protocol.CodeOutcomeUnknown)
			if n := s.number("SELECT n FROM t WHERE id = 1 FOR UPDATE"); n != 10 && n != 11 {
				t.Errorf("the update ran more than once: %d", n)
			}

			must(t, r.Close())
			r.cutAll()
			s.wantError("db_query", args{SQL: "SELECT 1"},
				protocol.CodeToolFailed, "cannot be reached: connection refused")
			if got := s.Descriptor().Resources[0]; got.Status != protocol.StatusDegraded {
				t.Errorf("the resource is %+v", got)
			}
		})
	}
}
