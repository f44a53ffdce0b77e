package rest

import (
	"context"
	"strings"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

func (s *server) accountRoutes() {
	answer(s, route{pattern: "POST /login", id: "login", summary: "Log in, for a full token that lasts 30 days", access: noToken}, s.login)
	act(s, route{pattern: "POST /logout", id: "logout", summary: "End the token of this request"}, s.logout)
	answer(s, route{pattern: "GET /setup", id: "getSetup", summary: "Tell whether the first admin is still to be made", access: noToken}, s.getSetup)
	answer(s, route{pattern: "POST /setup", id: "setup", summary: "Make the first admin, with the token of the setup link", access: noToken}, s.setup)
	answer(s, route{pattern: "GET /me", id: "getMe", summary: "Get your account"}, s.me)
	answer(s, route{pattern: "PATCH /me/preferences", id: "setPreferences", summary: "Change your language, theme or mode"}, s.setPreferences)
	act(s, route{pattern: "POST /me/password", id: "changePassword", summary: "Change your password, and end your other logins"}, s.changePassword)
	answer(s, route{pattern: "GET /tokens", id: "listTokens", summary: "List your tokens"}, s.listTokens)
	answer(s, route{pattern: "POST /tokens", id: "createToken", summary: "Make a token that does not expire"}, s.createToken)
	act(s, route{pattern: "DELETE /tokens/{id}", id: "revokeToken", summary: "Revoke a token"}, s.revokeToken)
}

type loginView struct {
	Token string `json:"token"`
}

func (s *server) login(ctx context.Context, c *caller, in *struct {
	Body struct {
		Username string `json:"username"`
		Password string `json:"password"`
	}
}) (loginView, error) {
	token, err := s.services.Accounts.Login(ctx, in.Body.Username, in.Body.Password, s.options.ClientAddress(c.r))
	return loginView{token.Reveal()}, err
}

func (s *server) logout(ctx context.Context, c *caller, _ *none) error {
	return s.services.Accounts.RevokeToken(ctx, c.user, c.token.ID)
}

type setupView struct {
	Needed bool `json:"needed"`
}

func (s *server) getSetup(ctx context.Context, _ *caller, _ *none) (setupView, error) {
	needed, err := s.services.Accounts.NeedsSetup(ctx)
	return setupView{needed}, err
}

func (s *server) setup(ctx context.Context, _ *caller, in *struct {
	Body struct {
		Token    string `json:"token"`
		Username string `json:"username"`
		Password string `json:"password"`
	}
}) (loginView, error) {
	token, err := s.services.Accounts.Setup(ctx, in.Body.Token, in.Body.Username, in.Body.Password)
	return loginView{token.Reveal()}, err
}

type preferencesView struct {
	Language string `json:"language"`
	Theme    string `json:"theme"`
	Simple   bool   `json:"simple"`
}

type meView struct {
	ID               core.UserID     `json:"id"`
	Username         string          `json:"username"`
	Role             string          `json:"role"`
	Preferences      preferencesView `json:"preferences"`
	PendingApprovals int             `json:"pending_approvals"`
	HasModel         bool            `json:"has_model" doc:"Without a model, only commands and tool calls work."`
	MaxFileBytes     int64           `json:"max_file_bytes"`
}

func (s *server) me(ctx context.Context, c *caller, _ *none) (me meView, err error) {
	me = meView{ID: c.user.ID, Username: c.user.Username, Role: c.user.Role, Preferences: preferencesView(c.user.Preferences), MaxFileBytes: s.services.Files.MaxBytes()}
	if me.PendingApprovals, err = s.services.Approvals.Count(ctx, c.user); err == nil {
		me.HasModel, err = s.services.Models.HasAny(ctx)
	}
	return me, err
}

func (s *server) setPreferences(ctx context.Context, c *caller, in *struct {
	Body struct {
		_        struct{} `additionalProperties:"false"`
		Language *string  `json:"language,omitempty" doc:"en, zh-CN, or empty for the browser's."`
		Theme    *string  `json:"theme,omitempty" doc:"light, dark, or empty for the system's."`
		Simple   *bool    `json:"simple,omitempty"`
	}
}) (preferencesView, error) {
	p := c.user.Preferences
	if in.Body.Language != nil {
		if p.Language = word(*in.Body.Language); strings.EqualFold(strings.ReplaceAll(p.Language, "_", "-"), core.Chinese) {
			p.Language = core.Chinese
		}
	}
	if in.Body.Theme != nil {
		p.Theme = word(*in.Body.Theme)
	}
	if in.Body.Simple != nil {
		p.Simple = *in.Body.Simple
	}
	return preferencesView(p), s.services.Accounts.SavePreferences(ctx, c.user, p)
}

func (s *server) changePassword(ctx context.Context, c *caller, in *struct {
	Body struct {
		Current  string `json:"current_password"`
		Password string `json:"password"`
	}
}) error {
	return s.services.Accounts.ChangePassword(ctx, c.user, c.token, in.Body.Current, in.Body.Password)
}

type tokenView struct {
	ID        core.TokenID `json:"id"`
	Name      string       `json:"name"`
	Scope     string       `json:"scope"`
	Token     string       `json:"token,omitempty" doc:"Given once, when the token is made."`
	CreatedAt int64        `json:"created_at"`
}

func viewToken(t core.Token) tokenView {
	return tokenView{ID: t.ID, Name: t.Name, Scope: t.Scope, CreatedAt: t.CreatedAt}
}

func (s *server) listTokens(ctx context.Context, c *caller, in *Paging) (list[tokenView], error) {
	all, err := s.services.Accounts.Tokens(ctx, c.user)
	return cut(all, err, *in, viewToken)
}

func (s *server) createToken(ctx context.Context, c *caller, in *struct {
	Body struct {
		Name  string `json:"name"`
		Scope string `json:"scope" doc:"tools or full."`
	}
}) (tokenView, error) {
	t, text, err := s.services.Accounts.CreateToken(ctx, c.user, in.Body.Name, in.Body.Scope)
	v := viewToken(t)
	v.Token = text.Reveal()
	return v, err
}

func (s *server) revokeToken(ctx context.Context, c *caller, in *Path) error {
	return s.services.Accounts.RevokeToken(ctx, c.user, core.TokenID(in.ID))
}
