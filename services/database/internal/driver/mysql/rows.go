package mysql

import (
	"context"
	sqldriver "database/sql/driver"
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

// stream feeds a statement's results, and returns the number of rows read.
// Unless toEnd is set it stops at the first refused row, and leaves the connection busy.
func (c *conn) stream(
	ctx context.Context, sql string, args []sqldriver.NamedValue, rowBytes int, feed *driver.Feed, toEnd bool,
) (n int64, err error) {
	c.busy = true
	defer func() { c.busy = c.busy && errorNumber(err) == 0 }()
	c.meter.allow(rowBytes)
	rows, err := c.open(ctx, sql, args)
	if err != nil {
		return 0, err
	}
	results := rows.(sqldriver.RowsNextResultSet)
	for len(rows.Columns()) > 0 {
		count, err := c.feedResult(rows, rowBytes, feed, toEnd)
		n += count
		if err != nil || feed.Truncated && !toEnd {
			return n, err
		}
		if !results.HasNextResultSet() {
			break
		}
		c.meter.allow(rowBytes)
		err = results.NextResultSet()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return n, err
		}
	}
	err = rows.Close()
	c.busy = err != nil
	return n, err
}

func (c *conn) feedResult(rows sqldriver.Rows, rowBytes int, feed *driver.Feed, toEnd bool) (n int64, err error) {
	names := rows.Columns()
	types := rows.(sqldriver.RowsColumnTypeDatabaseTypeName)
	columns := make([]driver.Column, len(names))
	kinds := make([]driver.Kind, len(names))
	for i, name := range names {
		columns[i] = driver.Column{Name: name, Type: strings.ToLower(types.ColumnTypeDatabaseTypeName(i))}
		kinds[i] = kindOf(columns[i].Type)
	}
	feed.Start(columns)
	values := make([]sqldriver.Value, len(names))
	cells := make([]driver.Cell, len(names))
	var scratch []byte
	for ; ; n++ {
		c.meter.allow(rowBytes)
		err := rows.Next(values)
		if errors.Is(err, io.EOF) {
			return n, nil
		}
		if err != nil {
			return n, err
		}
		scratch = scratch[:0]
		for i, v := range values {
			cells[i], scratch = cell(v, kinds[i], columns[i].Type == "bit", scratch)
		}
		if !feed.Row(cells) && !toEnd {
			return n, nil
		}
	}
}

// change runs a statement that has no result, and returns what the server says of it.
func (c *conn) change(ctx context.Context, sql string, args []sqldriver.NamedValue) (_ sqldriver.Result, err error) {
	c.busy = true
	defer func() { c.busy = c.busy && err != nil && errorNumber(err) == 0 }()
	c.meter.allow(0)
	if len(args) == 0 {
		return c.ExecContext(ctx, sql, nil)
	}
	stmt, err := c.prepare(ctx, sql, len(args))
	if err != nil {
		return nil, err
	}
	return stmt.(sqldriver.StmtExecContext).ExecContext(ctx, args)
}

func (c *conn) open(ctx context.Context, sql string, args []sqldriver.NamedValue) (sqldriver.Rows, error) {
	if len(args) == 0 {
		return c.QueryContext(ctx, sql, nil)
	}
	stmt, err := c.prepare(ctx, sql, len(args))
	if err != nil {
		return nil, err
	}
	return stmt.(sqldriver.StmtQueryContext).QueryContext(ctx, args)
}

// prepare lets the server bind the parameters. A prepared statement ends with the next, or with its connection.
func (c *conn) prepare(ctx context.Context, sql string, params int) (sqldriver.Stmt, error) {
	if c.prepared != nil {
		_ = c.prepared.Close() // if the connection is lost, the next step says so
		c.prepared = nil
	}
	stmt, err := c.PrepareContext(ctx, sql)
	if err != nil {
		return nil, err
	}
	c.prepared = stmt
	if stmt.NumInput() != params {
		c.busy = false
		return nil, driver.Errorf(driver.Refused, "the statement has %d placeholders (?), and params has %d values",
			stmt.NumInput(), params)
	}
	return stmt, nil
}

func kindOf(typeName string) driver.Kind {
	switch strings.TrimPrefix(typeName, "unsigned ") {
	case "tinyint", "smallint", "mediumint", "int", "bigint", "year", "bit":
		return driver.Integer
	case "float", "double":
		return driver.Float
	case "decimal":
		return driver.Decimal
	case "binary", "varbinary", "tinyblob", "blob", "mediumblob", "longblob", "geometry", "vector":
		return driver.Binary
	}
	return driver.Text
}

// cell writes the numbers that the library has parsed back as text, into scratch.
func cell(v sqldriver.Value, kind driver.Kind, bits bool, scratch []byte) (driver.Cell, []byte) {
	from := len(scratch)
	switch v := v.(type) {
	case nil:
		return driver.Cell{Kind: driver.Null}, scratch
	case []byte:
		if !bits {
			return driver.Cell{Kind: kind, Data: v}, scratch
		}
		var n uint64
		for _, b := range v {
			n = n<<8 | uint64(b)
		}
		scratch = strconv.AppendUint(scratch, n, 10)
	case string:
		scratch = append(scratch, v...)
	case int64:
		scratch = strconv.AppendInt(scratch, v, 10)
	case uint64:
		scratch = strconv.AppendUint(scratch, v, 10)
	case float32:
		scratch = driver.AppendFloat(scratch, float64(v), 32)
	case float64:
		scratch = driver.AppendFloat(scratch, v, 64)
	}
	return driver.Cell{Kind: kind, Data: scratch[from:]}, scratch
}
