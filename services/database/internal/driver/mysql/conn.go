package mysql

import (
	"context"
	sqldriver "database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

// session is the client library's connection. database/sql is left out: it would pool, retry and copy.
type session interface {
	sqldriver.Conn
	sqldriver.ConnPrepareContext
	sqldriver.ExecerContext
	sqldriver.QueryerContext
}

type conn struct {
	session
	*database
	meter *meter
	settings
	// prepared is the last prepared statement, and lastID what LAST_INSERT_ID() last was.
	prepared sqldriver.Stmt
	lastID   string
	// busy means that a statement may still be running on the server.
	busy bool
}

// settings is what setUp learns of a session.
type settings struct {
	id      uint64
	mariaDB bool
	// insertReturns is set where an INSERT takes a RETURNING clause.
	insertReturns bool
	// locksByTable is set where FOR UPDATE can name the table to lock.
	locksByTable bool
	// foldsNames is set where the case of a table's name does not matter.
	foldsNames bool
	// checksKeys is foreign_key_checks.
	checksKeys          bool
	schema, modes, zone string
	keyStep             int64
}

func (s settings) hasMode(mode string) bool {
	return slices.Contains(strings.Split(s.modes, ","), mode)
}

func (s settings) strict() bool {
	return s.hasMode("STRICT_TRANS_TABLES") || s.hasMode("STRICT_ALL_TABLES")
}

// meter fails a read once a row has taken too many bytes. The library would assemble a row of any size.
// It counts and does not parse, so it works beneath TLS.
type meter struct {
	net.Conn
	left     int
	exceeded bool
	// quitting is set when the server is about to be told that the session is over.
	quitting atomic.Bool
}

// allow starts the count for one row. The margin covers read-ahead, TLS records and column definitions.
func (m *meter) allow(rowBytes int) { m.left = rowBytes + rowBytes/64 + 512<<10 }

func (m *meter) Read(p []byte) (int, error) {
	if m.left <= 0 {
		m.exceeded = true
		return 0, errors.New("the row is too large")
	}
	n, err := m.Conn.Read(p[:min(len(p), m.left)])
	m.left -= n
	return n, err
}

// Close waits for the server to hang up after a goodbye, since the session counts against its limit until then.
func (m *meter) Close() error {
	if m.quitting.Load() {
		_ = m.Conn.SetReadDeadline(time.Now().Add(driver.QuitTime))
		_, _ = io.Copy(io.Discard, m.Conn)
	}
	return m.Conn.Close()
}

func (c *conn) exec(ctx context.Context, statements ...string) error {
	for _, sql := range statements {
		c.meter.allow(0)
		if _, err := c.ExecContext(ctx, sql, nil); err != nil {
			return err
		}
	}
	return nil
}

func (c *conn) query(ctx context.Context, sql string, args ...sqldriver.NamedValue) (driver.Strings, error) {
	var rows driver.Strings
	_, err := c.stream(ctx, sql, args, 0, &driver.Feed{Sink: &rows}, true)
	return rows, err
}

// Quit implements driver.Conn. A statement outlives its socket, so one that is running is killed.
func (c *conn) Quit() {
	if !c.busy {
		c.meter.quitting.Store(true)
		_ = c.session.Close()
		return
	}
	_ = c.meter.Close()
	_ = c.session.Close()
	ctx, cancel := context.WithTimeout(context.Background(), driver.ConnectTimeout)
	defer cancel()
	c.kill(ctx, "CONNECTION")
}

// kill ends the session's QUERY or its CONNECTION, from another connection.
func (c *conn) kill(ctx context.Context, what string) {
	// If this fails, the server's own time limit is left to end the statement.
	_ = c.target.Interrupt(ctx, func(ctx context.Context) error {
		other, err := c.connect(ctx)
		if err != nil {
			return err
		}
		defer other.Quit()
		return other.exec(ctx, fmt.Sprintf("KILL %s %d", what, c.id))
	})
}
