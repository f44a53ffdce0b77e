package connector

import "context"

// Check is what a host's request to check does, with a deadline of the test's own.
func (r *Runtime) Check(ctx context.Context, channelID, resource string) (bool, error) {
	return r.server.check(ctx, channelID, resource)
}
