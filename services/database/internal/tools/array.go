package tools

import (
	"bytes"

	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

// maxDimensions is PostgreSQL's own limit.
const maxDimensions = 6

// appendArray writes a PostgreSQL array literal as nested lists. It refuses
// one with explicit bounds, such as [0:1]={1,2}, which a list cannot express.
func appendArray(out []byte, kind driver.Kind, literal []byte) ([]byte, bool) {
	out, rest, ok := appendDimension(out, kind, literal, 1)
	return out, ok && len(rest) == 0
}

func appendDimension(out []byte, kind driver.Kind, text []byte, depth int) (_, rest []byte, ok bool) {
	if len(text) < 2 || text[0] != '{' || depth > maxDimensions {
		return nil, nil, false
	}
	out = append(out, '[')
	text = text[1:]
	if text[0] == '}' {
		return append(out, ']'), text[1:], true
	}
	for len(text) > 0 {
		if text[0] == '{' {
			out, text, ok = appendDimension(out, kind, text, depth+1)
		} else {
			out, text, ok = appendElement(out, kind, text)
		}
		switch {
		case ok && bytes.HasPrefix(text, []byte("}")):
			return append(out, ']'), text[1:], true
		case !ok || !bytes.HasPrefix(text, []byte(",")):
			return nil, nil, false
		}
		out = append(out, ',')
		text = text[1:]
	}
	return nil, nil, false
}

func appendElement(out []byte, kind driver.Kind, text []byte) (_, rest []byte, ok bool) {
	if text[0] != '"' {
		end := bytes.IndexAny(text, ",}")
		if end < 1 {
			return nil, nil, false
		}
		if string(text[:end]) == "NULL" {
			kind = driver.Null
		}
		return appendCell(out, &driver.Cell{Kind: kind, Data: text[:end]}), text[end:], true
	}
	var value []byte
	for i := 1; i < len(text); i++ {
		if text[i] == '"' {
			return appendCell(out, &driver.Cell{Kind: kind, Data: value}), text[i+1:], true
		}
		if text[i] == '\\' && i+1 < len(text) {
			i++
		}
		value = append(value, text[i])
	}
	return nil, nil, false
}
