package driver

import (
	"bytes"
	"encoding/json"
	"math"
	"strconv"
)

// Fraction is a number that is not an int64, with all its digits.
type Fraction string

// Param reads a JSON value as nil, a bool, an int64, a Fraction or a string.
// A list or an object is its JSON text.
func Param(raw json.RawMessage) any {
	raw = bytes.TrimSpace(raw)
	if len(raw) == 0 {
		return nil
	}
	switch raw[0] {
	case 'n':
		return nil
	case 't', 'f':
		return raw[0] == 't'
	case '[', '{':
		return string(raw)
	case '"':
		var text string
		_ = json.Unmarshal(raw, &text) // the kit has checked the arguments
		return text
	}
	if n, err := strconv.ParseInt(string(raw), 10, 64); err == nil {
		return n
	}
	return Fraction(raw)
}

// AppendFloat writes the shortest text that reads back as f, with an exponent only where people expect one.
func AppendFloat(out []byte, f float64, bits int) []byte {
	format := byte('f')
	if abs := math.Abs(f); abs != 0 && (abs < 1e-6 || abs >= 1e15) {
		format = 'e'
	}
	return strconv.AppendFloat(out, f, format, -1, bits)
}
