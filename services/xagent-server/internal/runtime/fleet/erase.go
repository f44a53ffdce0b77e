package fleet

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"golang.org/x/sync/errgroup"
)

const eraseTimeout = 30 * time.Second

// EraseLogins has a connector erase every user's credentials, also while it is disabled.
// It returns the number of users whose credentials stay, because the connector did not answer within 30 s.
func (f *Fleet) EraseLogins(ctx context.Context, connectorID core.ConnectorID) (left int, err error) {
	e, err := f.entry(ctx, connectorID)
	if err != nil {
		return 0, err
	}
	connections, err := f.store.ConnectionsTo(ctx, connectorID)
	if err != nil || len(connections) == 0 {
		return 0, err
	}
	ctx, cancel := context.WithTimeout(ctx, eraseTimeout)
	defer cancel()
	l := e.member.presentLink()
	if l == nil {
		l, _ = e.member.dialOnce(ctx) // without a link, every login counts as left
		if l != nil {
			defer l.Close()
		}
	}
	var kept atomic.Int64
	var erasing errgroup.Group
	erasing.SetLimit(openers)
	for _, c := range connections {
		erasing.Go(func() error {
			erased := l != nil && e.member.erase(ctx, l, c.ChannelID)
			if !erased && c.Authenticated {
				kept.Add(1)
			}
			return nil
		})
	}
	err = erasing.Wait()
	return int(kept.Load()), err
}

func (m *member) erase(ctx context.Context, l *link, channelID string) bool {
	err := m.open(ctx, l, channelID)
	if err == nil {
		_, err = l.Logout(ctx, channelID, "")
	}
	return err == nil || IsLoggedOut(err)
}

// IsLoggedOut reports whether a logout failed only because the connector has no login to erase.
// ErrForgotten is such an error.
func IsLoggedOut(err error) bool {
	code := protocol.CodeOf(err)
	return code == protocol.CodeNotAuthenticated || code == protocol.CodeConnectionNotFound
}
