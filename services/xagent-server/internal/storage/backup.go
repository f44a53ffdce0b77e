package storage

import (
	"compress/gzip"
	"context"
	"database/sql"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"
)

// A backup is gzipped JSON lines, the same from either engine: a BackupHeader; for each table a
// backupTable, its rows as arrays, and null; and a backupTable without a name, which marks the end.
const (
	backupKind   = "xagent-backup"
	backupFormat = 1
)

// BackupHeader is the first line of a backup.
type BackupHeader struct {
	Kind string `json:"kind"`
	// Format is the version of the file's layout, and Schema that of the database.
	Format    int       `json:"format"`
	Schema    int       `json:"schema"`
	Release   string    `json:"release"`
	CreatedAt time.Time `json:"created_at"`
	// KeyCheck lets a restore try the sealing key before it changes anything.
	KeyCheck []byte `json:"key_check"`
}

type backupTable struct {
	Name    string         `json:"table,omitempty"`
	Columns []backupColumn `json:"columns,omitempty"`
}

type backupColumn struct {
	Name string `json:"name"`
	// Type is text, integer, boolean or bytes, the last in base64.
	Type string `json:"type"`
}

var backupTypes = map[string]string{"TEXT": "text", "BIGINT": "integer", "INT8": "integer",
	"BOOLEAN": "boolean", "BOOL": "boolean", "BLOB": "bytes", "BYTEA": "bytes"}

// cells returns a place for each value of a row, for both SQL and JSON to fill.
func (t backupTable) cells() ([]any, error) {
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

var tableStatement = regexp.MustCompile(`(?m)^(CREATE|DROP|ALTER) TABLE (\w+)(?: RENAME TO (\w+))?`)

// tablesOf lists the tables that scripts make, each after those that it refers to.
// River's are not among them: the sweep queues again whatever has lost its job.
func tablesOf(scripts []string) (names []string) {
	for _, match := range tableStatement.FindAllStringSubmatch(strings.Join(scripts, "\n"), -1) {
		verb, name, newName := match[1], match[2], match[3]
		switch {
		case verb == "CREATE":
			names = append(names, name)
		case verb == "DROP":
			names = slices.DeleteFunc(names, func(known string) bool { return known == name })
		case newName != "":
			names[slices.Index(names, name)] = newName
		}
	}
	return names
}

// beginLong starts a transaction that may wait on a slow pipe.
func (s *Store) beginLong(ctx context.Context, p *pool, options *sql.TxOptions) (Reader, error) {
	tx, err := p.db.BeginTx(ctx, options)
	r := s.readerIn(p, tx)
	if err == nil && s.Postgres() {
		if err = r.exec(ctx, "SET LOCAL idle_in_transaction_session_timeout = 0; SET LOCAL statement_timeout = 0"); err != nil {
			_ = tx.Rollback()
		}
	}
	return r, err
}

// Backup streams one snapshot of a database to w while servers go on writing, and returns the number
// of rows. It changes nothing, so a newer release can back up before it migrates. It needs no Sealer.
func Backup(ctx context.Context, opts Options, release string, w io.Writer) (rows int64, err error) {
	s, err := connect(ctx, opts)
	if err != nil {
		return 0, err
	}
	defer s.Close()
	var snapshot *sql.TxOptions // any transaction of SQLite's is one
	if s.Postgres() {
		snapshot = &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true}
	}
	r, err := s.beginLong(ctx, s.reads, snapshot)
	if err != nil {
		return 0, err
	}
	defer r.tx.Rollback() //nolint:errcheck // it has only read
	header, tables, err := r.describe(ctx, release)
	if err != nil {
		return 0, err
	}
	packed, _ := gzip.NewWriterLevel(w, gzip.BestSpeed) // the level is valid
	out := json.NewEncoder(packed)
	out.SetEscapeHTML(false)
	if err := out.Encode(header); err != nil {
		return 0, err
	}
	for _, name := range tables {
		n, err := r.dumpTable(ctx, name, out)
		if rows += n; err != nil {
			return rows, err
		}
	}
	if err := out.Encode(backupTable{}); err != nil {
		return rows, err
	}
	return rows, packed.Close()
}

func (r Reader) describe(ctx context.Context, release string) (h BackupHeader, tables []string, err error) {
	h = BackupHeader{Kind: backupKind, Format: backupFormat, Release: release, CreatedAt: r.Clock.Time().UTC()}
	scripts, err := schemaScripts()
	if err != nil {
		return h, nil, err
	}
	if h.Schema, err = r.count(ctx, "SELECT MAX(version_id) FROM goose_db_version"); err != nil {
		return h, nil, fmt.Errorf("this is not a database of xagent-server, or it cannot be read: %w", err)
	}
	if h.Schema > len(scripts) {
		return h, nil, fmt.Errorf("the database has format %d, and this release reads up to format %d: back it up with the newer release", h.Schema, len(scripts))
	}
	check, err := r.Meta(ctx, metaKeyCheck)
	if err == nil {
		h.KeyCheck, err = base64.StdEncoding.DecodeString(check)
	}
	return h, tablesOf(scripts[:h.Schema]), err
}

func (r Reader) dumpTable(ctx context.Context, name string, out *json.Encoder) (n int64, err error) {
	rows, err := r.rows(ctx, "SELECT * FROM "+name, nil)
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	columns, err := rows.ColumnTypes()
	if err != nil {
		return 0, err
	}
	t := backupTable{Name: name}
	for _, c := range columns {
		t.Columns = append(t.Columns, backupColumn{c.Name(), backupTypes[c.DatabaseTypeName()]})
	}
	cells, err := t.cells()
	if err == nil {
		err = out.Encode(t)
	}
	for ; err == nil && rows.Next(); n++ {
		if err = rows.Scan(cells...); err == nil {
			keepEmptyBytes(cells)
			err = out.Encode(cells)
		}
	}
	if err = errors.Join(err, rows.Err()); err != nil {
		return n, err
	}
	return n, out.Encode(nil)
}

// keepEmptyBytes keeps an empty blob, which a driver may give as a nil slice, apart from NULL.
func keepEmptyBytes(cells []any) {
	for _, cell := range cells {
		if data, ok := cell.(**[]byte); ok && *data != nil && **data == nil {
			**data = []byte{}
		}
	}
}
