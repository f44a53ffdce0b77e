package app

import (
	"context"
	"strings"
	"time"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

// MaxCallWait stays under the minute after which many proxies and MCP clients give up.
const MaxCallWait = 50 * time.Second

// AuthenticateBearer is Authenticate for the value of an Authorization header.
func (a *App) AuthenticateBearer(ctx context.Context, header string) (core.User, core.Token, error) {
	scheme, token, _ := strings.Cut(strings.TrimSpace(header), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return core.User{}, core.Token{}, core.NewError(core.Unauthorized, "token.missing")
	}
	return a.Authenticate(ctx, token)
}

// AwaitCallUntil returns a call once it has its outcome, or as it stands after wait, which MaxCallWait bounds, or when stop is closed.
func (a *App) AwaitCallUntil(ctx context.Context, u core.User, id core.CallID, wait time.Duration, stop <-chan struct{}) (core.Call, error) {
	ctx, cancel := context.WithTimeout(ctx, min(wait, MaxCallWait))
	defer cancel()
	go func() {
		select {
		case <-stop:
			cancel()
		case <-ctx.Done():
		}
	}()
	return a.awaitCall(ctx, u, id)
}
