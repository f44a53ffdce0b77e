package driver

import (
	"context"
	"errors"
	"sync"
	"time"
)

// Conn is a connection to a server.
type Conn interface {
	// Quit stops what the connection is running, and closes it. It takes a bounded time.
	Quit()
}

// Pool lends the connections of one login, within the login's limit and the cap over all users.
// It is safe for concurrent use.
type Pool[C Conn] struct {
	queue   Queue
	places  *Places
	connect func(context.Context) (C, error)

	// alive ends when the pool closes.
	alive context.Context
	end   context.CancelFunc
	// background has the connections that are opening or closing.
	background sync.WaitGroup
}

// Loan is a connection that a call is using. The call ends it with Keep or Discard.
type Loan[C Conn] struct {
	Conn C

	pool *Pool[C]
	done func()
}

// NewPool returns an empty pool. Connect must bound its own time.
func NewPool[C Conn](t Target, connect func(context.Context) (C, error)) *Pool[C] {
	alive, end := context.WithCancel(context.Background())
	return &Pool[C]{queue: NewQueue(t), places: t.Places, connect: connect, alive: alive, end: end}
}

// Borrow waits for the call's turn, and returns an idle connection of this pool or a new one.
func (p *Pool[C]) Borrow(ctx context.Context) (*Loan[C], error) {
	arrived := time.Now()
	done, err := p.queue.Wait(ctx)
	if err != nil {
		return nil, err
	}
	loan := &Loan[C]{pool: p, done: done}
	own, inTheWay := p.places.enter(p)
	if own != nil {
		loan.Conn = own.(C)
		return loan, nil
	}

	admitted := time.Now()
	opened := make(chan error)
	p.background.Go(func() { loan.open(ctx, inTheWay, opened) })
	select {
	case err := <-opened:
		if err != nil {
			return nil, err
		}
		return loan, nil
	case <-ctx.Done():
	}
	// A call that has spent most of its time in the queue says nothing about the server's health.
	if admitted.Sub(arrived) > time.Since(admitted) {
		return nil, gaveUp(ctx, errDatabaseBusy)
	}
	return nil, gaveUp(ctx, ErrTimedOut)
}

// open finishes the login even if the call gives up meanwhile, because MySQL blocks a machine
// after 100 logins that were broken off.
func (l *Loan[C]) open(call context.Context, inTheWay *idleConn, opened chan<- error) {
	if inTheWay != nil {
		inTheWay.close()
	}
	conn, err := l.pool.connectMakingRoom()
	if err != nil {
		l.leave()
	}
	l.Conn = conn
	select {
	case opened <- err:
	case <-call.Done():
		if err == nil {
			l.Discard()
		}
	}
}

// connectMakingRoom gives up all idle connections if the server is full although the cap is not reached.
func (p *Pool[C]) connectMakingRoom() (C, error) {
	conn, err := p.connect(p.alive)
	if errors.Is(err, ErrServerFull) && p.places.closeIdle(func(*idleConn) bool { return true }) {
		return p.connect(p.alive)
	}
	return conn, err
}

// Close returns when all of the pool's connections are closed. It is called after the last loan has ended.
func (p *Pool[C]) Close() {
	p.end()
	p.background.Wait()
	p.places.closeIdle(func(idle *idleConn) bool { return idle.owner == p })
}

// Keep leaves the connection open for the login's next call, until it has been idle too long or is in the way.
func (l *Loan[C]) Keep() {
	l.pool.places.park(l.pool, l.Conn)
	l.done()
}

// Discard closes the connection in the background, and frees its place after that.
func (l *Loan[C]) Discard() {
	l.pool.background.Go(func() {
		l.Conn.Quit()
		l.leave()
	})
}

func (l *Loan[C]) leave() {
	l.pool.places.leave()
	l.done()
}
