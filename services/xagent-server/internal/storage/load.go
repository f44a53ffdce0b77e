package storage

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xagent-fleet/xagent/pkg/secret"
)

var (
	errInUse    = errors.New("a server or an Executor is using the database: stop them all first")
	errNotEmpty = errors.New("the database already holds data: " +
		"restore into an empty one, or back this one up and pass --replace")
)

// Load replaces all rows of a database by those that a Snapshot had.
type Load struct {
	Origin
	// Replace allows the loss of what the database holds.
	Replace bool
	// Fill gets the empty tables of the Origin's format, in the order of a Snapshot's.
	Fill func(ctx context.Context, tables []EmptyTable) error
	// Finish runs once the rows have been migrated to this release's format. Its scope is everything.
	Finish Change
}

// Into loads the rows in one transaction, while no server runs. On an error the database keeps what it had.
func (l Load) Into(ctx context.Context, opts Options) error {
	if _, err := opts.Sealer.Open(l.KeyCheck, metaKeyCheck); err != nil {
		return fmt.Errorf("the backup: %w", secret.ErrWrongKey)
	}
	s, err := connect(ctx, opts)
	if err != nil {
		return err
	}
	defer s.Close()
	unlock, err := s.claim(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	r, err := s.beginLong(ctx, s.writes, nil)
	if err != nil {
		return err
	}
	defer r.tx.Rollback() //nolint:errcheck // fails only after the commit
	tx := &Tx{Reader: r, scope: Scope{everything: true}}
	if err := l.run(ctx, tx); err != nil {
		return err
	}
	return r.tx.Commit()
}

// claim fails while another process serves from the database. Otherwise it brings the schema to this release's
// format, and makes a server that starts meanwhile wait. On SQLite the claim ends only when the store is closed.
func (s *Store) claim(ctx context.Context) (unlock func(), err error) {
	inUse, err := s.inUse(ctx)
	if err != nil {
		return nil, err
	}
	if inUse {
		return nil, errInUse
	}
	if err := s.migrate(ctx); err != nil {
		return nil, err
	}
	if s.Postgres() {
		return s.lockSchema(ctx)
	}
	_, err = s.writes.db.ExecContext(ctx, "PRAGMA locking_mode = EXCLUSIVE")
	return func() {}, err
}

// run puts the rows into the schema that they came from, and then runs the later migrations over them.
func (l Load) run(ctx context.Context, tx *Tx) error {
	if !l.Replace {
		if err := tx.requireEmpty(ctx); err != nil {
			return err
		}
	}
	if err := tx.dropTables(ctx); err != nil {
		return err
	}
	earlier, later := schemaScripts[:l.Format], schemaScripts[l.Format:]
	if err := tx.runScripts(ctx, earlier); err != nil {
		return err
	}
	var tables []EmptyTable
	for _, name := range tablesOf(earlier) {
		tables = append(tables, EmptyTable{Name: name, tx: tx})
	}
	if err := l.Fill(ctx, tables); err != nil {
		return err
	}
	if err := tx.runScripts(ctx, later); err != nil {
		return err
	}
	if err := tx.store.loadIdentity(ctx, tx); err != nil {
		return err
	}
	if err := l.Finish(ctx, tx); err != nil {
		return err
	}
	return tx.chainAll(ctx)
}

func (tx *Tx) requireEmpty(ctx context.Context) error {
	for _, name := range tablesOf(schemaScripts) {
		if name == "meta" || name == "connector_state" {
			continue // any first start fills these
		}
		filled, err := tx.hasRows(ctx, name)
		if err != nil {
			return err
		}
		if filled {
			return errNotEmpty
		}
	}
	return nil
}

func (tx *Tx) dropTables(ctx context.Context) error {
	for _, name := range slices.Backward(tablesOf(schemaScripts)) {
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

func (tx *Tx) chainAll(ctx context.Context) error {
	for {
		more, err := tx.chainBatch(ctx)
		if err != nil || !more {
			return err
		}
	}
}

// EmptyTable is a table that a Load fills.
type EmptyTable struct {
	Name string

	tx *Tx
}

// Insert adds rows in one statement. The names of the columns become part of it, so the caller must check them.
func (t EmptyTable) Insert(ctx context.Context, columns []string, rows [][]any) error {
	if len(rows) == 0 {
		return nil
	}
	// SQLite's driver looks each numbered parameter up among all the others, which is slow for thousands.
	unnumbered := "(?" + strings.Repeat(", ?", len(columns)-1) + ")"
	lists := slices.Repeat([]string{unnumbered}, len(rows))
	if t.tx.store.Postgres() {
		for i := range lists {
			lists[i] = placeholders(i*len(columns), len(columns))
		}
	}
	insert := fmt.Sprintf("INSERT INTO %s (%s) VALUES ", t.Name, strings.Join(columns, ", "))
	return t.tx.exec(ctx, insert+strings.Join(lists, ", "), slices.Concat(rows...)...)
}
