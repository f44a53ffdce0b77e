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
	// frameBytes is room for a result's fixed text.
	frameBytes = 96
	// columnBytes is room for a column's fixed text, and for a type name that comes late.
	columnBytes = 48
	// writeBytes is more room, for a count or a command, and for an id.
	writeBytes = 80
	keptBuffer = 256 << 10
	// maxResults bounds the results of one procedure or block.
	maxResults = 100
)

// jsonRows is a Sink that appends cells straight to the text of a result.
type jsonRows struct {
	text           []byte
	rowsLeft, room int
	// started is set by the first result. A procedure or a block may have more.
	started bool
	more    []laterResult
	// full is set once a result did not fit.
	full bool
}

// laterResult is a result after the first, whose rows start in the text at from.
type laterResult struct {
	columns []driver.Column
	from    int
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
	size := 0
	for _, c := range columns {
		size += len(appendString(j.text[len(j.text):], []byte(c.Name))) + len(c.Type) + columnBytes
	}
	if j.started {
		size += frameBytes
		j.full = j.full || len(j.more)+1 == maxResults || len(j.text)+size > j.room
		if j.full {
			return
		}
		j.more = append(j.more, laterResult{columns, len(j.text)})
	}
	j.started = true
	j.room -= size
}

func (j *jsonRows) Row(cells []driver.Cell) bool {
	if j.rowsLeft == 0 || j.full {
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
	j.text = append(text, ']')
	j.rowsLeft--
	return true
}

func (j *jsonRows) result(out driver.Outcome) []byte {
	text := append(make([]byte, 0, len(j.text)+frameBytes+columnBytes*len(out.Columns)), '{')
	text = appendTable(text, out.Columns, j.text[:j.end(0)])
	if len(j.more) > 0 {
		text = append(text, `,"more_results":[`...)
		for i, later := range j.more {
			rows := bytes.TrimPrefix(j.text[later.from:j.end(i+1)], []byte(","))
			text = appendTable(append(text, '{'), later.columns, rows)
			text = append(text, '}', ',')
		}
		text[len(text)-1] = ']'
	}
	text = strconv.AppendBool(append(text, `,"truncated":`...), out.Truncated || j.full)
	if out.Affected != nil {
		text = strconv.AppendInt(append(text, `,"rows_affected":`...), *out.Affected, 10)
	}
	if out.Command != "" {
		text = appendString(append(text, `,"command":`...), []byte(out.Command))
	}
	if out.InsertID != "" {
		id := driver.Cell{Kind: driver.Integer, Data: []byte(out.InsertID)}
		text = appendCell(append(text, `,"last_insert_id":`...), &id)
	}
	return append(appendMessages(text, out, j.room-len(j.text)), '}')
}

// end is where the rows of result i end, counted from 0.
func (j *jsonRows) end(i int) int {
	if i < len(j.more) {
		return j.more[i].from
	}
	return len(j.text)
}

func appendTable(text []byte, columns []driver.Column, rows []byte) []byte {
	text = append(text, `"columns":[`...)
	for i, c := range columns {
		if i > 0 {
			text = append(text, ',')
		}
		text = appendString(append(text, `{"name":`...), []byte(c.Name))
		text = append(appendString(append(text, `,"type":`...), []byte(c.Type)), '}')
	}
	text = append(append(text, `],"rows":[`...), rows...)
	return append(text, ']')
}

// appendMessages gives the messages the room that the rows have left, and counts those that do not fit.
func appendMessages(text []byte, out driver.Outcome, room int) []byte {
	var list []byte
	omitted := out.Omitted
	for i, message := range out.Messages {
		longer := append(appendString(list, []byte(message)), ',')
		if len(longer) > room {
			omitted += len(out.Messages) - i
			break
		}
		list = longer
	}
	if len(list) > 0 {
		text = append(append(text, `,"messages":[`...), list...)
		text[len(text)-1] = ']'
	}
	if omitted > 0 {
		text = strconv.AppendInt(append(text, `,"messages_omitted":`...), int64(omitted), 10)
	}
	return text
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
	if n == 0 || digits(text) != n || n > 1 && text[0] == '0' {
		return false
	}
	if n == len(maxSafeInteger) {
		return string(text) <= maxSafeInteger
	}
	return n < len(maxSafeInteger)
}

// isNumber reports whether text is a JSON number, which NaN and Infinity are not.
func isNumber(text []byte) bool {
	text = bytes.TrimPrefix(text, []byte("-"))
	n := digits(text)
	if n == 0 || n > 1 && text[0] == '0' {
		return false
	}
	text = text[n:]
	if len(text) > 1 && text[0] == '.' && digits(text[1:]) > 0 {
		text = text[1+digits(text[1:]):]
	}
	if len(text) > 1 && (text[0] == 'e' || text[0] == 'E') {
		text = text[1:]
		if text[0] == '+' || text[0] == '-' {
			text = text[1:]
		}
		return len(text) > 0 && digits(text) == len(text)
	}
	return len(text) == 0
}

func digits(text []byte) int {
	for i, c := range text {
		if c < '0' || c > '9' {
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
		out = append(out, text[copied:i]...)
		copied = i + 1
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
