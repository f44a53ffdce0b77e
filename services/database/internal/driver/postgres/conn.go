package postgres

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/pkg/socket"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

const (
	readBuffer = 64 << 10
	// cancelPause is how long a statement gets to stop before it is told again.
	cancelPause = 250 * time.Millisecond
)

var errProtocol = errors.New("the server sent a malformed message")

// conn is a session. pgx connects, encodes and decodes; the framing of replies is done here,
// because pgx can only read a message whole or drop the connection, and an oversized row
// must be told from an oversized error, and skipped.
type conn struct {
	pg   *pgconn.PgConn
	wire net.Conn
	in   *bufio.Reader
	out  *pgproto3.Frontend
	// used is set after the first call. busy means that replies are outstanding,
	// and spoiled that the session may not serve another call.
	used, busy, spoiled bool
}

func connect(ctx context.Context, t driver.Target) (*conn, error) {
	config, err := pgconn.ParseConfig("host=localhost user=unset password=unset sslmode=disable")
	if err != nil {
		return nil, driver.Errorf(driver.Failed, "a PG* variable in the connector's environment is not valid")
	}
	config.Host, config.Port, config.Database = t.Host, uint16(t.Port), t.Database
	config.User, config.Password, config.TLSConfig = t.User, t.Password.Reveal(), t.TLS
	config.DialFunc = socket.Dial
	if config.Fallbacks = nil; t.TLS != nil && t.TLSOptional {
		config.Fallbacks = []*pgconn.FallbackConfig{{Host: config.Host, Port: config.Port}}
	}
	// Given at the start, these are the values that DISCARD ALL returns to.
	limit := strconv.FormatInt(t.ServerTimeout().Milliseconds(), 10)
	config.RuntimeParams = map[string]string{
		"application_name": "xagent", "client_encoding": "UTF8", "DateStyle": "ISO", "standard_conforming_strings": "on",
		"bytea_output": "hex", "extra_float_digits": "3", "statement_timeout": limit, "idle_in_transaction_session_timeout": limit,
	}
	ctx, cancel := context.WithTimeout(ctx, driver.ConnectTimeout)
	defer cancel()
	pg, err := pgconn.ConnectConfig(ctx, config)
	if err == nil {
		if err = pg.SyncConn(ctx); err != nil {
			_ = pg.Close(ctx)
		}
	}
	if err != nil {
		return nil, connectError(err, t)
	}
	return &conn{pg: pg, wire: pg.Conn(), in: bufio.NewReaderSize(pg.Conn(), readBuffer), out: pg.Frontend()}, nil
}

// connectError uses none of the server's words: they name accounts, databases and addresses.
func connectError(err error, t driver.Target) error {
	e, reported := errors.AsType[*pgconn.PgError](err)
	switch {
	case !reported && !t.TLSOptional && strings.Contains(err.Error(), "server refused TLS"):
		return driver.ErrNoTLS
	case !reported:
		reason := secret.Reason(err)
		if reason == err.Error() {
			reason = "the handshake failed"
		}
		return driver.Errorf(driver.Unreachable, "the database cannot be reached: %s", reason)
	case e.Code == "28P01":
		return driver.ErrBadLogin
	case e.Code == "28000":
		return driver.Errorf(driver.Failed, "the database does not admit this account from the connector, or requires TLS (SQLSTATE 28000)")
	case e.Code == "3D000", e.Code == "42501":
		return driver.ErrNoDatabase
	case e.Code == "53300":
		return driver.ErrServerFull
	}
	return driver.Errorf(driver.Unreachable, "the database does not accept connections now (SQLSTATE %s)", e.Code)
}

// close stops a statement that is still running. Closing the socket would not: the server notices
// only when it writes. A cancel that overtakes its statement is ignored, so it is sent until the server hangs up.
func (c *conn) close() {
	defer c.wire.Close()
	ctx, cancel := context.WithTimeout(context.Background(), driver.ConnectTimeout)
	defer cancel()
	_ = c.wire.SetDeadline(time.Now().Add(cancelPause))
	c.out.Send(&pgproto3.Terminate{})
	_ = c.out.Flush()
	for c.busy && c.pg.CancelRequest(ctx) == nil {
		_ = c.wire.SetDeadline(time.Now().Add(cancelPause))
		if _, err := io.CopyN(io.Discard, c.in, driver.MaxRowBytes); !errors.Is(err, os.ErrDeadlineExceeded) {
			return
		}
	}
}

// watch makes reads and writes fail once ctx ends, until stop is called.
func (c *conn) watch(ctx context.Context) (stop func() (inTime bool)) {
	done := make(chan struct{})
	unwatch := context.AfterFunc(ctx, func() {
		_ = c.wire.SetDeadline(time.Unix(1, 0))
		close(done)
	})
	return func() bool {
		inTime := unwatch()
		if !inTime {
			<-done
			c.spoiled = true
		}
		return inTime
	}
}

// queue adds a statement that has no parameters, without a reply of its own to wait for.
func (c *conn) queue(sql string) {
	c.out.SendParse(&pgproto3.Parse{Query: sql})
	c.out.SendBind(&pgproto3.Bind{})
	c.out.SendExecute(&pgproto3.Execute{})
}

func (c *conn) sync() error {
	c.out.SendSync(&pgproto3.Sync{})
	c.busy = true
	return c.out.Flush()
}

func (c *conn) header() (kind byte, size int, err error) {
	head, err := c.in.Peek(5)
	if err != nil {
		return 0, 0, err
	}
	if size = int(int32(binary.BigEndian.Uint32(head[1:]))) - 4; size < 0 {
		return 0, 0, errProtocol
	}
	_, err = c.in.Discard(5)
	return head[0], size, err
}

// body returns bytes that are valid until the next read.
func (c *conn) body(size int) ([]byte, error) {
	if size > driver.MaxRowBytes {
		return nil, errProtocol
	}
	if size > readBuffer {
		data := make([]byte, size)
		_, err := io.ReadFull(c.in, data)
		return data, err
	}
	data, err := c.in.Peek(size)
	if err == nil {
		_, err = c.in.Discard(size)
	}
	return data, err
}

// failure reads an ErrorResponse, which may quote a value of any size.
func (c *conn) failure(size int) (*pgconn.PgError, error) {
	data, err := c.body(min(size, readBuffer))
	if err != nil {
		return nil, err
	}
	var e pgproto3.ErrorResponse
	if err := e.Decode(append(bytes.Clone(data), 0, 0)); err != nil {
		return nil, errProtocol
	}
	_, err = c.in.Discard(size - len(data))
	return pgconn.ErrorResponseToPgError(&e), err
}
