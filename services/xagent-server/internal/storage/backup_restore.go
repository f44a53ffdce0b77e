package storage

import (
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

// A restore inserts rows in batches, since each statement is a round trip to PostgreSQL.
const (
	restoreBatchValues = 2000
	restoreBatchBytes  = 4 << 20
)

var (
	errNotBackup = errors.New("this is not a backup of xagent-server")
	errInUse     = errors.New("a server or an Executor is using the database: stop them all first")
	errNotEmpty  = errors.New("the database already holds data: restore into an empty one, or back this one up and pass --replace")

	columnName = regexp.MustCompile(`^[a-z][a-z0-9_]*$`)
)

// BackupReader is a backup whose header has been read and accepted.
type BackupReader struct {
	BackupHeader
	in      *json.Decoder
	scripts []string
}

// RestoreOptions are the choices of the person who restores.
type RestoreOptions struct {
	// Replace allows the loss of what the database holds.
	Replace bool
	// Resume lets unfinished work go on. That is safe only if no server has run since the backup.
	Resume bool
	// Halt ends the unfinished work, in the restore's own transaction. It is not called with Resume.
	Halt func(context.Context, *Tx) error
	// By is named in the audit log.
	By core.User
}

// Restored is what a restore has loaded.
type Restored struct {
	Rows int64
	// Connectors are the ids of those that are registered. Their own state is not in a backup.
	Connectors []string
}

// ReadBackup reads the header, and refuses a backup that this release cannot restore.
func ReadBackup(r io.Reader) (*BackupReader, error) {
	unpacked, err := gzip.NewReader(r)
	if err != nil {
		return nil, errNotBackup
	}
	b := &BackupReader{in: json.NewDecoder(unpacked)}
	if b.scripts, err = schemaScripts(); err != nil {
		return nil, err
	}
	// A later format may change the other fields, so its number is looked at before any error.
	switch err := b.in.Decode(&b.BackupHeader); {
	case b.Kind != backupKind:
		return nil, errNotBackup
	case b.Format > backupFormat || b.Schema > len(b.scripts):
		return nil, fmt.Errorf("the backup is from a newer release (%s): it has format %d and schema %d, and this one reads up to %d and %d",
			b.Release, b.Format, b.Schema, backupFormat, len(b.scripts))
	case err != nil || b.Format < 1 || b.Schema < 1:
		return nil, damaged(errors.New("its header is incomplete"))
	}
	return b, nil
}

// damaged does not wrap, since Reason would take the end of a file for that of a connection.
func damaged(err error) error {
	return fmt.Errorf("the backup is damaged or cut short (%s), so nothing was restored", err.Error())
}

// Restore loads the backup in one transaction. On an error the database keeps what it had.
func (b *BackupReader) Restore(ctx context.Context, opts Options, how RestoreOptions) (restored Restored, err error) {
	if _, err := opts.Sealer.Open(b.KeyCheck, metaKeyCheck); err != nil {
		return restored, fmt.Errorf("the backup: %w", secret.ErrWrongKey)
	}
	s, err := connect(ctx, opts)
	if err != nil {
		return restored, err
	}
	defer s.Close()
	if err := s.claim(ctx); err != nil {
		return restored, err
	}
	if err := s.migrate(ctx); err != nil {
		return restored, err
	}
	r, err := s.beginLong(ctx, s.writes, nil)
	if err != nil {
		return restored, err
	}
	defer r.tx.Rollback() //nolint:errcheck // fails only after the commit
	tx := &Tx{Reader: r, scope: Scope{everything: true}}
	restored, err = b.load(ctx, tx, how)
	if err != nil {
		return Restored{}, err
	}
	return restored, r.tx.Commit()
}

// load puts the rows into the schema that they came from, and then runs the later migrations over them.
func (b *BackupReader) load(ctx context.Context, tx *Tx, how RestoreOptions) (restored Restored, err error) {
	if err := tx.dropTables(ctx, tablesOf(b.scripts), how.Replace); err != nil {
		return restored, err
	}
	if err := tx.runScripts(ctx, b.scripts[:b.Schema]); err != nil {
		return restored, err
	}
	restored.Rows, err = b.loadTables(ctx, tx)
	if err != nil {
		return restored, err
	}
	if err := tx.runScripts(ctx, b.scripts[b.Schema:]); err != nil {
		return restored, err
	}
	if err := tx.store.loadIdentity(ctx, tx); err != nil {
		return restored, err
	}
	restored.Connectors, err = column[string](ctx, tx.Reader, "SELECT id FROM connectors ORDER BY id")
	if err != nil {
		return restored, err
	}
	if !how.Resume && how.Halt != nil {
		if err := how.Halt(ctx, tx); err != nil {
			return restored, fmt.Errorf("end the unfinished work: %w", err)
		}
	}
	detail := fmt.Sprintf("%d rows, resume %t", restored.Rows, how.Resume)
	if err := tx.AuditChange(ctx, how.By, "backup.restore", b.CreatedAt.Format(time.RFC3339), detail); err != nil {
		return restored, err
	}
	for more := true; more && err == nil; {
		more, err = tx.chainBatch(ctx)
	}
	return restored, err
}

// claim fails while another process serves from the database.
func (s *Store) claim(ctx context.Context) error {
	if !s.Postgres() {
		// In WAL mode each open connection holds a shared lock, so this fails beside one, and then keeps others out.
		_, err := s.writes.db.ExecContext(ctx, "PRAGMA busy_timeout = 500; PRAGMA locking_mode = EXCLUSIVE; BEGIN IMMEDIATE; COMMIT")
		if err != nil && strings.Contains(err.Error(), "SQLITE_BUSY") {
			return errInUse
		}
		return err
	}
	inUse, err := s.inUse(ctx)
	if inUse {
		return errInUse
	}
	return err
}

func (tx *Tx) dropTables(ctx context.Context, tables []string, replace bool) error {
	if tx.store.Postgres() {
		// A server that starts meanwhile waits.
		if err := tx.exec(ctx, "SELECT pg_advisory_xact_lock($1)", migrationLock); err != nil {
			return err
		}
	}
	for _, name := range slices.Backward(tables) {
		// These two are filled by any first start.
		if !replace && name != "meta" && name != "connector_state" {
			if found, err := column[int](ctx, tx.Reader, "SELECT 1 FROM "+name+" LIMIT 1"); err != nil || len(found) > 0 {
				return cmp.Or(err, errNotEmpty)
			}
		}
		if err := tx.exec(ctx, "DROP TABLE "+name); err != nil {
			return err
		}
	}
	return tx.exec(ctx, "DELETE FROM river_job")
}

func (tx *Tx) runScripts(ctx context.Context, scripts []string) error {
	for _, script := range scripts {
		if err := tx.exec(ctx, tx.store.inDialect(script)); err != nil {
			return err
		}
	}
	return nil
}

func (b *BackupReader) loadTables(ctx context.Context, tx *Tx) (rows int64, err error) {
	for _, name := range append(tablesOf(b.scripts[:b.Schema]), "") {
		var t backupTable
		if err := b.in.Decode(&t); err != nil {
			return 0, damaged(err)
		}
		if t.Name != name {
			return 0, damaged(errors.New("its tables are not those of its schema"))
		}
		if name != "" {
			n, err := b.loadTable(ctx, tx, t)
			if rows += n; err != nil {
				return 0, err
			}
		}
	}
	// Reading to the end is what verifies gzip's checksum.
	if _, err := b.in.Token(); !errors.Is(err, io.EOF) {
		return 0, damaged(cmp.Or(err, errors.New("something follows its end")))
	}
	return rows, nil
}

func (b *BackupReader) loadTable(ctx context.Context, tx *Tx, t backupTable) (n int64, err error) {
	var names []string
	for _, c := range t.Columns {
		names = append(names, c.Name)
	}
	if len(names) == 0 || slices.ContainsFunc(names, func(name string) bool { return !columnName.MatchString(name) }) {
		return 0, damaged(fmt.Errorf("the columns of %s are not valid", t.Name))
	}
	for more := true; more; {
		var batch []any
		for start := b.in.InputOffset(); len(batch) < restoreBatchValues && b.in.InputOffset()-start < restoreBatchBytes; n++ {
			row, err := b.readRow(t)
			if err != nil {
				return n, damaged(err)
			}
			if more = row != nil; !more {
				break
			}
			batch = append(batch, row...)
		}
		if len(batch) == 0 {
			break
		}
		if err := tx.exec(ctx, insertRows(t.Name, names, len(batch), tx.store.Postgres()), batch...); err != nil {
			return n, fmt.Errorf("the rows of %s were refused, so nothing was restored: %w", t.Name, err)
		}
	}
	return n, nil
}

// readRow returns nil after a table's last row.
func (b *BackupReader) readRow(t backupTable) ([]any, error) {
	row, err := t.cells()
	if err != nil {
		return nil, err
	}
	if err := b.in.Decode(&row); err != nil {
		return nil, err
	}
	if row != nil && len(row) != len(t.Columns) {
		return nil, fmt.Errorf("a row of %s has %d values", t.Name, len(row))
	}
	return row, nil
}

// insertRows numbers its parameters only for PostgreSQL: SQLite's driver looks up each numbered one among all the others.
func insertRows(table string, columns []string, values int, numbered bool) string {
	marks := slices.Repeat([]string{"?"}, values)
	for i := 0; numbered && i < values; i++ {
		marks[i] = "$" + strconv.Itoa(i+1)
	}
	var rows []string
	for row := range slices.Chunk(marks, len(columns)) {
		rows = append(rows, "("+strings.Join(row, ", ")+")")
	}
	return fmt.Sprintf("INSERT INTO %s (%s) VALUES %s", table, strings.Join(columns, ", "), strings.Join(rows, ", "))
}
