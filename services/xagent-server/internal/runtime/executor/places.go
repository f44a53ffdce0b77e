package executor

import (
	"context"
	"errors"
	"time"

	"github.com/xagent-fleet/xagent/pkg/fair"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/texts"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/call"
)

// callLimits shares the calls in flight among users, over all sources of tools. A call has its place from before
// it is described until it has its outcome or waits for a person. So a user with too many waits before anything
// is sent or recorded, and then gets busy, while other users notice nothing.
var callLimits = fair.Limits{Total: 4096, Share: 256, Reserve: 1024, Queue: 4096, Wait: 30 * time.Second}

var errBusy = protocol.Busyf("%s", texts.English("call.too_many_in_flight"))

// takePlace gives a call its place, unless it has one. It fails with errBusy, call.ErrCanceled or the error of ctx.
func (e *Executor) takePlace(ctx context.Context, w *work) error {
	if w.leavePlace != nil {
		return nil
	}
	if leave, free := e.places.TryAcquire(w.UserID); free {
		w.leavePlace = leave
		return nil
	}
	waiting, release := untilStopped(ctx, e.store, w)
	defer release()
	leave, err := e.places.Acquire(waiting, w.UserID)
	switch {
	case err == nil:
		w.leavePlace = leave
		return nil
	case errors.Is(err, fair.ErrBusy):
		return errBusy
	case ctx.Err() != nil:
		return ctx.Err()
	}
	return call.ErrCanceled
}
