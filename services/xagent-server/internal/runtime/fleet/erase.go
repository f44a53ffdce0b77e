package fleet

import (
	"context"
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
	erased := e.member.eraseAll(ctx, connections)
	for i, c := range connections {
		if c.Authenticated && !erased[i] {
			left++
		}
	}
	return left, nil
}

// eraseAll reports, for each connection, whether its login is gone.
func (m *member) eraseAll(ctx context.Context, connections []core.Connection) []bool {
	ctx, cancel := context.WithTimeout(ctx, eraseTimeout)
	defer cancel()
	erased := make([]bool, len(connections))
	l, err := m.dialOnce(ctx)
	if err != nil {
		return erased
	}
	defer l.Close()
	var erasing errgroup.Group
	erasing.SetLimit(channelsAtOnce)
	for i, c := range connections {
		erasing.Go(func() error {
			erased[i] = m.erase(ctx, l, c.ChannelID)
			return nil
		})
	}
	_ = erasing.Wait() // none of them fails
	return erased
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
