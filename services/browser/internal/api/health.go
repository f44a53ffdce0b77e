package api

import (
	"context"
	"time"

	"github.com/xagent-fleet/xagent/pkg/tool"
	"github.com/xagent-fleet/xagent/services/browser/internal/driver"
)

const (
	// A Chromium that did not start is tried again after firstRetry, and then ever more rarely.
	firstRetry = 5 * time.Second
	lastRetry  = 10 * time.Minute
	retryTime  = time.Minute
)

// Check starts a headless browser, or asks the extension for its tabs. Status has the outcome of either.
func (s *service) Check(ctx context.Context, b tool.Binding) {
	if b.FlowID == flowPairing {
		s.extensions.Check(ctx, b)
		return
	}
	u, err := s.takeTurn(ctx, b)
	if err != nil {
		return
	}
	defer u.endTurn()
	_ = s.useHeadless(ctx, b, u, func(driver.Driver) error { return nil })
}

// Suspend leaves a user's own Chrome alone, since the connector runs nothing there between calls.
func (s *service) Suspend(b tool.Binding) {
	s.mu.Lock()
	if u := s.users[b.ID]; u != nil && u.retry != nil {
		u.retry.Stop()
	}
	s.mu.Unlock()
	s.pool.Stop(b.ID)
}

// noteStart records why a login's Chromium did not start, or with "" that it did.
func (s *service) noteStart(b tool.Binding, u *user, failure string) {
	s.mu.Lock()
	changed := u.startFailure != failure
	u.startFailure = failure
	if u.retry != nil {
		u.retry.Stop()
	}
	if failure == "" {
		u.retryAfter = 0
	} else {
		u.retryAfter = min(max(2*u.retryAfter, firstRetry), lastRetry)
		u.retry = time.AfterFunc(u.retryAfter, func() {
			ctx, cancel := context.WithTimeout(s.rt.Context(), retryTime)
			defer cancel()
			s.Check(ctx, b)
		})
	}
	s.mu.Unlock()
	if changed {
		s.rt.Changed(b.ChannelID)
	}
}

func (s *service) startFailure(b tool.Binding) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if u := s.users[b.ID]; u != nil {
		return u.startFailure
	}
	return ""
}
