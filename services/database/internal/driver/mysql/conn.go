package mysql

import (
	"context"
	sqldriver "database/sql/driver"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/services/database/internal/core/sqltext"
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
	meter *meter
	id    uint64
	// busy means that a statement may still be running on the server.
	busy bool
}

// meter fails a read once a row has taken too many bytes. The library would assemble a row of any size.
// It counts and does not parse, so it works beneath TLS.
type meter struct {
	net.Conn
	left     int
	exceeded bool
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

func connect(ctx context.Context, t driver.Target) (*conn, error) {
	c := &conn{meter: &meter{}}
	c.meter.allow(0)
	config := mysql.NewConfig()
	config.User, config.Passwd, config.DBName = t.User, t.Password.Reveal(), t.Database
	if config.Net, config.Addr = "tcp", net.JoinHostPort(t.Host, strconv.Itoa(t.Port)); strings.HasPrefix(t.Host, "/") {
		config.Net, config.Addr = "unix", t.Host
	}
	config.TLS, config.AllowFallbackToPlaintext = t.TLS, t.TLSOptional
	config.Logger = &mysql.NopLogger{} // its lines hold addresses
	config.DialFunc = func(ctx context.Context, network, addr string) (_ net.Conn, err error) {
		c.meter.Conn, err = new(net.Dialer).DialContext(ctx, network, addr)
		return c.meter, err
	}
	if err := config.Apply(mysql.TinyInt1IsBool(false)); err != nil {
		return nil, connectError(err)
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, connectError(err)
	}
	limited, cancel := context.WithTimeout(ctx, driver.ConnectTimeout)
	defer cancel()
	opened, err := connector.Connect(limited)
	switch {
	case err != nil && ctx.Err() != nil:
		return nil, driver.NoSlot(ctx)
	case err != nil:
		return nil, connectError(err)
	}
	c.session = opened.(session)
	return c, nil
}

// connectError uses none of the server's words: they name accounts, databases and addresses.
func connectError(err error) error {
	e, reported := errors.AsType[*mysql.MySQLError](err)
	switch {
	case errors.Is(err, mysql.ErrNoTLS):
		return driver.ErrNoTLS
	case !reported:
		reason := secret.Reason(err)
		if reason == err.Error() {
			reason = "the handshake failed"
		}
		return driver.Errorf(driver.Unreachable, "the database cannot be reached: %s", reason)
	}
	switch e.Number {
	case 1045, 1698:
		return driver.ErrBadLogin
	case 1820, 1862, 3118, 4151:
		return driver.Errorf(driver.BadLogin, "the account is locked, or its password has expired")
	case 1044, 1049:
		return driver.ErrNoDatabase
	case 1040, 1203, 1226:
		return driver.ErrServerFull
	case 1129, 1130, 3159:
		return driver.Errorf(driver.Failed, "the database does not admit the connector's machine, or requires TLS (error %d)", e.Number)
	}
	return driver.Errorf(driver.Unreachable, "the database does not accept connections now (error %d)", e.Number)
}

// setUp limits the session's statements, and learns how it quotes.
func (c *conn) setUp(ctx context.Context, t driver.Target) (sqltext.Dialect, error) {
	rows, err := c.query(ctx, "SELECT CONNECTION_ID(), VERSION(), @@sql_mode LIMIT 1")
	if err != nil || len(rows) != 1 {
		return sqltext.Dialect{}, errors.Join(err, mysql.ErrInvalidConn)
	}
	c.id, _ = strconv.ParseUint(rows[0][0], 10, 64)
	limit := fmt.Sprintf("max_execution_time = %d", t.ServerTimeout().Milliseconds())
	if strings.Contains(rows[0][1], "MariaDB") {
		limit = fmt.Sprintf("max_statement_time = %.3f", t.ServerTimeout().Seconds())
	}
	mode := func(name string) bool { return strings.Contains(rows[0][2], name) }
	dialect := sqltext.Dialect{Engine: sqltext.MySQL, NoBackslashEscapes: mode("NO_BACKSLASH_ESCAPES"), ANSIQuotes: mode("ANSI_QUOTES"), Brackets: mode("MSSQL")}
	return dialect, c.exec(ctx, "SET NAMES utf8mb4, autocommit = 1, "+limit)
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

// close ends the session. A statement outlives its socket, so one that is running is killed from another connection.
func (c *conn) close(t driver.Target) {
	if !c.busy {
		_ = c.Close()
		return
	}
	_ = c.meter.Close()
	_ = c.Close()
	ctx, cancel := context.WithTimeout(context.Background(), driver.ConnectTimeout)
	defer cancel()
	if other, err := connect(ctx, t); err == nil {
		_ = other.exec(ctx, fmt.Sprintf("KILL %d", c.id))
		_ = other.Close()
	}
}
