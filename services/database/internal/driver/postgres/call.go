package postgres

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

const (
	// A read that has hit a cap is given this much to end by itself, which saves its connection.
	drainBytes = 1 << 20
	drainTime  = 5 * time.Millisecond
	// commitTime is how long the answer to a COMMIT is awaited after the call has ended.
	commitTime = 10 * time.Second
)

var (
	errCut  = errors.New("the rest of the result is not wanted")
	errCopy = driver.Errorf(driver.Refused, "COPY cannot use STDIN or STDOUT here; use INSERT, or db_export")
)

// call is one request on one connection.
type call struct {
	driver.Request
	*conn
	feed driver.Feed
	// marksSession closes the connection afterwards. standalone runs a write outside a transaction.
	marksSession, standalone bool
	// begun is set once the statement may have started.
	begun bool

	paramOIDs []uint32
	oids      []uint32
	shapes    []driver.Cell
	cells     []driver.Cell
	drained   int
}

func (c *call) run(ctx context.Context) error {
	if c.Write {
		return c.write(ctx)
	}
	defer c.watch(ctx)()
	params, err := c.params()
	if err != nil {
		return err
	}
	// One round trip. There is no limit on Execute, because that would turn parallel plans off.
	// The rollback undoes what a read-only transaction lets through.
	c.queue("BEGIN READ ONLY")
	c.queueStatement(params)
	c.queue("ROLLBACK")
	c.queue("DISCARD ALL")
	err = c.exchange()
	switch {
	case c.feed.Truncated:
		if c.spoiled = err != nil; !c.spoiled {
			_ = c.wire.SetReadDeadline(time.Time{})
		}
		return nil
	case err != nil:
		c.reset("ROLLBACK")
	}
	return err
}

func (c *call) write(ctx context.Context) error {
	stop := c.watch(ctx)
	err := c.apply()
	if err == nil {
		err = c.CheckAffected(c.feed.Affected)
	}
	if err != nil {
		c.reset("ROLLBACK")
	}
	inTime := stop()
	switch {
	case c.standalone && c.begun && unsure(err):
		return driver.ErrUnknown
	case c.standalone || err != nil:
		return err
	case !inTime:
		return ctx.Err()
	}
	// From here a cancel would only turn a known outcome into an unknown one.
	_ = c.wire.SetDeadline(time.Time{})
	late, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer giveUp()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(commitTime, giveUp) })()
	defer c.watch(late)()
	if err = c.command("COMMIT"); unsure(err) {
		return driver.ErrUnknown
	}
	c.reset()
	return err
}

// apply runs a write up to its COMMIT.
func (c *call) apply() error {
	params, err := c.params()
	if err != nil {
		return err
	}
	// A round trip of its own proves the connection before anything is at stake.
	opening := "BEGIN"
	if c.standalone {
		opening = ""
	}
	if err := c.command(opening); err != nil {
		return err
	}
	c.begun = true
	c.queueStatement(params)
	err = c.exchange()
	// VACUUM, CREATE INDEX CONCURRENTLY and their like refuse a transaction before they do anything.
	if e, ok := errors.AsType[*pgconn.PgError](err); ok && e.Routine == "PreventInTransactionBlock" && !c.standalone && c.MaxAffected == nil {
		if err := c.command("ROLLBACK"); err != nil {
			return err
		}
		c.standalone = true
		c.queueStatement(params)
		return c.exchange()
	}
	return err
}

// unsure reports whether the error leaves open if a commit happened.
func unsure(err error) bool {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return cmp.Or(e.SeverityUnlocalized, e.Severity) != "ERROR" || e.Code == "57014" || e.Code == "40003" || e.Code == "08007"
	}
	return err != nil
}

func (c *call) command(sql string) error {
	c.queue(sql)
	return c.exchange()
}

// reset cleans the session, or marks it to be closed.
func (c *call) reset(first ...string) {
	if c.busy {
		return
	}
	for _, sql := range first {
		c.queue(sql)
	}
	c.spoiled = c.command("DISCARD ALL") != nil || c.spoiled
}

// queueStatement uses the extended protocol, in which the server refuses a second statement.
func (c *call) queueStatement(params [][]byte) {
	c.out.SendParse(&pgproto3.Parse{Query: c.SQL})
	c.out.SendBind(&pgproto3.Bind{Parameters: params})
	c.out.SendDescribe(&pgproto3.Describe{ObjectType: 'P'})
	c.out.SendExecute(&pgproto3.Execute{})
}

// exchange sends what is queued and reads the replies. It returns the server's error if there is one.
func (c *call) exchange() error {
	if err := c.sync(); err != nil {
		return err
	}
	var reported error
	for {
		kind, size, err := c.header()
		switch {
		case err != nil:
		case kind == 'D':
			err = c.row(size)
		case kind == 'E':
			var e *pgconn.PgError
			if e, err = c.failure(size); e != nil {
				reported = e
			}
		case kind == 'T', kind == 't', kind == 'C':
			err = c.note(kind, size)
		case kind == 'G', kind == 'H', kind == 'W':
			err = errCopy
		default:
			_, err = c.in.Discard(size)
		}
		if err != nil {
			return cmp.Or(reported, err)
		}
		if kind == 'Z' {
			c.busy = false
			return reported
		}
	}
}

func (c *call) note(kind byte, size int) error {
	data, err := c.body(size)
	if err != nil {
		return err
	}
	switch {
	case kind == 'C':
		c.begun = c.begun || !c.Write
		// Only the caller's statement has a tag that ends in a count.
		tag := bytes.TrimSuffix(data, []byte{0})
		if i := bytes.LastIndexByte(tag, ' '); i >= 0 && tag[len(tag)-1] <= '9' {
			c.feed.Affected, _ = strconv.ParseInt(string(tag[i+1:]), 10, 64)
		}
	case kind == 't':
		var d pgproto3.ParameterDescription
		err = d.Decode(data)
		c.paramOIDs = d.ParameterOIDs
	case c.paramOIDs == nil: // otherwise this describes the statement, and not yet its result
		var d pgproto3.RowDescription
		err = d.Decode(data)
		n := len(d.Fields)
		columns := make([]driver.Column, n)
		c.oids, c.shapes, c.cells = make([]uint32, n), make([]driver.Cell, n), make([]driver.Cell, n)
		for i, f := range d.Fields {
			t := builtinTypes[f.DataTypeOID]
			columns[i] = driver.Column{Name: string(f.Name), Type: t.name}
			c.oids[i], c.shapes[i] = f.DataTypeOID, driver.Cell{Kind: t.kind, Array: t.array}
		}
		c.feed.Start(columns)
	}
	return err
}

func (c *call) row(size int) error {
	if c.feed.Truncated || size > min(c.MaxRowBytes+2+4*len(c.cells), driver.MaxRowBytes) {
		return c.skipRow(size)
	}
	data, err := c.body(size)
	if err != nil {
		return err
	}
	if len(data) < 2 || int(binary.BigEndian.Uint16(data)) != len(c.cells) {
		return errProtocol
	}
	data = data[2:]
	for i, cell := range c.shapes {
		if len(data) < 4 {
			return errProtocol
		}
		n := int(int32(binary.BigEndian.Uint32(data)))
		switch data = data[4:]; {
		case n > len(data):
			return errProtocol
		case n < 0:
			cell = driver.Cell{Kind: driver.Null}
		default:
			cell.Data, data = data[:n], data[n:]
		}
		c.cells[i] = cell
	}
	if !c.feed.Row(c.cells) {
		return c.skipRow(0)
	}
	return nil
}

func (c *call) skipRow(size int) error {
	if c.feed.Truncated = true; !c.Write {
		if c.drained == 0 {
			_ = c.wire.SetReadDeadline(time.Now().Add(drainTime))
		}
		if c.drained += size + 1; c.drained > drainBytes {
			return errCut
		}
	}
	_, err := c.in.Discard(size)
	return err
}

// params encodes the parameters as text, and leaves their types to the server.
func (c *call) params() ([][]byte, error) {
	defer func() { c.paramOIDs = nil }()
	// A list is an array or a JSON value, according to its place in the statement.
	if slices.ContainsFunc(c.Params, isList) {
		c.out.SendParse(&pgproto3.Parse{Query: c.SQL})
		c.out.SendDescribe(&pgproto3.Describe{ObjectType: 'S'})
		c.paramOIDs = []uint32{}
		if err := c.exchange(); err != nil {
			return nil, err
		}
	}
	params := make([][]byte, len(c.Params))
	for i, raw := range c.Params {
		if isList(raw) && i < len(c.paramOIDs) && !takesJSON(c.paramOIDs[i]) {
			params[i] = appendArray(nil, raw, maxDimensions)
		} else {
			params[i] = paramText(raw)
		}
	}
	return params, nil
}
