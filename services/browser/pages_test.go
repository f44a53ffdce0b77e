package main

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"github.com/xagent-fleet/xagent/pkg/connectortest"
)

// The cases of TestDrivers that are about what a page says and holds.

func sceneLines(u *user) {
	r := u.visit(
		`<title>Shop</title><h1>Tea <a href="/tea">list</a></h1><p>Green <b>and</b> <em>black</em> tea.<br>Fresh.</p>
		<p hidden>Secret</p><p>button "Fake" [ref=e1]</p><img alt="A teapot" src="data:,">
		<table><tr><th>Name<th>Price<tr><td>Sencha<td>$4<td><button aria-expanded=false>Add</button></table>
		<label for=q>Query</label><input id=q required value="oolong">
		<select aria-label=Size><option>S<option selected>M</select>
		<div role=dialog aria-label=Offer><p>Ten off</p></div>`)
	const want = `dialog "Offer"
  Ten off
heading "Tea list" [level=1]
link "list" [ref] url="/tea"
Green and black tea.
Fresh.
button "Fake" [ref =e1]
image "A teapot"
Name | Price
Sencha | $4
button "Add" [ref] [collapsed]
textbox "Query" [ref] [required] value="oolong"
combobox "Size" [ref] [collapsed] value="M" options="S", "M"`
	got := regexp.MustCompile(`\[ref=e\d+\]`).ReplaceAllString(r.Scene.Text, "[ref]")
	if got != want || r.Scene.Title != "Shop" || r.Scene.Truncated {
		u.t.Errorf("got %q:\n%s\nwant:\n%s", r.Scene.Title, got, want)
	}
	if again := u.do("browser_scene", args{}); again.Scene.Text != r.Scene.Text {
		u.t.Errorf("the refs of an unchanged page have changed:\n%s", again.Scene.Text)
	}
}

func passwords(u *user) {
	echo := u.site.Handle(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, "You sent "+r.FormValue("k"))
	})
	r := u.visit(
		`<input id=a type=password aria-label=Saved value="marked-saved-1">
		<button onclick="a.type = 'text'">Show</button>
		<input aria-label=Shown autocomplete=current-password value="marked-shown-2">
		<div id=host></div><script>host.attachShadow({mode: "closed"}).innerHTML =
			'<input type=password aria-label=Inner value=marked-inner-3>'</script>
		<form action="` + echo + `"><input type=password name=k aria-label=Key></form>`)
	u.has(r, `textbox "Saved" [ref=`, "[password] [filled]", `textbox "Inner"`)
	u.lacks(r, "marked-")
	u.lacks(r, "•")
	u.lacks(u.click(r, `button "Show"`), "marked-")
	if found := u.do("browser_scene", args{"search": "marked-s"}); !strings.Contains(found.Scene.Text, "No line") {
		u.t.Errorf("a search found a password:\n%s", found.Scene.Text)
	}
	typing := args{"ref": r.Ref(u.t, `textbox "Key"`), "text": "marked-typed 4&~*", "submit": true}
	if d := u.describe("browser_type", typing); !strings.HasPrefix(d.Summary, "type a password into Key on ") {
		u.t.Errorf("the summary is %q", d.Summary)
	}
	r = u.do("browser_type", typing)
	u.has(r, "You sent [hidden]")
	u.lacks(r, "marked-")
	if strings.Contains(u.tabs(), "marked-") {
		u.t.Errorf("the tabs hold a password: %s", u.tabs())
	}
}

func fields(u *user) {
	// Like React, the first field takes only a change that did not come through its value property.
	r := u.visit(`<input id=a aria-label=Controlled><button id=go disabled>Submit</button>
		<script>const native = Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value"); let tracked = "";
		Object.defineProperty(a, "value", {get() { return native.get.call(this) },
			set(v) { native.set.call(this, tracked = v) }});
		a.oninput = (e) => { if (e.isTrusted && a.value !== tracked) go.disabled = !(tracked = a.value) }</script>
		<input aria-label=Stubborn value=fixed oninput="this.value = 'fixed'">
		<input aria-label=Short maxlength=3><input aria-label=Locked readonly>
		<input type=email aria-label=Mail value="a@b"><textarea aria-label=Story></textarea>
		<div contenteditable aria-label=Editor>Old <b>text</b></div>
		<input type=date aria-label=Day>
		<select multiple aria-label=Teas onchange="out.textContent = 'Chose ' + this.selectedOptions.length">
			<option>Green<option>Black<option>White</select><p id=out></p>`)
	into := func(control, text string) args { return args{"ref": r.Ref(u.t, control), "text": text} }
	u.lacks(u.do("browser_type", into(`textbox "Controlled"`, "hello")), "[disabled]")
	u.has(u.do("browser_type", into(`textbox "Controlled"`, "")), "[disabled]")
	u.fails("browser_type", into(`textbox "Stubborn"`, "other"), "did not take")
	u.fails("browser_type", into(`textbox "Short"`, "four"), "at most 3")
	u.fails("browser_type", into(`textbox "Locked"`, "x"), "read-only")
	u.fails("browser_type", into(`listbox "Teas"`, "x"), "not a text field")
	u.has(u.do("browser_type", args{"ref": r.Ref(u.t, `textbox "Mail"`), "text": ".org", "append": true}),
		`value="a@b.org"`)
	u.has(u.do("browser_type", into(`textbox "Story"`, "one\n\"二\" 🍵")), `value="one \"二\" 🍵"`)
	u.do("browser_press", args{"key": "ctrl+a"})
	u.has(u.do("browser_press", args{"key": "Z"}), `value="Z"`)
	u.has(u.do("browser_type", into(`textbox "Editor"`, "New")), `value="New"`)
	u.has(u.do("browser_type", into(`date "Day"`, "2031-02-03")), `value="2031-02-03"`)
	u.fails("browser_type", into(`date "Day"`, "3 Feb"), "2025-12-31")
	u.has(u.do("browser_select", args{"ref": r.Ref(u.t, `listbox "Teas"`), "values": []string{"green ", "White"}}),
		"Chose 2")
	u.fails("browser_select", args{"ref": r.Ref(u.t, `listbox "Teas"`), "value": "Red"}, "it has: Green, Black, White")
}

func longPage(u *user) {
	var page strings.Builder
	page.WriteString("<table><tr><th>Item")
	for i := range 10_000 {
		fmt.Fprintf(&page, "<tr><td>行 %d.", i)
	}
	page.WriteString(`<td><button>Last</button></table>`)
	raw := u.raw("browser_navigate", args{"url": u.site.URL + u.site.Page(page.String())})
	if len(raw) > 16<<10 || !strings.Contains(string(raw), `"truncated":true`) ||
		!strings.Contains(string(raw), "Go on with browser_scene and offset=") {
		u.t.Fatalf("the result has %d bytes: %.300s", len(raw), raw)
	}
	u.has(u.do("browser_scene", args{"search": "行 999", "offset": 10}),
		"10 lines come before", "]\n行 9999.\n", `button "Last" [ref=`)
}

func settling(u *user) {
	slow := u.site.Handle(func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(600 * time.Millisecond)
		_, _ = io.WriteString(w, "Slow answer")
	})
	r := u.visit(`<p id=out>Start</p><button onclick="fetch('` + slow +
		`').then((r) => r.text()).then((t) => out.textContent = t)">Fetch</button>
		<a href="#end">Jump</a><a href="` + slow + `">Leave</a><div style="height: 3000px"></div>
		<script>onscroll = () => { if (scrollY > 2000) out.textContent = "More rows" }</script>`)
	u.has(u.click(r, `button "Fetch"`), "Slow answer")
	if got := u.click(r, `link "Jump"`); !strings.HasSuffix(got.Scene.URL, "#end") {
		u.t.Errorf("the address is %s", got.Scene.URL)
	}
	u.do("browser_scroll", args{"direction": "bottom"})
	u.await("more ROWS")
	if !u.do("browser_wait", args{"text": "More rows", "gone": true, "timeout_seconds": 1}).TimedOut {
		u.t.Error("the wait did not time out")
	}
	if got := u.click(r, `link "Leave"`); got.Scene.Text != "Slow answer" {
		u.t.Errorf("the click did not wait for the next page: %+v", got)
	}
}

func tooManyFrames(u *user) {
	var loaded atomic.Bool
	beacon := u.site.Handle(func(http.ResponseWriter, *http.Request) { loaded.Store(true) })
	text := u.visit(strings.Repeat(`<iframe srcdoc="Inside"></iframe>`, 101) +
		`<script>onload = () => navigator.sendBeacon("` + beacon + `")</script>`).Scene.Text
	if strings.Count(text, "[unavailable]") != 2 { // on a busy machine the page is read before it has loaded
		connectortest.Eventually(u.t, "the frames to load", loaded.Load)
		text = u.do("browser_scene", args{}).Scene.Text
	}
	if read, marked := strings.Count(text, "Inside"), strings.Count(text, "[unavailable]"); read != 99 || marked != 2 {
		u.t.Errorf("%d frames were read, and %d marked", read, marked)
	}
}
