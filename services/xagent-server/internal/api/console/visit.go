package console

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/a-h/templ"
	"github.com/xagent-fleet/xagent/pkg/locale"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/api/web"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/texts"
)

const (
	loginCookie = "xagent_login"
	// flashCookie carries the confirmation of a form across its redirect.
	flashCookie = "xagent_flash"
	// scriptHeader marks a form that the script sent. It is answered without a page.
	scriptHeader = "X-Console-Script"
	// nextHeader tells the script where such a form leads.
	nextHeader = "X-Console-Next"
)

// visit is one request, with who made it. The templates are its methods.
type visit struct {
	*console
	w   http.ResponseWriter
	r   *http.Request
	ctx context.Context

	user     core.User
	token    core.Token
	csrf     string
	language string

	form url.Values
	// problem says why the form was refused.
	problem string
	// feed is set while the request is a stream.
	feed *feed
}

// page is what a handler answers with.
type page struct {
	title string
	// section is the path of the menu entry that the page belongs to.
	section string
	// url is where the page can be fetched again, if not at the section or the request's own address.
	url  string
	body templ.Component
	// fill gives the body the whole window, without margins.
	fill bool

	// live renders the elements, each with an id, that a stream from url keeps fresh.
	live templ.Component
	// poll is the time between renderings, for what changes without an event.
	poll time.Duration
	// settled ends the stream's renderings of live.
	settled bool

	redirect string
	flash    locale.Code
}

func redirect(to string) *page { return &page{redirect: to} }

// done redirects, and confirms with a text marked by msg.
func done(to string, flash locale.Code) *page { return &page{redirect: to, flash: flash} }

// link joins path segments, and escapes each.
func link(segments ...string) string {
	var b strings.Builder
	for _, s := range segments {
		b.WriteString("/" + url.PathEscape(s))
	}
	return b.String()
}

// withQuery adds names and values to a path, and leaves out the empty values.
func withQuery(path string, pairs ...string) string {
	q := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			q.Set(pairs[i], pairs[i+1])
		}
	}
	return strings.TrimSuffix(path+"?"+q.Encode(), "?")
}

func withCursor(path, cursor string) string {
	return path + pick(strings.Contains(path, "?"), "&", "?") + "cursor=" + url.QueryEscape(cursor)
}

// localPath returns target if a browser would read it as a path of this server, and otherwise fallback.
func localPath(target, fallback string) string {
	odd := func(r rune) bool { return r <= ' ' || r == '\\' || r == 0x7f }
	if !strings.HasPrefix(target, "/") || strings.HasPrefix(target, "//") || strings.ContainsFunc(target, odd) {
		return fallback
	}
	return target
}

func (v *visit) path(name string) string  { return core.Storable(v.r.PathValue(name)) }
func (v *visit) query(name string) string { return core.Storable(v.r.URL.Query().Get(name)) }
func (v *visit) paging() core.Paging      { return core.Paging{Cursor: v.query("cursor")} }
func (v *visit) posted() bool             { return v.r.Method == http.MethodPost }
func (v *visit) loggedIn() bool           { return v.user.ID != "" }
func (v *visit) scripted() bool           { return v.r.Header.Get(scriptHeader) != "" }

// admit finds the user, and reports why the route is closed to them.
func (v *visit) admit(level access) error {
	err := v.identify()
	v.language = v.chooseLanguage()
	switch {
	case level == anyone && core.KindOf(err) == core.Unauthorized:
		return nil
	case err != nil:
		return err
	case level == admins && !v.user.IsAdmin():
		return core.NewError(core.Forbidden, "user.admin_only")
	}
	if v.user.Language == "" && v.r.Header.Get("Accept-Language") != "" {
		// Notices in chats follow the stored language, and a chat has no browser to ask.
		v.user.Language = v.language
		v.services.LogFailure("console", v.services.Accounts.SavePreferences(v.ctx, v.user, v.user.Preferences))
	}
	return nil
}

func (v *visit) identify() error {
	v.user, v.token, v.csrf = core.User{}, core.Token{}, ""
	cookie, err := v.r.Cookie(loginCookie)
	if err != nil {
		return errLoggedOut
	}
	u, t, err := v.services.Accounts.Authenticate(v.ctx, cookie.Value)
	if err != nil {
		return err
	}
	if t.Scope != core.ScopeFull {
		return errLoggedOut
	}
	v.user, v.token, v.csrf = u, t, formToken(cookie.Value)
	return nil
}

var errLoggedOut = core.NewError(core.Unauthorized, "user.logged_out")

// setCookie removes the cookie if its lifetime is negative.
func (v *visit) setCookie(name, value string, lifetime time.Duration) {
	http.SetCookie(v.w, &http.Cookie{Name: name, Value: value, Path: "/", MaxAge: int(lifetime.Seconds()),
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: v.options.Secure(v.r)})
}

func (v *visit) askForLogin() {
	switch {
	case v.scripted():
		v.fail(errLoggedOut, nil) // the page stays, and with it what was typed
	case v.posted() || v.r.URL.Path == "/":
		v.answer(redirect("/login"), 0)
	default:
		v.answer(redirect(withQuery("/login", "next", v.r.URL.RequestURI())), 0)
	}
}

// fail shows an error: above the form that caused it if there is one, or else on a page of its own.
func (v *visit) fail(err error, again handler) {
	if v.ctx.Err() == nil {
		v.services.LogFailure("console "+v.r.Pattern, err)
	}
	status, text := web.Status(err), v.explain(err)
	if v.scripted() {
		http.Error(v.w, text, status)
		return
	}
	if again != nil {
		v.problem = text
		if p, err := again(v); err == nil && p.redirect == "" {
			v.answer(p, status)
			return
		}
		v.problem = ""
	}
	v.answer(&page{title: v.t("ui.common.that_did_not_work"), body: v.errorPage(status, text)}, status)
}

func (v *visit) answer(p *page, status int) {
	if p.redirect != "" {
		if p.flash != "" {
			v.setCookie(flashCookie, string(p.flash), time.Minute)
		}
		if v.scripted() {
			v.w.Header().Set(nextHeader, p.redirect)
			v.w.WriteHeader(http.StatusNoContent)
			return
		}
		http.Redirect(v.w, v.r, p.redirect, http.StatusSeeOther)
		return
	}
	var pending int
	if v.loggedIn() {
		pending, _ = v.services.Approvals.Count(v.ctx, v.user) // a page is of use without its badge
	}
	var out bytes.Buffer
	if err := v.layout(p, pending, v.takeFlash()).Render(v.ctx, &out); err != nil {
		http.Error(v.w, v.explain(err), http.StatusInternalServerError)
		return
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.WriteHeader(status)
	_, _ = io.Copy(v.w, &out)
}

// takeFlash accepts only our own confirmations, because another site on this host can set the cookie.
func (v *visit) takeFlash() string {
	cookie, err := v.r.Cookie(flashCookie)
	if err != nil {
		return ""
	}
	v.setCookie(flashCookie, "", -time.Second)
	code := locale.Code(cookie.Value)
	if _, known := texts.Catalog.Entry(code); !known || !strings.HasPrefix(cookie.Value, "ui.done.") {
		return ""
	}
	return v.t(code)
}

// address is where a page that answered a form can be fetched again.
func (v *visit) address(p *page) string {
	switch {
	case p.url != "":
		return p.url
	case v.posted():
		return p.section
	}
	return v.r.URL.RequestURI()
}

// streamAddress is where the script listens for the page's changes.
func (v *visit) streamAddress(p *page) string {
	if p.live == nil || p.settled {
		return "/events"
	}
	return v.address(p)
}
