package account

import (
	"testing"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

const newPassword = "the second password"

func TestAPasswordChangeEndsTheOtherLogins(t *testing.T) {
	r := newRig(t)
	ann := r.addUser("ann", core.RoleUser)
	here := r.login(ann)
	elsewhere := r.login(ann)
	token := r.createToken(ann)
	_, keep, err := r.Authenticate(t.Context(), here.Reveal())
	must(t, err)

	wantCode(t, r.ChangePassword(t.Context(), ann, keep, "a guess", newPassword), "user.wrong_current_password")
	must(t, r.ChangePassword(t.Context(), ann, keep, password, newPassword))

	must(t, r.authenticate(here))
	must(t, r.authenticate(token))
	wantCode(t, r.authenticate(elsewhere), "token.invalid")
	wantCode(t, r.tryLogin("ann", password, home), "user.wrong_login")
	must(t, r.tryLogin("ann", newPassword, home))
}

func TestTheOperatorResetsAPasswordWithOnlyAStore(t *testing.T) {
	r := newRig(t)
	ann := r.addUser("ann", core.RoleUser)
	login := r.login(ann)

	wantCode(t, ResetPasswordAsOperator(t.Context(), r.store, ann.ID, "short"), "user.bad_password")
	must(t, ResetPasswordAsOperator(t.Context(), r.store, ann.ID, newPassword))

	wantCode(t, r.authenticate(login), "token.invalid")
	must(t, r.tryLogin("ann", newPassword, home))
}

func TestAChangeThatWasUnderWayDoesNotUndoAReset(t *testing.T) {
	r := newRig(t)
	ann := r.addUser("ann", core.RoleUser)
	change := passwordChange{by: ann, userID: ann.ID, oldHash: ann.PasswordHash, newHash: hashPassword("too late")}

	must(t, r.ResetPassword(t.Context(), core.Operator, ann.ID, newPassword))
	wantCode(t, change.save(t.Context(), r.store), "user.wrong_current_password")
	must(t, r.tryLogin("ann", newPassword, home))
}
