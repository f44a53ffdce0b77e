package storage

import (
	"context"
	"maps"
	"net"
	"slices"
	"sync"

	"github.com/jackc/pgx/v5/pgconn"
)

// sockets is the open connections to PostgreSQL, of every pool. When a firewall or a failover silences one
// of them, it has usually silenced all, and closing them together spares each its own wait for a deadline.
type sockets struct {
	mu   sync.Mutex
	open map[*socket]bool
}

type socket struct {
	net.Conn
	of *sockets
}

// track returns a dialer whose connections closeAll closes.
func (s *sockets) track(dial pgconn.DialFunc) pgconn.DialFunc {
	s.open = map[*socket]bool{}
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		tracked := &socket{Conn: conn, of: s}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.open[tracked] = true
		return tracked, nil
	}
}

func (s *sockets) closeAll() {
	s.mu.Lock()
	all := slices.Collect(maps.Keys(s.open))
	s.mu.Unlock()
	for _, conn := range all {
		_ = conn.Close()
	}
}

func (c *socket) Close() error {
	c.of.mu.Lock()
	delete(c.of.open, c)
	c.of.mu.Unlock()
	return c.Conn.Close()
}
