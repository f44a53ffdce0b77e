package state

import (
	"bytes"
	"sync"
)

const maxMemos = 1024

// Memo reads the values of one bucket that are read far more often than written. It opens and decodes
// a value only when its bytes have changed. It looks at those after each commit to a File, and every time
// on another backend, where other processes may write. It keeps up to 1,024 values, and is safe for concurrent use.
type Memo[V any] struct {
	store  *Store
	bucket string

	mu    sync.Mutex
	known map[string]memo[V]
}

type memo[V any] struct {
	commits uint64
	sealed  []byte
	value   V
}

// NewMemo makes a Memo.
func NewMemo[V any](store *Store, bucket string) *Memo[V] {
	return &Memo[V]{store: store, bucket: bucket, known: map[string]memo[V]{}}
}

// Get returns a value that other callers share, so nothing in it may be changed.
func (m *Memo[V]) Get(key string) (v V, found bool, err error) {
	m.mu.Lock()
	last := m.known[key]
	m.mu.Unlock()
	var commits uint64
	if file, alone := m.store.backend.(*File); alone {
		if commits = file.commits.Load(); last.sealed != nil && last.commits == commits {
			return last.value, true, nil
		}
	}
	return m.read(key, last, commits)
}

func (m *Memo[V]) read(key string, last memo[V], commits uint64) (v V, found bool, err error) {
	err = m.store.View(func(tx *Tx) error {
		sealed, err := tx.raw.Get(m.bucket, key)
		if found = sealed != nil; err != nil || !found {
			return err
		}
		if last.sealed == nil || !bytes.Equal(sealed, last.sealed) {
			last = memo[V]{sealed: bytes.Clone(sealed)}
			if err := tx.open(m.bucket, key, sealed, &last.value); err != nil {
				return err
			}
		}
		v, last.commits = last.value, commits
		m.mu.Lock()
		defer m.mu.Unlock()
		if _, known := m.known[key]; !known && len(m.known) >= maxMemos {
			clear(m.known)
		}
		m.known[key] = last
		return nil
	})
	return v, found, err
}

// Forget drops a value from memory, so that a secret which was erased does not stay there.
func (m *Memo[V]) Forget(key string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.known, key)
}
