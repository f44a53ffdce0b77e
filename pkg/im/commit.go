package im

import (
	"sync"
	"time"

	"github.com/xagent-fleet/xagent/pkg/state"
)

// lateCommit is how long a write that is in no hurry waits for a commit that it can share.
const lateCommit = 50 * time.Millisecond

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
	return c.await(c.enqueue(fn))
}

// commitLate is commit for a write that nobody waits for. It goes with the next commit, if that comes soon.
func (c *committer) commitLate(fn func(*state.Tx) error) error {
	done := c.enqueue(fn)
	select {
	case err := <-done:
		return err
	case <-time.After(lateCommit):
		return c.await(done)
	}
}

func (c *committer) enqueue(fn func(*state.Tx) error) <-chan error {
	w := write{fn: fn, done: make(chan error, 1)}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.queued = append(c.queued, w)
	return w.done
}

// await returns the outcome of a queued write, and commits the queue itself if nobody else does.
func (c *committer) await(done <-chan error) error {
	select {
	case err := <-done:
		return err
	case c.leader <- struct{}{}:
		defer func() { <-c.leader }()
		c.commitQueued()
		return <-done
	}
}

func (c *committer) commitQueued() {
	c.mu.Lock()
	group := c.queued
	c.queued = nil
	c.mu.Unlock()
	err := c.store.Update(func(tx *state.Tx) error {
		for _, w := range group {
			if err := w.fn(tx); err != nil {
				return err
			}
		}
		return nil
	})
	for _, w := range group {
		if err == nil {
			w.done <- nil
		} else {
			w.done <- c.store.Update(w.fn)
		}
	}
}
