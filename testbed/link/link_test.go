package link_test

import (
	"bytes"
	"errors"
	"io"
	"net"
	"os"
	"testing"
	"time"

	"github.com/xagent-fleet/xagent/testbed/link"
)

// rig is a link whose target is the test itself.
type rig struct {
	*link.Link
	t        *testing.T
	listener net.Listener
}

func start(t *testing.T) rig {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	return rig{Link: link.Start(t, listener.Addr().String()), t: t, listener: listener}
}

// connect returns both ends of a new connection.
func (r rig) connect() (client, target net.Conn) {
	client, err := net.Dial("tcp", r.Addr)
	if err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(func() { _ = client.Close() })
	target, err = r.listener.Accept()
	if err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(func() { _ = target.Close() })
	return client, target
}

func (r rig) send(from net.Conn, text string) {
	r.t.Helper()
	if _, err := io.WriteString(from, text); err != nil {
		r.t.Fatal(err)
	}
}

func (r rig) expect(at net.Conn, text string) {
	r.t.Helper()
	_ = at.SetReadDeadline(time.Now().Add(time.Minute))
	got := make([]byte, len(text))
	if _, err := io.ReadFull(at, got); err != nil || string(got) != text {
		r.t.Fatalf("got %.40q and %v, want %.40q", got, err, text)
	}
}

func (r rig) pass(from, to net.Conn, text string) {
	r.t.Helper()
	r.send(from, text)
	r.expect(to, text)
}

func (r rig) expectSilence(at net.Conn) {
	r.t.Helper()
	_ = at.SetReadDeadline(time.Now().Add(50 * time.Millisecond))
	if n, err := at.Read(make([]byte, 1)); !errors.Is(err, os.ErrDeadlineExceeded) {
		r.t.Fatalf("got %d bytes and %v, want silence", n, err)
	}
}

func TestTheDelaysOfAStreamOverlap(t *testing.T) {
	const roundTrip = 400 * time.Millisecond
	r := start(t)
	r.SetRoundTrip(roundTrip)
	client, target := r.connect()
	began := time.Now()
	r.pass(client, target, "ping")
	r.pass(target, client, "pong")
	if took := time.Since(began); took < roundTrip {
		t.Errorf("a round trip took %s", took)
	}
	// These are 512 reads or more. One delay after another would pass the minute that expect waits.
	r.pass(client, target, string(bytes.Repeat([]byte("12345678"), 4<<20)))
}

func TestAStrandedConnectionHidesItsEnd(t *testing.T) {
	r := start(t)
	client, target := r.connect()
	r.pass(client, target, "before")
	r.Strand()
	r.Mend()
	r.send(client, "after")
	_ = client.Close()
	r.expectSilence(target)

	client, target = r.connect()
	r.pass(client, target, "a new connection")
}

func TestStrandAfterAMarker(t *testing.T) {
	for name, reach := range map[string]link.Reach{
		"that connection":  link.ThatConnection,
		"open connections": link.OpenConnections,
		"everything":       link.Everything,
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t)
			client, target := r.connect()
			otherClient, otherTarget := r.connect()
			sprung := r.StrandAfter("COMMIT", reach)
			r.pass(otherTarget, otherClient, "a COMMIT from the target does not count")
			r.pass(client, target, "BEGIN; COM")
			r.pass(client, target, "MIT")
			<-sprung
			r.send(target, "done")
			r.expectSilence(client)

			r.send(otherClient, "open")
			if reach == link.ThatConnection {
				r.expect(otherTarget, "open")
			} else {
				r.expectSilence(otherTarget)
			}

			newClient, newTarget := r.connect()
			r.send(newClient, "another COMMIT")
			if reach == link.Everything {
				r.expectSilence(newTarget)
				r.Mend()
			}
			r.expect(newTarget, "another COMMIT")
			r.pass(newTarget, newClient, "done")
		})
	}
}

func TestCutClosesConnections(t *testing.T) {
	r := start(t)
	client, target := r.connect()
	r.pass(client, target, "before")
	r.Cut()
	if _, err := client.Read(make([]byte, 1)); err == nil {
		t.Error("the connection is still open")
	}
	r.Mend()
	client, target = r.connect()
	r.pass(client, target, "after")
}
