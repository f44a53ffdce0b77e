package link

import (
	"bytes"
	"net"
	"time"
)

const (
	readSize = 64 << 10
	// maxPieces is how many reads may be on their way in one direction, before the sender has to wait.
	maxPieces = 1024
)

// flow is one connection through the link. Link.mu guards its fields.
type flow struct {
	client, target   net.Conn
	stranded, closed bool
	// tail is the end of what the client has sent, for a marker that is split over two reads.
	tail []byte
}

// piece is the result of one read.
type piece struct {
	data []byte
	due  time.Time
	last bool
}

func (l *Link) accept(listener net.Listener) {
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		l.running.Go(func() { l.join(client) })
	}
}

func (l *Link) join(client net.Conn) {
	target, err := net.DialTimeout("tcp", l.target, time.Minute)
	if err != nil {
		_ = client.Close()
		return
	}
	f := &flow{client: client, target: target}
	l.change(func() {
		l.flows[f] = true
		if l.cut {
			l.close(f)
		}
	})
	l.carry(f, client, target)
	l.carry(f, target, client)
}

// carry starts one direction. It reads and writes in separate goroutines, so that the delays of the pieces overlap.
func (l *Link) carry(f *flow, from, to net.Conn) {
	pieces := make(chan piece, maxPieces)
	l.running.Go(func() { l.receive(from, pieces) })
	l.running.Go(func() {
		if err := l.deliver(f, pieces, to); err != nil {
			l.t.Errorf("link: time a delay: %v", err)
		}
		l.change(func() { l.close(f) })
		for range pieces { // so that receive is not left waiting for room
		}
	})
}

func (l *Link) receive(from net.Conn, pieces chan<- piece) {
	defer close(pieces)
	buffer := make([]byte, readSize)
	for {
		n, err := from.Read(buffer)
		l.mu.Lock()
		due := time.Now().Add(l.delay)
		l.mu.Unlock()
		pieces <- piece{data: bytes.Clone(buffer[:n]), due: due, last: err != nil}
		if err != nil {
			return
		}
	}
}

// deliver returns when the connection has ended. Its only errors are those of the timer.
func (l *Link) deliver(f *flow, pieces <-chan piece, to net.Conn) error {
	timer, err := newTimer()
	if err != nil {
		return err
	}
	defer timer.close()
	for p := range pieces {
		if err := timer.sleep(time.Until(p.due)); err != nil {
			return err
		}
		if !l.pass(f, p, to) {
			break
		}
	}
	return nil
}

// pass writes a piece as soon as the link lets it through, and reports whether the connection goes on. The end of a
// stream is held back like any other piece, as on a silent network.
func (l *Link) pass(f *flow, p piece, to net.Conn) bool {
	l.mu.Lock()
	for (l.stalled || f.stranded) && !f.closed {
		l.changed.Wait()
	}
	if to == f.target && l.trap != nil {
		l.watch(f, p.data)
	}
	l.mu.Unlock()
	_, err := to.Write(p.data)
	return err == nil && !p.last
}

// watch springs the trap if the client's bytes hold its marker.
func (l *Link) watch(f *flow, data []byte) {
	f.tail = append(f.tail, data...)
	if !bytes.Contains(f.tail, l.trap.marker) {
		f.tail = f.tail[max(0, len(f.tail)-len(l.trap.marker)):]
		return
	}
	f.stranded = true
	if l.trap.reach != ThatConnection {
		l.strandAll()
	}
	if l.trap.reach == Everything {
		l.stalled = true
	}
	close(l.trap.sprung)
	l.trap = nil
}

func (l *Link) close(f *flow) {
	f.closed = true
	_ = f.client.Close()
	_ = f.target.Close()
	delete(l.flows, f)
}
