package main

import (
	"encoding/json"
	"strings"

	"github.com/xagent-fleet/xagent/pkg/protocol"
)

// The cases of TestDrivers that are about what a description hides.

// stored describes a call, and returns one argument as the host would keep it.
func (u *user) stored(toolID string, a args, name string) string {
	u.t.Helper()
	d := u.describe(toolID, a)
	if strings.Contains(d.Summary+d.Guard+string(d.Arguments), "marked-") {
		u.t.Errorf("the description of %v holds a password: %s %s", a, d.Summary, d.Arguments)
	}
	kept := a
	if len(d.Arguments) > 0 {
		kept = args{}
		if err := json.Unmarshal(d.Arguments, &kept); err != nil || len(kept) != len(a) {
			u.t.Fatalf("the arguments %v became %s", a, d.Arguments)
		}
	}
	return kept[name].(string)
}

func (u *user) equal(got, want string) {
	u.t.Helper()
	if got != want {
		u.t.Errorf("got %q, want %q", got, want)
	}
}

func typedPasswords(u *user) {
	framed := u.site.OtherURL + u.site.Page(`<input type=password aria-label=Framed>`)
	u.visit(`<input type=password aria-label=Plain><input id=a type=password aria-label=Toggled>
		<button onclick="a.type = 'text'">Show</button>
		<input aria-label=Fresh autocomplete="section-a new-password"><input aria-label=Code autocomplete=one-time-code>
		<input aria-label=Styled style="-webkit-text-security: disc"><input aria-label=Named name=user_pwd>
		<label>登录密码：<input></label><label>Your password <input></label>
		<div id=host></div><iframe src="` + framed + `"></iframe>
		<script>host.attachShadow({mode: "closed"}).innerHTML =
			'<input aria-label=Inner style="-webkit-text-security: square">'</script>
		<input aria-label="Password hint"><input aria-label=Passenger name=passenger>
		<input aria-label=Account id=forgot-password-username>
		<label>Where to send your password <input type=email></label>`)
	r := u.click(u.await("Framed"), `button "Show"`)
	into := func(name, text string) args { return args{"ref": r.Ref(u.t, `textbox "`+name+`"`), "text": text} }
	secret := []string{"Plain", "Toggled", "Fresh", "Code", "Styled", "Named",
		"登录密码：", "Your password", "Inner", "Framed"}
	for _, name := range secret {
		u.equal(u.stored("browser_type", into(name, "marked-"+name), "text"), protocol.Hidden)
	}
	for _, name := range []string{"Password hint", "Passenger", "Account", "Where to send your password"} {
		u.equal(u.stored("browser_type", into(name, "my cat"), "text"), "my cat")
	}
	u.lacks(u.do("browser_type", into("Styled", "marked-styled")), "marked-")
	u.equal(u.stored("browser_press", args{"key": "x"}, "key"), protocol.Hidden)
	u.equal(u.stored("browser_press", args{"key": "Enter"}, "key"), "Enter")
	u.equal(u.stored("browser_type", into("Passenger", "it is marked-styled"), "text"), "it is "+protocol.Hidden)

	u.equal(u.stored("browser_type", into("Plain", ""), "text"), "")
	u.lacks(u.do("browser_type", args{"ref": r.Ref(u.t, `textbox "Styled"`)}), "[filled]")
}

func otherPasswords(u *user) {
	host := strings.TrimPrefix(u.site.URL, "http://")
	page := u.site.Page(`<p id=out></p><script>out.textContent = "At " + document.URL</script>
		<button onclick="out.textContent = prompt('Name?') + ' ' + prompt('请输入密码')">Ask</button>`)
	address := func(first, second string) string {
		return "http://bo:" + first + "@" + host + page + "?pwd=" + second + "&a=b"
	}
	open := args{"url": address("marked-p%40ss@1", "marked-2")}
	want := address(protocol.Hidden, protocol.Hidden)
	u.equal(u.stored("browser_navigate", open, "url"), want)
	u.equal(u.stored("browser_tab", args{"action": "open", "url": open["url"]}, "url"), want)
	u.equal(strings.Join(u.describe("browser_navigate", open).Spellings, " "), "marked-p@ss@1 marked-2")
	plain := "http://bo@" + host + "/a:b@c?show_password=true&password_reset=done&passwordless=email&pwd=1"
	u.equal(u.stored("browser_navigate", args{"url": plain}, "url"), plain)
	r := u.do("browser_navigate", open)
	u.lacks(r, "marked-")

	u.click(r, `button "Ask"`)
	name := args{"accept": true, "text": "Ada"}
	u.equal(u.stored("browser_dialog", name, "text"), "Ada")
	u.do("browser_dialog", name)
	u.await("the next dialog ends this wait")
	password := args{"accept": true, "text": "marked-answer"}
	u.equal(u.stored("browser_dialog", args{"accept": false, "text": "marked-answer"}, "text"), protocol.Hidden)
	u.equal(u.stored("browser_dialog", password, "text"), protocol.Hidden)
	u.has(u.do("browser_dialog", password), "Ada [hidden]")
}
