package sqlite

import (
	"cmp"
	"strconv"
	"strings"
	"unicode/utf8"

	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"

	"github.com/xagent-fleet/xagent/services/database/internal/core/sqltext"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

// transient makes SQLite copy a bound value.
const transient = ^uintptr(0)

var storageClasses = map[driver.Kind]string{
	driver.Integer: "integer",
	driver.Float:   "real",
	driver.Text:    "text",
	driver.Binary:  "blob",
}

// stream runs the caller's statement. If written is not nil, it gets the columns that it adds to RETURNING.
func (c *conn) stream(r driver.Request, sql string, written *driver.Written, feed *driver.Feed) error {
	added := 0
	if written != nil {
		sql = written.Extend(sql)
		added = written.Count
	}
	stmt, err := c.prepare(sql)
	defer lib.Xsqlite3_finalize(c.tls, stmt)
	if err != nil {
		return err
	}
	if err := c.bind(stmt, params(r)); err != nil {
		return err
	}
	own := int(lib.Xsqlite3_column_count(c.tls, stmt)) - added
	if own < 0 {
		return driver.Errorf(driver.Refused, "the statement ends inside a comment; close it")
	}
	columns := make([]driver.Column, own)
	for i := range columns {
		columns[i].Name = libc.GoString(lib.Xsqlite3_column_name(c.tls, stmt, int32(i)))
		columns[i].Type = strings.ToLower(libc.GoString(lib.Xsqlite3_column_decltype(c.tls, stmt, int32(i))))
	}
	if len(columns) > 0 {
		feed.Start(columns)
	}
	defer func() {
		for i := range columns {
			columns[i].Type = cmp.Or(columns[i].Type, "null")
		}
	}()
	cells := make([]driver.Cell, len(columns))
	var scratch []byte
	for {
		switch code := lib.Xsqlite3_step(c.tls, stmt); {
		case code == lib.SQLITE_DONE:
			return nil
		case code == lib.SQLITE_TOOBIG && !c.writes:
			feed.Truncated = true
			return nil
		case code != lib.SQLITE_ROW:
			return c.failure(code)
		}
		scratch = scratch[:0]
		size := 0
		for i := range cells {
			cells[i], scratch = c.cell(stmt, int32(i), scratch)
			size += len(cells[i].Data)
			if columns[i].Type == "" { // an expression has the type of its first value
				columns[i].Type = storageClasses[cells[i].Kind]
			}
		}
		if written != nil {
			written.Row(c.values(stmt, own, added))
		}
		if code := lib.Xsqlite3_errcode(c.tls, c.db); code == lib.SQLITE_NOMEM {
			return c.failure(code)
		}
		if size > r.MaxRowBytes {
			feed.Truncated = true
		}
		if own > 0 && !feed.Row(cells) && !c.writes {
			return nil
		}
	}
}

func (c *conn) prepare(sql string) (uintptr, error) {
	text, err := libc.CString(sql)
	if err != nil {
		return 0, err
	}
	defer libc.Xfree(c.tls, text)
	out := c.tls.Alloc(2 * wordBytes)
	defer c.tls.Free(2 * wordBytes)
	if code := lib.Xsqlite3_prepare_v2(c.tls, c.db, text, -1, out, out+uintptr(wordBytes)); code != lib.SQLITE_OK {
		e := c.failure(code)
		if at := int(lib.Xsqlite3_error_offset(c.tls, c.db)); at >= 0 && at <= len(sql) {
			e.position = utf8.RuneCountInString(sql[:at]) + 1
		}
		return 0, e
	}
	// The text has lost its last semicolon and all after it, so any tail is another statement.
	stmt := pointerAt(out)
	used := int(pointerAt(out+uintptr(wordBytes)) - text)
	if stmt == 0 || strings.TrimSpace(sql[used:]) != "" {
		return stmt, &driver.Error{Kind: driver.Refused, Cause: sqltext.ErrSeveral}
	}
	return stmt, nil
}

// params reads the values of a request's placeholders.
func params(r driver.Request) []any {
	values := make([]any, len(r.Params))
	for i, raw := range r.Params {
		values[i] = driver.Param(raw)
	}
	return values
}

func (c *conn) bind(stmt uintptr, args []any) error {
	if n := int(lib.Xsqlite3_bind_parameter_count(c.tls, stmt)); n != len(args) {
		return driver.Errorf(driver.Refused, "the statement has %d placeholders (?), and params has %d values",
			n, len(args))
	}
	for i, arg := range args {
		if code := c.bindValue(stmt, int32(i+1), arg); code != lib.SQLITE_OK {
			return c.failure(code)
		}
	}
	return nil
}

func (c *conn) bindValue(stmt uintptr, at int32, value any) int32 {
	switch v := value.(type) {
	case nil:
		return lib.SQLITE_OK
	case bool:
		return lib.Xsqlite3_bind_int(c.tls, stmt, at, libc.Bool32(v))
	case int:
		return lib.Xsqlite3_bind_int64(c.tls, stmt, at, int64(v))
	case int64:
		return lib.Xsqlite3_bind_int64(c.tls, stmt, at, v)
	case float64:
		return lib.Xsqlite3_bind_double(c.tls, stmt, at, v)
	case driver.Fraction:
		f, _ := strconv.ParseFloat(string(v), 64) // as SQLite reads the same digits in a statement
		return lib.Xsqlite3_bind_double(c.tls, stmt, at, f)
	case string:
		return c.bindBytes(lib.Xsqlite3_bind_text, stmt, at, v)
	case blob:
		return c.bindBytes(lib.Xsqlite3_bind_blob, stmt, at, string(v))
	}
	return lib.SQLITE_MISUSE
}

// blob is a value that is bound as bytes, and not as text.
type blob string

type binder func(tls *libc.TLS, stmt uintptr, at int32, data uintptr, size int32, free uintptr) int32

func (c *conn) bindBytes(bind binder, stmt uintptr, at int32, value string) int32 {
	data, err := libc.CString(value)
	if err != nil {
		return lib.SQLITE_NOMEM
	}
	defer libc.Xfree(c.tls, data)
	return bind(c.tls, stmt, at, data, int32(len(value)), transient)
}

// query runs a statement of the driver's own, and passes on each of its rows.
func (c *conn) query(sql string, args []any, row func([]driver.Value) error) error {
	stmt, err := c.prepare(sql)
	defer lib.Xsqlite3_finalize(c.tls, stmt)
	if err != nil {
		return err
	}
	if err := c.bind(stmt, args); err != nil {
		return err
	}
	count := int(lib.Xsqlite3_column_count(c.tls, stmt))
	for {
		code := lib.Xsqlite3_step(c.tls, stmt)
		if code == lib.SQLITE_DONE {
			return nil
		}
		if code != lib.SQLITE_ROW {
			e := c.failure(code)
			e.ran = true
			return e
		}
		values := c.values(stmt, 0, count)
		if code := lib.Xsqlite3_errcode(c.tls, c.db); code == lib.SQLITE_NOMEM {
			return c.failure(code)
		}
		if err := row(values); err != nil {
			return err
		}
	}
}

// texts returns the rows of a query of the catalog. NULL is an empty text.
func (c *conn) texts(sql string, args ...any) ([][]string, error) {
	var rows [][]string
	err := c.query(sql, args, func(values []driver.Value) error {
		row := make([]string, len(values))
		for i, value := range values {
			row[i] = value.Text
		}
		rows = append(rows, row)
		return nil
	})
	return rows, err
}

// values copies count columns of the current row.
func (c *conn) values(stmt uintptr, first, count int) []driver.Value {
	values := make([]driver.Value, count)
	for i := range values {
		cell, _ := c.cell(stmt, int32(first+i), nil)
		values[i] = driver.Value{Text: string(cell.Data), Null: cell.Kind == driver.Null}
	}
	return values
}

// cell borrows text and blobs from SQLite, and writes numbers into scratch.
func (c *conn) cell(stmt uintptr, i int32, scratch []byte) (driver.Cell, []byte) {
	from := len(scratch)
	borrow := func(kind driver.Kind, p uintptr) driver.Cell {
		if p == 0 {
			return driver.Cell{Kind: kind}
		}
		return driver.Cell{Kind: kind, Data: libc.GoBytes(p, int(lib.Xsqlite3_column_bytes(c.tls, stmt, i)))}
	}
	switch lib.Xsqlite3_column_type(c.tls, stmt, i) {
	case lib.SQLITE_INTEGER:
		scratch = strconv.AppendInt(scratch, lib.Xsqlite3_column_int64(c.tls, stmt, i), 10)
		return driver.Cell{Kind: driver.Integer, Data: scratch[from:]}, scratch
	case lib.SQLITE_FLOAT:
		scratch = driver.AppendFloat(scratch, lib.Xsqlite3_column_double(c.tls, stmt, i), 64)
		return driver.Cell{Kind: driver.Float, Data: scratch[from:]}, scratch
	case lib.SQLITE_TEXT:
		return borrow(driver.Text, lib.Xsqlite3_column_text(c.tls, stmt, i)), scratch
	case lib.SQLITE_BLOB:
		return borrow(driver.Binary, lib.Xsqlite3_column_blob(c.tls, stmt, i)), scratch
	}
	return driver.Cell{Kind: driver.Null}, scratch
}
