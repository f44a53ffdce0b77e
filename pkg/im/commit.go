package im

import (
	"sync"

	"github.com/xagent-fleet/xagent/pkg/state"
)

// committer lets the writes that arrive during one commit share the next, so that
// many busy conversations do not each wait for a sync of their own. A lone write waits for nothing.
type committer struct {
	store *state.Store
	// leader is held by whoever commits.
	leader chan struct{}

	mu     sync.Mutex
	queued []write
}

type write struct {
	fn   func(*state.Tx) error
	done chan error
}

func newCommitter(store *state.Store) *committer {
	return &committer{store: store, leader: make(chan struct{}, 1)}
}

// commit returns once fn is on disk. If a write beside it fails, fn runs again, so it may change nothing but the store.
func (c *committer) commit(fn func(*state.Tx) error) error {
	mine := write{fn, make(chan error, 1)}
	c.mu.Lock()
	c.queued = append(c.queued, mine)
	c.mu.Unlock()
	select {
	case err := <-mine.done:
		return err
	case c.leader <- struct{}{}:
		defer func() { <-c.leader }()
	}
	c.mu.Lock()
	group := c.queued
	c.queued = nil
	c.mu.Unlock()
	together := c.store.Update(func(tx *state.Tx) error {
		for _, w := range group {
			if err := w.fn(tx); err != nil {
				return err
			}
		}
		return nil
	})
	for _, w := range group {
		if together == nil {
			w.done <- nil
		} else {
			w.done <- c.store.Update(w.fn)
		}
	}
	return <-mine.done
}
