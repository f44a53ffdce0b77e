package backup

import (
	"compress/gzip"
	"context"
	"database/sql"
	"encoding/json"
	"io"
	"time"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

// Write streams one snapshot of a database to w while servers go on writing, and returns the number of rows.
// It changes nothing, so a newer release can back up before it migrates. It needs no Sealer.
func Write(ctx context.Context, from storage.Options, release string, w io.Writer) (rows int64, err error) {
	packed, _ := gzip.NewWriterLevel(w, gzip.BestSpeed) // the level is valid
	out := &writer{lines: json.NewEncoder(packed)}
	out.lines.SetEscapeHTML(false)
	err = storage.ReadSnapshot(ctx, from, func(snapshot *storage.Snapshot) error {
		return out.writeSnapshot(ctx, snapshot, release, from.Clock.Time())
	})
	if err != nil {
		return 0, err
	}
	return out.rows, packed.Close()
}

type writer struct {
	lines *json.Encoder
	rows  int64
}

func (w *writer) writeSnapshot(ctx context.Context, snapshot *storage.Snapshot, release string, now time.Time) error {
	err := w.lines.Encode(header{
		Kind:      fileKind,
		Format:    fileFormat,
		Schema:    snapshot.Format,
		Release:   release,
		CreatedAt: now.UTC(),
		KeyCheck:  snapshot.KeyCheck,
	})
	if err != nil {
		return err
	}
	for _, name := range snapshot.Tables {
		if err := w.writeTable(ctx, snapshot, name); err != nil {
			return err
		}
	}
	return w.lines.Encode(table{})
}

func (w *writer) writeTable(ctx context.Context, snapshot *storage.Snapshot, name string) error {
	rows, err := snapshot.Rows(ctx, name)
	if err != nil {
		return err
	}
	defer rows.Close()
	t, err := describe(name, rows)
	if err != nil {
		return err
	}
	cells, err := t.cells()
	if err != nil {
		return err
	}
	if err := w.lines.Encode(t); err != nil {
		return err
	}
	for rows.Next() {
		if err := rows.Scan(cells...); err != nil {
			return err
		}
		keepEmptyBytes(cells)
		if err := w.lines.Encode(cells); err != nil {
			return err
		}
		w.rows++
	}
	if err := rows.Err(); err != nil {
		return err
	}
	return w.lines.Encode(nil)
}

func describe(name string, rows *sql.Rows) (table, error) {
	types, err := rows.ColumnTypes()
	if err != nil {
		return table{}, err
	}
	t := table{Name: name}
	for _, c := range types {
		t.Columns = append(t.Columns, column{Name: c.Name(), Type: columnTypes[c.DatabaseTypeName()]})
	}
	return t, nil
}

// keepEmptyBytes keeps an empty blob, which a driver may give as a nil slice, apart from NULL.
func keepEmptyBytes(cells []any) {
	for _, cell := range cells {
		if data, ok := cell.(**[]byte); ok && *data != nil && **data == nil {
			**data = []byte{}
		}
	}
}
