package sqlite

import (
	"cmp"
	"encoding/json"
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

// stream runs the caller's statement.
func (c *conn) stream(r driver.Request, sql string, feed *driver.Feed) error {
	stmt, err := c.prepare(sql)
	defer lib.Xsqlite3_finalize(c.tls, stmt)
	if err != nil {
		return err
	}
	if err := c.bind(stmt, r.Params); err != nil {
		return err
	}
	columns := make([]driver.Column, lib.Xsqlite3_column_count(c.tls, stmt))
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
		if code := lib.Xsqlite3_errcode(c.tls, c.db); code == lib.SQLITE_NOMEM {
			return c.failure(code)
		}
		if size > r.MaxRowBytes {
			feed.Truncated = true
		}
		if !feed.Row(cells) && !c.writes {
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

func (c *conn) bind(stmt uintptr, params []json.RawMessage) error {
	if n := int(lib.Xsqlite3_bind_parameter_count(c.tls, stmt)); n != len(params) {
		return driver.Errorf(driver.Refused, "the statement has %d placeholders (?), and params has %d values",
			n, len(params))
	}
	for i, raw := range params {
		at := int32(i + 1)
		code := int32(lib.SQLITE_OK)
		switch v := driver.Param(raw).(type) {
		case bool:
			code = lib.Xsqlite3_bind_int(c.tls, stmt, at, libc.Bool32(v))
		case int64:
			code = lib.Xsqlite3_bind_int64(c.tls, stmt, at, v)
		case driver.Fraction:
			f, _ := strconv.ParseFloat(string(v), 64) // as SQLite reads the same digits in a statement
			code = lib.Xsqlite3_bind_double(c.tls, stmt, at, f)
		case string:
			text, err := libc.CString(v)
			if err != nil {
				return err
			}
			code = lib.Xsqlite3_bind_text(c.tls, stmt, at, text, int32(len(v)), transient)
			libc.Xfree(c.tls, text)
		}
		if code != lib.SQLITE_OK {
			return c.failure(code)
		}
	}
	return nil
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
