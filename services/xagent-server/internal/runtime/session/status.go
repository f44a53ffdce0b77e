package session

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/texts"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/notice"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

// status is the answer to /status.
func (svc *Service) status(ctx context.Context, tx *storage.Tx, owner core.User, s core.Session) (string, error) {
	language := owner.Language
	model, err := tx.DefaultModel(ctx)
	if err != nil && !core.IsNotFound(err) {
		return "", err
	}
	waiting, err := tx.CountQueued(ctx, s.ID)
	if err != nil {
		return "", err
	}
	pending, err := tx.SessionApprovals(ctx, s.ID)
	if err != nil {
		return "", err
	}
	connections, err := tx.Connections(ctx, owner.ID)
	if err != nil {
		return "", err
	}
	state := texts.In(language, "status.working")
	if s.State == core.StateIdle {
		state = texts.In(language, "status.idle")
	} else if len(pending) > 0 {
		state = texts.In(language, "status.waiting_for_approval", notice.Code(string(pending[0].ID)))
	}
	none := texts.In(language, "command.none")
	connected := cmp.Or(svc.describeConnections(language, connections), none)
	return texts.In(language, "status.report", cmp.Or(model.Name, none), state, waiting, connected), nil
}

func (svc *Service) describeConnections(language string, connections []core.Connection) string {
	var parts []string
	for _, c := range connections {
		connector, ok := svc.fleet.Connector(c.ConnectorID)
		if !ok || !c.Authenticated {
			continue
		}
		name := connector.Title(language)
		health := string(connector.Health)
		if connector.WrongKey {
			health = notice.KeyRefused
		}
		status := notice.State(language, string(connector.Limit(c.Status())))
		parts = append(parts, fmt.Sprintf("%s (%s, %s)", name, notice.State(language, health), status))
	}
	return strings.Join(parts, "; ")
}
