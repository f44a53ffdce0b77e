package account

import (
	"slices"
	"testing"
	"time"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

func TestALoginExpiresAndATokenDoesNot(t *testing.T) {
	r := newRig(t)
	ann := r.addUser("ann", core.RoleUser)
	login := r.login(ann)
	token := r.createToken(ann)

	r.clock.Advance(LoginLifetime - time.Hour)
	must(t, r.authenticate(login))

	// Nothing is written in between, so the login is still in the store's cache.
	r.clock.Advance(time.Hour)
	wantCode(t, r.authenticate(login), "token.invalid")
	must(t, r.authenticate(token))
	must(t, r.authenticate(r.login(ann)))
}

func TestOnlyItsOwnerRevokesAToken(t *testing.T) {
	r := newRig(t)
	ann := r.addUser("ann", core.RoleUser)
	admin := r.addUser("admin", core.RoleAdmin)
	token, text, err := r.CreateToken(t.Context(), ann, "script", " Full ")
	must(t, err)

	wantCode(t, r.RevokeToken(t.Context(), admin, token.ID), "token.not_found")
	must(t, r.authenticate(text))
	must(t, r.RevokeToken(t.Context(), ann, token.ID))
	wantCode(t, r.authenticate(text), "token.invalid")
}

func TestDisablingEndsAUsersTokensForGood(t *testing.T) {
	r := newRig(t)
	r.addUser("admin", core.RoleAdmin)
	ann := r.addUser("ann", core.RoleUser)
	login := r.login(ann)
	token := r.createToken(ann)

	must(t, r.setDisabled(ann, true))
	if !slices.Equal(r.suspended, []core.UserID{ann.ID}) {
		t.Errorf("the connectors were told to suspend %v", r.suspended)
	}
	wantCode(t, r.tryLogin("ann", password, home), "user.wrong_login")
	// This request was authenticated before the admin acted.
	_, _, err := r.CreateToken(t.Context(), ann, "late", core.ScopeFull)
	wantCode(t, err, "token.invalid")

	must(t, r.setDisabled(ann, false))
	wantCode(t, r.authenticate(login), "token.invalid")
	wantCode(t, r.authenticate(token), "token.invalid")
	must(t, r.tryLogin("ann", password, home))
}
