package connection

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/fleet"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

const (
	linkWait  = 5 * time.Second
	loginWait = 45 * time.Second
)

// Login is the state of a login to a connector. Wrong credentials are the status failed, not an error.
type Login struct {
	ConnectionID core.ConnectionID
	ConnectorID  core.ConnectorID
	// AuthState has no channel id.
	protocol.AuthState
}

// Connect starts a login. The input goes to the connector and is never stored. The flow may be
// left out if the connector has only one, or none. While the status is waiting, poll ContinueLogin.
func (svc *Service) Connect(ctx context.Context, u core.User, connectorID core.ConnectorID, flowID string, input map[string]string) (Login, error) {
	ctx, cancel := context.WithTimeout(ctx, loginWait)
	defer cancel()
	s, err := svc.fleet.Find(ctx, core.ConnectorID(core.Trim(string(connectorID))))
	if err != nil || s.Disabled {
		return Login{}, cmp.Or(err, errNoConnector)
	}
	if flowID = core.Trim(flowID); flowID == "" && len(s.Card.AuthFlows) == 1 {
		flowID = s.Card.AuthFlows[0].ID
	}
	_, declared := s.Card.Flow(flowID)
	if !declared && len(s.Card.AuthFlows) > 0 {
		return Login{}, core.NewError(core.Invalid, "connection.unknown_flow", core.Clip(flowID, 80))
	}
	c, ch, err := svc.channelFor(ctx, u, s.ID)
	if err != nil {
		return Login{}, connectorError(err)
	}
	state := protocol.AuthState{Status: protocol.AuthAuthenticated}
	if declared {
		state, err = ch.Link.StartAuth(ctx, ch.ID, flowID, input)
	} else if state.Descriptor, err = ch.Link.Descriptor(ctx, ch.ID); err == nil && (state.Descriptor == nil || state.Descriptor.Connection.Status.NeedsLogin()) {
		return Login{}, core.NewError(core.Invalid, "connection.nothing_to_log_in_to")
	}
	if err != nil {
		return Login{}, connectorError(err)
	}
	state.FlowID = flowID
	return svc.noteLogin(ctx, u, c, ch, state, input[protocol.ArgResourceKey])
}

// channelFor returns the user's one channel on a connector, and opens it if there is none, or none that the connector remembers.
func (svc *Service) channelFor(ctx context.Context, u core.User, connectorID core.ConnectorID) (core.Connection, fleet.Channel, error) {
	known, err := svc.store.ConnectionTo(ctx, u.ID, connectorID)
	if err == nil {
		if ch, err := svc.fleet.Open(ctx, known, linkWait); !errors.Is(err, fleet.ErrForgotten) {
			return known, ch, err
		}
	} else if !core.IsNotFound(err) {
		return known, fleet.Channel{}, err
	}
	ch, err := svc.fleet.OpenNew(ctx, connectorID, linkWait)
	if err != nil {
		return known, ch, err
	}
	var c core.Connection
	err = svc.store.Write(ctx, storage.OnUser(u.ID), func(ctx context.Context, tx *storage.Tx) (err error) {
		if c, err = tx.ConnectionTo(ctx, u.ID, connectorID); core.IsNotFound(err) {
			c = core.Connection{ID: core.NewConnectionID(), UserID: u.ID, ConnectorID: connectorID, CreatedAt: tx.Clock.Now()}
		} else if err != nil || c.ChannelID != known.ChannelID {
			return err // another request came first, and its channel counts
		}
		c.ChannelID = ch.ID
		return tx.SaveConnection(ctx, c)
	})
	if err == nil && c.ChannelID != ch.ID {
		ch.Close(ctx)
		ch, err = svc.fleet.Open(ctx, c, linkWait)
	}
	return c, ch, err
}

// ContinueLogin polls the login in progress, gives it the input that it asked for, or refreshes its code.
// If the connector does not answer, the Login beside the error still names it and the flow.
func (svc *Service) ContinueLogin(ctx context.Context, u core.User, connectionID core.ConnectionID, input map[string]string, refresh bool) (Login, error) {
	ctx, cancel := context.WithTimeout(ctx, loginWait)
	defer cancel()
	c, err := svc.store.Connection(ctx, u.ID, connectionID)
	if err != nil {
		return Login{}, err
	}
	if c.AuthSessionID == "" {
		state := protocol.AuthState{FlowID: c.FlowID, Status: protocol.AuthAuthenticated}
		if c.Status().NeedsLogin() {
			state.Status = protocol.AuthUnauthenticated
		}
		return Login{c.ID, c.ConnectorID, state}, nil
	}
	var state protocol.AuthState
	ch, err := svc.fleet.Open(ctx, c, linkWait)
	if err == nil {
		state, err = ch.Link.AuthStatus(ctx, ch.ID, protocol.AuthRequest{FlowID: c.FlowID, SessionID: c.AuthSessionID, Refresh: refresh, Input: input})
	}
	if protocol.CodeOf(err) == protocol.CodeAuthSessionNotFound || errors.Is(err, fleet.ErrForgotten) {
		if refresh {
			return svc.Connect(ctx, u, c.ConnectorID, c.FlowID, nil)
		}
		state, err = protocol.AuthState{Status: protocol.AuthExpired}, nil
	}
	if err != nil {
		return Login{c.ID, c.ConnectorID, protocol.AuthState{FlowID: c.FlowID}}, connectorError(err)
	}
	state.FlowID, state.SessionID = c.FlowID, cmp.Or(state.SessionID, c.AuthSessionID)
	return svc.noteLogin(ctx, u, c, ch, state, "")
}

// noteLogin stores what another replica needs to go on with a login: the ids of its flow and its session.
func (svc *Service) noteLogin(ctx context.Context, u core.User, c core.Connection, ch fleet.Channel, state protocol.AuthState, resource string) (Login, error) {
	done := state.Status == protocol.AuthAuthenticated
	if done && state.Descriptor == nil {
		state.Descriptor, _ = ch.Link.Descriptor(ctx, ch.ID)
	}
	var err error
	if done || c.AuthSessionID != state.SessionID {
		err = svc.store.Write(context.WithoutCancel(ctx), storage.OnUser(u.ID), func(ctx context.Context, tx *storage.Tx) error {
			c, err := tx.Connection(ctx, u.ID, c.ID)
			if err != nil {
				return err
			}
			tx.AfterCommit(svc.fleet.Announce)
			if c.FlowID, c.AuthSessionID = state.FlowID, state.SessionID; !done {
				return tx.SaveConnection(ctx, c)
			}
			c.AuthSessionID = ""
			if err := fleet.SaveLogin(ctx, tx, c, state.Descriptor); err != nil {
				return err
			}
			return auditConnection(ctx, tx, u, c, "connection.login", core.Trim(resource), state.FlowID)
		})
	}
	state.ChannelID, state.Descriptor = "", nil
	return Login{c.ID, c.ConnectorID, state}, err
}

// CancelLogin gives up the login in progress, if there is one.
func (svc *Service) CancelLogin(ctx context.Context, u core.User, connectionID core.ConnectionID) error {
	c, err := svc.store.Connection(ctx, u.ID, connectionID)
	if err != nil || c.AuthSessionID == "" {
		return err
	}
	ask, cancel := context.WithTimeout(ctx, linkWait)
	defer cancel()
	if ch, err := svc.fleet.Open(ask, c, 0); err == nil {
		_, _ = ch.Link.CancelAuth(ask, ch.ID, c.AuthSessionID) // one that is not canceled expires
	}
	return svc.store.Write(ctx, storage.OnUser(u.ID), func(ctx context.Context, tx *storage.Tx) error {
		c, err := tx.Connection(ctx, u.ID, connectionID)
		if err != nil {
			return err
		}
		c.AuthSessionID = ""
		return tx.SaveConnection(ctx, c)
	})
}
