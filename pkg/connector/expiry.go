package connector

import (
	"sync"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/pkg/state"
	"github.com/xagent-fleet/xagent/pkg/tool"
	"go.uber.org/zap"
)

// expiries finds the bindings whose Status has become expired, so that they are stored as such.
// A refused password that is sent again after each restart can lock its account.
type expiries struct {
	// storing is held from asking the service until its answer is on disk, so that a recovery is not overwritten.
	storing sync.Mutex

	mu sync.Mutex
	// suspects has the channels that the service has reported as changed. The empty id stands for all.
	suspects map[string]struct{}
	wake     chan struct{}
}

func (e *expiries) suspect(channelID string) {
	e.mu.Lock()
	if e.suspects == nil {
		e.suspects = map[string]struct{}{}
	}
	e.suspects[channelID] = struct{}{}
	e.mu.Unlock()
	select {
	case e.wake <- struct{}{}:
	default:
	}
}

// watchExpiries also catches an expiry that no call and no host has seen.
func (s *Server) watchExpiries() {
	for s.ctx.Err() == nil {
		select {
		case <-s.expiries.wake:
		case <-s.ctx.Done():
		}
		s.noteExpiries()
	}
}

// noteExpiries looks at the channels that have changed.
func (s *Server) noteExpiries() {
	s.expiries.mu.Lock()
	suspects := s.expiries.suspects
	s.expiries.suspects = nil
	s.expiries.mu.Unlock()
	for channelID := range suspects {
		s.noteExpiriesOf(channelID)
	}
}

// noteExpiriesOf looks at one channel, or at all if the id is empty.
func (s *Server) noteExpiriesOf(channelID string) {
	bindings, _ := s.bindings(channelID) // a channel that cannot be read serves no calls either
	for _, b := range bindings {
		_ = s.guarded(func() error {
			s.status(b)
			return nil
		})
	}
}

func (s *Server) expired(b tool.Binding) (reason string, expired bool) {
	ch, _, _ := s.channels.Get(b.ChannelID)
	reason, expired = ch.Expired[b.ID]
	return reason, expired
}

func (s *Server) rememberExpiry(b tool.Binding) {
	s.expiries.storing.Lock()
	defer s.expiries.storing.Unlock()
	st := s.reportedStatus(b)
	if st.State != protocol.StatusExpired {
		return
	}
	err := s.editExpired(b, func(expired map[string]string) { expired[b.ID] = st.Reason })
	if err != nil {
		s.log.Error("cannot store that a login has expired", zap.String("reason", secret.Reason(err)))
	}
}

func (s *Server) forgetExpiry(b tool.Binding) error {
	s.expiries.storing.Lock()
	defer s.expiries.storing.Unlock()
	if _, expired := s.expired(b); !expired {
		return nil
	}
	if err := s.editExpired(b, func(expired map[string]string) { delete(expired, b.ID) }); err != nil {
		return err
	}
	s.changed(b.ChannelID)
	return nil
}

// editExpired does nothing if the binding is gone.
func (s *Server) editExpired(b tool.Binding, edit func(expired map[string]string)) error {
	return s.store.Update(func(tx *state.Tx) error {
		var ch channel
		_, err := tx.Get(channelBucket, b.ChannelID, &ch)
		if err != nil || !ch.holds(b.ID) {
			return err
		}
		if ch.Expired == nil {
			ch.Expired = map[string]string{}
		}
		edit(ch.Expired)
		return tx.Put(channelBucket, b.ChannelID, ch)
	})
}
