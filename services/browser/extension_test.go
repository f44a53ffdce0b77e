package main

import (
	"bytes"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/browser/browsertest"
	"github.com/xagent-fleet/xagent/services/browser/extension"
)

// picture keeps a screenshot of the panel, for a look at it, if PANEL_PICTURES names a folder.
func picture(t *testing.T, p *browsertest.Panel, name string) {
	if dir := os.Getenv("PANEL_PICTURES"); dir != "" {
		if err := os.WriteFile(filepath.Join(dir, name+".png"), p.Screenshot(), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestPanelFromPairingToLogout(t *testing.T) {
	t.Parallel()
	for language, words := range map[string][3]string{
		"en-US": {"wrong, used or expired", "Shared tabs", "ended on the server"},
		"zh-CN": {"配对码有误", "共享的标签页", "已在服务器上结束"},
	} {
		t.Run(language, func(t *testing.T) {
			t.Parallel()
			r := start(t)
			u, login := r.unpaired(language)
			u.chrome.Open(r.site.URL + r.site.Page("<title>Mail</title><p>Private letter"))
			u.chrome.Open(r.site.OtherURL + r.site.Page("<title>Shop &lt;b></title><p>Teapots"))
			u.chrome.Panel(func(p *browsertest.Panel) {
				if problem := p.TryPair(r.server, "AAAA-AAAA-AAAA"); !strings.Contains(problem, words[0]) {
					t.Errorf("a wrong code gave %q", problem)
				}
				picture(t, p, language+"-unpaired")
				// As people paste them: a page of the console without its scheme, and the code in small letters.
				problem := p.TryPair(" "+strings.TrimPrefix(r.server, "http://")+"/connections?x=1 ",
					strings.ToLower(strings.ReplaceAll(login.PairingCode, "-", " ")))
				if problem != "" {
					t.Fatal(problem)
				}
				p.AwaitState("connected")
				u.awaitStatus(protocol.StatusConnected)
				u.fails("browser_scene", args{}, "share a tab")
				p.Tick("Shop <b>", true)
				if text := p.Text(); !strings.Contains(text, words[1]) {
					t.Errorf("the panel says %q", text)
				}
				picture(t, p, language+"-connected")
				u.has(u.await("Teapots"), "Teapots")
				if strings.Contains(u.tabs(), "Mail") {
					t.Errorf("a tab that is not shared is listed: %s", u.tabs())
				}

				p.Press("stop")
				p.AwaitState("stopped")
				picture(t, p, language+"-stopped")
				u.awaitStatus(protocol.StatusOffline)
				u.fails("browser_scene", args{}, "pressed Stop")
				p.Press("resume")
				u.awaitStatus(protocol.StatusConnected)
				u.fails("browser_scene", args{}, "share a tab")

				must(u.Link.Logout(t.Context(), u.ID, ""))
				p.AwaitState("unpaired")
				connectortest.Eventually(t, "the panel to say why", func() bool {
					return strings.Contains(p.Text(), words[2])
				})
				u.fails("browser_tabs", args{}, "a login is needed")
				if problem := p.TryPair(r.server, login.PairingCode); !strings.Contains(problem, words[0]) {
					t.Errorf("a used code gave %q", problem)
				}
			})
		})
	}
}

func TestExtensionSurvivesRestarts(t *testing.T) {
	t.Parallel()
	r := start(t)
	u := r.extension()
	frame := r.site.OtherURL + r.site.Page(`<button onclick="this.textContent = 'Frame clicked'">Inside</button>`)
	u.visit(`<button onclick="this.textContent = 'Said ' + confirm('Sure?')">Ask</button><iframe src="` +
		frame + `"></iframe>`)
	before := u.await("Inside")
	u.click(before, `button "Ask"`)

	u.chrome.StopWorker()
	u.awaitStatus(protocol.StatusOffline)
	// Only the extension's own alarm wakes it, and the call waits for that.
	if got := u.do("browser_scene", args{}); got.Scene.Tab != before.Scene.Tab || got.Scene.Dialog == nil {
		t.Fatalf("after the worker's restart, got %+v", got)
	}
	u.has(u.do("browser_dialog", args{"accept": true}), "Said true")
	u.has(u.click(before, `button "Inside"`), "Frame clicked")

	r.restart(u)
	u.has(u.do("browser_scene", args{}), "Said true", "Frame clicked")
	u.fails("browser_click", args{"ref": before.Ref(t, `button "Ask"`)}, "stale")

	u.chrome.Panel(func(p *browsertest.Panel) { p.Press("unpair") })
	u.awaitStatus(protocol.StatusRevoked)
}

func TestAnotherExtensionsFrameBarsOnlyItsTab(t *testing.T) {
	t.Parallel()
	manager := t.TempDir()
	if err := os.CopyFS(manager, fstest.MapFS{
		"manifest.json": {Data: []byte(`{"manifest_version": 3, "name": "Passwords", "version": "1",
			"content_scripts": [{"matches": ["http://127.0.0.1/*"], "js": ["fill.js"]}],
			"web_accessible_resources": [{"resources": ["menu.html"], "matches": ["http://127.0.0.1/*"]}]}`)},
		"fill.js": {
			Data: []byte(
				`if (document.querySelector("[type=password]")) ` +
					`document.body.append(Object.assign(document.createElement("iframe"), ` +
					`{src: chrome.runtime.getURL("menu.html")}))`),
		},
		"menu.html": {Data: []byte("Saved logins")},
	}); err != nil {
		t.Fatal(err)
	}
	r := start(t)
	u := r.extensionBeside(manager)
	plain := u.visit("<p>Plain page")
	_, _ = u.invoke("browser_tab",
		args{"action": "open", "url": r.site.URL + r.site.Page("<input type=password>")}, protocol.CallContext{})
	connectortest.Eventually(t, "the tab to be barred", func() bool {
		ack, err := u.invoke("browser_scene", args{}, protocol.CallContext{})
		if bytes.Contains(ack.Result, []byte("Saved logins")) {
			t.Fatalf("the other extension's frame was read: %s", ack.Result)
		}
		return err != nil && strings.Contains(err.Error(), "password manager")
	})
	u.has(u.do("browser_scene", args{"tab": plain.Scene.Tab}), "Plain page")
}

func TestUsersReachOnlyTheirOwnTabs(t *testing.T) {
	t.Parallel()
	r := start(t)
	cookie := r.site.Handle(func(w http.ResponseWriter, req *http.Request) {
		if name := req.FormValue("name"); name != "" {
			http.SetCookie(w, &http.Cookie{Name: "user", Value: name, MaxAge: 3600})
		}
		_, _ = w.Write([]byte("Cookies: (" + req.Header.Get("Cookie") + ")"))
	})
	users := map[string]*user{"ada": r.extension(), "bob": r.headless(), "eve": r.headless()}
	tabs := map[string]string{}
	for name, u := range users {
		got := u.do("browser_navigate", args{"url": r.site.URL + cookie + "?name=" + name})
		u.has(got, "Cookies: ()")
		tabs[name] = got.Scene.Tab
	}
	for name, u := range users {
		for other, tab := range tabs {
			if other != name {
				u.fails("browser_scene", args{"tab": tab}, "no tab")
				u.fails("browser_tab", args{"action": "close", "tab": tab}, "no tab")
			}
		}
		u.has(u.do("browser_navigate", args{"url": r.site.URL + cookie}), "Cookies: (user="+name+")")
	}

	ada := users["ada"]
	t.Run("nor the console", func(t *testing.T) {
		ada := ada.in(t)
		ada.fails("browser_navigate", args{"url": strings.Replace(r.server, "127.0.0.1", "localhost", 1)}, "console")
		got := ada.click(ada.visit(`<a href="`+r.server+`">Home</a>`), `link "Home"`)
		ada.lacks(got, "Approve")
		ada.fails("browser_scene", args{}, "console")
		ada.has(ada.visit("<title>Mine</title><p>Back again"), "Back again")
	})
	t.Run("nor a tab that is no longer shared", func(t *testing.T) {
		ada := ada.in(t)
		ref := ada.visit("<title>Mine</title><button>Go</button>").Ref(t, `button "Go"`)
		ada.chrome.Panel(func(p *browsertest.Panel) { p.Tick("Mine", false) })
		ada.fails("browser_click", args{"ref": ref}, "no longer shared")
	})
}

func TestSocketWantsTheExtensionAndItsToken(t *testing.T) {
	t.Parallel()
	r := start(t)
	greet := func(origin string, hello args) (answer struct{ Type, Token, Reason string }) {
		//nolint:bodyclose // Dial closes it
		conn, response, err := websocket.Dial(t.Context(), r.URL+"/extension",
			&websocket.DialOptions{HTTPHeader: http.Header{"Origin": {origin}}})
		if err != nil {
			answer.Reason = response.Status
			return answer
		}
		defer func() { _ = conn.CloseNow() }()
		_ = wsjson.Write(t.Context(), conn, hello)
		_ = wsjson.Read(t.Context(), conn, &answer)
		return answer
	}
	ch := r.Open()
	replaced := ch.TryLogin("browser_extension_pairing", nil).PairingCode
	code := ch.TryLogin("browser_extension_pairing", nil).PairingCode
	for reason, got := range map[string]string{
		"403 Forbidden": greet(r.site.URL, args{"version": 1, "code": code}).Reason,
		"version":       greet(extension.Origin, args{"version": 2, "code": code}).Reason,
		"wrong_code":    greet(extension.Origin, args{"version": 1, "code": replaced}).Reason,
		"revoked":       greet(extension.Origin, args{"version": 1, "token": "made-up"}).Reason,
	} {
		if got != reason {
			t.Errorf("got %q, want %q", got, reason)
		}
	}
	token := greet(extension.Origin, args{"version": 1, "code": code}).Token
	if got := greet(extension.Origin, args{"version": 1, "token": token}); token == "" || got.Type != "welcome" {
		t.Fatalf("the token gave %+v", got)
	}
	must(ch.Link.Logout(t.Context(), ch.ID, ""))
	got := greet(extension.Origin, args{"version": 1, "token": token})
	if got.Reason != "revoked" || strings.Contains(r.Log(), token) {
		t.Errorf("after a logout the token gave %+v, or it is in the log", got)
	}
}

func TestCommandWritesTheZipThatIsServed(t *testing.T) {
	t.Parallel()
	r := start(t)
	file := filepath.Join(t.TempDir(), "extension.zip")
	must(r.Command("extension", "--out", file))
	_, served := r.get("/xagent-extension.zip")
	if !bytes.Equal(served, must(os.ReadFile(file))) ||
		!bytes.Contains(served, []byte(`"version": "`+strings.TrimSpace(version)+`"`)) {
		t.Error("the zips differ, or lack the connector's version")
	}
}
