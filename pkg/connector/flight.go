package connector

import (
	"context"
	"errors"

	"github.com/xagent-fleet/xagent/pkg/protocol"
)

// maxFlights bounds the requests that are running at once, over all links.
const maxFlights = 4096

// flight is a request that is being worked on.
type flight struct {
	channelID, callID string
	// bindingID is guarded by server.mu.
	bindingID string
	// detached work goes on when its link ends.
	detached bool
	cancel   context.CancelFunc
	// ended is made by whoever waits for the flight, and closed with it. It is guarded by server.mu.
	ended chan struct{}
}

// errAnswered tells spawn that the work has sent its own ack.
var errAnswered = errors.New("answered")

// spawn runs work beside the reader, and acks with its outcome. The flight can be
// canceled from the moment that spawn returns, so a tool.cancel cannot overtake its call.
func (l *link) spawn(p protocol.Packet, f *flight, work func(context.Context) (any, error)) {
	s := l.server
	parent := l.ctx
	if f.detached {
		parent = s.ctx
	}
	ctx, cancel := context.WithCancel(parent)
	f.cancel = cancel
	s.mu.Lock()
	refuse := s.draining || len(s.flights) >= maxFlights
	if !refuse {
		s.flights[f] = struct{}{}
		s.working.Add(1)
	}
	s.mu.Unlock()
	if refuse {
		cancel()
		l.conn.Reply(p, nil, protocol.Busyf("the connector is stopping, or is already running %d requests", maxFlights))
		return
	}
	go func() {
		defer s.working.Done()
		defer cancel()
		var payload any
		err := s.guarded(func() (err error) {
			payload, err = work(ctx)
			return err
		})
		if !errors.Is(err, errAnswered) {
			l.conn.Reply(p, payload, s.safe(err, string(p.Type)))
		}
		s.mu.Lock()
		delete(s.flights, f)
		if f.ended != nil {
			close(f.ended)
		}
		s.mu.Unlock()
	}()
}

func (s *Server) cancelFlights(match func(*flight) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for f := range s.flights {
		if match(f) {
			f.cancel()
		}
	}
}

// awaitFlights returns when the flights that match have ended, or ctx has.
func (s *Server) awaitFlights(ctx context.Context, match func(*flight) bool) {
	var ends []chan struct{}
	s.mu.Lock()
	for f := range s.flights {
		if !match(f) {
			continue
		}
		if f.ended == nil {
			f.ended = make(chan struct{})
		}
		ends = append(ends, f.ended)
	}
	s.mu.Unlock()
	for _, ended := range ends {
		select {
		case <-ended:
		case <-ctx.Done():
			return
		}
	}
}
