package account

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

// LoginLifetime is how long the token of a password login lasts.
const LoginLifetime = 30 * 24 * time.Hour

const (
	maxTokens     = 200
	metaSetupHash = "setup_token"
)

// errWrongLogin is the one answer to a wrong name, a wrong password and a disabled account.
var errWrongLogin = core.NewError(core.Unauthorized, "user.wrong_login")

// allowance lets burst logins fail, and then one each cost.
type allowance struct {
	key   string
	cost  time.Duration
	burst int
}

// allowances are tight for one name from one address, and loose for either alone,
// so that a stranger's guesses do not lock a user out at once.
func allowances(username, address string) []allowance {
	username = hashToken(username) // people do type their password into the name field
	return []allowance{
		{"pair/" + username + "/" + address, 30 * time.Second, 10},
		{"user/" + username, 10 * time.Second, 50},
		{"address/" + address, 3 * time.Second, 100},
	}
}

// throttled charges for an attempt before it is made, so that parallel guesses count, and refunds one that was right.
func (svc *Service) throttled(ctx context.Context, username, address string, attempt func() bool) error {
	var scope storage.Scope
	for _, al := range allowances(username, address) {
		scope = scope.And(storage.OnThrottle(al.key))
	}
	err := svc.store.Write(ctx, scope, func(ctx context.Context, tx *storage.Tx) error {
		for _, al := range allowances(username, address) {
			debt, err := tx.Charge(ctx, al.key, al.cost)
			if err != nil {
				return err
			}
			if debt > time.Duration(al.burst)*al.cost {
				return core.NewError(core.TooMany, "user.too_many_failed_logins")
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	if !attempt() {
		return errWrongLogin
	}
	return svc.store.Write(ctx, scope, func(ctx context.Context, tx *storage.Tx) (err error) {
		for _, al := range allowances(username, address) {
			_, refundErr := tx.Charge(ctx, al.key, -al.cost)
			err = errors.Join(err, refundErr)
		}
		return err
	})
}

// Login checks a password and returns a token of scope full. Address is the client's IP address, for throttling.
func (svc *Service) Login(ctx context.Context, username, password, address string) (token secret.Value, err error) {
	u, err := svc.store.UserByName(ctx, username)
	if err != nil && !core.IsNotFound(err) {
		return "", err
	}
	username = core.NormalUsername(username)
	if err := svc.throttled(ctx, username, address, func() bool { return passwordMatches(u.PasswordHash, password) && !u.Disabled }); err != nil {
		return "", err
	}
	err = svc.store.Write(ctx, storage.OnUser(u.ID), func(ctx context.Context, tx *storage.Tx) (err error) {
		if now, err := tx.User(ctx, u.ID); err != nil || now.PasswordHash != u.PasswordHash || now.Disabled {
			return errors.Join(err, errWrongLogin) // changed while the hash was computed
		}
		_, token, err = issue(ctx, tx, core.Token{UserID: u.ID, Scope: core.ScopeFull, Login: true, ExpiresAt: tx.Clock.In(LoginLifetime)})
		return err
	})
	return token, err
}

func issue(ctx context.Context, tx *storage.Tx, t core.Token) (core.Token, secret.Value, error) {
	text := "xag_" + strings.ToLower(secret.Generate().Reveal())
	t.ID, t.Hash, t.CreatedAt = core.NewTokenID(), hashToken(text), tx.Clock.Now()
	return t, secret.Value(text), tx.AddToken(ctx, t)
}

// Authenticate finds who a token acts for. A stream that stays open asks again from time to time.
func (svc *Service) Authenticate(ctx context.Context, token string) (core.User, core.Token, error) {
	r := svc.store.Cached(ctx)
	var u core.User
	t, err := r.TokenByHash(ctx, hashToken(core.Trim(token)))
	if err == nil {
		u, err = r.User(ctx, t.UserID)
	}
	if core.IsNotFound(err) || u.Disabled {
		return core.User{}, core.Token{}, core.NewError(core.Unauthorized, "token.invalid")
	}
	return u, t, err
}

// CreateToken makes a token that does not expire. Its text is returned this once.
func (svc *Service) CreateToken(ctx context.Context, u core.User, name, scope string) (t core.Token, text secret.Value, err error) {
	name, scope = core.Trim(name), strings.ToLower(core.Trim(scope))
	if name == "" || len(name) > 200 {
		return t, "", core.NewError(core.Invalid, "token.bad_name")
	}
	if !slices.Contains([]string{core.ScopeTools, core.ScopeFull}, scope) {
		return t, "", core.NewError(core.Invalid, "token.bad_scope")
	}
	err = svc.store.Write(ctx, storage.OnUser(u.ID), func(ctx context.Context, tx *storage.Tx) error {
		held, err := tx.Tokens(ctx, u.ID)
		if err != nil {
			return err
		}
		if len(held) >= maxTokens {
			return core.NewError(core.Conflict, "token.too_many", maxTokens)
		}
		if t, text, err = issue(ctx, tx, core.Token{UserID: u.ID, Name: name, Scope: scope}); err != nil {
			return err
		}
		return tx.AuditChange(ctx, u, "token.create", name, "scope "+scope)
	})
	return t, text, err
}

// Tokens lists the tokens that the user has made.
func (svc *Service) Tokens(ctx context.Context, u core.User) ([]core.Token, error) {
	return svc.store.Tokens(ctx, u.ID)
}

// RevokeToken ends one of the user's tokens. For the token of a login, that is logging out.
func (svc *Service) RevokeToken(ctx context.Context, u core.User, id core.TokenID) error {
	return svc.store.Write(ctx, storage.OnUser(u.ID), func(ctx context.Context, tx *storage.Tx) error {
		t, err := tx.Token(ctx, u.ID, id)
		if err == nil {
			err = tx.DeleteToken(ctx, id)
		}
		if err != nil || t.Login {
			return err
		}
		return tx.AuditChange(ctx, u, "token.revoke", t.Name, "")
	})
}

// NeedsSetup reports whether the server has no admin yet.
func (svc *Service) NeedsSetup(ctx context.Context) (bool, error) {
	_, err := svc.store.FirstAdmin(ctx, "")
	if core.IsNotFound(err) {
		return true, nil
	}
	return false, err
}

// Bootstrap prepares a server that has no admin. With a password it makes the user "admin". Without
// one it returns the token of a one-time setup link. With an admin it does nothing.
func (svc *Service) Bootstrap(ctx context.Context, password secret.Value) (setupToken secret.Value, err error) {
	if needed, err := svc.NeedsSetup(ctx); err != nil || !needed {
		return "", err
	}
	if password == "" {
		setupToken = secret.Value(strings.ToLower(secret.Generate().Reveal()))
		return setupToken, svc.store.Write(ctx, storage.OnCatalog(), func(ctx context.Context, tx *storage.Tx) error {
			// Each replica and each restart prints a link of its own, and the last 16 work.
			hashes, err := tx.Meta(ctx, metaSetupHash)
			kept := append(strings.Fields(hashes), hashToken(setupToken.Reveal()))
			return errors.Join(err, tx.SetMeta(ctx, metaSetupHash, strings.Join(kept[max(0, len(kept)-16):], " ")))
		})
	}
	u, err := newUser("admin", password.Reveal(), core.RoleAdmin, svc.store.Clock.Now())
	if err != nil {
		return "", core.NewError(core.Invalid, "user.bad_admin_password", err)
	}
	return "", svc.store.Write(ctx, storage.OnCatalog().And(storage.OnUser(u.ID)), func(ctx context.Context, tx *storage.Tx) error {
		if _, err := tx.FirstAdmin(ctx, ""); !core.IsNotFound(err) {
			return err // another replica came first
		}
		return errors.Join(tx.SetMeta(ctx, metaSetupHash, ""), addUser(ctx, tx, u, u))
	})
}

// CheckSetupToken reports why a setup link does not work.
func (svc *Service) CheckSetupToken(ctx context.Context, setupToken string) error {
	return checkSetupToken(ctx, svc.store.Reader, setupToken)
}

func checkSetupToken(ctx context.Context, r storage.Reader, setupToken string) error {
	hashes, err := r.Meta(ctx, metaSetupHash)
	if err == nil && !slices.Contains(strings.Fields(hashes), hashToken(core.Trim(setupToken))) {
		return core.NewError(core.Forbidden, "user.bad_setup_link")
	}
	return err
}

// Setup redeems the setup link: it makes the first admin, and returns a login token.
func (svc *Service) Setup(ctx context.Context, setupToken, username, password string) (token secret.Value, err error) {
	if err := svc.CheckSetupToken(ctx, setupToken); err != nil {
		return "", err
	}
	u, err := newUser(username, password, core.RoleAdmin, svc.store.Clock.Now())
	if err != nil {
		return "", err
	}
	err = svc.store.Write(ctx, storage.OnCatalog().And(storage.OnUser(u.ID)), func(ctx context.Context, tx *storage.Tx) (err error) {
		if err := checkSetupToken(ctx, tx.Reader, setupToken); err != nil {
			return err
		}
		if err := errors.Join(tx.SetMeta(ctx, metaSetupHash, ""), addUser(ctx, tx, u, u)); err != nil {
			return err
		}
		_, token, err = issue(ctx, tx, core.Token{UserID: u.ID, Scope: core.ScopeFull, Login: true, ExpiresAt: tx.Clock.In(LoginLifetime)})
		return err
	})
	if err == nil && svc.onFirstAdmin != nil {
		svc.onFirstAdmin(ctx, u)
	}
	return token, err
}

// FirstAdmin finds the oldest admin that is enabled.
func (svc *Service) FirstAdmin(ctx context.Context) (core.User, error) {
	return svc.store.FirstAdmin(ctx, "")
}

// AuthenticateBearer is Authenticate for the value of an Authorization header.
func (svc *Service) AuthenticateBearer(ctx context.Context, header string) (core.User, core.Token, error) {
	scheme, token, _ := strings.Cut(strings.TrimSpace(header), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return core.User{}, core.Token{}, core.NewError(core.Unauthorized, "token.missing")
	}
	return svc.Authenticate(ctx, token)
}
