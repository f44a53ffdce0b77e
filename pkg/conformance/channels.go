package conformance

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/xagent-fleet/xagent/pkg/protocol"
)

var (
	connectionStatuses = []protocol.Status{
		protocol.StatusCreated, protocol.StatusAuthenticating, protocol.StatusConnected, protocol.StatusDegraded,
		protocol.StatusOffline, protocol.StatusExpired, protocol.StatusRevoked, protocol.StatusError,
	}
	toolStatuses = []string{
		protocol.ToolAvailable, protocol.ToolUnavailable, protocol.ToolDeniedByTarget,
		protocol.ToolRequiresReauth, protocol.ToolNotSupported,
	}
	permissions = []string{"", "unknown", "granted", "denied", "requires_reauth"}
)

func (l *link) open(ctx context.Context, channelID string) (protocol.ChannelState, error) {
	var s protocol.ChannelState
	a, err := l.succeed(ctx, packet(protocol.TypeChannelOpen, channelID, nil), &s)
	switch {
	case err != nil:
		return s, err
	case s.ChannelID == "":
		return s, errors.New("the payload of channel.open.ack has no connector_channel_id")
	}
	return s, same("the connector_channel_id of the ack's envelope", a.ChannelID, s.ChannelID)
}

// onChannel runs a check with r.channelID open on a new link.
func (r *run) onChannel(ctx context.Context, check func(*link) error) error {
	return r.greeted(ctx, func(l *link) error {
		s, err := l.open(ctx, r.channelID)
		if err != nil {
			return err
		}
		r.channelID = s.ChannelID
		return check(l)
	})
}

func (r *run) validDescriptor(d *protocol.Descriptor) error {
	if d == nil {
		return errors.New("there is no connection_descriptor")
	}
	c := d.Connection
	problems := []error{
		same("connection.connector_card_id", c.CardID, r.card.ID),
		same("connection.connector_id", c.ConnectorID, r.connectorID),
		same("connection.connector_channel_id", c.ChannelID, r.channelID),
	}
	problem := func(when bool, format string, args ...any) {
		if when {
			problems = append(problems, fmt.Errorf(format, args...))
		}
	}
	if d.Schema == "xagent.connection/v1" && !r.current() {
		c.Profiles = []string{c.Profile}
	} else {
		problems = append(problems, same("schema", d.Schema, protocol.DescriptorSchema))
	}
	problem(!slices.Contains(connectionStatuses, c.Status), "connection.status %q is unknown", c.Status)
	problem(d.Target.Provider == "" || d.Target.DisplayName == "", "target needs a provider and a display_name")
	for _, p := range c.Profiles {
		unoffered := r.current() && !slices.Contains(offeredProfiles, p)
		problem(!r.card.HasProfile(p) || unoffered, "the profile %q is not in both the Card and the hello", p)
	}
	for _, p := range offeredProfiles {
		missing := r.current() && r.card.HasProfile(p) && !slices.Contains(c.Profiles, p)
		problem(missing, "the profile %q is in the Card and the hello, but not in connection.profiles", p)
	}
	for _, t := range d.Tools {
		_, declared := r.card.Tool(t.ID)
		problem(!declared, "the tool %q is not in the Card", t.ID)
		known := slices.Contains(toolStatuses, t.Status) && slices.Contains(permissions, t.Permission)
		problem(!known, "the tool %q has an unknown status or permission state", t.ID)
	}
	if err := errors.Join(problems...); err != nil {
		return fmt.Errorf("in the Descriptor: %w", err)
	}
	return nil
}

func (r *run) checkOpen(ctx context.Context) error {
	return r.greeted(ctx, func(l *link) error {
		s, err := l.open(ctx, "")
		if err != nil {
			return err
		}
		r.channelID = s.ChannelID
		if err := r.validDescriptor(s.Descriptor); err != nil {
			return err
		}
		status := s.Descriptor.Connection.Status
		works := status == protocol.StatusConnected || status == protocol.StatusDegraded
		if works && len(r.card.AuthFlows) > 0 {
			return fmt.Errorf("a new channel is %s before any login", status)
		}
		return nil
	})
}

func (r *run) checkRestore(ctx context.Context) error {
	reopen := func(l *link) error {
		s, err := l.open(ctx, r.channelID)
		if err != nil {
			return err
		}
		return same("connector_channel_id", s.ChannelID, r.channelID)
	}
	return r.onChannel(ctx, func(first *link) error {
		if !r.current() {
			return reopen(first)
		}
		if err := r.greeted(ctx, reopen); err != nil {
			return fmt.Errorf("on a second link: %w", err)
		}
		if _, err := first.succeed(ctx, packet(protocol.TypeDescriptorGet, r.channelID, nil), nil); err != nil {
			return fmt.Errorf("on the first link, once a second had opened the channel: %w", err)
		}
		return nil
	})
}

func (r *run) checkUnknownChannel(ctx context.Context) error {
	return r.greeted(ctx, func(l *link) error {
		unknown := protocol.NewID("conformance")
		s, err := l.open(ctx, unknown)
		switch {
		case err != nil:
			return err
		case s.ChannelID == unknown:
			return errors.New("the connector took over an id that it never gave out")
		case s.ChannelID == r.channelID:
			return errors.New("the connector gave out the id of another channel")
		}
		return nil
	})
}

// codes returns the code that 4.3 wants, and for older versions also others that fit.
func (r *run) codes(exact protocol.Code, others ...protocol.Code) []protocol.Code {
	if r.current() {
		others = nil
	}
	return append([]protocol.Code{exact}, others...)
}

func (r *run) checkChannelRequired(ctx context.Context) error {
	return r.onChannel(ctx, func(l *link) error {
		codes := r.codes(protocol.CodeChannelIDRequired, protocol.CodeChannelNotOpen, protocol.CodeInvalidPacket)
		return l.fail(ctx, packet(protocol.TypeDescriptorGet, "", nil), codes...)
	})
}

func (r *run) notOpen(ctx context.Context, l *link, channelID string) error {
	codes := r.codes(protocol.CodeChannelNotOpen, protocol.CodeConnectionNotFound, protocol.CodeChannelUnavailable)
	return l.fail(ctx, packet(protocol.TypeDescriptorGet, channelID, nil), codes...)
}

func (r *run) checkNotOpen(ctx context.Context) error {
	return r.greeted(ctx, func(l *link) error { return r.notOpen(ctx, l, protocol.NewID("conformance")) })
}

func (r *run) checkClose(ctx context.Context) error {
	return r.onChannel(ctx, func(l *link) error {
		var s protocol.ChannelState
		if _, err := l.succeed(ctx, packet(protocol.TypeChannelClose, r.channelID, nil), &s); err != nil {
			return err
		}
		if err := r.notOpen(ctx, l, r.channelID); err != nil {
			return fmt.Errorf("after the close: %w", err)
		}
		return same("status", s.Status, "ok")
	})
}

func (r *run) checkDescriptor(ctx context.Context) error {
	return r.onChannel(ctx, func(l *link) error {
		var s protocol.ChannelState
		if _, err := l.succeed(ctx, packet(protocol.TypeDescriptorGet, r.channelID, nil), &s); err != nil {
			return err
		}
		return r.validDescriptor(s.Descriptor)
	})
}

func (r *run) checkUnknownPacket(ctx context.Context) error {
	return r.onChannel(ctx, func(l *link) error {
		return l.fail(ctx, packet("conformance.unknown", r.channelID, nil), protocol.CodeUnsupportedPacket)
	})
}

func (r *run) checkUnknownFlow(ctx context.Context) error {
	if !r.current() && len(r.card.AuthFlows) > 0 {
		return skip("an older connector may ignore flow_id, and would start a real login")
	}
	return r.onChannel(ctx, func(l *link) error {
		login := protocol.AuthRequest{FlowID: "conformance_unknown"}
		a, err := l.ask(ctx, packet(protocol.TypeAuthStart, r.channelID, login))
		if err != nil || a.Error != nil {
			return err
		}
		var s protocol.AuthState
		if err := a.Decode(&s); err != nil {
			return err
		}
		return same("status", s.Status, protocol.AuthFailed)
	})
}

func (r *run) checkUnknownLogin(ctx context.Context) error {
	if len(r.card.AuthFlows) == 0 {
		return skip("the Card has no login flow")
	}
	return r.onChannel(ctx, func(l *link) error {
		login := protocol.AuthRequest{FlowID: r.card.AuthFlows[0].ID, SessionID: protocol.NewID("conformance")}
		poll := packet(protocol.TypeAuthStatus, r.channelID, login)
		if err := l.fail(ctx, poll, protocol.CodeAuthSessionNotFound); err != nil {
			return err
		}
		var ack protocol.AuthCancelAck
		if _, err := l.succeed(ctx, packet(protocol.TypeAuthCancel, r.channelID, login), &ack); err != nil {
			return err
		}
		return same("the status of auth.cancel.ack", ack.Status, "not_found")
	})
}

func (r *run) invoke(toolID string) protocol.Packet {
	arguments := map[string]string{}
	if r.card.ProtocolVersion == protocol.LegacyVersion {
		arguments[protocol.ArgChannelID] = r.channelID
	}
	raw, _ := json.Marshal(arguments)
	return packet(protocol.TypeInvoke, r.channelID, protocol.Invoke{
		ToolID:    toolID,
		Arguments: raw,
		Context:   protocol.CallContext{CallID: protocol.NewID("call")},
	})
}

func (r *run) checkUnknownTool(ctx context.Context) error {
	// Any code will do: a connector may look at the login first.
	return r.onChannel(ctx, func(l *link) error { return l.fail(ctx, r.invoke("conformance_unknown")) })
}

func (r *run) checkLoginRequired(ctx context.Context) error {
	i := slices.IndexFunc(r.card.Tools, func(t protocol.Tool) bool { return t.Effect == protocol.EffectRead })
	if i < 0 || len(r.card.AuthFlows) == 0 {
		return skip("it needs a login flow, and a tool whose effect is read")
	}
	return r.onChannel(ctx, func(l *link) error {
		// The call has no arguments, and a connector may look at those first.
		err := l.fail(ctx, r.invoke(r.card.Tools[i].ID),
			protocol.CodeNotAuthenticated, protocol.CodeConnectionNotFound, protocol.CodeInvalidArguments)
		if err != nil {
			return fmt.Errorf("%s: %w", r.card.Tools[i].ID, err)
		}
		return nil
	})
}
