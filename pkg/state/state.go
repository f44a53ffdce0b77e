// Package state is a connector's durable store: JSON values in named buckets, every one
// sealed, changed in transactions that are on disk when they return. Keys are not
// sealed, so they hold no secret and no address.
package state

import (
	"errors"
	"fmt"
	"strconv"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
	"github.com/xagent-fleet/xagent/pkg/secret"
)

// formatVersion stamps every store. A change to anything that the kit or a connector stores raises it,
// with a migration in New. A new bucket, which an earlier release can do without, does not.
const formatVersion = 1

const metaBucket = "meta"

// Backend is ordered, transactional storage of bytes. OpenFile is the usual one.
type Backend interface {
	// Transact runs fn in one transaction, and commits a writable one unless fn fails.
	Transact(writable bool, fn func(RawTx) error) error
}

// RawTx is a transaction of a Backend. A bucket exists once it is used.
type RawTx interface {
	// Get returns nil for an absent key.
	Get(bucket, key string) ([]byte, error)
	Put(bucket, key string, value []byte) error
	Delete(bucket, key string) error
	// Scan visits the keys with a prefix in byte order, until visit returns false.
	Scan(bucket, prefix string, visit func(key string, value []byte) bool) error
}

// Store seals and encodes the values of a Backend. It is safe for concurrent use.
type Store struct {
	backend Backend
	sealer  *secret.Sealer
}

// New stamps an empty backend, and refuses one of a newer format or another key.
func New(backend Backend, sealer *secret.Sealer) (*Store, error) {
	s := &Store{backend, sealer}
	err := s.Update(func(tx *Tx) error {
		stamp, err := tx.raw.Get(metaBucket, "format")
		if err != nil {
			return err
		}
		if stamp == nil {
			if err := tx.raw.Put(metaBucket, "format", []byte(strconv.Itoa(formatVersion))); err != nil {
				return err
			}
			return tx.Put(metaBucket, "key_check", true)
		}
		if v, err := strconv.Atoi(string(stamp)); err != nil || v > formatVersion {
			return fmt.Errorf("the state has format %s, and this release reads up to format %d: "+
				"run the newer release, or restore a backup", stamp, formatVersion)
		}
		_, err = tx.Get(metaBucket, "key_check", new(bool))
		return err
	})
	if err != nil {
		return nil, err
	}
	return s, nil
}

// View runs fn on a snapshot. Do not start another transaction inside it.
func (s *Store) View(fn func(*Tx) error) error {
	return s.backend.Transact(false, func(raw RawTx) error { return fn(&Tx{raw, s.sealer}) })
}

// Update runs fn and commits, unless it fails. Updates run one at a time, so fn must not wait on the network.
func (s *Store) Update(fn func(*Tx) error) error {
	return s.backend.Transact(true, func(raw RawTx) error { return fn(&Tx{raw, s.sealer}) })
}

// Digest returns a hash of data that is keyed with the store's key.
func (s *Store) Digest(data []byte) string { return s.sealer.Digest(data) }

// Get reads one value in a transaction of its own.
func (s *Store) Get(bucket, key string, v any) (found bool, err error) {
	err = s.View(func(tx *Tx) error {
		found, err = tx.Get(bucket, key, v)
		return err
	})
	return found, err
}

// Put writes one value in a transaction of its own.
func (s *Store) Put(bucket, key string, v any) error {
	return s.Update(func(tx *Tx) error { return tx.Put(bucket, key, v) })
}

// Tx is a transaction. It is valid only inside the function that it was given to.
type Tx struct {
	raw    RawTx
	sealer *secret.Sealer
}

// encoding is that of encoding/json, except that a secret.Value is kept whole.
var encoding = jsonv2.JoinOptions(
	jsonv1.DefaultOptionsV1(),
	jsonv1.ReportErrorsWithLegacySemantics(false),
	jsontext.EscapeForHTML(false),
	jsonv2.WithMarshalers(jsonv2.MarshalToFunc(func(e *jsontext.Encoder, v secret.Value) error {
		return e.WriteToken(jsontext.String(v.Reveal()))
	})),
)

// Marshal encodes v as the store does, with its secrets whole. The result belongs in the store only.
func Marshal(v any) ([]byte, error) { return jsonv2.Marshal(v, encoding) }

// Get reads the value at key into v.
func (tx *Tx) Get(bucket, key string, v any) (found bool, err error) {
	sealed, err := tx.raw.Get(bucket, key)
	if err != nil || sealed == nil {
		return false, err
	}
	return true, tx.open(bucket, key, sealed, v)
}

func (tx *Tx) open(bucket, key string, sealed []byte, v any) error {
	data, err := tx.sealer.Open(sealed, bucket+"/"+key)
	if err != nil {
		return err
	}
	return jsonv2.Unmarshal(data, v, encoding)
}

// Put writes v at key.
func (tx *Tx) Put(bucket, key string, v any) error {
	data, err := Marshal(v)
	if err != nil {
		return err
	}
	return tx.raw.Put(bucket, key, tx.sealer.Seal(data, bucket+"/"+key))
}

// Delete removes key, if it is there.
func (tx *Tx) Delete(bucket, key string) error { return tx.raw.Delete(bucket, key) }

// Keys visits the keys with a prefix in byte order, until visit returns false.
// Visit must not change the bucket.
func (tx *Tx) Keys(bucket, prefix string, visit func(key string) bool) error {
	return tx.raw.Scan(bucket, prefix, func(key string, _ []byte) bool { return visit(key) })
}

// DeletePrefix removes every key with a prefix.
func (tx *Tx) DeletePrefix(bucket, prefix string) error {
	var keys []string
	err := tx.Keys(bucket, prefix, func(key string) bool {
		keys = append(keys, key)
		return true
	})
	if err != nil {
		return err
	}
	for _, key := range keys {
		if err := tx.Delete(bucket, key); err != nil {
			return err
		}
	}
	return nil
}

// Scan visits the values under a prefix in key order, until visit returns false.
// Visit must not change the bucket.
func Scan[V any](tx *Tx, bucket, prefix string, visit func(key string, v V) bool) error {
	var failed error
	err := tx.raw.Scan(bucket, prefix, func(key string, sealed []byte) bool {
		var v V
		failed = tx.open(bucket, key, sealed, &v)
		return failed == nil && visit(key, v)
	})
	return errors.Join(err, failed)
}
