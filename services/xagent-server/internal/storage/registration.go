package storage

import (
	"context"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

// Registration returns the audit rows of a connector since it was last added or removed, that row first.
// It is empty for a connector that the server has never had.
func (s *Store) Registration(ctx context.Context, connectorID core.ConnectorID) ([]core.AuditEntry, error) {
	if err := s.ChainAudit(ctx); err != nil {
		return nil, err
	}
	// Repeating the condition of the partial index of actions lets the query use it.
	const ofConnector = "subject = $1 AND action <> 'tool.call'"
	return audit.list(ctx, s.Reader, "WHERE "+ofConnector+` AND action LIKE 'connector.%' AND seq >= (
		SELECT MAX(seq) FROM audit WHERE `+ofConnector+` AND action IN ('connector.add', 'connector.remove')
	) ORDER BY seq`, connectorID)
}
