package mysql

import (
	"context"
	sqldriver "database/sql/driver"
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

// stream feeds a statement's first result, and returns the number of rows read.
// Unless toEnd is set it stops at the first refused row, and leaves the connection busy.
func (c *conn) stream(ctx context.Context, sql string, args []sqldriver.NamedValue, rowBytes int, feed *driver.Feed, toEnd bool) (n int64, err error) {
	c.busy = true
	defer func() {
		if _, reported := errors.AsType[*mysql.MySQLError](err); reported {
			c.busy = false
		}
	}()
	c.meter.allow(rowBytes)
	rows, err := c.open(ctx, sql, args)
	if err != nil {
		return 0, err
	}
	names := rows.Columns()
	columns, kinds := make([]driver.Column, len(names)), make([]driver.Kind, len(names))
	for i, name := range names {
		columns[i] = driver.Column{Name: name, Type: strings.ToLower(rows.(sqldriver.RowsColumnTypeDatabaseTypeName).ColumnTypeDatabaseTypeName(i))}
		kinds[i] = kindOf(columns[i].Type)
	}
	if len(names) > 0 {
		feed.Start(columns)
	}
	values, cells := make([]sqldriver.Value, len(names)), make([]driver.Cell, len(names))
	var scratch []byte
	for ; len(names) > 0; n++ {
		c.meter.allow(rowBytes)
		if err := rows.Next(values); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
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
	// A procedure's further results are read and dropped; an error may follow them.
	more := rows.(sqldriver.RowsNextResultSet)
	c.meter.allow(driver.MaxRowBytes)
	for more.HasNextResultSet() {
		if err := more.NextResultSet(); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return n, err
		}
		feed.Truncated = true
	}
	err = rows.Close()
	c.busy = err != nil
	return n, err
}

// open binds parameters on the server. A prepared statement ends with its connection.
func (c *conn) open(ctx context.Context, sql string, args []sqldriver.NamedValue) (sqldriver.Rows, error) {
	if len(args) == 0 {
		return c.QueryContext(ctx, sql, nil)
	}
	stmt, err := c.PrepareContext(ctx, sql)
	if err != nil {
		return nil, err
	}
	if stmt.NumInput() != len(args) {
		c.busy = false
		return nil, driver.Errorf(driver.Refused, "the statement has %d placeholders (?), and params has %d values", stmt.NumInput(), len(args))
	}
	return stmt.(sqldriver.StmtQueryContext).QueryContext(ctx, args)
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
