//go:build !linux || race

package socket

import "net"

// The race detector learns from the usual calls that a read follows its write.
func direct(conn net.Conn) net.Conn { return conn }
