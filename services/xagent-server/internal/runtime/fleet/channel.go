package fleet

import (
	"context"
	"errors"
	"reflect"
	"time"

	"github.com/xagent-fleet/xagent/pkg/client"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/texts"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
	"go.uber.org/zap"
)

const (
	openTimeout    = 10 * time.Second
	refreshTimeout = 2 * time.Second
)

var (
	// ErrOffline means that there is no link, so nothing was sent.
	ErrOffline = texts.Catalog.Error("connector.offline")
	// ErrForgotten means that the connector does not know the channel.
	ErrForgotten error = core.WireError(protocol.CodeNotAuthenticated, "connection.forgotten")
)

// Channel is a channel that is open on a connector's present link.
type Channel struct {
	ID     string
	Link   *client.Link
	Client *client.Client
	Card   *protocol.Card

	link *link
}

// Close stops routing on this link.
func (ch Channel) Close(ctx context.Context) {
	ch.Reset()
	_ = ch.Link.CloseChannel(ctx, ch.ID) // it closes with the link at the latest
}

// Reset makes the next Open ask the connector again, after it has said that the channel is not open.
func (ch Channel) Reset() { ch.link.channels.Delete(ch.ID) }

func (f *Fleet) channel(ctx context.Context, connectorID core.ConnectorID, wait time.Duration) (*member, Channel, error) {
	e, err := f.entry(ctx, connectorID)
	if err != nil {
		return nil, Channel{}, err
	}
	if e.record.Disabled {
		return nil, Channel{}, ErrDisabled
	}
	l, err := e.member.awaitLink(ctx, wait)
	if errors.Is(err, ErrOffline) && e.status().WrongKey {
		return nil, Channel{}, ErrKeyRefused
	}
	if err != nil {
		return nil, Channel{}, err
	}
	return e.member, Channel{Link: l.Link, Client: e.member.client, Card: e.record.Card, link: l}, nil
}

// Open returns a connection's channel, waiting up to wait for a link.
func (f *Fleet) Open(ctx context.Context, c core.Connection, wait time.Duration) (Channel, error) {
	m, ch, err := f.channel(ctx, c.ConnectorID, wait)
	if err != nil {
		return ch, err
	}
	ch.ID = c.ChannelID
	return ch, m.open(ctx, ch.link, ch.ID)
}

// OpenNew opens a channel that has no login yet.
func (f *Fleet) OpenNew(ctx context.Context, connectorID core.ConnectorID, wait time.Duration) (Channel, error) {
	_, ch, err := f.channel(ctx, connectorID, wait)
	if err != nil {
		return ch, err
	}
	if ch.ID, _, err = ch.Link.OpenChannel(ctx, ""); err == nil {
		ch.link.channels.Store(ch.ID, true)
	}
	return ch, err
}

func (m *member) open(ctx context.Context, l *link, id string) error {
	if open, known := l.channels.Load(id); known && open == true {
		return nil
	} else if known {
		return ErrForgotten
	}
	ctx, cancel := context.WithTimeout(ctx, openTimeout)
	defer cancel()
	opened, d, err := l.OpenChannel(ctx, id)
	if err != nil {
		return err
	}
	if opened == id {
		m.fleet.Note(ctx, m.id, id, d) // first, so that no reply leaves before it is known whom the login reaches
		l.channels.Store(id, true)
		return nil
	}
	l.channels.Store(id, false)
	// The stored id is kept until the user logs in again: if the connector's old state comes back, so does the login.
	_ = l.CloseChannel(ctx, opened)
	m.fleet.Note(ctx, m.id, id, &protocol.Descriptor{Connection: protocol.Connection{Status: protocol.StatusExpired, Reason: ErrForgotten.Error()}})
	return ErrForgotten
}

// Note stores a channel's Descriptor, if it is news.
func (f *Fleet) Note(ctx context.Context, connectorID core.ConnectorID, channelID string, d *protocol.Descriptor) {
	c, err := f.store.ConnectionOfChannel(ctx, connectorID, channelID)
	if d == nil || err != nil || reflect.DeepEqual(c.Descriptor, withLastTarget(c, d)) {
		return
	}
	err = f.store.Write(ctx, storage.OnUser(c.UserID), func(ctx context.Context, tx *storage.Tx) error {
		c, err := tx.ConnectionOfChannel(ctx, connectorID, channelID)
		if err != nil {
			return err
		}
		return SaveDescriptor(ctx, tx, c, d)
	})
	if err != nil && !core.IsNotFound(err) && ctx.Err() == nil {
		f.log.Warn("cannot store a connection's state", zap.String("reason", storage.Reason(err)))
	}
}

// Refresh asks a connector for a connection's Descriptor, and stores it. With no answer the last one stands.
func (f *Fleet) Refresh(ctx context.Context, c core.Connection) {
	ask, cancel := context.WithTimeout(ctx, refreshTimeout)
	defer cancel()
	ch, err := f.Open(ask, c, 0)
	if err != nil {
		return
	}
	d, err := ch.Link.Descriptor(ask, ch.ID)
	if err == nil {
		f.Note(ctx, c.ConnectorID, ch.ID, d)
	}
}
