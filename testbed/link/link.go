// Package link is a TCP proxy on loopback that stands for a network: a test can slow it down, cut it or silence it.
package link

import (
	"net"
	"sync"
	"testing"
	"time"
)

// Link is a running proxy. Any goroutine may call its methods.
type Link struct {
	// Addr is the host:port that leads to the target.
	Addr string

	t       testing.TB
	target  string
	running sync.WaitGroup

	mu      sync.Mutex
	changed *sync.Cond
	flows   map[*flow]bool
	delay   time.Duration
	cut     bool
	stalled bool
	trap    *trap
}

// Reach says what goes silent.
type Reach int

const (
	// ThatConnection is the one connection that carried the marker.
	ThatConnection Reach = iota
	// OpenConnections is every connection that is open. New ones work.
	OpenConnections
	// Everything is every connection that is open. New ones are accepted, but carry nothing until Mend.
	Everything
)

// trap is a silence that waits for its marker.
type trap struct {
	marker []byte
	reach  Reach
	sprung chan struct{}
}

// Start proxies to a host:port until the test ends.
func Start(t testing.TB, target string) *Link {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	l := &Link{Addr: listener.Addr().String(), t: t, target: target, flows: map[*flow]bool{}}
	l.changed = sync.NewCond(&l.mu)
	l.running.Go(func() { l.accept(listener) })
	t.Cleanup(func() {
		_ = listener.Close()
		l.Cut()
		l.running.Wait()
	})
	return l
}

// SetRoundTrip delays each direction by half of the given time. It does not slow down a stream of bytes.
func (l *Link) SetRoundTrip(roundTrip time.Duration) {
	l.change(func() { l.delay = roundTrip / 2 })
}

// Cut closes every connection, and each new one until Mend.
func (l *Link) Cut() {
	l.change(func() {
		l.cut = true
		for f := range l.flows {
			l.close(f)
		}
	})
}

// Stall holds back all bytes until Mend, on new connections too.
func (l *Link) Stall() {
	l.change(func() { l.stalled = true })
}

// Strand silences the open connections for good, as a router that has forgotten them does. They stay open, and
// neither side learns when the other closes its end. New connections work, unless the link is stalled too.
func (l *Link) Strand() {
	l.change(l.strandAll)
}

// StrandAfter strands connections at the moment that a client sends the marker. The write that holds the marker still
// reaches the target, but nothing after it does, and no answer comes back. The channel is closed at that moment.
// It happens once.
func (l *Link) StrandAfter(marker string, reach Reach) <-chan struct{} {
	sprung := make(chan struct{})
	l.change(func() { l.trap = &trap{marker: []byte(marker), reach: reach, sprung: sprung} })
	return sprung
}

// Mend ends a Cut or a Stall. A stranded connection stays silent.
func (l *Link) Mend() {
	l.change(func() {
		l.cut = false
		l.stalled = false
	})
}

func (l *Link) change(edit func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	edit()
	l.changed.Broadcast()
}

func (l *Link) strandAll() {
	for f := range l.flows {
		f.stranded = true
	}
}
