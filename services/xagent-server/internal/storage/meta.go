package storage

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/secret"
)

const (
	metaServerID = "server_id"
	// metaKeyCheck is sealed, so opening it tries the sealing key. From format 3 on it holds the chainKey.
	// No server starts without it, so the chain's key cannot be deleted in order to get a fresh one.
	metaKeyCheck = "key_check"
)

// Meta returns a named value, or "".
func (r Reader) Meta(ctx context.Context, key string) (string, error) {
	return firstValue[string](ctx, r, "SELECT value FROM meta WHERE key = $1", key)
}

// SetMeta stores a named value. It is part of the catalog.
func (tx *Tx) SetMeta(ctx context.Context, key, value string) error {
	if err := tx.require(OnCatalog()); err != nil {
		return err
	}
	return tx.putMeta(ctx, key, value)
}

func (tx *Tx) putMeta(ctx context.Context, key, value string) error {
	const query = "INSERT INTO meta (key, value) VALUES ($1, $2) ON CONFLICT (key) DO UPDATE SET value = excluded.value"
	return tx.exec(ctx, query, key, value)
}

// loadIdentity names a new database, and refuses an old one under another sealing key.
func (s *Store) loadIdentity(ctx context.Context, tx *Tx) (err error) {
	s.ServerID, err = tx.Meta(ctx, metaServerID)
	if err != nil {
		return err
	}
	if s.ServerID == "" {
		s.ServerID = protocol.NewID("srv")
		if err := tx.SetMeta(ctx, metaServerID, s.ServerID); err != nil {
			return err
		}
		return s.makeChainKey(ctx, tx)
	}
	check, err := tx.Meta(ctx, metaKeyCheck)
	if err != nil {
		return err
	}
	sealed, _ := base64.StdEncoding.DecodeString(check) // what is damaged does not open
	opened, err := s.sealer.Open(sealed, metaKeyCheck)
	if err != nil {
		return fmt.Errorf("the database: %w (replicas share one XAGENT_SECRET_KEY)", secret.ErrWrongKey)
	}
	if len(opened) == 0 {
		return s.makeChainKey(ctx, tx)
	}
	return json.Unmarshal(opened, &s.chain.key)
}

// makeChainKey keys the audit chain from its next row on.
func (s *Store) makeChainKey(ctx context.Context, tx *Tx) error {
	head, _, err := tx.storedHead(ctx)
	if err != nil {
		return err
	}
	s.chain.key = chainKey{Key: []byte(rand.Text() + rand.Text()), After: head.seq}
	encoded, err := json.Marshal(s.chain.key)
	if err != nil {
		return err
	}
	sealed := base64.StdEncoding.EncodeToString(s.sealer.Seal(encoded, metaKeyCheck))
	if err := tx.SetMeta(ctx, metaKeyCheck, sealed); err != nil {
		return err
	}
	return tx.saveHead(ctx, head)
}
