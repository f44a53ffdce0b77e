package harness

import (
	"net"
	"sync"
	"testing"
)

// Link is a TCP proxy on loopback that a test can cut and stall.
type Link struct {
	// Addr is the host:port that leads to the target.
	Addr string

	mu           sync.Mutex
	changed      *sync.Cond
	cut, stalled bool
	flows        map[*flow]bool
}

type flow struct {
	near, far        net.Conn
	stranded, closed bool
}

// StartLink proxies to a host:port until the test ends.
func StartLink(t testing.TB, target string) *Link {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	l := &Link{Addr: listener.Addr().String(), flows: map[*flow]bool{}}
	l.changed = sync.NewCond(&l.mu)
	t.Cleanup(func() {
		_ = listener.Close()
		l.Cut()
	})
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			go l.join(near, target)
		}
	}()
	return l
}

func (l *Link) join(near net.Conn, target string) {
	far, err := net.Dial("tcp", target)
	if err != nil {
		_ = near.Close()
		return
	}
	f := &flow{near: near, far: far}
	l.change(func() {
		if l.flows[f] = true; l.cut {
			l.close(f)
		}
	})
	go l.copy(f, near, far)
	l.copy(f, far, near)
}

// copy holds back the end of a stream too, as a silent network does.
func (l *Link) copy(f *flow, to, from net.Conn) {
	defer l.change(func() { l.close(f) })
	for buf := make([]byte, 32<<10); ; {
		n, readErr := from.Read(buf)
		l.mu.Lock()
		for (l.stalled || f.stranded) && !f.closed {
			l.changed.Wait()
		}
		l.mu.Unlock()
		if _, err := to.Write(buf[:n]); err != nil || readErr != nil {
			return
		}
	}
}

func (l *Link) change(edit func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	edit()
	l.changed.Broadcast()
}

func (l *Link) close(f *flow) {
	f.closed = true
	_, _ = f.near.Close(), f.far.Close()
	delete(l.flows, f)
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

// Stall holds back all bytes until Mend.
func (l *Link) Stall() { l.change(func() { l.stalled = true }) }

// Strand silences the open connections for good, as a router that has forgotten them does. New ones work.
func (l *Link) Strand() {
	l.change(func() {
		for f := range l.flows {
			f.stranded = true
		}
	})
}

// Mend ends a Cut or a Stall.
func (l *Link) Mend() { l.change(func() { l.cut, l.stalled = false, false }) }
