// Package crew runs the background work of sessions, and shares its workers fairly among their owners.
// The store holds the real queue, so work that a crew turns away is offered again by the next sweep.
package crew

import (
	"context"
	"sync"

	"github.com/xagent-fleet/xagent/pkg/fair"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

// Crew is safe for concurrent use.
type Crew struct {
	places *fair.Semaphore[core.UserID]
	// ctx is the context of all work. It ends when the time for Shutdown is up.
	ctx    context.Context
	cancel context.CancelFunc
	// open ends when Shutdown begins.
	open  context.Context
	close context.CancelFunc

	mu      sync.Mutex
	waiting map[core.SessionID]bool
	workers sync.WaitGroup
}

// New makes a Crew.
func New(limits fair.Limits) *Crew {
	c := &Crew{places: fair.New[core.UserID](limits), waiting: map[core.SessionID]bool{}}
	c.ctx, c.cancel = context.WithCancel(context.Background())
	c.open, c.close = context.WithCancel(c.ctx)
	return c
}

// Go runs work once the session's owner has a free place. It never blocks. It does nothing if the session
// is waiting already, if the owner's queue is full, or if the crew is draining.
func (c *Crew) Go(session core.SessionRef, work func(context.Context)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.Draining() || c.waiting[session.ID] {
		return
	}
	ticket, err := c.places.Join(session.UserID)
	if err != nil {
		return
	}
	c.waiting[session.ID] = true
	c.workers.Go(func() {
		defer ticket.Release()
		err := ticket.Wait(c.open)
		c.mu.Lock()
		delete(c.waiting, session.ID)
		c.mu.Unlock()
		if err == nil {
			work(c.ctx)
		}
	})
}

// HasRoom reports whether a user's work would start at once.
func (c *Crew) HasRoom(user core.UserID) bool {
	release, ok := c.places.TryAcquire(user)
	if ok {
		release()
	}
	return ok && !c.Draining()
}

// Draining reports whether Shutdown has begun. Work should then hand itself on at its next step.
func (c *Crew) Draining() bool { return c.open.Err() != nil }

// Shutdown starts no more work, and waits for what is running. When ctx ends, it cuts that short.
func (c *Crew) Shutdown(ctx context.Context) {
	c.mu.Lock()
	c.close()
	c.mu.Unlock()
	defer c.cancel()
	defer context.AfterFunc(ctx, c.cancel)()
	c.workers.Wait()
}
