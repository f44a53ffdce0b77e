package registry

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

// Reasons for which the server does not register a connector by itself.
var (
	ErrRemoved   = errors.New("an admin removed this connector, so it stays out until an admin adds it again")
	ErrElsewhere = errors.New("another connector with this Card id is registered, and stays")
	ErrOutOfTurn = errors.New("it has a name, so it waits for the connectors above it in the file")
)

// metaName, with a kind and a name, is set once a connector has been registered under that name.
const metaName = "connector_name/"

func nameKey(c core.Connector) string {
	return metaName + string(core.LaterConnectorID(c.Card.ID, c.Name))
}

func noteName(ctx context.Context, tx *storage.Tx, c core.Connector) error {
	if c.Name == "" {
		return nil
	}
	return tx.SetMeta(ctx, nameKey(c), string(c.ID))
}

// RegisterListed registers a connector of the config file, or gives a registered one the file's address and key.
// One that an admin has removed stays out. Listed are all the URLs in the file.
//
// The order in which connectors of one kind are added decides their ids and keys, so a new one with a name
// is added only inTurn: when those above it in the file have been dealt with.
func (svc *Service) RegisterListed(ctx context.Context, entry Entry, listed []string, inTurn bool) error {
	found, err := entry.inspect(ctx)
	if err != nil {
		return err
	}
	removed, err := svc.wasRemoved(ctx, found)
	if err != nil {
		return err
	}
	var id core.ConnectorID
	err = svc.store.Write(ctx, storage.OnCatalog(), func(ctx context.Context, tx *storage.Tx) error {
		all, err := tx.Connectors(ctx)
		if err != nil {
			return err
		}
		known, registered := identify(ofKind(all, found.Card.ID), found)
		switch {
		case registered && found.Name == "" && known.URL != found.URL && isListed(known.URL, listed):
			// Another entry stands for the known one, whose rules and grants must not pass to this one.
			return core.NewError(core.Conflict, "connector.already_registered", known.ID)
		case registered:
			id = known.ID
			return readdress(ctx, tx, known, found)
		case removed:
			return ErrRemoved
		case found.Name != "" && !inTurn:
			return ErrOutOfTurn
		}
		id, err = add(ctx, tx, core.Operator, found)
		return err
	})
	if err != nil {
		return err
	}
	_, err = svc.fleet.Probe(ctx, id, false)
	return err
}

// isListed reports whether a connector's address is among the URLs of the config file.
func isListed(address string, listed []string) bool {
	return slices.ContainsFunc(listed, func(typed string) bool {
		u, err := protocol.ParseBaseURL(typed)
		return err == nil && u.String() == address
	})
}

// wasRemoved reports whether an admin has removed the connector, given that it is not registered.
func (svc *Service) wasRemoved(ctx context.Context, c core.Connector) (bool, error) {
	if c.Name != "" {
		lastID, err := svc.store.Meta(ctx, nameKey(c))
		return lastID != "", err
	}
	history, err := svc.store.Registration(ctx, core.ConnectorID(c.Card.ID))
	return endsInRemoval(history), err
}

func endsInRemoval(history []core.AuditEntry) bool {
	return len(history) > 0 && history[0].Action == "connector.remove"
}

// identify finds the registered connector that an entry of the config file stands for: the one with its name,
// or the one at its address if either has no name, or the first of the kind if neither has.
func identify(siblings []core.Connector, found core.Connector) (core.Connector, bool) {
	for _, isIt := range []func(core.Connector) bool{
		func(c core.Connector) bool { return found.Name != "" && c.IsCalled(found.Name) },
		func(c core.Connector) bool { return c.URL == found.URL && (c.Name == "" || found.Name == "") },
		func(c core.Connector) bool { return c.Name == "" && found.Name == "" },
	} {
		if i := slices.IndexFunc(siblings, isIt); i >= 0 {
			return siblings[i], true
		}
	}
	return core.Connector{}, false
}

// readdress gives a registered connector the address and key at which it was found, and a name if it has none.
func readdress(ctx context.Context, tx *storage.Tx, known, found core.Connector) error {
	var changes []string
	if known.URL != found.URL || known.APIKey != found.APIKey {
		known.URL = found.URL
		known.APIKey = found.APIKey
		changes = append(changes, "address or key")
	}
	if known.Name == "" && found.Name != "" {
		known.Name = found.Name
		changes = append(changes, fmt.Sprintf("name %q", known.Name))
	}
	if len(changes) == 0 {
		return nil
	}
	if err := noteName(ctx, tx, known); err != nil {
		return err
	}
	if err := tx.SaveConnector(ctx, known); err != nil {
		return err
	}
	return tx.AuditChange(ctx, core.Operator, "connector.update", string(known.ID), strings.Join(changes, ", "))
}
