package state

import (
	"bytes"
	"errors"
	"fmt"
	"time"

	"go.etcd.io/bbolt"
	berrors "go.etcd.io/bbolt/errors"
)

// File is a Backend in one bbolt file, which one process holds at a time.
type File struct {
	db *bbolt.DB
}

// OpenFile opens or creates the file.
func OpenFile(path string) (*File, error) {
	db, err := bbolt.Open(path, 0o600, &bbolt.Options{Timeout: 2 * time.Second, FreelistType: bbolt.FreelistMapType})
	if errors.Is(err, berrors.ErrTimeout) {
		return nil, fmt.Errorf("%s is in use by another process: "+
			"a connector runs as one instance for each state folder", path)
	}
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	return &File{db: db}, nil
}

// Close waits for open transactions and releases the file.
func (f *File) Close() error { return f.db.Close() }

// Transact implements Backend.
func (f *File) Transact(writable bool, fn func(RawTx) error) error {
	if !writable {
		return f.db.View(func(tx *bbolt.Tx) error { return fn(&boltTx{tx: tx}) })
	}
	tx, err := f.db.Begin(true)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // fails only after the commit
	raw := &boltTx{tx: tx}
	if err := fn(raw); err != nil || !raw.changed {
		return err // an update that changed nothing costs no disk write
	}
	return tx.Commit()
}

type boltTx struct {
	tx      *bbolt.Tx
	changed bool
}

func (t *boltTx) Get(bucket, key string) ([]byte, error) {
	if b := t.tx.Bucket([]byte(bucket)); b != nil {
		return b.Get([]byte(key)), nil
	}
	return nil, nil
}

func (t *boltTx) Put(bucket, key string, value []byte) error {
	b, err := t.tx.CreateBucketIfNotExists([]byte(bucket))
	if err != nil {
		return err
	}
	t.changed = true
	return b.Put([]byte(key), value)
}

func (t *boltTx) Delete(bucket, key string) error {
	b := t.tx.Bucket([]byte(bucket))
	if b == nil || b.Get([]byte(key)) == nil {
		return nil
	}
	t.changed = true
	return b.Delete([]byte(key))
}

func (t *boltTx) Scan(bucket, prefix string, visit func(string, []byte) bool) error {
	b := t.tx.Bucket([]byte(bucket))
	if b == nil {
		return nil
	}
	cursor := b.Cursor()
	start := []byte(prefix)
	for k, v := cursor.Seek(start); k != nil && bytes.HasPrefix(k, start); k, v = cursor.Next() {
		if !visit(string(k), v) {
			break
		}
	}
	return nil
}
