package storage

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

// Events cross between replicas with NOTIFY. The connection that listens for them is also the store's heartbeat.

const (
	notifyChannel = "xagent_events"
	// listenStatement is all that a listening connection ever runs, so pg_stat_activity shows who uses the database.
	listenStatement = "LISTEN " + notifyChannel

	notifyBuffer  = 4096
	notifyBatch   = 128
	notifyTimeout = 5 * time.Second

	// A connection that has been quiet for heartbeat is asked, and is silent if it has not answered within silence.
	heartbeat      = time.Second
	silence        = 4 * time.Second
	reconnectPause = 250 * time.Millisecond
)

// notification is an event on its way to other replicas.
type notification struct {
	From  string     `json:"from"`
	Topic Topic      `json:"topic"`
	Event core.Event `json:"event"`
}

func (s *Store) startNotifications(ctx context.Context) error {
	conn, err := s.connectListener(ctx)
	if err != nil {
		return fmt.Errorf("cannot listen for the events of other replicas: %s", Reason(err))
	}
	self := protocol.NewID("replica")
	s.background.Go(func() { s.sendNotifications(self) })
	s.background.Go(func() { s.keepListening(conn, self) })
	return nil
}

func (s *Store) sendNotifications(self string) {
	const query = "SELECT pg_notify($1, p) FROM unnest($2::text[]) p"
	for {
		var payloads []string
		for len(payloads) == 0 || (len(s.bus.outgoing) > 0 && len(payloads) < notifyBatch) {
			select {
			case n := <-s.bus.outgoing:
				n.From = self
				payload, _ := json.Marshal(n) // it holds only texts and numbers
				payloads = append(payloads, string(payload))
			case <-s.ctx.Done():
				return
			}
		}
		ctx, cancel := context.WithTimeout(s.ctx, notifyTimeout)
		_, _ = s.listeners.Exec(ctx, query, notifyChannel, payloads) // events are hints, and may be lost
		cancel()
	}
}

func (s *Store) connectListener(ctx context.Context) (*pgx.Conn, error) {
	conn, err := pgx.ConnectConfig(ctx, s.listeners.Config().ConnConfig)
	if err != nil {
		return nil, err
	}
	if err := s.beat(ctx, conn); err != nil {
		_ = conn.Close(ctx)
		return nil, err
	}
	return conn, nil
}

// beat checks that PostgreSQL still answers on the listening connection.
func (s *Store) beat(ctx context.Context, conn *pgx.Conn) error {
	ctx, cancel := context.WithTimeout(ctx, silence)
	defer cancel()
	if _, err := conn.Exec(ctx, listenStatement); err != nil {
		return err
	}
	s.noteHeard()
	return nil
}

func (s *Store) noteHeard() {
	now := time.Now()
	s.heard.Store(&now)
}

// keepListening replaces the connection whenever it fails, until the store is closed.
func (s *Store) keepListening(conn *pgx.Conn, self string) {
	for conn != nil {
		err := s.receiveNotifications(conn, self)
		if pgconn.Timeout(err) && s.ctx.Err() == nil {
			s.log.Warn("the database has gone silent, so its connections are opened anew")
			s.sockets.closeAll()
		}
		_ = conn.Close(s.ctx)
		conn = s.reconnectListener()
		s.bus.tellAll() // whatever was sent while nobody listened
	}
}

// reconnectListener returns nil once the store is closed.
func (s *Store) reconnectListener() *pgx.Conn {
	for s.pause(reconnectPause) {
		if conn, err := s.connectListener(s.ctx); err == nil {
			return conn
		}
	}
	return nil
}

// receiveNotifications returns why its connection has failed.
func (s *Store) receiveNotifications(conn *pgx.Conn, self string) error {
	for {
		ctx, cancel := context.WithTimeout(s.ctx, heartbeat)
		received, err := conn.WaitForNotification(ctx)
		cancel()
		if errors.Is(err, context.DeadlineExceeded) {
			if err := s.beat(s.ctx, conn); err != nil {
				return err
			}
			continue
		}
		if err != nil {
			return err
		}
		s.noteHeard()
		var n notification
		if json.Unmarshal([]byte(received.Payload), &n) == nil && n.From != self {
			s.bus.deliver(n.Topic, n.Event)
		}
	}
}

// hasListeners reports whether a server or an Executor is connected to this PostgreSQL database.
func (s *Store) hasListeners(ctx context.Context) (bool, error) {
	const query = "SELECT COUNT(*) FROM pg_stat_activity WHERE datname = current_database() AND query = $1"
	listening, err := s.count(ctx, query, listenStatement)
	return listening > 0, err
}
