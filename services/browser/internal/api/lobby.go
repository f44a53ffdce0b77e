package api

import (
	"container/list"
	"context"
	"sync"
)

// maxGreetings bounds the sockets that have not yet said who they are.
const maxGreetings = 1024

// lobby holds the sockets that have not yet said who they are. When it is full, the one that has waited longest
// makes room. An extension greets at once, so a client that opens sockets and stays silent cannot keep it out.
type lobby struct {
	mu      sync.Mutex
	waiting list.List // of context.CancelFunc, oldest first
}

// enter returns a context that ends if the socket has to make room.
func (l *lobby) enter(ctx context.Context) (_ context.Context, leave func()) {
	ctx, cancel := context.WithCancel(ctx)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.waiting.Len() >= maxGreetings {
		turnAway := l.waiting.Remove(l.waiting.Front()).(context.CancelFunc)
		turnAway()
	}
	place := l.waiting.PushBack(cancel)
	return ctx, func() {
		cancel()
		l.mu.Lock()
		defer l.mu.Unlock()
		l.waiting.Remove(place)
	}
}
