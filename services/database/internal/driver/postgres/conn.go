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
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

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
	// interrupt is the target's Interrupt, which keeps the connections of cancels within the cap.
	interrupt func(context.Context, func(context.Context) error) error
	// settings are made in each transaction, because a pooler may run the next one in another session.
	settings  []string
	idleLimit string

	// awaited counts the Syncs that the server has yet to answer.
	awaited int
	// unread is what remains of the message whose header was read last.
	unread int
	// used is set after the first call. spoiled means that the session may not serve another,
	// and stuck that the server waits for input, and will answer no Sync.
	used, spoiled, stuck bool
}

// busy reports that replies are outstanding.
func (c *conn) busy() bool { return c.awaited > 0 }

// Quit implements driver.Conn.
func (c *conn) Quit() {
	defer c.wire.Close()
	c.cancel()
	_ = c.wire.SetDeadline(time.Now().Add(driver.QuitTime))
	c.out.Send(&pgproto3.Terminate{})
	if c.out.Flush() == nil && !c.busy() {
		// The server hangs up once the session no longer counts against its max_connections.
		_, _ = io.Copy(io.Discard, c.in)
	}
}

// cancel stops a statement that is still running. Closing the socket would not: the server notices only when it
// writes, and a pooler passes on a cancel only while its client is there. A cancel that overtakes its statement
// is ignored, so it is sent until the server answers.
func (c *conn) cancel() {
	ctx, stop := context.WithTimeout(context.Background(), driver.ConnectTimeout)
	defer stop()
	for c.busy() {
		if err := c.interrupt(ctx, c.pg.CancelRequest); err != nil || c.stuck {
			return
		}
		_ = c.wire.SetDeadline(time.Now().Add(cancelPause))
		if err := c.drain(); !errors.Is(err, os.ErrDeadlineExceeded) {
			return
		}
	}
}

// drain drops the outstanding replies.
func (c *conn) drain() error {
	for c.busy() {
		if _, _, err := c.header(); err != nil {
			return err
		}
	}
	return nil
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

// queue adds statements that have no parameters, without a reply of their own to wait for.
func (c *conn) queue(statements ...string) {
	for _, sql := range statements {
		c.out.SendParse(&pgproto3.Parse{Query: sql})
		c.out.SendBind(&pgproto3.Bind{})
		c.out.SendExecute(&pgproto3.Execute{})
	}
}

// queueSettings takes "SET " or "SET LOCAL ".
func (c *conn) queueSettings(set string) {
	for _, setting := range c.settings {
		c.queue(set + setting)
	}
}

// queueSync ends a series of statements. After an error, the server skips to here.
func (c *conn) queueSync() {
	c.out.SendSync(&pgproto3.Sync{})
	c.awaited++
}

// header drops what is unread of the last message, and starts the next.
func (c *conn) header() (kind byte, size int, err error) {
	dropped, err := c.in.Discard(c.unread)
	c.unread -= dropped
	if err != nil {
		return 0, 0, err
	}
	head, err := c.in.Peek(5)
	if err != nil {
		return 0, 0, err
	}
	kind = head[0]
	size = int(int32(binary.BigEndian.Uint32(head[1:]))) - 4 // the length counts itself
	if size < 0 {
		return 0, 0, errProtocol
	}
	if kind == 'Z' {
		c.awaited--
	}
	c.unread = size
	_, err = c.in.Discard(5)
	return kind, size, err
}

// body returns bytes that are valid until the next read.
func (c *conn) body(size int) ([]byte, error) {
	if size > driver.MaxRowBytes {
		return nil, errProtocol
	}
	if size <= readBuffer {
		return c.in.Peek(size)
	}
	data := make([]byte, size)
	n, err := io.ReadFull(c.in, data)
	c.unread -= n
	return data, err
}

// report reads an error or a notice, which may quote a value of any size.
func (c *conn) report(size int) (*pgconn.PgError, error) {
	data, err := c.body(min(size, readBuffer))
	if err != nil {
		return nil, err
	}
	var e pgproto3.ErrorResponse
	if err := e.Decode(append(bytes.Clone(data), 0, 0)); err != nil {
		return nil, errProtocol
	}
	return pgconn.ErrorResponseToPgError(&e), nil
}
