package devtools

import (
	"context"
	"encoding/json"
	"sync"
)

// Pending matches answers to requests, for a Transport. Its zero value is ready.
type Pending struct {
	mu      sync.Mutex
	last    int64
	waiting map[int64]chan answer
	closed  bool
}

type answer struct {
	result json.RawMessage
	err    error
}

// Do calls send with a new id, and waits for the answer to it.
func (p *Pending) Do(ctx context.Context, send func(id int64) error) (json.RawMessage, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	got := make(chan answer, 1)
	p.mu.Lock()
	if p.closed {
		p.mu.Unlock()
		return nil, ErrLost
	}
	if p.waiting == nil {
		p.waiting = map[int64]chan answer{}
	}
	p.last++
	id := p.last
	p.waiting[id] = got
	p.mu.Unlock()
	defer p.Answer(id, nil, nil)
	if err := send(id); err != nil {
		return nil, ErrLost
	}
	select {
	case a := <-got:
		return a.result, a.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Answer ends the wait for an id, if there is one.
func (p *Pending) Answer(id int64, result json.RawMessage, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if got := p.waiting[id]; got != nil {
		delete(p.waiting, id)
		got <- answer{result, err}
	}
}

// Close fails every request, present and future, with ErrLost.
func (p *Pending) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, got := range p.waiting {
		got <- answer{err: ErrLost}
	}
	p.waiting = nil
	p.closed = true
}
