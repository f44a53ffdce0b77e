package connector

import (
	"context"
	"sync"
	"time"
)

const checkTimeout = 20 * time.Second

// check has a Checker try a channel's logins, or only that of one resource. It reports whether the service is one.
func (s *Server) check(ctx context.Context, channelID, resource string) (bool, error) {
	checker, ok := s.service.(Checker)
	if !ok {
		return false, nil
	}
	ch, err := s.channel(channelID)
	if err != nil {
		return false, err
	}
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	var checks sync.WaitGroup
	for _, b := range ch.Bindings {
		named := resource == "" || resource == b.Resource || !s.info.Multiple
		if !named || !s.configured(b) || s.status(b).State.NeedsLogin() {
			continue
		}
		checks.Go(func() {
			_ = s.guarded(func() error {
				checker.Check(ctx, b)
				return nil
			})
		})
	}
	checks.Wait()
	return true, nil
}
