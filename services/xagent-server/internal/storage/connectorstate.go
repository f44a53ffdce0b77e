package storage

import (
	"context"
	"strings"

	"github.com/xagent-fleet/xagent/pkg/state"
)

// ConnectorState is where the server's own connector keeps its state, so that replicas share it.
func (s *Store) ConnectorState() state.Backend { return stateBackend{s} }

// stateScope has a payer of its own, so that other agents' calls do not wait behind visitors' logins.
var stateScope = OnKey("own connector", "state")

type stateBackend struct{ store *Store }

func (b stateBackend) Transact(writable bool, fn func(state.RawTx) error) error {
	if !writable {
		return fn(stateTx{context.Background(), b.store.Reader})
	}
	return b.store.Write(context.Background(), stateScope, func(ctx context.Context, tx *Tx) error {
		return fn(stateTx{ctx, tx.Reader})
	})
}

// stateTx holds a context because the methods of state.RawTx take none.
type stateTx struct {
	ctx context.Context
	r   Reader
}

func (t stateTx) Get(bucket, key string) ([]byte, error) {
	const query = "SELECT value FROM connector_state WHERE bucket = $1 AND key = $2"
	return firstValue[[]byte](t.ctx, t.r, query, bucket, stateKey(key))
}

func (t stateTx) Put(bucket, key string, value []byte) error {
	const query = `INSERT INTO connector_state (bucket, key, value) VALUES ($1, $2, $3)
		ON CONFLICT (bucket, key) DO UPDATE SET value = excluded.value`
	return t.r.exec(t.ctx, query, bucket, stateKey(key), value)
}

func (t stateTx) Delete(bucket, key string) error {
	return t.r.exec(t.ctx, "DELETE FROM connector_state WHERE bucket = $1 AND key = $2", bucket, stateKey(key))
}

func (t stateTx) Scan(bucket, prefix string, visit func(string, []byte) bool) error {
	const batch = 500
	const query = `SELECT key, value FROM connector_state WHERE bucket = $1 AND key >= $2 AND key < $3
		ORDER BY key LIMIT $4`
	type row struct{ key, value []byte }
	places := func(r *row) []any { return []any{&r.key, &r.value} }
	from, end := stateKey(prefix), stateKey(prefix+"\xff")
	for {
		rows, err := scanAll(t.ctx, t.r, places, query, bucket, from, end, batch)
		if err != nil {
			return err
		}
		for _, r := range rows {
			if !visit(strings.TrimPrefix(string(r.key), "/"), r.value) {
				return nil
			}
			from = append(r.key, 0) // the first key after this one
		}
		if len(rows) < batch {
			return nil
		}
	}
}

// stateKey is never empty, because drivers differ on whether empty bytes are NULL.
func stateKey(key string) []byte { return []byte("/" + key) }
