package storage

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

func TestAChangeOutsideItsScopeIsRefused(t *testing.T) {
	session := newSession("u1", "s1")
	directCall := core.Call{ID: "c1", UserID: "u1"}
	approval := core.Approval{ID: "a1", CallID: "c1", UserID: "u1"}
	grant := core.Grant{ID: "g1", UserID: "u1", SessionID: "s1"}
	scopes := map[string]Scope{
		"catalog":        OnCatalog(),
		"steady catalog": OnUser("u2").WithSteadyCatalog(),
		"user":           OnUser("u1"),
		"session":        OnSession("u1", "s1"),
		"other session":  OnSession("u1", "s3"),
		"wrong owner":    OnSession("u2", "s1"),
		"call":           OnCall(directCall),
		"other call":     OnCall(core.Call{ID: "c2", UserID: "u1"}),
		"throttle":       OnThrottle("k"),
		"other throttle": OnThrottle("other"),
	}
	changes := []struct {
		name    string
		change  Change
		allowed []string
	}{
		{"a session", saving((*Tx).SaveSession, session), []string{"user", "session"}},
		{"a grant", saving((*Tx).AddGrant, grant), []string{"user", "session"}},
		{"a grant's end", saving((*Tx).DeleteGrant, grant), []string{"user", "session"}},
		{"a direct call", saving((*Tx).SaveCall, directCall), []string{"user", "call"}},
		{"its approval", saving((*Tx).SaveApproval, approval), []string{"user", "call"}},
		{"a user", saving((*Tx).SaveUser, core.User{ID: "u1", Username: "one"}), []string{"user"}},
		{"a token", saving((*Tx).AddToken, core.Token{ID: "t1", UserID: "u1"}), []string{"user"}},
		{"the tokens' end", saving((*Tx).DeleteTokens, "u1"), []string{"user"}},
		{"a user's rules", addRule("u1"), []string{"user"}},
		{"the admin's rules", addRule(""), []string{"catalog"}},
		{"a connector", saving((*Tx).SaveConnector, core.Connector{ID: "x"}), []string{"catalog"}},
		{"a model", saving((*Tx).SaveModel, core.Model{ID: "m1"}), []string{"catalog"}},
		{"a debt", charge, []string{"throttle"}},
	}
	onBoth(t, func(t *testing.T, s *Store, _ Options) {
		for _, c := range changes {
			for name, scope := range scopes {
				err := s.Write(t.Context(), scope, c.change)
				refused := err != nil && strings.Contains(err.Error(), "outside its scope")
				if allowed := slices.Contains(c.allowed, name); (allowed && err != nil) || (!allowed && !refused) {
					t.Errorf("changing %s in the scope %q gave %v", c.name, name, err)
				}
			}
		}
	})
}

func TestAMessageIsChangedOnlyInItsSessionsScope(t *testing.T) {
	onBoth(t, func(t *testing.T, s *Store, _ Options) {
		saveMessage := saving((*Tx).SaveMessage, core.Message{SessionID: "s1", Seq: 1})
		must(t, s.Write(t.Context(), OnSession("u1", "s1"), saveMessage))
		must(t, s.Write(t.Context(), OnUser("u1"), saveMessage))
		for _, scope := range []Scope{OnSession("u1", "s3"), OnCatalog(), OnKey("u1", "s1")} {
			if s.Write(t.Context(), scope, saveMessage) == nil {
				t.Errorf("the scope %+v could change it", scope)
			}
		}
	})
}

// saving is the change that gives one value to a method of Tx.
func saving[T any](method func(*Tx, context.Context, T) error, value T) Change {
	return func(ctx context.Context, tx *Tx) error { return method(tx, ctx, value) }
}

func addRule(owner core.UserID) Change {
	return func(ctx context.Context, tx *Tx) error {
		list, err := rules.list(ctx, tx.Reader, "WHERE owner_id = $1", owner)
		if err != nil {
			return err
		}
		return tx.ReplaceRules(ctx, owner, append(list, core.Rule{ID: core.NewRuleID(), OwnerID: owner}))
	}
}

func charge(ctx context.Context, tx *Tx) error {
	_, err := tx.Charge(ctx, "k", time.Hour)
	return err
}
