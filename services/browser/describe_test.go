package main

import (
	"encoding/json"
	"strings"

	"github.com/xagent-fleet/xagent/pkg/protocol"
)

func refusedAtOnce(u *user) {
	r := u.visit(`<p id=events>untouched</p><button disabled>Pay</button><input aria-label=Code maxlength=3>
		<input aria-label=Day type=date><input aria-label=Fixed readonly><input aria-label=Scan type=file>
		<select aria-label=Size><option>Small<option disabled>Large</select>
		<script>for (const type of ["focusin", "input", "change", "pointermove"])
			addEventListener(type, () => events.textContent = "touched", true)</script>`)
	ref := func(control string) string { return r.Ref(u.t, control) }
	for _, c := range []struct {
		tool string
		args args
		want string
	}{
		{"browser_click", args{"ref": ref(`button "Pay"`)}, "disabled"},
		{"browser_click", args{"ref": ref(`button "Scan"`)}, "browser_upload"},
		{"browser_type", args{"ref": ref(`button "Pay"`), "text": "x"}, "not a text field"},
		{"browser_type", args{"ref": ref(`textbox "Code"`), "text": "1234"}, "at most 3"},
		{"browser_type", args{"ref": ref(`date "Day"`), "text": "tomorrow"}, "2025-12-31"},
		{"browser_type", args{"ref": ref(`textbox "Fixed"`), "text": "x"}, "read-only"},
		{"browser_select", args{"ref": ref(`combobox "Size"`), "value": "Huge"}, "it has: Small, Large"},
		{"browser_select", args{"ref": ref(`combobox "Size"`), "value": "Large"}, "disabled"},
		{"browser_navigate", args{"history": "forward"}, "history"},
	} {
		call := protocol.Invoke{ToolID: c.tool, Arguments: must(json.Marshal(c.args))}
		_, err := u.Link.Describe(u.t.Context(), u.ID, "", call)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			u.t.Errorf("%s %v: got %v, want a refusal with %q", c.tool, c.args, err, c.want)
		}
		call.Context.Brief = true
		if _, err := u.Link.Describe(u.t.Context(), u.ID, "", call); err != nil {
			u.t.Errorf("%s %v: a brief description tried the call: %v", c.tool, c.args, err)
		}
	}
	u.describe("browser_type", args{"ref": ref(`date "Day"`), "text": "2030-01-02"})
	u.describe("browser_select", args{"ref": ref(`combobox "Size"`), "value": "small"})
	after := u.do("browser_scene", args{})
	u.has(after, "untouched")
	u.lacks(after, "2030")
}

func operationsAndScope(u *user) {
	here := strings.TrimPrefix(u.site.URL, "http://")
	other := strings.TrimPrefix(u.site.OtherURL, "http://")
	framed := u.site.OtherURL + u.site.Page(`<button>Inner</button>`)
	r := u.visit(`<button>One</button><button>Two</button><input aria-label=Query>
		<iframe src="` + framed + `"></iframe>`)
	click := func(name string) args { return args{"ref": r.Ref(u.t, `button "`+name+`"`)} }
	operations := func(toolID string, a args) string { return strings.Join(u.describe(toolID, a).Operations, "; ") }

	u.equal(operations("browser_click", click("One")), "click "+here)
	u.equal(operations("browser_click", click("Inner")), "click "+other+"; click "+here)
	search := args{"ref": r.Ref(u.t, `textbox "Query"`), "text": "x", "submit": true}
	u.equal(operations("browser_type", search), "type "+here+"; press "+here)
	u.equal(operations("browser_navigate", args{"url": framed}), "open "+other)
	u.equal(operations("browser_navigate", args{"history": "back"}), "")
	u.equal(operations("browser_tab", args{"action": "open"}), "open about:blank")

	one := u.describe("browser_click", click("One"))
	host, _, _ := strings.Cut(here, ":")
	u.equal(strings.Join(one.Aliases["click "+here], "; "), "click "+host)
	u.equal(one.Scope.Text, "this action on "+here)
	granted := protocol.CallContext{Scope: one.Scope.Key}
	must(u.invoke("browser_click", click("Two"), granted))
	_, err := u.invoke("browser_click", click("Inner"), granted)
	if protocol.CodeOf(err) != protocol.CodeTargetChanged {
		u.t.Errorf("a click on another site ran under the grant: %v", err)
	}
}
