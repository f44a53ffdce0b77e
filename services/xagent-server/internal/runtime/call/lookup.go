package call

import (
	"context"
	"time"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

// MaxWait stays under the minute after which many proxies and MCP clients give up.
const MaxWait = 50 * time.Second

// Get finds one of the user's calls, for 7 days after its end.
// A read from MCP or from a turn that needed no approval is not found, because it leaves only its audit row.
func (svc *Service) Get(ctx context.Context, u core.User, id core.CallID) (core.Call, error) {
	c, err := svc.store.Call(ctx, u.ID, id)
	if !core.IsNotFound(err) {
		return c, err
	}
	// The row of a read is written together with its audit row, a moment after its answer.
	if err := svc.store.ChainAudit(ctx); err != nil {
		return core.Call{}, err
	}
	return svc.store.Call(ctx, u.ID, id)
}

// GetByKey finds the call that the user made under an idempotency key.
func (svc *Service) GetByKey(ctx context.Context, u core.User, key string) (core.Call, error) {
	return svc.store.CallByKey(ctx, u.ID, core.StorableKey(key))
}

// Await returns a call once it has its outcome. It returns the call as it stands when stop is closed,
// or after wait, which is at most MaxWait.
func (svc *Service) Await(
	ctx context.Context, u core.User, id core.CallID, wait time.Duration, stop <-chan struct{},
) (core.Call, error) {
	ctx, cancel := context.WithTimeout(ctx, min(wait, MaxWait))
	defer cancel()
	go func() {
		select {
		case <-stop:
			cancel()
		case <-ctx.Done():
		}
	}()
	var c core.Call
	err := svc.store.Await(ctx, storage.CallTopic(id), func() (done bool, err error) {
		c, err = svc.Get(context.WithoutCancel(ctx), u, id) // the end of the wait must not fail the last look
		return c.Status.Final(), err
	})
	return c, err
}
