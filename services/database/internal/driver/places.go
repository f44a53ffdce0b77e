package driver

import (
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/xagent-fleet/xagent/pkg/fair"
)

const (
	// MinPlaces is the smallest cap: a connection for one user, one for another, and one to stop a statement.
	MinPlaces = 3
	// SparePlaces is the most places of a cap that one user cannot get.
	SparePlaces = maxStopPlaces + maxReserve

	maxStopPlaces = 4
	maxReserve    = 8

	// anyQueue leaves the length of a queue to the kit, which bounds the requests that a user has in progress.
	anyQueue = math.MaxInt
)

// Places is a cap on the connections to a server or a file, over all users. A connection has a place from before
// it is opened until it is closed, also while it is idle. It is safe for concurrent use.
//
// A tenth of the places is for the short connections that stop statements, which must not wait for those
// statements to end. A quarter of the rest goes only to users who have no call running.
type Places struct {
	// calls, stops and writers are keyed by user.
	calls, stops, writers *fair.Semaphore[string]
	// size is the number of places for calls.
	size     int
	idleTime time.Duration

	mu sync.Mutex
	// busy counts the connections of pools that are opening, in use or closing after their use.
	busy int
	// idle has the longest idle connection first.
	idle []*idleConn
}

// idleConn is a connection that waits for the next call of its login.
type idleConn struct {
	conn Conn
	// owner is the pool that may use it again.
	owner any
	timer *time.Timer
	// closing is guarded by Places.mu. The connection stays in the list, and so keeps its place, until it is closed.
	closing bool
	// close returns when the connection is closed, whoever has called it first.
	close func()
}

// NewPlaces returns a cap of at least MinPlaces. A connection that is unused for idleTime is closed.
func NewPlaces(total int, idleTime time.Duration) *Places {
	stops := min(max(total/10, 1), maxStopPlaces)
	size := total - stops
	reserve := min(max(size/4, 1), maxReserve)
	return &Places{
		calls:    fair.New[string](fair.Limits{Total: size, Share: size - reserve, Reserve: reserve, Queue: anyQueue}),
		stops:    fair.New[string](fair.Limits{Total: stops, Share: stops, Queue: anyQueue}),
		writers:  fair.New[string](fair.Limits{Total: 1, Share: 1, Queue: anyQueue}),
		size:     size,
		idleTime: idleTime,
	}
}

// enter counts a call that has got its turn. It returns the owner's idle connection if there is one.
// Otherwise, if every place is taken, it returns another connection, which the caller must close first.
func (p *Places) enter(owner any) (own Conn, inTheWay *idleConn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.busy++
	for i, idle := range slices.Backward(p.idle) {
		if idle.owner == owner && !idle.closing {
			return p.removeIdle(i).conn, nil
		}
	}
	// The semaphore keeps busy within size, so whatever is beyond it is idle.
	if p.busy+len(p.idle) > p.size {
		return nil, p.removeIdle(0)
	}
	return nil, nil
}

// removeIdle needs p.mu.
func (p *Places) removeIdle(i int) *idleConn {
	idle := p.idle[i]
	idle.timer.Stop()
	p.idle = slices.Delete(p.idle, i, i+1)
	return idle
}

// leave frees the place of a connection that is closed, or that could not be opened.
func (p *Places) leave() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.busy--
}

// park makes a busy connection idle.
func (p *Places) park(owner any, conn Conn) {
	idle := &idleConn{conn: conn, owner: owner, close: quitOnce(conn)}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.busy--
	p.idle = append(p.idle, idle)
	idle.timer = time.AfterFunc(p.idleTime, func() {
		p.closeIdle(func(other *idleConn) bool { return other == idle })
	})
}

// quitOnce makes later callers wait on a channel. The mutex of sync.OnceFunc would stop the clock of testing/synctest.
func quitOnce(conn Conn) func() {
	var started atomic.Bool
	closed := make(chan struct{})
	return func() {
		if started.CompareAndSwap(false, true) {
			conn.Quit()
			close(closed)
		}
		<-closed
	}
}

// closeIdle closes the idle connections that match, and reports whether there were any.
func (p *Places) closeIdle(match func(*idleConn) bool) (found bool) {
	var closes sync.WaitGroup
	p.mu.Lock()
	for _, idle := range p.idle {
		if match(idle) {
			found = true
			idle.closing = true
			closes.Go(func() {
				idle.close()
				p.forget(idle)
			})
		}
	}
	p.mu.Unlock()
	closes.Wait()
	return found
}

// forget frees the place of an idle connection that has been closed, unless a call has taken that place over.
func (p *Places) forget(idle *idleConn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if i := slices.Index(p.idle, idle); i >= 0 {
		p.removeIdle(i)
	}
}
