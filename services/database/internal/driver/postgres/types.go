package postgres

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"strconv"

	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

const (
	maxTypeNames  = 4096
	maxDimensions = 6

	textOID    = 25
	jsonOID    = 114
	varcharOID = 1043
	jsonbOID   = 3802
)

type pgType struct {
	name  string
	kind  driver.Kind
	array bool
}

// builtinTypes holds the types whose OIDs are the same on every server. Any other is text.
var builtinTypes = func() map[uint32]pgType {
	types := map[uint32]pgType{}
	for _, t := range []struct {
		oid, arrayOID uint32
		name          string
		kind          driver.Kind
	}{
		{16, 1000, "bool", driver.Bool},
		{20, 1016, "int8", driver.Integer},
		{21, 1005, "int2", driver.Integer},
		{23, 1007, "int4", driver.Integer},
		{26, 1028, "oid", driver.Integer},
		{700, 1021, "float4", driver.Float},
		{701, 1022, "float8", driver.Float},
		{1700, 1231, "numeric", driver.Decimal},
		{17, 1001, "bytea", driver.Text},
		{18, 1002, "char", driver.Text},
		{19, 1003, "name", driver.Text},
		{textOID, 1009, "text", driver.Text},
		{jsonOID, 199, "json", driver.Text},
		{jsonbOID, 3807, "jsonb", driver.Text},
		{869, 1041, "inet", driver.Text},
		{1042, 1014, "bpchar", driver.Text},
		{varcharOID, 1015, "varchar", driver.Text},
		{1082, 1182, "date", driver.Text},
		{1083, 1183, "time", driver.Text},
		{1266, 1270, "timetz", driver.Text},
		{1114, 1115, "timestamp", driver.Text},
		{1184, 1185, "timestamptz", driver.Text},
		{1186, 1187, "interval", driver.Text},
		{2950, 2951, "uuid", driver.Text},
	} {
		types[t.oid] = pgType{name: t.name, kind: t.kind}
		types[t.arrayOID] = pgType{name: t.name + "[]", kind: t.kind, array: true}
	}
	return types
}()

// catalogQuery is driver.Catalog.Query, or the same inside a session.
type catalogQuery func(ctx context.Context, sql string, ids ...string) (driver.Strings, error)

// nameTypes asks the catalog, once, for the types that are not built in. The result is good without their names.
func (d *database) nameTypes(ctx context.Context, columns []driver.Column, oids []uint32, ask catalogQuery) {
	var missing []string
	for i, c := range columns {
		if c.Type == "" && d.typeName(oids[i]) == "" {
			missing = append(missing, strconv.FormatUint(uint64(oids[i]), 10))
		}
	}
	if missing != nil {
		d.learnTypeNames(ctx, missing, ask)
	}
	for i, c := range columns {
		if c.Type == "" {
			columns[i].Type = cmp.Or(d.typeName(oids[i]), "unknown")
		}
	}
}

func (d *database) learnTypeNames(ctx context.Context, oids []string, ask catalogQuery) {
	const query = "SELECT oid, pg_catalog.format_type(oid, NULL) FROM pg_catalog.pg_type WHERE oid IN ({ids})"
	rows, _ := ask(ctx, query, oids...)
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.typeNames) > maxTypeNames {
		clear(d.typeNames)
	}
	for _, row := range rows {
		oid, _ := strconv.ParseUint(row[0], 10, 32)
		d.typeNames[uint32(oid)] = row[1]
	}
}

func (d *database) typeName(oid uint32) string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.typeNames[oid]
}

func isList(raw json.RawMessage) bool { return bytes.HasPrefix(bytes.TrimSpace(raw), []byte("[")) }

func takesJSON(oid uint32) bool {
	return oid == jsonOID || oid == jsonbOID || oid == textOID || oid == varcharOID
}

// encodeParams writes a list as an array, unless its place in the statement takes JSON. Oids may be nil without lists.
func encodeParams(values []json.RawMessage, oids []uint32) [][]byte {
	params := make([][]byte, len(values))
	for i, raw := range values {
		if isList(raw) && i < len(oids) && !takesJSON(oids[i]) {
			params[i] = appendArray(nil, raw, maxDimensions)
		} else {
			params[i] = paramText(raw)
		}
	}
	return params
}

// paramText is nil for NULL.
func paramText(raw json.RawMessage) []byte {
	switch v := driver.Param(raw).(type) {
	case nil:
		return nil
	case string:
		return append([]byte{}, v...)
	}
	return bytes.TrimSpace(raw)
}

// appendArray writes a JSON list as an array literal.
func appendArray(out []byte, list json.RawMessage, dimensions int) []byte {
	var items []json.RawMessage
	_ = json.Unmarshal(list, &items) // the kit has checked the arguments
	out = append(out, '{')
	for i, item := range items {
		if i > 0 {
			out = append(out, ',')
		}
		switch text := paramText(item); {
		case text == nil:
			out = append(out, "NULL"...)
		case isList(item) && dimensions > 1:
			out = appendArray(out, item, dimensions-1)
		default:
			out = append(out, '"')
			for _, c := range text {
				if c == '"' || c == '\\' {
					out = append(out, '\\')
				}
				out = append(out, c)
			}
			out = append(out, '"')
		}
	}
	return append(out, '}')
}
