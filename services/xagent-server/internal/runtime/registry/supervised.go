package registry

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/fleet"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

// metaSupervisedKey, with a Card id, names the digest of the key that `up` last ran that connector with.
const metaSupervisedKey = "supervised_key/"

// RegisterSupervised registers a connector that `up` runs. It takes the place of one that `up` ran before,
// also in another data folder, but not of one that runs elsewhere. Listed are the URLs in the config file.
func (svc *Service) RegisterSupervised(ctx context.Context, baseURL string, key secret.Value, listed []string) error {
	found, err := fleet.Inspect(ctx, baseURL, key)
	if err != nil {
		return err
	}
	id := found.ID
	refusal := svc.checkSupervised(ctx, id, key, listed)
	if refusal != nil && !errors.Is(refusal, ErrRemoved) && !errors.Is(refusal, ErrElsewhere) {
		return refusal
	}
	if refusal == nil {
		if err := svc.ensureFirst(ctx, found); err != nil {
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

// ensureFirst makes a connector the one that has the Card id.
func (svc *Service) ensureFirst(ctx context.Context, found core.Connector) error {
	err := svc.store.Write(ctx, storage.OnCatalog(), func(ctx context.Context, tx *storage.Tx) error {
		known, err := tx.Connector(ctx, found.ID)
		if core.IsNotFound(err) {
			_, err = add(ctx, tx, core.Operator, found)
			return err
		}
		if err != nil {
			return err
		}
		return readdress(ctx, tx, known, found)
	})
	if err != nil {
		return err
	}
	_, err = svc.fleet.Probe(ctx, found.ID, false)
	return err
}

func (svc *Service) checkSupervised(ctx context.Context, id core.ConnectorID, key secret.Value, listed []string) error {
	history, err := svc.store.Registration(ctx, id)
	if err != nil {
		return err
	}
	if endsInRemoval(history) {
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
	return strings.HasPrefix(known.URL, "http://127.0.0.1:") && !rekeyed && !isListed(known.URL, listed)
}

func (svc *Service) keyDigest(key secret.Value) string {
	return svc.store.Sealer().Digest([]byte(key.Reveal()))
}
