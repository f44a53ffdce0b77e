package registry

import (
	"context"
	"fmt"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/approval"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/call"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/fleet"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

// Remove is for admins. Every user's connection and grants to it go too, and its pending approvals are withdrawn.
// The connector is asked to erase the users' logins. Unerased counts the users whose logins stay in it.
//
// No transaction may lock every user, so this takes several. The first disables the connector, and from then on
// no connection or approval is stored for it. If the server dies halfway, the admin removes it again.
func (svc *Service) Remove(ctx context.Context, by core.User, id core.ConnectorID) (unerased int, err error) {
	if err := by.RequireAdmin(); err != nil {
		return 0, err
	}
	ctx = context.WithoutCancel(ctx) // a connector whose logins are erased must not stay
	if err := svc.disable(ctx, by, id); err != nil {
		return 0, err
	}
	unerased, err = svc.fleet.EraseLogins(ctx, id)
	if err != nil {
		return 0, err
	}
	if err := svc.withdrawApprovals(ctx, id); err != nil {
		return 0, err
	}
	if err := svc.deleteGrants(ctx, id); err != nil {
		return 0, err
	}
	if err := svc.deleteConnections(ctx, id); err != nil {
		return 0, err
	}
	if err := svc.deleteUnused(ctx, by, id, unerased); err != nil {
		return 0, err
	}
	return unerased, svc.fleet.Sync(ctx)
}

func (svc *Service) disable(ctx context.Context, by core.User, id core.ConnectorID) error {
	err := svc.store.Write(ctx, storage.OnCatalog(), func(ctx context.Context, tx *storage.Tx) error {
		c, err := tx.Connector(ctx, id)
		if err != nil || c.Disabled {
			return err
		}
		c.Disabled = true
		if err := tx.SaveConnector(ctx, c); err != nil {
			return err
		}
		return tx.AuditChange(ctx, by, "connector.update", string(id), "disabled for its removal")
	})
	if err != nil {
		return err
	}
	return svc.fleet.Sync(ctx)
}

func (svc *Service) withdrawApprovals(ctx context.Context, id core.ConnectorID) error {
	pending, err := svc.store.ConnectorApprovals(ctx, id)
	if err != nil {
		return err
	}
	for _, asked := range pending {
		if err := approval.WithdrawIfPending(ctx, svc.store, asked, core.ApprovalCanceled); err != nil {
			return err
		}
	}
	return svc.takeBackApprovals(ctx, id)
}

// takeBackApprovals keeps an approved call that waits for its turn from going to the next connector with this id.
func (svc *Service) takeBackApprovals(ctx context.Context, id core.ConnectorID) error {
	unsent, err := svc.store.UnsentCallsToConnector(ctx, id)
	if err != nil {
		return err
	}
	for _, c := range unsent {
		err := svc.store.Write(ctx, storage.OnCall(c), func(ctx context.Context, tx *storage.Tx) error {
			return approval.TakeBack(ctx, tx, c.ApprovalID, call.ErrCanceled)
		})
		if err != nil && !core.IsNotFound(err) {
			return err
		}
	}
	return nil
}

// deleteGrants keeps the connector's grants from passing to the next one that gets its id.
func (svc *Service) deleteGrants(ctx context.Context, id core.ConnectorID) error {
	grants, err := svc.store.ConnectorGrants(ctx, id)
	if err != nil {
		return err
	}
	for _, g := range grants {
		scope := storage.OnSession(g.UserID, g.SessionID)
		err := svc.store.Write(ctx, scope, func(ctx context.Context, tx *storage.Tx) error {
			return tx.DeleteGrant(ctx, g)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (svc *Service) deleteConnections(ctx context.Context, id core.ConnectorID) error {
	connections, err := svc.store.ConnectionsTo(ctx, id)
	if err != nil {
		return err
	}
	for _, listed := range connections {
		err := svc.store.Write(ctx, storage.OnUser(listed.UserID), func(ctx context.Context, tx *storage.Tx) error {
			c, err := tx.Connection(ctx, listed.UserID, listed.ID)
			if err != nil {
				return err
			}
			return fleet.DeleteConnection(ctx, tx, c)
		})
		if err != nil && !core.IsNotFound(err) {
			return err
		}
	}
	return nil
}

// deleteUnused deletes the connector, unless another admin has enabled it meanwhile and it is in use again.
func (svc *Service) deleteUnused(ctx context.Context, by core.User, id core.ConnectorID, unerased int) error {
	detail := ""
	if unerased > 0 {
		detail = fmt.Sprintf("logins not erased: %d, because the connector did not answer", unerased)
	}
	return svc.store.Write(ctx, storage.OnCatalog(), func(ctx context.Context, tx *storage.Tx) error {
		if _, err := tx.Connector(ctx, id); err != nil {
			return err
		}
		connections, err := tx.ConnectionsTo(ctx, id)
		if err != nil {
			return err
		}
		pending, err := tx.ConnectorApprovals(ctx, id)
		if err != nil {
			return err
		}
		if len(connections) > 0 || len(pending) > 0 {
			return core.NewError(core.Conflict, "connector.used_again")
		}
		if err := tx.DeleteConnector(ctx, id); err != nil {
			return err
		}
		return tx.AuditChange(ctx, by, "connector.remove", string(id), detail)
	})
}
