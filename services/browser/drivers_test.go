package main

import (
	"bytes"
	"fmt"
	"image/jpeg"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/browser/browsertest"
)

// TestDrivers is the one suite that both drivers pass, in real Chromium.
func TestDrivers(t *testing.T) {
	t.Parallel()
	cases := []struct {
		name string
		run  func(*user)
	}{
		{"order form", orderForm},
		{"scene", sceneLines},
		{"dialogs", dialogs},
		{"passwords", passwords},
		{"fields", fields},
		{"covers", covers},
		{"stale refs", staleRefs},
		{"frames", frames},
		{"forbidden pages", forbiddenPages},
		{"approvals", approvals},
		{"tabs and screenshots", tabsAndScreenshots},
		{"settling", settling},
		{"files", files},
		{"long page", longPage},
		{"too many frames", tooManyFrames},
		{"typed passwords", typedPasswords}, {"other passwords", otherPasswords}, {"quirks", quirks},
		{"code editors", codeEditors}, {"editors that refuse", editorsThatRefuse}, {"rich editors", richEditors},
		{"checked", checked},
		{"refused at once", refusedAtOnce}, {"operations and scope", operationsAndScope},
	}
	for name, login := range map[string]func(*rig) *user{"headless": (*rig).headless, "extension": (*rig).extension} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := login(newRig(t, func(s *browsertest.Site) string {
				return s.Config() + "  log_level: debug\n  max_file_bytes: 5000000\n"
			}))
			for _, c := range cases {
				t.Run(c.name, func(t *testing.T) { c.run(u.in(t)) })
			}
			if strings.Contains(u.Log(), "marked-") {
				t.Error("the log holds a password")
			}
		})
	}
}

func orderForm(u *user) {
	order, last := u.site.PlaceOrder(u.t, u.raw, u.upload("优惠券.txt", "ten off"))
	if order.FileName != "优惠券.txt" || order.FileContent != "ten off" {
		u.t.Errorf("the site got the file %q: %q", order.FileName, order.FileContent)
	}
	if f := last.Files[0]; f.Name != "receipt.txt" || u.content(f) != browsertest.Receipt {
		u.t.Errorf("the download is %+v: %q", f, u.content(f))
	}
}

func dialogs(u *user) {
	r := u.visit(`<script>alert("Welcome")</script><p id=out>Loaded</p>
		<button onclick="out.textContent = 'Said ' + confirm('Sure?') + ' ' + prompt('Name?', 'nobody')">Ask</button>
		<button onclick="onbeforeunload = (e) => e.preventDefault()">Hold</button>`)
	want := func(kind, message string) {
		u.t.Helper()
		if d := r.Scene.Dialog; d == nil || d.Type != kind || (message != "" && d.Message != message) {
			u.t.Fatalf("want a %s dialog %q, got %+v", kind, message, r)
		}
	}
	want("alert", "Welcome")
	r = u.do("browser_dialog", args{"accept": true})
	ask := r.Ref(u.t, `button "Ask"`)
	r = u.do("browser_click", args{"ref": ask})
	want("confirm", "Sure?")
	u.fails("browser_click", args{"ref": ask}, "browser_dialog")
	r = u.do("browser_scene", args{})
	want("confirm", "Sure?")
	u.do("browser_dialog", args{"accept": false})
	r = u.await("never mind: a dialog ends the wait")
	want("prompt", "Name?")
	r = u.do("browser_dialog", args{"accept": true, "text": "Ada"})
	u.has(r, "Said false Ada")
	u.fails("browser_dialog", args{"accept": true}, "no dialog")

	u.click(r, `button "Hold"`)
	r = u.visit("<p>Elsewhere")
	want("beforeunload", "")
	u.do("browser_dialog", args{"accept": true})
	u.await("Elsewhere")
}

func covers(u *user) {
	r := u.visit(
		`<p id=out>Untouched</p><button onclick="out.textContent = 'Bought'">Buy</button><button disabled>Later</button>
		<div id=cookies style="position: fixed; inset: 0; background: #fff8"
			onmousedown="out.textContent = 'Cover pressed'">
		<p style="margin-top: 200px">We use cookies
		<button onmousedown="event.stopPropagation()" onclick="cookies.remove()">Agree</button></div>
		<header style="position: fixed; top: 300px; height: 40px"></header><div style="height: 3000px"></div>
		<label><input type=checkbox style="position: absolute; opacity: 0; width: 0; height: 0"
			><span>Styled box</span></label>
		<div style="cursor: pointer" onclick="out.textContent = 'Plain div'">More</div>
		<button ondblclick="out.textContent = 'Twice'">Open</button>`)
	u.fails("browser_click", args{"ref": r.Ref(u.t, `button "Buy"`)}, `covered by div#cookies "We use cookies`)
	u.has(u.click(r, `button "Agree"`), "Untouched")
	u.has(u.click(r, `button "Buy"`), "Bought")
	u.fails("browser_click", args{"ref": r.Ref(u.t, `button "Later"`)}, "disabled")
	u.has(u.click(r, `checkbox "Styled box"`), "[checked]")
	u.has(u.click(r, `clickable "More"`), "Plain div")
	u.has(u.do("browser_click", args{"ref": r.Ref(u.t, `button "Open"`), "double": true}), "Twice")
}

func staleRefs(u *user) {
	const button = `<button onclick="out.textContent = 'Deleted ' + this.previousSibling.textContent">Delete</button>`
	for name, c := range map[string]struct{ list, change string }{
		"redrawn": {`<ul id=list><li><span>Alice</span>` + button + `</ul>`,
			`list.innerHTML = list.innerHTML.replace("Alice", "Bob")`},
		"reused row": {`<ul><li><span id=who>Alice</span>` + button + `</ul>`, `who.firstChild.data = "Bob"`},
		"reused plain row": {`<div><span id=who>Alice</span>` + button +
			`</div><div><span>Carol</span>` + button + `</div>`, `who.firstChild.data = "Bob"`},
	} {
		script, fire := u.trigger(c.change)
		ref := u.visit(`<p id=out>Nothing deleted</p>`+c.list+script).Ref(u.t, `button "Delete"`)
		d := u.describe("browser_click", args{"ref": ref})
		if !strings.HasPrefix(d.Summary, "click Delete (Alice) on ") {
			u.t.Errorf("%s: the summary is %q", name, d.Summary)
		}
		fire()
		u.fails("browser_click", args{"ref": ref}, "take a new scene")
		r := u.do("browser_scene", args{})
		u.has(r, "Nothing deleted")
		u.fails("browser_click", args{"ref": ref}, "take a new scene")
		u.has(u.click(r, `button "Delete"`), "Deleted Bob")
	}
	ref := u.do("browser_scene", args{}).Ref(u.t, `button "Delete"`)
	u.do("browser_navigate", args{"history": "reload"})
	u.fails("browser_click", args{"ref": ref}, "take a new scene")
	u.fails("browser_click", args{"ref": "the red one"}, "not a ref")
}

func frames(u *user) {
	button := func(name string) string {
		return `<button onclick="this.textContent = '` + name + ` clicked'">` + name + `</button>`
	}
	inner := u.site.URL + u.site.Page(button("Inner")+
		`<input aria-label=Deep onkeydown="if (event.key === 'Enter') document.body.append('Entered ' + this.value)">`)
	outer := u.site.OtherURL + u.site.Page(button("Cross")+
		`<div style="height: 400px"></div><iframe style="border: 9px solid; padding: 7px" src="`+inner+`"></iframe>`)
	u.visit(`<iframe src="` + u.site.Page(button("Same")) + `"></iframe><iframe hidden srcdoc="Unseen"></iframe>
		<div id=host></div><script>host.attachShadow({mode: "closed"}).innerHTML = ` +
		"`" + button("Shadow") + "`" + `</script>
		<div style="height: 1500px"></div><iframe title=Partner width=500 style="transform: scale(0.8)" src="` +
		outer + `"></iframe>`)
	r := u.await("Inner")
	u.has(r, `frame "Partner" site="localhost:`)
	u.lacks(r, "Unseen")
	d := u.describe("browser_click", args{"ref": r.Ref(u.t, `button "Cross"`)})
	if !strings.Contains(d.Summary, "click Cross on localhost:") ||
		!strings.Contains(d.Summary, "in a frame of 127.0.0.1:") {
		u.t.Errorf("the summary is %q", d.Summary)
	}
	for _, name := range []string{"Inner", "Same", "Cross", "Shadow"} {
		u.has(u.click(r, `button "`+name+`"`), name+" clicked")
	}
	u.do("browser_type", args{"ref": r.Ref(u.t, `textbox "Deep"`), "text": "down"})
	u.has(u.do("browser_press", args{"key": "enter"}), "Entered down")

	u.visit(`<iframe src="` + outer +
		`"></iframe><div role=dialog aria-label=Offer style="position: fixed; inset: 0"></div>`)
	u.fails("browser_click", args{"ref": u.await("Cross").Ref(u.t, `button "Cross"`)}, `covered by dialog "Offer"`)
}

func forbiddenPages(u *user) {
	u.visit("<p>Still here")
	for _, url := range []string{
		"chrome://extensions", "file:///no/such/file", "javascript:1", "data:text/html,x", " VIEW-SOURCE:" + u.site.URL,
	} {
		u.fails("browser_navigate", args{"url": url}, "only http and https")
		u.fails("browser_tab", args{"action": "open", "url": url}, "only http and https")
	}
	u.has(u.do("browser_scene", args{}), "Still here")
	broken := u.site.Handle(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	u.fails("browser_navigate", args{"url": u.site.URL + broken}, "could not be loaded")
	u.has(u.do("browser_navigate", args{"url": u.site.URL + "/missing"}), "404 page not found")
}

func approvals(u *user) {
	price, raise := u.trigger(`total.textContent = "Total: $900"`)
	r := u.visit(`<p id=total>Total: $9</p><p id=clock></p><input aria-label=Note><input aria-label=Coupon>
		<button onclick="total.textContent = 'Paid'">Pay now</button>
		<script>let n = 10; setInterval(() => clock.textContent = "It is 10:30:" + (10 + n++ % 50), 400);
		clock.textContent = "It is 10:30:09"</script>` + price)
	pay := args{"ref": r.Ref(u.t, `button "Pay now"`)}
	note := args{"ref": r.Ref(u.t, `textbox "Note"`), "text": "hi"}
	void := func(d protocol.Description) {
		u.t.Helper()
		_, err := u.invoke("browser_click", pay, protocol.CallContext{Guard: d.Guard})
		if protocol.CodeOf(err) != protocol.CodeTargetChanged {
			u.t.Fatalf("got %v, want target_changed", err)
		}
	}
	d := u.describe("browser_click", pay)
	if want := "click Pay now on " + strings.TrimPrefix(u.site.URL, "http://"); d.Summary != want {
		u.t.Errorf("the summary is %q, want %q", d.Summary, want)
	}
	raise()
	void(d)

	d = u.describe("browser_click", pay)
	typing := u.describe("browser_type", note)
	u.do("browser_type", args{"ref": r.Ref(u.t, `textbox "Coupon"`), "text": "x"})
	void(d)
	must(u.invoke("browser_type", note, protocol.CallContext{Guard: typing.Guard}))

	d = u.describe("browser_click", pay)
	u.lacks(u.do("browser_wait", args{"timeout_seconds": 1}), "Paid") // the clock moves on, which is no change
	must(u.invoke("browser_click", pay, protocol.CallContext{Guard: d.Guard}))
	u.await("Paid")
}

func tabsAndScreenshots(u *user) {
	green := u.site.Page(
		`<title>Green</title><body style="background: #0f0"><button onclick="window.close()">Done</button>`)
	red := u.visit(`<title>Red</title><body style="background: #f00"><a target=_blank rel=opener href="` +
		green + `">Pop</a>`)
	r := u.click(red, `link "Pop"`)
	if r.Scene.Title != "Green" || len(r.Notes) != 1 || !strings.Contains(u.tabs(), `"Red"`) {
		u.t.Fatalf("the new tab was not followed: %+v", r)
	}
	// The green tab is in front now.
	ack := must(u.invoke("browser_scene", args{"tab": red.Scene.Tab}, protocol.CallContext{Vision: true}))
	_, picture := u.get("/files/refs/" + ack.ScreenshotRef)
	if r, g, _, _ := must(jpeg.Decode(bytes.NewReader(picture))).At(300, 300).RGBA(); r < 0xe000 || g > 0x2000 {
		u.t.Errorf("the screenshot is not of the red tab: %x %x", r, g)
	}
	if status, _ := u.get("/files/refs/" + ack.ScreenshotRef); status != http.StatusNotFound || len(ack.Result) > 500 {
		u.t.Errorf("a second read gave %d, and the result is %s", status, ack.Result)
	}
	if ack := must(u.invoke("browser_scene", args{}, protocol.CallContext{})); ack.ScreenshotRef != "" {
		u.t.Error("a screenshot was taken without vision")
	}
	u.click(u.do("browser_tab", args{"action": "switch", "tab": r.Scene.Tab}), `button "Done"`)

	r = u.do("browser_tab", args{"action": "open", "url": u.site.URL + u.site.Page("<title>Third</title>")})
	u.do("browser_navigate", args{"url": u.site.URL + u.site.Page("<title>Fourth</title>")})
	for _, step := range [][2]string{{"back", "Third"}, {"forward", "Fourth"}} {
		if got := u.do("browser_navigate", args{"history": step[0]}); got.Scene.Title != step[1] {
			u.t.Errorf("%s led to %+v", step[0], got)
		}
	}
	u.fails("browser_navigate", args{"history": "forward"}, "history")
	u.do("browser_tab", args{"action": "close"})
	if strings.Contains(u.tabs(), r.Scene.Tab) ||
		strings.Contains(u.tabs(), "Green") {
		u.t.Errorf("tabs are still open: %s", u.tabs())
	}
	u.fails("browser_scene", args{"tab": r.Scene.Tab}, "no tab")
}

func files(u *user) {
	big := strings.Repeat("0123456789abcde\xff", 250_000)
	echo := u.site.Handle(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, _ = fmt.Fprint(w, "Same: ", string(body) == big)
	})
	export := u.site.Handle(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Disposition", `attachment; filename*=UTF-8''%E6%8A%A5%E8%A1%A8%20%231.dat`)
		_, _ = io.WriteString(w, strings.Repeat(big, len(r.PostFormValue("times"))))
	})
	moved := u.site.Handle(func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "/receipt", http.StatusFound)
	})
	r := u.visit(`<a target=_blank href="` + moved + `">In a new tab</a><p id=out></p><form method=post action="` +
		export + `"><button name=times value=x>Export</button><button name=times value=xx>Export all</button></form>
		<button onclick="const a = document.createElement('a');
			a.href = window.URL.createObjectURL(new Blob(['a,b']));
			a.download = 'made.csv'; a.click(); window.URL.revokeObjectURL(a.href)">Make</button>
		<button onclick="const i = document.createElement('input'); i.type = 'file';
			i.onchange = async () => out.textContent =
				await (await fetch('` + echo + `', {method: 'POST', body: i.files[0]})).text();
			window.kept = i; i.click()">Attach</button>`)
	download := func(control string) result {
		got := u.click(r, control)
		if len(got.Files) == 0 && !strings.Contains(strings.Join(got.Notes, ""), "failed") {
			got = u.do("browser_wait", args{"download": true})
		}
		return got
	}
	for control, want := range map[string][2]string{
		`button "Export"`:     {"报表 #1.dat", big},
		`button "Make"`:       {"made.csv", "a,b"},
		`link "In a new tab"`: {"receipt.txt", browsertest.Receipt},
	} {
		got := download(control)
		if len(got.Files) != 1 || got.Files[0].Name != want[0] || u.content(got.Files[0]) != want[1] {
			u.t.Errorf("%s gave %+v", control, got)
		}
	}
	got := download(`button "Export all"`)
	if len(got.Files) > 0 || !strings.Contains(strings.Join(got.Notes, ""), "larger than 5000000 bytes") {
		u.t.Errorf("a download past the limit gave %+v", got)
	}
	u.do("browser_upload", args{"ref": r.Ref(u.t, `button "Attach"`), "file_ref": u.upload("big.bin", big)})
	u.await("Same: true")
}
