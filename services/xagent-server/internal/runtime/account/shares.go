package account

import (
	"context"
	"errors"
	"time"

	"github.com/xagent-fleet/xagent/pkg/fair"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

// client is who asks for a password to be checked or set: an IP address for a login, and otherwise a user.
// Each client has one request served at a time, so a flood holds up only the client that sends it.
type client string

// setupClient makes the first admin.
const setupClient client = "setup"

func clientOf(u core.User) client { return client("user:" + u.ID) }

var (
	// attemptLimits covers the whole check of a password. Even a guess that is throttled takes a transaction,
	// and all visitors who have not logged in have one share of the database between them.
	attemptLimits = fair.Limits{Total: 16, Share: 1, Queue: 256, Wait: 30 * time.Second}
	// hashingLimits bounds the memory and the processors that hashes take together.
	hashingLimits = fair.Limits{Total: 2, Share: 1, Queue: 256, Wait: 30 * time.Second}
)

var errTooManyWaiting = core.NewError(core.TooMany, "user.too_many_passwords_waiting")

// awaitPlace waits for the client's turn at one of the Service's limits.
func awaitPlace(ctx context.Context, places *fair.Semaphore[client], who client) (release func(), err error) {
	release, err = places.Acquire(ctx, who)
	if errors.Is(err, fair.ErrBusy) {
		return nil, errTooManyWaiting
	}
	return release, err
}
