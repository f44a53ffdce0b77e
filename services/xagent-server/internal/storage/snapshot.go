package storage

import (
	"context"
	"database/sql"
	"encoding/base64"
	"fmt"
)

// Snapshot is all of a database's rows at one moment. It is valid only inside the function that it was given to.
type Snapshot struct {
	Origin
	// Tables are in an order in which they can be loaded.
	Tables []string

	r Reader
}

// Origin is what must be known about a database's rows before they are loaded into another.
type Origin struct {
	// Format is the version of the database's schema.
	Format int
	// KeyCheck is sealed, and opens only with the database's sealing key.
	KeyCheck []byte
}

// ReadSnapshot calls read with a snapshot, while servers go on writing. It neither migrates nor changes
// the database, so a newer release can read it before an upgrade. It needs no Sealer.
func ReadSnapshot(ctx context.Context, opts Options, read func(*Snapshot) error) error {
	s, err := connect(ctx, opts)
	if err != nil {
		return err
	}
	defer s.Close()
	var options *sql.TxOptions // any transaction of SQLite's is a snapshot
	if s.Postgres() {
		options = &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true}
	}
	r, err := s.beginLong(ctx, s.reads, options)
	if err != nil {
		return err
	}
	defer r.tx.Rollback() //nolint:errcheck // it has only read
	origin, err := r.origin(ctx)
	if err != nil {
		return err
	}
	return read(&Snapshot{Origin: origin, Tables: tablesOf(schemaScripts[:origin.Format]), r: r})
}

// Rows reads one of the Tables whole. Close the result before reading the next.
func (s *Snapshot) Rows(ctx context.Context, table string) (*sql.Rows, error) {
	return s.r.rows(ctx, "SELECT * FROM "+table, nil)
}

func (r Reader) origin(ctx context.Context) (Origin, error) {
	format, err := r.count(ctx, "SELECT MAX(version_id) FROM goose_db_version")
	if err != nil {
		return Origin{}, fmt.Errorf("this is not a database of xagent-server, or it cannot be read: %w", err)
	}
	if format > Format() {
		return Origin{}, fmt.Errorf("the database has format %d, and this release reads up to format %d: "+
			"back it up with the newer release", format, Format())
	}
	encoded, err := r.Meta(ctx, metaKeyCheck)
	if err != nil {
		return Origin{}, err
	}
	keyCheck, err := base64.StdEncoding.DecodeString(encoded)
	return Origin{Format: format, KeyCheck: keyCheck}, err
}

// beginLong starts a transaction that may wait on a slow pipe.
func (s *Store) beginLong(ctx context.Context, p *pool, options *sql.TxOptions) (Reader, error) {
	tx, err := p.db.BeginTx(ctx, options)
	if err != nil {
		return Reader{}, err
	}
	r := s.readerIn(p, tx)
	if !s.Postgres() {
		return r, nil
	}
	const noLimits = "SET LOCAL idle_in_transaction_session_timeout = 0; SET LOCAL statement_timeout = 0"
	if err := r.exec(ctx, noLimits); err != nil {
		_ = tx.Rollback()
		return Reader{}, err
	}
	return r, nil
}
