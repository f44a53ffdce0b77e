package socket

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"syscall"
	"testing"
	"time"
)

func pair(t *testing.T) (dialed, accepted net.Conn) {
	t.Parallel()
	l, err := Listen(t.Context(), "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	if dialed, err = Dial(t.Context(), "tcp", l.Addr().String()); err == nil {
		accepted, err = l.Accept()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = dialed.Close(), accepted.Close() })
	return dialed, accepted
}

// tooMuch does not fit the kernel's buffers, so its writer has to wait.
const tooMuch = 32 << 20

func TestEveryByteArrivesAndThenTheEnd(t *testing.T) {
	a, b := pair(t)
	sent := make([]byte, tooMuch)
	_, _ = rand.NewChaCha8([32]byte{}).Read(sent)
	go func() {
		if n, err := a.Write(sent); n != len(sent) || err != nil {
			t.Errorf("wrote %d bytes: %v", n, err)
		}
		_ = a.Close()
	}()
	if n, err := b.Read(nil); n != 0 || err != nil {
		t.Errorf("an empty read gave %d, %v", n, err)
	}
	if got, err := io.ReadAll(b); err != nil || !bytes.Equal(got, sent) {
		t.Errorf("read %d bytes: %v", len(got), err)
	}
}

func expect(t *testing.T, err error, op string, cause error) {
	t.Helper()
	if e, ok := errors.AsType[*net.OpError](err); !ok || e.Op != op || !errors.Is(err, cause) || e.Timeout() != errors.Is(cause, os.ErrDeadlineExceeded) {
		t.Errorf("got %v, want a %s with %v", err, op, cause)
	}
}

func TestADeadlineEndsAWaitAndLosesNothing(t *testing.T) {
	a, b := pair(t)
	_ = a.SetDeadline(time.Now().Add(50 * time.Millisecond))
	n, err := a.Write(make([]byte, tooMuch))
	expect(t, err, "write", os.ErrDeadlineExceeded)
	_, err = a.Read(make([]byte, 1))
	expect(t, err, "read", os.ErrDeadlineExceeded)
	_ = a.Close()
	if got, err := io.ReadAll(b); len(got) != n || err != nil {
		t.Errorf("%d bytes were said to be written, and %d came: %v", n, len(got), err)
	}
}

func TestClosingEndsAWait(t *testing.T) {
	a, _ := pair(t)
	time.AfterFunc(10*time.Millisecond, func() { _ = a.Close() })
	_, err := a.Read(make([]byte, 1))
	expect(t, err, "read", net.ErrClosed)
}

func TestAResetIsNoCleanEnd(t *testing.T) {
	a, b := pair(t)
	_ = b.(interface{ SetLinger(int) error }).SetLinger(0)
	_ = b.Close()
	_, err := a.Read(make([]byte, 1))
	expect(t, err, "read", syscall.ECONNRESET)
	_, err = a.Write([]byte("x"))
	expect(t, err, "write", syscall.EPIPE)
}
