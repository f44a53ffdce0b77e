package change

import (
	"crypto/sha256"
	"encoding/binary"
	"math/bits"

	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

// sum stands for a collection of rows, whatever their order. It adds up their hashes, which are keyed,
// so that nobody can make up other rows with the same sum.
type sum [4]uint64

func (s *sum) add(hash [sha256.Size]byte) {
	var carry uint64
	for i := range s {
		s[i], carry = bits.Add64(s[i], binary.LittleEndian.Uint64(hash[8*i:]), carry)
	}
}

func (s sum) bytes() []byte {
	var out []byte
	for _, word := range s {
		out = binary.LittleEndian.AppendUint64(out, word)
	}
	return out
}

// hasher hashes rows under a key.
type hasher struct {
	key    string
	buffer []byte
}

// hash leaves out the columns that are marked in without, which may be nil.
func (h *hasher) hash(label string, without []bool, sides ...[]driver.Value) [sha256.Size]byte {
	h.buffer = appendValue(append(h.buffer[:0], h.key...), driver.Value{Text: label})
	for _, side := range sides {
		for i, v := range side {
			if without == nil || !without[i] {
				h.buffer = appendValue(h.buffer, v)
			}
		}
		h.buffer = append(h.buffer, ';')
	}
	return sha256.Sum256(h.buffer)
}

func appendValue(out []byte, v driver.Value) []byte {
	switch {
	case v.Unknown:
		return append(out, '?')
	case v.Null:
		return append(out, '-')
	}
	out = binary.AppendUvarint(append(out, '='), uint64(len(v.Text)))
	return append(out, v.Text...)
}

// encode turns values into a key of a map.
func encode(values []driver.Value) string {
	var out []byte
	for _, v := range values {
		out = appendValue(out, v)
	}
	return string(out)
}

// folded is encode for the values of a key at some places of a table. Keys that are equal there get the same text.
func folded(t *driver.Shape, places []int, key []driver.Value) string {
	var out []byte
	for i, v := range key {
		if fold := t.Fields[places[i]].Fold; fold != nil && !v.Null && !v.Unknown {
			v.Text = fold(v.Text)
		}
		out = appendValue(out, v)
	}
	return string(out)
}

// pick returns the values at some places. It returns nil for a side that a row does not have.
func pick(values []driver.Value, places []int) []driver.Value {
	if values == nil {
		return nil
	}
	picked := make([]driver.Value, len(places))
	for i, place := range places {
		picked[i] = values[place]
	}
	return picked
}

var (
	unknown = driver.Value{Unknown: true}
	null    = driver.Value{Null: true}
)

func isUnknown(v driver.Value) bool { return v.Unknown }

func isNull(v driver.Value) bool { return v.Null }

// agree reports whether two rows are the same in each column that both know.
func agree(a, b []driver.Value) bool {
	for i := range a {
		if a[i] != b[i] && !a[i].Unknown && !b[i].Unknown {
			return false
		}
	}
	return true
}

// valueOverhead is more than a record needs to frame a value.
const valueOverhead = 8

func size(values []driver.Value) int {
	bytes := 0
	for _, v := range values {
		bytes += len(v.Text) + valueOverhead
	}
	return bytes
}
