package backup

import (
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

// Rows are inserted in batches, since each statement is a round trip to PostgreSQL.
const (
	batchValues = 2000
	batchBytes  = 4 << 20
)

var (
	errNotBackup = errors.New("this is not a backup of xagent-server")

	columnName = regexp.MustCompile(`^[a-z][a-z0-9_]*$`)
)

// Reader is a backup whose header has been read and accepted.
type Reader struct {
	header header
	lines  *json.Decoder
	// rows counts those that have been read.
	rows int64
}

// NewReader reads the header, and refuses a backup that this release cannot restore.
func NewReader(file io.Reader) (*Reader, error) {
	unpacked, err := gzip.NewReader(file)
	if err != nil {
		return nil, errNotBackup
	}
	lines := json.NewDecoder(unpacked)
	var h header
	err = lines.Decode(&h)
	// A later format may change the other fields, so its number is looked at before any error.
	switch {
	case h.Kind != fileKind:
		return nil, errNotBackup
	case h.Format > fileFormat || h.Schema > storage.Format():
		return nil, fmt.Errorf("the backup is from a newer release (%s): it has format %d and schema %d, "+
			"and this one reads up to %d and %d", h.Release, h.Format, h.Schema, fileFormat, storage.Format())
	case err != nil || h.Format < 1 || h.Schema < 1:
		return nil, damaged("its header is incomplete")
	}
	return &Reader{header: h, lines: lines}, nil
}

// damaged wraps no error, since storage.Reason would take the end of a file for that of a connection.
func damaged(how string) error {
	return fmt.Errorf("the backup is damaged or cut short (%s), so nothing was restored", how)
}

// fill reads the rest of the backup into the tables.
func (r *Reader) fill(ctx context.Context, tables []storage.EmptyTable) error {
	for _, target := range tables {
		t, err := r.readTable(target.Name)
		if err != nil {
			return err
		}
		if err := r.fillTable(ctx, target, t); err != nil {
			return err
		}
	}
	return r.readEnd()
}

// readTable reads the line that describes the next table, which must have this name.
func (r *Reader) readTable(name string) (table, error) {
	var t table
	if err := r.lines.Decode(&t); err != nil {
		return t, damaged(err.Error())
	}
	if t.Name != name {
		return t, damaged("its tables are not those of its schema")
	}
	return t, nil
}

func (r *Reader) readEnd() error {
	if _, err := r.readTable(""); err != nil {
		return err
	}
	// Reading to the end is what verifies gzip's checksum.
	_, err := r.lines.Token()
	if err == nil {
		return damaged("something follows its end")
	}
	if !errors.Is(err, io.EOF) {
		return damaged(err.Error())
	}
	return nil
}

func (r *Reader) fillTable(ctx context.Context, target storage.EmptyTable, t table) error {
	var names []string
	for _, c := range t.Columns {
		if columnName.MatchString(c.Name) {
			names = append(names, c.Name)
		}
	}
	if len(names) == 0 || len(names) < len(t.Columns) {
		return damaged("the columns of " + t.Name + " are not valid")
	}
	for {
		batch, last, err := r.readBatch(t)
		if err != nil {
			return damaged(err.Error())
		}
		if err := target.Insert(ctx, names, batch); err != nil {
			return fmt.Errorf("the rows of %s were refused, so nothing was restored: %w", t.Name, err)
		}
		r.rows += int64(len(batch))
		if last {
			return nil
		}
	}
}

// readBatch also reports whether the table has ended.
func (r *Reader) readBatch(t table) (batch [][]any, last bool, err error) {
	start := r.lines.InputOffset()
	for len(batch)*len(t.Columns) < batchValues && r.lines.InputOffset()-start < batchBytes {
		row, err := t.cells()
		if err != nil {
			return nil, false, err
		}
		if err := r.lines.Decode(&row); err != nil {
			return nil, false, err
		}
		if row == nil {
			return batch, true, nil
		}
		if len(row) != len(t.Columns) {
			return nil, false, fmt.Errorf("a row of %s has %d values", t.Name, len(row))
		}
		batch = append(batch, row)
	}
	return batch, false, nil
}
