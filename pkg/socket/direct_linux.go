//go:build !race

package socket

import (
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"syscall"
	"unsafe"
)

type directConn struct {
	*net.TCPConn
	reads, writes direction
}

// direction holds the state of a transfer, so that none has to allocate.
type direction struct {
	name string
	// wait calls step each time that the socket is ready, until it returns true.
	wait func(step func(fd uintptr) bool) error
	step func(fd uintptr) bool

	mu    sync.Mutex
	data  []byte
	done  int
	errno syscall.Errno
}

func direct(conn net.Conn) net.Conn {
	tcp, ok := conn.(*net.TCPConn)
	if !ok {
		return conn
	}
	raw, err := tcp.SyscallConn()
	if err != nil {
		return conn
	}
	c := &directConn{TCPConn: tcp}
	c.reads = direction{name: "read", wait: raw.Read, step: c.reads.read}
	c.writes = direction{name: "write", wait: raw.Write, step: c.writes.write}
	return c
}

func (c *directConn) Read(p []byte) (int, error) {
	n, err := c.transfer(&c.reads, p)
	if err == nil && n == 0 && len(p) > 0 {
		err = io.EOF
	}
	return n, err
}

func (c *directConn) Write(p []byte) (int, error) { return c.transfer(&c.writes, p) }

// transfer fails with the errors of a net.TCPConn.
func (c *directConn) transfer(d *direction, p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.data, d.done, d.errno = p, 0, 0
	err := d.wait(d.step)
	switch d.data = nil; {
	case err != nil:
		err = errors.Unwrap(err) // it names the operation "raw-read" or "raw-write"
	case d.errno != 0:
		err = os.NewSyscallError(d.name, d.errno)
	default:
		return d.done, nil
	}
	return d.done, &net.OpError{Op: d.name, Net: "tcp", Source: c.LocalAddr(), Addr: c.RemoteAddr(), Err: err}
}

func (d *direction) read(fd uintptr) bool {
	d.call(syscall.SYS_READ, fd)
	return d.errno != syscall.EAGAIN
}

func (d *direction) write(fd uintptr) bool {
	for d.call(syscall.SYS_WRITE, fd); d.errno == 0 && d.done < len(d.data); {
		d.call(syscall.SYS_WRITE, fd)
	}
	return d.errno != syscall.EAGAIN
}

// maxCallBytes keeps a call short, because the collector cannot interrupt it.
const maxCallBytes = 256 << 10

func (d *direction) call(trap, fd uintptr) {
	var n uintptr
	for d.errno = syscall.EINTR; d.errno == syscall.EINTR; {
		n, _, d.errno = syscall.RawSyscall(trap, fd, uintptr(unsafe.Pointer(&d.data[d.done])), uintptr(min(len(d.data)-d.done, maxCallBytes)))
	}
	if d.errno == 0 {
		d.done += int(n)
	}
}
