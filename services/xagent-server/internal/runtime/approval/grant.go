package approval

import (
	"context"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/texts"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/call"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

// grant gives an approval's session the call's scope, or if wide its whole tool. It says which, for the audit log.
func grant(ctx context.Context, tx *storage.Tx, a core.Approval, wide bool) (granted string, err error) {
	g := core.Grant{
		ID:          core.NewGrantID(),
		UserID:      a.UserID,
		SessionID:   a.SessionID,
		ToolID:      a.ToolID,
		ConnectorID: a.ConnectorID,
		Resource:    a.Resource,
		CreatedAt:   tx.Clock.Now(),
		ExpiresAt:   tx.Clock.In(core.GrantLifetime),
	}
	switch {
	case wide:
		g.Wide = true
		g.ExpiresAt = tx.Clock.In(core.WideGrantLifetime)
		granted = texts.English("approval.granted_wide")
	case a.Scope.Key != "":
		g.Scope = a.Scope
		granted = texts.English("approval.granted_scope", a.Scope.Text)
	default:
		c, err := tx.AnyCall(ctx, a.CallID)
		if err != nil {
			return "", err
		}
		g.Scope.Key = call.ArgumentsKey(tx.Sealer(), c)
		g.Summary = a.Summary
		granted = texts.English("approval.granted_arguments")
	}
	return granted, tx.AddGrant(ctx, g)
}
