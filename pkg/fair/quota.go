package fair

import (
	"errors"
	"sync"
)

// The refusals of a Quota.
var (
	// ErrShareUsed means that the key itself uses too much.
	ErrShareUsed = errors.New("the share is used up")
	// ErrTotalUsed means that all keys together do.
	ErrTotalUsed = errors.New("the total is used up")
)

// Quota counts an amount, such as bytes, against a total and a share for each key. Nobody waits for it.
// It keeps nothing for a key that uses none. It is safe for concurrent use.
type Quota[K comparable] struct {
	total, share    int64
	reserve, little int64

	mu    sync.Mutex
	used  int64
	byKey map[K]int64
}

// NewQuota makes a Quota.
func NewQuota[K comparable](total, share int64) *Quota[K] {
	return &Quota[K]{total: total, share: share, byKey: map[K]int64{}}
}

// WithReserve keeps the last part of the total for keys that would use no more than little,
// so that a few greedy keys cannot use all. Call it before the first Take. It returns q.
func (q *Quota[K]) WithReserve(reserve, little int64) *Quota[K] {
	q.reserve = reserve
	q.little = little
	return q
}

// Take counts an amount for key. If that does not fit, it counts nothing and returns ErrShareUsed or ErrTotalUsed.
func (q *Quota[K]) Take(key K, amount int64) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	own := q.byKey[key] + amount
	if own > q.share {
		return ErrShareUsed
	}
	free := q.total - q.used
	if own > q.little {
		free -= q.reserve
	}
	if amount > free {
		return ErrTotalUsed
	}
	q.add(key, amount)
	return nil
}

// Force counts an amount whether it fits or not, such as files that are already on the disk.
func (q *Quota[K]) Force(key K, amount int64) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.add(key, amount)
}

// Return gives back an amount that Take or Force has counted.
func (q *Quota[K]) Return(key K, amount int64) { q.Force(key, -amount) }

func (q *Quota[K]) add(key K, amount int64) {
	q.used += amount
	q.byKey[key] += amount
	if q.byKey[key] == 0 {
		delete(q.byKey, key)
	}
}
