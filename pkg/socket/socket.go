// Package socket makes TCP connections for traffic of many small messages.
//
// Go treats each read and write as a system call that may block, and so wakes its monitor thread if the
// process was idle. For a lone caller that is a fifth of a tool call's time. A socket of Go's never blocks,
// so on Linux these connections make the calls directly. Waiting, deadlines and closing remain Go's.
package socket

import (
	"context"
	"net"
)

// Dial is net.Dialer's DialContext.
func Dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	return direct(conn), err
}

// Listen listens on a TCP address.
func Listen(ctx context.Context, address string) (net.Listener, error) {
	l, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	return listener{l}, nil
}

type listener struct{ net.Listener }

func (l listener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return direct(conn), err
}
