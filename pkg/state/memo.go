package state

import (
	"bytes"
	"sync"
)

const maxMemos = 1024

// Memo reads the values of one bucket that are read far more often than written. It reads the stored
// bytes every time, so it is never stale, but opens and decodes them only when they have changed.
// It keeps up to 1,024 values, and is safe for concurrent use.
type Memo[V any] struct {
	store  *Store
	bucket string

	mu    sync.Mutex
	known map[string]memo[V]
}

type memo[V any] struct {
	sealed []byte
	value  V
}

// NewMemo makes a Memo.
func NewMemo[V any](store *Store, bucket string) *Memo[V] {
	return &Memo[V]{store: store, bucket: bucket, known: map[string]memo[V]{}}
}

// Get returns a value that other callers share, so nothing in it may be changed.
func (m *Memo[V]) Get(key string) (v V, found bool, err error) {
	err = m.store.View(func(tx *Tx) error {
		sealed, err := tx.raw.Get(m.bucket, key)
		if err != nil || sealed == nil {
			return err
		}
		found = true
		if last, known := m.recall(key); known && bytes.Equal(last.sealed, sealed) {
			v = last.value
			return nil
		}
		if err := tx.open(m.bucket, key, sealed, &v); err != nil {
			return err
		}
		m.remember(key, memo[V]{sealed: bytes.Clone(sealed), value: v})
		return nil
	})
	return v, found, err
}

func (m *Memo[V]) recall(key string) (memo[V], bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	last, known := m.known[key]
	return last, known
}

func (m *Memo[V]) remember(key string, latest memo[V]) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if _, known := m.known[key]; !known && len(m.known) >= maxMemos {
		clear(m.known)
	}
	m.known[key] = latest
}

// Forget drops a value from memory, so that a secret which was erased does not stay there.
func (m *Memo[V]) Forget(key string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.known, key)
}
