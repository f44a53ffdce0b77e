// Package fair shares a limit among keys, such as users or channels, so that a key which asks for too much
// is the only one that waits or is refused. It does no I/O, so any layer may import it.
package fair

import (
	"container/list"
	"context"
	"errors"
	"sync"
	"time"
)

// ErrBusy means that a key got no place: its queue was full, or it waited for as long as it may.
var ErrBusy = errors.New("too much is running already")

// Limits are the sizes of a Semaphore.
type Limits struct {
	// Total is the number of places.
	Total int
	// Share is the most places that one key holds at a time.
	Share int
	// Reserve is how many of the places go only to keys that hold none, so that a few greedy keys cannot fill all.
	Reserve int
	// Queue is the most requests of one key that wait for a place. With zero, none waits.
	Queue int
	// Wait is the longest that a request waits. With zero, only its context ends the wait.
	Wait time.Duration
}

// Semaphore hands out places. The requests of one key get theirs in order, and keys that wait take turns.
// It keeps nothing for a key that neither holds a place nor waits. It is safe for concurrent use.
type Semaphore[K comparable] struct {
	limits Limits

	mu       sync.Mutex
	held     int
	accounts map[K]*account[K]
	// turns lists the accounts that wait and are below their share, in the order in which they are served.
	turns list.List
}

// account is what one key holds and waits for.
type account[K comparable] struct {
	key     K
	held    int
	waiting list.List     // of *Ticket[K]
	turn    *list.Element // in Semaphore.turns, or nil
}

// New makes a Semaphore. It panics unless Total and Share are at least 1.
func New[K comparable](limits Limits) *Semaphore[K] {
	if limits.Total < 1 || limits.Share < 1 {
		panic("fair: Total and Share must be at least 1")
	}
	return &Semaphore[K]{limits: limits, accounts: map[K]*account[K]{}}
}

// Acquire takes a place for key, and waits for one if it must. It fails with ErrBusy, or with the error of ctx.
// Release gives the place back, and is safe to call twice.
func (s *Semaphore[K]) Acquire(ctx context.Context, key K) (release func(), err error) {
	ticket, err := s.Join(key)
	if err != nil {
		return nil, err
	}
	if err := ticket.Wait(ctx); err != nil {
		return nil, err
	}
	return ticket.Release, nil
}

// TryAcquire takes a place for key if it can have one at once.
func (s *Semaphore[K]) TryAcquire(key K) (release func(), ok bool) {
	ticket, err := s.join(key, 0)
	if err != nil {
		return nil, false
	}
	return ticket.Release, true
}

// Join is the first half of Acquire, for a caller that must not block: it takes a place or joins the key's
// queue, or fails with ErrBusy. Another goroutine can then Wait on the ticket, and Release it.
func (s *Semaphore[K]) Join(key K) (*Ticket[K], error) {
	return s.join(key, s.limits.Queue)
}

func (s *Semaphore[K]) join(key K, queue int) (*Ticket[K], error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	a := s.accounts[key]
	if a == nil {
		a = &account[K]{key: key}
		s.accounts[key] = a
	}
	defer s.file(a)

	ticket := &Ticket[K]{semaphore: s, account: a}
	switch {
	case s.mayTake(a):
		s.give(ticket)
	case a.waiting.Len() < queue:
		ticket.granted = make(chan struct{})
		ticket.queued = a.waiting.PushBack(ticket)
	default:
		return nil, ErrBusy
	}
	return ticket, nil
}

// Load returns how many places are held, and how many requests wait, over all keys.
func (s *Semaphore[K]) Load() (held, waiting int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, a := range s.accounts {
		waiting += a.waiting.Len()
	}
	return s.held, waiting
}

func (s *Semaphore[K]) mayTake(a *account[K]) bool {
	free := s.limits.Total - s.held
	if a.held > 0 {
		free -= s.limits.Reserve
	}
	return free > 0 && a.held < s.limits.Share
}

func (s *Semaphore[K]) give(ticket *Ticket[K]) {
	s.held++
	ticket.account.held++
	ticket.holds = true
}

// file puts an account where it belongs after a change: in or out of the turns, and forgotten if it is idle.
func (s *Semaphore[K]) file(a *account[K]) {
	wantsTurn := a.waiting.Len() > 0 && a.held < s.limits.Share
	if wantsTurn && a.turn == nil {
		a.turn = s.turns.PushBack(a)
	}
	if !wantsTurn && a.turn != nil {
		s.turns.Remove(a.turn)
		a.turn = nil
	}
	if a.held == 0 && a.waiting.Len() == 0 {
		delete(s.accounts, a.key)
	}
}

// passOn gives free places to the accounts that wait, in turn.
func (s *Semaphore[K]) passOn() {
	for a := s.nextInTurn(); a != nil; a = s.nextInTurn() {
		s.turns.MoveToBack(a.turn)
		ticket := a.waiting.Remove(a.waiting.Front()).(*Ticket[K])
		ticket.queued = nil
		s.give(ticket)
		close(ticket.granted)
		s.file(a)
	}
}

// nextInTurn returns the first account that waits and may take a place, or nil.
func (s *Semaphore[K]) nextInTurn() *account[K] {
	if s.held >= s.limits.Total {
		return nil
	}
	for turn := s.turns.Front(); turn != nil; turn = turn.Next() {
		if a := turn.Value.(*account[K]); s.mayTake(a) {
			return a
		}
	}
	return nil
}

// Ticket is a place, or a position in the queue for one.
type Ticket[K comparable] struct {
	semaphore *Semaphore[K]
	account   *account[K]
	// granted is closed when a ticket that had to queue gets its place. It is nil if the ticket never queued.
	granted chan struct{}

	// The semaphore's mutex guards these.
	queued *list.Element
	holds  bool
}

// Wait returns nil once the ticket holds a place. Otherwise it releases the ticket,
// and returns ErrBusy or the error of ctx.
func (t *Ticket[K]) Wait(ctx context.Context) error {
	if t.granted == nil {
		return nil
	}
	var timeUp <-chan time.Time
	if longest := t.semaphore.limits.Wait; longest > 0 {
		timeUp = time.After(longest)
	}
	select {
	case <-t.granted:
		return nil
	case <-timeUp:
		t.Release()
		return ErrBusy
	case <-ctx.Done():
		t.Release()
		return ctx.Err()
	}
}

// Release gives the place back, or leaves the queue. It is safe to call twice.
func (t *Ticket[K]) Release() {
	s := t.semaphore
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case t.queued != nil:
		t.account.waiting.Remove(t.queued)
		t.queued = nil
		s.file(t.account)
	case t.holds:
		t.holds = false
		t.account.held--
		s.held--
		s.file(t.account)
		s.passOn()
	}
}
