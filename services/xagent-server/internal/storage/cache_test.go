package storage

import (
	"context"
	"errors"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

func TestReadNowSeesEveryCommitOfAnyProcess(t *testing.T) {
	onBoth(t, func(t *testing.T, s *Store, opts Options) {
		type access struct {
			token, disabled, connected bool
			rules                      int
		}
		want := func(want access) {
			t.Helper()
			for range 2 { // the second answer may come from the cache
				r := s.ReadNow(t.Context())
				_, noToken := r.TokenByHash(t.Context(), "h")
				_, noConnection := r.ConnectionTo(t.Context(), "u1", "c")
				u, err1 := r.User(t.Context(), "u1")
				rules, err2 := r.Rules(t.Context(), "u1")
				must(t, errors.Join(err1, err2))
				if got := (access{noToken == nil, u.Disabled, noConnection == nil, len(rules)}); got != want {
					t.Fatalf("got %+v, want %+v", got, want)
				}
			}
		}
		connection := core.Connection{ID: "n", UserID: "u1", ConnectorID: "c"}
		for _, writer := range []*Store{s, open(t, opts)} {
			change(t, writer, func(ctx context.Context, tx *Tx) error {
				return errors.Join(tx.AddToken(ctx, core.Token{ID: "t", UserID: "u1", Hash: "h"}), tx.SaveUser(ctx, core.User{ID: "u1", Username: "one"}),
					tx.SaveConnector(ctx, core.Connector{ID: "c"}), tx.SaveConnection(ctx, connection), tx.ReplaceRules(ctx, "", nil))
			})
			want(access{token: true, connected: true})
			change(t, writer, func(ctx context.Context, tx *Tx) error { return tx.DeleteToken(ctx, "t") })
			want(access{connected: true})
			change(t, writer, func(ctx context.Context, tx *Tx) error { return tx.DeleteConnector(ctx, "c") })
			want(access{})
			change(t, writer, func(ctx context.Context, tx *Tx) error { return tx.ReplaceRules(ctx, "", []core.Rule{{ID: "r"}}) })
			want(access{rules: 1})
			change(t, writer, func(ctx context.Context, tx *Tx) error {
				return tx.SaveUser(ctx, core.User{ID: "u1", Username: "one", Disabled: true})
			})
			want(access{rules: 1, disabled: true})
		}
	})
}

func TestACachedTokenExpiresWithoutACommit(t *testing.T) {
	onBoth(t, func(t *testing.T, s *Store, _ Options) {
		change(t, s, func(ctx context.Context, tx *Tx) error {
			return tx.AddToken(ctx, core.Token{ID: "t", UserID: "u1", Hash: "h", ExpiresAt: tx.Clock.Now() + 300})
		})
		connectortest.Eventually(t, "the token's end", func() bool {
			_, err := s.ReadNow(t.Context()).TokenByHash(t.Context(), "h")
			return core.IsNotFound(err)
		})
	})
}
