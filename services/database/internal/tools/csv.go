package tools

import (
	"bufio"
	"bytes"
	"context"
	"encoding/hex"
	"io"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/spreadsheet"
	"github.com/xagent-fleet/xagent/pkg/tool"
	"github.com/xagent-fleet/xagent/pkg/usertext"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

const csvBuffer = 256 << 10

var errRowTooLarge = tool.Failf("a row is larger than %d bytes, so no file was made; leave its largest column out",
	driver.MaxRowBytes)

func export(ctx context.Context, call *tool.Call, db Access, in statementArgs) (exportResult, error) {
	name := db.Key + time.Now().UTC().Format("-20060102-150405") + ".csv"
	var messages []string
	file, err := call.Files.Save(name, "text/csv; charset=utf-8", func(w io.Writer) error {
		rows := &csvRows{out: bufio.NewWriterSize(&markWriter{to: w}, csvBuffer)}
		out, err := in.read(ctx, db, driver.MaxRowBytes, rows)
		if err != nil {
			return err
		}
		messages = out.Messages
		if err := rows.out.Flush(); err != nil {
			return err
		}
		if out.Truncated {
			return errRowTooLarge
		}
		return nil
	})
	return exportResult{Files: []protocol.File{file}, Messages: messages}, err
}

// markWriter starts the file with a byte order mark if its first block is not ASCII.
// Excel needs the mark to read UTF-8, and many programs stumble on a needless one.
type markWriter struct {
	to      io.Writer
	started bool
}

func (m *markWriter) Write(p []byte) (int, error) {
	if !m.started && slices.ContainsFunc(p, func(c byte) bool { return c >= utf8.RuneSelf }) {
		if _, err := io.WriteString(m.to, string(usertext.ByteOrderMark)); err != nil {
			return 0, err
		}
	}
	m.started = true
	return m.to.Write(p)
}

// csvRows is a Sink that writes RFC 4180. encoding/csv cannot keep NULL and "" apart.
// Its writer keeps the first error, which ends the rows and is returned by Flush.
type csvRows struct{ out *bufio.Writer }

func (c *csvRows) Columns(columns []driver.Column) {
	names := make([]driver.Cell, len(columns))
	for i, column := range columns {
		names[i].Data = []byte(column.Name)
	}
	c.Row(names)
}

func (c *csvRows) Row(cells []driver.Cell) bool {
	for i, cell := range cells {
		if i > 0 {
			_ = c.out.WriteByte(',')
		}
		switch {
		case cell.Kind == driver.Null && len(cells) > 1: // alone it would be a blank line, which readers skip
		case cell.Kind == driver.Bool && !cell.Array:
			_, _ = c.out.WriteString(strconv.FormatBool(string(cell.Data) == "t"))
		case cell.Kind == driver.Binary || !utf8.Valid(cell.Data):
			_, _ = c.out.WriteString(`\x`)
			_, _ = hex.NewEncoder(c.out).Write(cell.Data)
		case cell.Kind != driver.Text && isNumber(cell.Data):
			_, _ = c.out.Write(cell.Data)
		default:
			c.text(cell.Data)
		}
	}
	_, err := c.out.WriteString("\r\n")
	return err == nil
}

func (c *csvRows) text(text []byte) {
	// Some spreadsheets split at semicolons and tabs, which would start a new cell.
	quoted := len(text) == 0 || bytes.ContainsAny(text, "\",;\t\r\n")
	if quoted {
		_ = c.out.WriteByte('"')
	}
	if spreadsheet.NeedsApostrophe(text) {
		_ = c.out.WriteByte('\'')
	}
	for more := true; more; {
		var piece []byte
		piece, text, more = bytes.Cut(text, []byte(`"`))
		_, _ = c.out.Write(piece)
		if more {
			_, _ = c.out.WriteString(`""`)
		}
	}
	if quoted {
		_ = c.out.WriteByte('"')
	}
}
