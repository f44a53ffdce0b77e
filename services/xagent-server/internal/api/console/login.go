package console

import (
	"cmp"
	"time"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/account"
)

var errPasswordsDiffer = core.NewError(core.Invalid, "form.passwords_differ")

func showSetup(v *visit) (*page, error) {
	needed, err := v.services.Accounts.NeedsSetup(v.ctx)
	if err != nil {
		return nil, err
	}
	if !needed {
		return redirect("/login"), nil
	}
	token := cmp.Or(v.field("token"), v.query("token"))
	if err := v.services.Accounts.CheckSetupToken(v.ctx, token); err != nil {
		return nil, err
	}
	return &page{title: v.t("ui.login.welcome_to_xagent"), body: v.setupPage(token)}, nil
}

func setUp(v *visit) (*page, error) {
	if v.form.Has("repeat") && v.form.Get("password") != v.form.Get("repeat") {
		return nil, errPasswordsDiffer
	}
	token, err := v.services.Accounts.Setup(v.ctx, v.field("token"), v.field("username"), v.form.Get("password"))
	if err != nil {
		return nil, err
	}
	v.setCookie(loginCookie, token.Reveal(), account.LoginLifetime)
	return redirect("/sessions"), nil
}

func (v *visit) afterLogin() string {
	return localPath(cmp.Or(v.field("next"), v.query("next")), "/sessions")
}

func showLogin(v *visit) (*page, error) {
	if v.loggedIn() {
		return redirect(v.afterLogin()), nil
	}
	needsSetup, err := v.services.Accounts.NeedsSetup(v.ctx)
	if err != nil {
		return nil, err
	}
	return &page{title: v.t("ui.common.log_in"), body: v.loginPage(needsSetup)}, nil
}

func logIn(v *visit) (*page, error) {
	address := v.options.ClientAddress(v.r)
	token, err := v.services.Accounts.Login(v.ctx, v.field("username"), v.form.Get("password"), address)
	if err != nil {
		return nil, err
	}
	v.setCookie(loginCookie, token.Reveal(), account.LoginLifetime)
	return redirect(v.afterLogin()), nil
}

func logOut(v *visit) (*page, error) {
	if v.token.Login { // a token that the user made may be in use elsewhere
		if err := v.services.Accounts.RevokeToken(v.ctx, v.user, v.token.ID); err != nil {
			return nil, err
		}
	}
	v.setCookie(loginCookie, "", -time.Second)
	return redirect("/login"), nil
}
