package tools

import (
	"bytes"
	"encoding/hex"
	"slices"
	"strconv"
	"sync"
	"unicode/utf8"

	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

const (
	// maxSafeInteger is the largest integer that no other rounds to as a double.
	maxSafeInteger = "9007199254740991"
	// frameBytes and columnBytes reserve room for a result's fixed text, and for a type name that comes late.
	frameBytes, columnBytes = 96, 48
	keptBuffer              = 256 << 10
)

// jsonRows is a Sink that appends cells straight to the text of a result.
type jsonRows struct {
	text           []byte
	rowsLeft, room int
}

var idleRows = sync.Pool{New: func() any { return new(jsonRows) }}

func newJSONRows(l Limits) *jsonRows {
	j := idleRows.Get().(*jsonRows)
	*j = jsonRows{text: j.text[:0], rowsLeft: l.MaxRows, room: l.MaxBytes - frameBytes}
	return j
}

func (j *jsonRows) release() {
	if cap(j.text) <= keptBuffer {
		idleRows.Put(j)
	}
}

func (j *jsonRows) Columns(columns []driver.Column) {
	for _, c := range columns {
		j.room -= len(appendString(j.text, []byte(c.Name))) + len(c.Type) + columnBytes
	}
}

func (j *jsonRows) Row(cells []driver.Cell) bool {
	if j.rowsLeft == 0 {
		return false
	}
	text := j.text
	if len(text) > 0 {
		text = append(text, ',')
	}
	text = append(text, '[')
	for i := range cells {
		if i > 0 {
			text = append(text, ',')
		}
		if len(text)+len(cells[i].Data) > j.room {
			return false
		}
		text = appendCell(text, &cells[i])
	}
	if len(text) >= j.room {
		return false
	}
	j.text, j.rowsLeft = append(text, ']'), j.rowsLeft-1
	return true
}

func (j *jsonRows) result(out driver.Outcome, wrote bool) []byte {
	text := append(make([]byte, 0, len(j.text)+frameBytes+columnBytes*len(out.Columns)), `{"columns":[`...)
	for i, c := range out.Columns {
		if i > 0 {
			text = append(text, ',')
		}
		text = appendString(append(text, `{"name":`...), []byte(c.Name))
		text = append(appendString(append(text, `,"type":`...), []byte(c.Type)), '}')
	}
	text = append(append(text, `],"rows":[`...), j.text...)
	text = strconv.AppendBool(append(text, `],"truncated":`...), out.Truncated)
	if wrote {
		text = strconv.AppendInt(append(text, `,"rows_affected":`...), out.Affected, 10)
	}
	return append(text, '}')
}

// appendCell writes a number as a JSON number only if a double holds it exactly.
func appendCell(out []byte, c *driver.Cell) []byte {
	if c.Array {
		if list, ok := appendArray(out, c.Kind, c.Data); ok {
			return list
		}
		return appendString(out, c.Data)
	}
	switch c.Kind {
	case driver.Null:
		return append(out, "null"...)
	case driver.Bool:
		return strconv.AppendBool(out, string(c.Data) == "t")
	case driver.Binary:
		return append(hex.AppendEncode(append(out, `"\\x`...), c.Data), '"')
	case driver.Integer:
		if isSafeInteger(c.Data) {
			return append(out, c.Data...)
		}
	case driver.Float:
		if isNumber(c.Data) {
			return append(out, c.Data...)
		}
	}
	return appendString(out, c.Data)
}

func isSafeInteger(text []byte) bool {
	if len(text) > 0 && text[0] == '-' {
		text = text[1:]
	}
	n := len(text)
	return n > 0 && digits(text) == n && (n == 1 || text[0] != '0') &&
		(n < len(maxSafeInteger) || n == len(maxSafeInteger) && string(text) <= maxSafeInteger)
}

// isNumber reports whether text is a JSON number, which NaN and Infinity are not.
func isNumber(text []byte) bool {
	text = bytes.TrimPrefix(text, []byte("-"))
	n := digits(text)
	if n == 0 || n > 1 && text[0] == '0' {
		return false
	}
	if text = text[n:]; len(text) > 1 && text[0] == '.' && digits(text[1:]) > 0 {
		text = text[1+digits(text[1:]):]
	}
	if len(text) > 1 && text[0]|0x20 == 'e' {
		if text = text[1:]; text[0] == '+' || text[0] == '-' {
			text = text[1:]
		}
		return len(text) > 0 && digits(text) == len(text)
	}
	return len(text) == 0
}

func digits(text []byte) int {
	for i, c := range text {
		if c-'0' > 9 {
			return i
		}
	}
	return len(text)
}

// plain marks the bytes that stand for themselves in a JSON string.
var plain = func() (table [256]bool) {
	for c := ' '; c < utf8.RuneSelf; c++ {
		table[c] = c != '"' && c != '\\'
	}
	return table
}()

// appendString writes text that is not UTF-8 as binary, so that no byte is lost.
func appendString(out, text []byte) []byte {
	from := len(out)
	out = append(slices.Grow(out, len(text)+2), '"')
	copied := 0
	for i := 0; i < len(text); i++ {
		c := text[i]
		if plain[c] {
			continue
		}
		if c >= utf8.RuneSelf {
			_, size := utf8.DecodeRune(text[i:])
			if size == 1 {
				return appendCell(out[:from], &driver.Cell{Kind: driver.Binary, Data: text})
			}
			i += size - 1
			continue
		}
		out, copied = append(out, text[copied:i]...), i+1
		switch c {
		case '"', '\\':
			out = append(out, '\\', c)
		case '\n':
			out = append(out, `\n`...)
		case '\t':
			out = append(out, `\t`...)
		default:
			out = hex.AppendEncode(append(out, `\u00`...), text[i:i+1])
		}
	}
	return append(append(out, text[copied:]...), '"')
}
