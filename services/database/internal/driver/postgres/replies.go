package postgres

import (
	"cmp"
	"encoding/binary"
	"errors"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

// A read that has hit a cap is given this much to end by itself, which saves its connection.
const (
	drainBytes = 1 << 20
	drainTime  = 5 * time.Millisecond
)

var (
	errCut  = errors.New("the rest of the result is not wanted")
	errCopy = driver.Errorf(driver.Refused, "COPY cannot use STDIN or STDOUT here; use INSERT, or db_export")
)

// exchange sends what is queued and reads the replies. It returns the server's error if there is one.
func (c *call) exchange() error {
	if err := c.send(); err != nil {
		return err
	}
	return c.receive()
}

func (c *call) send() error {
	c.queueSync()
	err := c.out.Flush()
	c.stuck = err != nil
	return err
}

// receive reads the replies up to the next Sync.
func (c *call) receive() error {
	var reported error
	for {
		kind, size, err := c.header()
		if err != nil {
			return cmp.Or(reported, err)
		}
		switch kind {
		case 'Z': // ReadyForQuery
			return reported
		case 'D': // DataRow
			err = c.row(size)
		case 'E': // ErrorResponse
			var e *pgconn.PgError
			e, err = c.report(size)
			if err == nil {
				reported = e
			}
		case 'N': // NoticeResponse
			err = c.notice(size)
		case 'C': // CommandComplete
			err = c.completion(size)
		case 't': // ParameterDescription
			err = c.paramTypes(size)
		case 'T': // RowDescription
			err = c.columns(size)
		case 'n': // NoData
			c.described = c.paramOIDs == nil
		case 'G', 'H', 'W': // the start of a COPY
			c.stuck = true
			err = errCopy
		}
		if err != nil {
			return cmp.Or(reported, err)
		}
	}
}

func (c *call) notice(size int) error {
	if len(c.feed.Messages) == driver.MaxMessages {
		c.feed.Omitted++
		return nil
	}
	e, err := c.report(size)
	if err != nil {
		return err
	}
	text := e.Severity + ": " + c.target.Message(e.Message, e.Code)
	c.feed.AddMessage(text + details(c.target, e))
	return nil
}

// completion keeps the tag of the caller's statement, which is the only one that is described.
func (c *call) completion(size int) error {
	c.begun = c.begun || !c.Write
	if !c.described || !c.Write {
		return nil
	}
	c.described = false
	data, err := c.body(size)
	c.tag = strings.TrimSuffix(string(data), "\x00")
	return err
}

func (c *call) paramTypes(size int) error {
	data, err := c.body(size)
	if err != nil {
		return err
	}
	var d pgproto3.ParameterDescription
	err = d.Decode(data)
	c.paramOIDs = append(c.paramOIDs, d.ParameterOIDs...)
	return err
}

func (c *call) columns(size int) error {
	if c.paramOIDs != nil { // this describes the statement, and not yet its result
		return nil
	}
	data, err := c.body(size)
	if err != nil {
		return err
	}
	var d pgproto3.RowDescription
	if err := d.Decode(data); err != nil {
		return err
	}
	n := len(d.Fields)
	columns := make([]driver.Column, n)
	c.oids = make([]uint32, n)
	c.shapes = make([]driver.Cell, n)
	c.cells = make([]driver.Cell, n)
	for i, f := range d.Fields {
		t := builtinTypes[f.DataTypeOID]
		columns[i] = driver.Column{Name: string(f.Name), Type: t.name}
		c.oids[i] = f.DataTypeOID
		c.shapes[i] = driver.Cell{Kind: t.kind, Array: t.array}
	}
	c.described = true
	c.feed.Start(columns)
	return nil
}

func (c *call) row(size int) error {
	framing := 2 + 4*len(c.cells) // the number of cells, and the length of each
	if c.feed.Truncated || size > min(c.MaxRowBytes+framing, driver.MaxRowBytes) {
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
		data = data[4:]
		switch {
		case n > len(data):
			return errProtocol
		case n < 0:
			cell = driver.Cell{Kind: driver.Null}
		default:
			cell.Data = data[:n]
			data = data[n:]
		}
		c.cells[i] = cell
	}
	if !c.feed.Row(c.cells) {
		return c.skipRow(0)
	}
	return nil
}

func (c *call) skipRow(size int) error {
	c.feed.Truncated = true
	if c.Write {
		return nil
	}
	if c.drained == 0 {
		_ = c.wire.SetReadDeadline(time.Now().Add(drainTime))
	}
	c.drained += size + 1
	if c.drained > drainBytes {
		return errCut
	}
	return nil
}
