package connector

import (
	"context"
)

// suspend ends all that runs on a channel, and keeps its logins.
func (s *Server) suspend(ctx context.Context, channelID string) error {
	s.logins.cancel(func(login *Login) bool { return login.ChannelID == channelID })
	isCall := func(f *flight) bool { return f.channelID == channelID }
	s.cancelFlights(isCall)
	suspender, ok := s.service.(Suspender)
	if !ok {
		return nil
	}
	// A call that is about to open a shell must have done so, or given up, before the shells are closed.
	ctx, cancel := context.WithTimeout(ctx, cancelWait)
	defer cancel()
	s.awaitFlights(ctx, isCall)
	ch, err := s.channel(channelID)
	if err != nil {
		return err
	}
	for _, b := range ch.Bindings {
		suspender.Suspend(b)
	}
	return nil
}
