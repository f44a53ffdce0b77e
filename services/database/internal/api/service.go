package api

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/xagent-fleet/xagent/pkg/connector"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/tool"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
	"github.com/xagent-fleet/xagent/services/database/internal/tools"
)

var errNotConfigured = tool.Errorf(protocol.CodeResourceNotFound, "this database is no longer configured")

type service struct {
	rt        *connector.Runtime
	tools     []tool.Tool
	resources atomic.Pointer[[]resource]
	closing   sync.WaitGroup

	mu sync.Mutex
	// logins has an entry for each binding, by its ID. It is nil until the binding's first call.
	logins map[string]*login
}

// login is a binding's driver under the present settings.
type login struct {
	tools.Access
	calls sync.WaitGroup
	// status is guarded by the service's mutex.
	status connector.Status
}

func newService(rt *connector.Runtime, settings Settings) (connector.Service, error) {
	s := &service{rt: rt, logins: map[string]*login{}}
	s.tools = tools.New(s)
	return s, s.Reload(settings)
}

func (s *service) Offer() connector.Offer {
	offer := connector.Offer{Tools: s.tools}
	if resources := *s.resources.Load(); len(resources) > 0 {
		offer.Flows = []connector.Flow{s.flow(resources)}
	}
	return offer
}

// Reload lets running calls finish under the old settings.
func (s *service) Reload(settings Settings) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.resources.Store(&settings.resources)
	for id, l := range s.logins {
		s.retire(l)
		s.logins[id] = nil
	}
	return nil
}

func (s *service) Close() error {
	err := s.Reload(Settings{})
	s.closing.Wait()
	return err
}

func (s *service) Bound(b tool.Binding) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, known := s.logins[b.ID]; !known {
		s.logins[b.ID] = nil
	}
}

func (s *service) Unbound(b tool.Binding) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.retire(s.logins[b.ID])
	delete(s.logins, b.ID)
}

func (s *service) retire(l *login) {
	if l != nil {
		s.closing.Go(func() {
			l.calls.Wait()
			l.Close()
		})
	}
}

func (s *service) find(key string) (resource, bool) {
	resources := *s.resources.Load()
	if i := slices.IndexFunc(resources, func(r resource) bool { return r.Key == key }); i >= 0 {
		return resources[i], true
	}
	return resource{}, false
}

func (s *service) Resource(key string) (tools.Resource, bool) {
	r, ok := s.find(key)
	return r.Resource, ok
}

func (s *service) Status(b tool.Binding) (status connector.Status) {
	s.mu.Lock()
	if l := s.logins[b.ID]; l != nil {
		status = l.status
	}
	s.mu.Unlock()
	if r, _ := s.find(b.Resource); !r.Writable {
		status.Denied = map[string]string{tools.ExecuteID: "this database is read-only"}
	}
	return status
}

func (s *service) Use(b tool.Binding, use func(tools.Access) error) error {
	l, err := s.borrow(b)
	if err != nil {
		return err
	}
	defer l.calls.Done()
	err = use(l.Access)
	s.observe(b, l, err)
	return err
}

func (s *service) borrow(b tool.Binding) (*login, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	l, bound := s.logins[b.ID]
	if l != nil {
		l.calls.Add(1)
		return l, nil
	}
	r, ok := s.find(b.Resource)
	if !ok {
		return nil, errNotConfigured
	}
	var a account
	if err := b.Credentials(&a); err != nil {
		return nil, err
	}
	if r.needsAccount() && a.Username == "" { // the resource was a SQLite file at the login
		return nil, tool.Errorf(protocol.CodeNotAuthenticated, "%s: log in again", accountNeeded)
	}
	l = &login{Access: tools.Access{Resource: r.Resource, Limits: r.limits, Driver: r.connect(a)}}
	if l.calls.Add(1); bound {
		s.logins[b.ID] = l
	} else { // the call raced with its login or logout, so nothing else would close this driver
		s.retire(l)
	}
	return l, nil
}

// observe keeps the status in step with what calls find. A refused password is not tried again, lest the account be locked.
func (s *service) observe(b tool.Binding, l *login, err error) {
	var status connector.Status
	switch e, _ := errors.AsType[*driver.Error](err); {
	case err == nil:
	case e != nil && e.Kind == driver.BadLogin:
		status = connector.Status{State: protocol.StatusExpired, Reason: e.Message}
	case e != nil && e.Kind == driver.Unreachable:
		status = connector.Status{State: protocol.StatusDegraded, Reason: e.Message}
	default:
		return
	}
	s.mu.Lock()
	changed := l.status.State != status.State
	l.status = status
	s.mu.Unlock()
	if changed {
		s.rt.Changed(b.ChannelID)
	}
}
