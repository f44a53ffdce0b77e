package storage

import (
	"database/sql/driver"
	"encoding/json"
	"reflect"
	"strings"

	"github.com/xagent-fleet/xagent/pkg/secret"
)

func scanBytes(src any) []byte {
	if text, ok := src.(string); ok {
		return []byte(text)
	}
	data, _ := src.([]byte)
	return append([]byte(nil), data...)
}

// asJSON stores a value as JSON text.
type asJSON struct{ v any }

func (j asJSON) Scan(src any) error { return json.Unmarshal(scanBytes(src), j.v) }

func (j asJSON) Value() (driver.Value, error) {
	var b strings.Builder
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	err := enc.Encode(j.v)
	return strings.TrimSuffix(b.String(), "\n"), err
}

// asText stores JSON exactly as it is.
type asText struct{ v *json.RawMessage }

func (t asText) Scan(src any) error {
	*t.v = scanBytes(src)
	if len(*t.v) == 0 {
		*t.v = nil
	}
	return nil
}

func (t asText) Value() (driver.Value, error) { return string(*t.v), nil }

// sealed stores a secret encrypted, and bound to the id of its row.
type sealed struct {
	sealer *secret.Sealer
	rowID  *string
	v      *secret.Value
}

func (s sealed) Scan(src any) error {
	data, err := s.sealer.Open(scanBytes(src), *s.rowID)
	*s.v = secret.Value(data)
	return err
}

func (s sealed) Value() (driver.Value, error) { return s.sealer.Seal([]byte(*s.v), *s.rowID), nil }

// sealedJSON stores a value as encrypted JSON, bound to a label and the id of its row. A zero value has no bytes.
type sealedJSON[ID ~string, T any] struct {
	sealer *secret.Sealer
	label  string
	rowID  *ID
	v      *T
}

func sealJSON[ID ~string, T any](s *Store, label string, rowID *ID, v *T) sealedJSON[ID, T] {
	return sealedJSON[ID, T]{sealer: s.sealer, label: label, rowID: rowID, v: v}
}

func (s sealedJSON[ID, T]) Scan(src any) error {
	data := scanBytes(src)
	if len(data) == 0 {
		return nil
	}
	data, err := s.sealer.Open(data, s.label+string(*s.rowID))
	if err != nil {
		return err
	}
	return json.Unmarshal(data, s.v)
}

func (s sealedJSON[ID, T]) Value() (driver.Value, error) {
	if reflect.ValueOf(s.v).Elem().IsZero() {
		return []byte{}, nil
	}
	data, err := json.Marshal(s.v)
	if err != nil {
		return nil, err
	}
	return s.sealer.Seal(data, s.label+string(*s.rowID)), nil
}
