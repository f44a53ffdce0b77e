// Package backup writes the server's database to one file, and restores it from there.
//
// A backup is gzipped JSON lines, the same from SQLite and from PostgreSQL. The first line is a header. Each table
// then has a line that describes it, an array for each row, and null. A table without a name marks the end.
package backup

import (
	"fmt"
	"time"
)

const (
	fileKind   = "xagent-backup"
	fileFormat = 1
)

type header struct {
	Kind string `json:"kind"`
	// Format is the version of the file's layout, and Schema that of the database.
	Format    int       `json:"format"`
	Schema    int       `json:"schema"`
	Release   string    `json:"release"`
	CreatedAt time.Time `json:"created_at"`
	// KeyCheck lets a restore try the sealing key before it changes anything.
	KeyCheck []byte `json:"key_check"`
}

type table struct {
	Name    string   `json:"table,omitempty"`
	Columns []column `json:"columns,omitempty"`
}

type column struct {
	Name string `json:"name"`
	// Type is text, integer, boolean or bytes, the last in base64.
	Type string `json:"type"`
}

// columnTypes has the names that either engine gives its types.
var columnTypes = map[string]string{
	"TEXT":    "text",
	"BIGINT":  "integer",
	"INT8":    "integer",
	"BOOLEAN": "boolean",
	"BOOL":    "boolean",
	"BLOB":    "bytes",
	"BYTEA":   "bytes",
}

// cells returns a place for each value of a row, for both SQL and JSON to fill.
func (t table) cells() ([]any, error) {
	cells := make([]any, len(t.Columns))
	for i, c := range t.Columns {
		switch c.Type {
		case "text":
			cells[i] = new(*string)
		case "integer":
			cells[i] = new(*int64)
		case "boolean":
			cells[i] = new(*bool)
		case "bytes":
			cells[i] = new(*[]byte)
		default:
			return nil, fmt.Errorf("the column %s of %s has a type that a backup cannot hold", c.Name, t.Name)
		}
	}
	return cells, nil
}
