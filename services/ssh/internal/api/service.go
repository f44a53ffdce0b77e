// Package api wires the SSH connector to the kit: its settings, login, commands and lifetime.
package api

import (
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/xagent-fleet/xagent/pkg/connector"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/pkg/tool"
	"github.com/xagent-fleet/xagent/services/ssh/internal/core"
	"github.com/xagent-fleet/xagent/services/ssh/internal/driver/openssh"
	"github.com/xagent-fleet/xagent/services/ssh/internal/runtime"
	"github.com/xagent-fleet/xagent/services/ssh/internal/storage"
	"github.com/xagent-fleet/xagent/services/ssh/internal/tools"
	"go.uber.org/zap"
)

const (
	tendInterval  = 500 * time.Millisecond
	revokedReason = "an admin removed the access token"
)

// Definition describes the connector to the kit.
func Definition(version string, skill fs.FS) connector.Definition[Settings] {
	return connector.Definition[Settings]{
		Info: connector.Info{CardID: "resource.ssh", Name: "SSH", Description: "Commands, shells and files on remote hosts.",
			Version: version, Provider: "ssh", Multiple: true, Files: true, DataClasses: []string{"command_output", "files"},
			Skill: skill, Translations: translations},
		Command: "ssh", ConfigRoot: "ssh_connector", Port: 19095,
		Defaults: defaults, Check: check, Watch: []string{keysFolder}, New: newService, Commands: commands,
	}
}

type service struct {
	rt      *connector.Runtime
	targets *runtime.Targets
	tools   *tools.Set
	log     atomic.Pointer[storage.AuditLog]
	// stale is set when some login may have lost its token.
	stale   atomic.Bool
	tending sync.WaitGroup
}

func newService(rt *connector.Runtime, settings Settings) (connector.Service, error) {
	pins, err := storage.OpenPins(rt.StateDir)
	if err != nil {
		return nil, err
	}
	s := &service{rt: rt}
	s.targets = runtime.New(openssh.New, pins, s.healthChanged)
	s.tools = tools.New(s.targets, s.audit, rt.MaxFileBytes)
	if err := s.apply(settings); err != nil {
		return nil, err
	}
	s.tending.Go(s.tend)
	return s, nil
}

func (s *service) apply(settings Settings) error {
	if err := settings.audit.Check(); err != nil {
		// A full disk must not hold up the removal of a token.
		if old := s.log.Load(); old == nil || *old != settings.audit {
			return fmt.Errorf("audit_file cannot be written: %s", secret.Reason(err))
		}
	}
	s.log.Store(&settings.audit)
	moved := s.targets.Apply(settings.checked)
	s.tools.CloseShells("revoked", s.targets.Revoked)
	s.tools.CloseShells("target_changed", func(b tool.Binding) bool { return slices.Contains(moved, b.Resource) })
	return nil
}

func (s *service) Reload(settings Settings) error {
	if err := s.apply(settings); err != nil {
		return err
	}
	s.revoke()
	return nil
}

// revoke erases the logins whose token is gone.
func (s *service) revoke() {
	all, err := s.rt.Bindings("")
	for _, b := range all {
		if err == nil && s.targets.Revoked(b) {
			if err = s.rt.Revoke(b, revokedReason); err == nil {
				r := tools.NewRecord(b, "revoke")
				r.Outcome = "ok"
				_ = s.audit(r)
			}
		}
	}
	if err != nil {
		s.stale.Store(true)
		s.rt.Log.Error("cannot erase a revoked login; its calls are refused meanwhile", zap.String("reason", secret.Reason(err)))
	}
}

func (s *service) tend() {
	tick := time.NewTicker(tendInterval)
	defer tick.Stop()
	for {
		select {
		case <-s.rt.Context().Done():
			return
		case <-tick.C:
		}
		if s.stale.Swap(false) {
			s.revoke()
		}
		s.tools.CloseIdleShells()
		s.targets.Recheck()
	}
}

func (s *service) Close() error {
	s.tending.Wait()
	s.tools.CloseShells("shutdown", func(tool.Binding) bool { return true })
	last := s.targets.Settings()
	last.Targets = nil
	s.targets.Apply(last)
	return nil
}

func (s *service) audit(r core.Record) error {
	err := s.log.Load().Append(r)
	if err != nil {
		s.rt.Log.Error("cannot write the audit log", zap.String("reason", secret.Reason(err)))
	}
	return err
}

func (s *service) healthChanged(resource string, err error) {
	if err != nil {
		s.rt.Log.Warn("a target is not usable", zap.String("resource_key", resource), zap.String("reason", err.Error()))
	} else {
		s.rt.Log.Info("a target is online", zap.String("resource_key", resource))
	}
	s.rt.Changed("")
}

// Bound catches a token that was removed while the service was down, or during the login.
func (s *service) Bound(b tool.Binding) {
	if s.targets.Revoked(b) {
		s.stale.Store(true)
	}
}

func (s *service) Unbound(b tool.Binding) {
	s.tools.CloseShells("logout", func(owner tool.Binding) bool { return owner.ID == b.ID })
}

func (s *service) Check(ctx context.Context, b tool.Binding) {
	// A target without a host has a status that says why.
	if host, err := s.targets.Host(b); err == nil {
		host.Check(ctx)
	}
}

func (s *service) Suspend(b tool.Binding) { s.tools.Suspend(s.rt.Context(), b) }

func (s *service) Status(b tool.Binding) connector.Status {
	if s.targets.Revoked(b) {
		return connector.Status{State: protocol.StatusRevoked, Reason: revokedReason}
	}
	t := s.targets.Describe(b.Resource)
	return connector.Status{State: t.Status, Reason: t.Reason}
}

func (s *service) Offer() connector.Offer {
	flow := protocol.AuthFlow{ID: "ssh_access_token", Type: protocol.FlowForm, Title: "Log in with an access token",
		Description: "Ask the connector's admin for a principal and an access token.",
		Fields: []protocol.Field{
			{Name: protocol.ArgResourceKey, Label: "Host", InputType: protocol.InputText, Required: true},
			{Name: "principal", Label: "Principal", InputType: protocol.InputText, Required: true, HelpText: "The name that your token was made for."},
			{Name: "access_token", Label: "Access token", InputType: protocol.InputPassword, Required: true, Secret: true},
		}}
	for _, t := range s.targets.Settings().Targets {
		if !t.JumpOnly {
			flow.Resources = append(flow.Resources, protocol.Resource{Key: t.Key, Label: t.Label, Description: t.Description})
		}
	}
	offer := connector.Offer{Tools: s.tools.Tools()}
	if len(flow.Resources) > 0 {
		offer.Flows = []connector.Flow{{AuthFlow: flow, Run: s.login}}
	}
	return offer
}

// login does not need the host to be up: the login's status says how that is doing.
func (s *service) login(_ context.Context, l *connector.Login) (connector.Grant, error) {
	tokens, _ := s.targets.Tokens(l.Resource)
	given := core.Token{Principal: l.Input["principal"], Hash: core.Hash(strings.TrimSpace(l.Input["access_token"]))}
	token, ok := core.Find(tokens, given)
	r := core.Record{Action: "login", Outcome: "ok", Principal: token.Principal, Target: l.Resource, ChannelID: l.ChannelID}
	if !ok {
		// An unknown principal is not recorded: it may be a token in the wrong field.
		if i := slices.IndexFunc(tokens, func(t core.Token) bool { return strings.EqualFold(t.Principal, given.Principal) }); i >= 0 {
			r.Principal = tokens[i].Principal
		}
		r.Outcome = "denied"
		_ = s.audit(r)
		return connector.Grant{}, tool.Errorf(protocol.CodeNotAuthenticated, "the principal or the access token is wrong")
	}
	_ = s.audit(r)
	return connector.Grant{AccountHint: token.Principal, Credentials: token}, nil
}
