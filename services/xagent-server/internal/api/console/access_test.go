package console_test

import (
	"net/http"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/api/console"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/server"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/server/servertest"
)

// furnish gives a user one of everything, and returns what fills in the routes' wildcards.
func furnish(s *site, u core.User, b *browser) *strings.Replacer {
	t, ctx := s.t, s.t.Context()
	connection := b.connect("red")
	const write = `/tool note_write {"resource_key":"red","text":"<b id=x>"}`
	session := b.upload("/sessions", "file", markup+".html", markup, "text", write).leads()
	page := b.await(session, `value="approve"`)
	rule, err := s.Rules.Add(ctx, u, core.Rule{Tool: markup, Action: core.Deny}, true)
	must(t, err)
	token, _, err := s.Accounts.CreateToken(ctx, u, markup, core.ScopeTools)
	must(t, err)
	model, err := s.Models.Save(ctx, s.Admin, core.Model{Name: markup, BaseURL: s.connector.URL})
	must(t, err)
	approval, err := s.Approvals.Get(ctx, u, core.ApprovalID(path.Base(path.Dir(page.find(decisionForm)))))
	must(t, err)
	return strings.NewReplacer(
		"{$}", "",
		"{session}", path.Base(session),
		"{connection}", path.Base(connection),
		"{connector}", "resource.notes",
		"{file}", page.find(`/downloads/([^"]+)`),
		"{approval}", string(approval.ID),
		"{call}", string(approval.CallID),
		"{tool}", "note_read",
		"{rule}", string(rule.ID),
		"{token}", string(token.ID),
		"{model}", string(model.ID),
		"{user}", string(u.ID),
	)
}

var owned = regexp.MustCompile(`\{(session|connection|file|approval|call|tool|rule|token)\}`)

// harmless fills in every form, so that a refusal is about who asks.
var harmless = []string{"text", "hi", "title", "x", "decision", "reject", "then", "deny", "seq", "1"}

func TestEveryRouteAsEveryone(t *testing.T) {
	s := start(t)
	owner, ownerToken := s.AddUser("owner", core.RoleUser)
	_, otherToken := s.AddUser("other", core.RoleUser)
	ids := furnish(s, owner, s.as(ownerToken))
	_, toolsToken, err := s.Accounts.CreateToken(t.Context(), owner, "tools", core.ScopeTools)
	must(t, err)
	_, adminToolsToken, err := s.Accounts.CreateToken(t.Context(), s.Admin, "tools", core.ScopeTools)
	must(t, err)

	for _, rt := range console.Routes() {
		method, pattern, _ := strings.Cut(rt.Pattern, " ")
		target := ids.Replace(pattern)
		try := func(token string, pairs ...string) response {
			if method == "GET" {
				return s.as(token).get(target)
			}
			return s.as(token).post(target, append(harmless, pairs...)...)
		}
		expect := func(who string, r response, want int) {
			if r.status != want {
				t.Errorf("%s as %s: status %d, want %d", rt.Pattern, who, r.status, want)
			}
		}
		if rt.Open {
			if pattern != "/login" && pattern != "/setup" {
				t.Errorf("%s needs no login", rt.Pattern)
			}
			continue
		}
		for _, token := range []string{"", "xag_wrong", toolsToken.Reveal(), adminToolsToken.Reveal()} {
			if to := try(token).leads(); !strings.HasPrefix(to, "/login") {
				t.Errorf("%s without a login leads to %s", rt.Pattern, to)
			}
			if rt.Live {
				s.as(token).listen(target)("go", "/login")
			}
		}
		switch {
		case rt.ForAdmin:
			expect("a user", try(ownerToken), http.StatusForbidden)
		case owned.MatchString(pattern):
			expect("another user", try(otherToken), http.StatusNotFound)
			expect("an admin", try(s.AdminToken), http.StatusNotFound)
		}
		if rt.Live && (rt.ForAdmin || owned.MatchString(pattern)) {
			if to := s.as(otherToken).listen(target)("go", ""); to != "/" {
				t.Errorf("the stream of %s sends another user to %s", rt.Pattern, to)
			}
		}
		entitled := ownerToken
		if rt.ForAdmin {
			entitled = s.AdminToken
		}
		if method == "POST" {
			expect("a form without its token", try(entitled, "csrf", ""), http.StatusForbidden)
			foreign := console.FormToken(otherToken)
			expect("a form with another's token", try(entitled, "csrf", foreign), http.StatusForbidden)
		} else if r := try(entitled); r.status >= 400 && !strings.HasSuffix(pattern, "/download") {
			t.Errorf("%s is closed to its own user: status %d", rt.Pattern, r.status)
		}
	}
	s.as(ownerToken).get("/approvals").is(200, `value="approve"`)
	if n := s.notes.writes.Load(); n != 0 {
		t.Fatalf("the write ran %d times", n)
	}
}

func TestFormsFromOtherSitesAreRefused(t *testing.T) {
	s := start(t)
	for name, value := range map[string]string{"Sec-Fetch-Site": "same-site", "Origin": "http://other.test"} {
		b := s.as(s.AdminToken)
		b.header.Set(name, value)
		b.post("/users", "username", "planted", "password", "long enough").is(403).lacks("planted")
		b.token = ""
		b.post("/login", "username", "admin", "password", servertest.Password).is(403)
	}
	const withoutToken = "--b\r\nContent-Disposition: form-data; name=\"file\"; filename=\"a\"\r\n\r\nx\r\n--b--\r\n"
	s.admin.send("POST", "/sessions", "multipart/form-data; boundary=b", strings.NewReader(withoutToken)).is(403)
	s.admin.get("/users").is(200).lacks("planted")
}

func loginCookie(r response) *http.Cookie {
	r.t.Helper()
	cookie, err := http.ParseSetCookie(r.header.Get("Set-Cookie"))
	must(r.t, err)
	return cookie
}

func TestSetupLoginAndLogout(t *testing.T) {
	t.Parallel()
	s := &site{t: t, Server: servertest.Start(t, func(c *server.Config) { c.AdminPassword, c.TrustProxy = "", true })}
	nobody := s.as("")
	nobody.header.Set("X-Forwarded-Proto", "https")
	nobody.get("/login").is(200, "no admin yet")
	nobody.get("/setup?token=wrong").is(403)
	nobody.get("/setup?token="+s.SetupToken).is(200, "Create the admin")
	setUp := func(repeat string) response {
		form := []string{"token", s.SetupToken, "username", " Ann ", "password", "long enough", "repeat", repeat}
		return nobody.post("/setup", form...)
	}
	setUp("other").is(422, "passwords differ", `value=" Ann "`).lacks("long enough")
	if c := loginCookie(setUp("long enough")); !c.HttpOnly || !c.Secure || c.SameSite != http.SameSiteLaxMode {
		t.Fatalf("the cookie is %+v", c)
	}
	setUp("long enough").is(403)

	if to := nobody.get("/audit?user=ann").leads(); to != "/login?next=%2Faudit%3Fuser%3Dann" {
		t.Fatalf("a closed page leads to %s", to)
	}
	nobody.post("/login", "username", "ann", "password", "wrong").is(401, "name or password is wrong")
	var r response
	for next, want := range map[string]string{"/audit?user=ann": "/audit?user=ann", "//other.test": "/sessions"} {
		r = nobody.post("/login", "username", "ANN", "password", "long enough", "next", next)
		if r.leads() != want {
			t.Fatalf("next=%s leads to %s", next, r.leads())
		}
	}
	ann := s.as(loginCookie(r).Value)
	ann.get("/sessions").is(200, "No model is set yet", `href="/models"`, `id="composer"`).lacks(ann.token)
	ann.post("/logout").leads()
	ann.get("/sessions").is(303)
}

func TestStreamsEndWithTheLoginAndWithTheServer(t *testing.T) {
	s := start(t)
	u, token := s.AddUser("bob", core.RoleUser)
	bob, admin := s.as(token).listen("/approvals"), s.admin.listen("/events")
	bob("ping", "")
	s.admin.post("/users/"+string(u.ID), "disabled", "true").leads()
	bob("go", "/login")
	admin("ping", "")
	s.Stop()
	admin("end", "")
}

func TestAssetsAndUnknownPages(t *testing.T) {
	s := start(t)
	style := s.as("").get(s.as("").get("/login").find(`href="(/assets/console.css[^"]+)`)).is(200, ".composer")
	if caching := style.header.Get("Cache-Control"); !strings.Contains(caching, "immutable") {
		t.Errorf("an asset is cached as %q", caching)
	}
	if caching := s.admin.get("/sessions").header.Get("Cache-Control"); caching != "no-store" {
		t.Errorf("a page is cached as %q", caching)
	}
	s.admin.get("/nowhere").is(404, "no such page")
	s.admin.get("/sessions/%00%ff").is(404)
	s.admin.get("/sessions?cursor=x").is(422)
}
