package registry

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/xagent-fleet/xagent/pkg/client"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

// Reasons for which the server does not register a connector by itself.
var (
	ErrRemoved   = errors.New("an admin removed this connector, so it stays out until an admin adds it again")
	ErrElsewhere = errors.New("another connector with this Card id is registered, and stays")
)

// metaSupervisedKey, with a Card id, names the digest of the key that `up` last ran that connector with.
const metaSupervisedKey = "supervised_key/"

// RegisterListed registers a connector of the config file, unless an admin has removed it.
func (svc *Service) RegisterListed(ctx context.Context, baseURL string, key secret.Value) error {
	id, err := cardID(ctx, baseURL, key)
	if err != nil {
		return err
	}
	history, err := svc.store.Registration(ctx, id)
	if err != nil {
		return err
	}
	if wasRemoved(history) {
		return ErrRemoved
	}
	return svc.ensure(ctx, baseURL, key)
}

// RegisterSupervised registers a connector that `up` runs. It takes the place of one that `up` ran before,
// also in another data folder, but not of one that runs elsewhere. Listed are the URLs in the config file.
func (svc *Service) RegisterSupervised(ctx context.Context, baseURL string, key secret.Value, listed []string) error {
	id, err := cardID(ctx, baseURL, key)
	if err != nil {
		return err
	}
	refusal := svc.checkSupervised(ctx, id, key, listed)
	if refusal != nil && !errors.Is(refusal, ErrRemoved) && !errors.Is(refusal, ErrElsewhere) {
		return refusal
	}
	if refusal == nil {
		if err := svc.ensure(ctx, baseURL, key); err != nil {
			return err
		}
	}
	// The key is noted after a refusal too, since an admin may register it later.
	err = svc.store.Write(ctx, storage.OnCatalog(), func(ctx context.Context, tx *storage.Tx) error {
		return tx.SetMeta(ctx, metaSupervisedKey+string(id), svc.keyDigest(key))
	})
	if err != nil {
		return err
	}
	return refusal
}

func (svc *Service) checkSupervised(ctx context.Context, id core.ConnectorID, key secret.Value, listed []string) error {
	history, err := svc.store.Registration(ctx, id)
	if err != nil {
		return err
	}
	if wasRemoved(history) {
		return ErrRemoved
	}
	known, err := svc.store.Connector(ctx, id)
	if core.IsNotFound(err) {
		return nil
	}
	if err != nil {
		return err
	}
	lastKey, err := svc.store.Meta(ctx, metaSupervisedKey+string(id))
	if err != nil {
		return err
	}
	switch {
	case known.APIKey == key, lastKey == svc.keyDigest(known.APIKey):
		return nil
	case lastKey == "" && looksSupervised(known, history, listed):
		return nil
	}
	return ErrElsewhere
}

// looksSupervised judges by the audit log, for a database of release 0.1, which has no note of the key:
// the server itself added the connector, on loopback, and neither an admin nor the config file gave it a key.
func looksSupervised(known core.Connector, history []core.AuditEntry, listed []string) bool {
	rekeyed := slices.ContainsFunc(history, func(e core.AuditEntry) bool {
		gaveKey := e.Action == "connector.add" || strings.Contains(e.Detail, "new key true")
		return gaveKey && e.Username != core.Operator.Username
	})
	inConfig := slices.ContainsFunc(listed, func(address string) bool {
		u, err := protocol.ParseBaseURL(address)
		return err == nil && u.String() == known.URL
	})
	return strings.HasPrefix(known.URL, "http://127.0.0.1:") && !rekeyed && !inConfig
}

func wasRemoved(history []core.AuditEntry) bool {
	return len(history) > 0 && history[0].Action == "connector.remove"
}

func (svc *Service) keyDigest(key secret.Value) string {
	return svc.store.Sealer().Digest([]byte(key.Reveal()))
}

func cardID(ctx context.Context, baseURL string, key secret.Value) (core.ConnectorID, error) {
	c, err := client.New(baseURL, secret.Value(core.Trim(key.Reveal())))
	if err != nil {
		return "", err
	}
	card, err := c.Card(ctx)
	if err != nil {
		return "", err
	}
	return core.ConnectorID(card.ID), nil
}
