package browsertest

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/protocol"
)

// Result is what a browser tool returns.
type Result struct {
	Notes    []string        `json:"notes"`
	TimedOut bool            `json:"timed_out"`
	Files    []protocol.File `json:"files"`
	Scene    struct {
		URL, Title, Tab, Text string
		Dialog                *struct{ Type, Message string }
		Truncated             bool
		NextOffset            int `json:"next_offset"`
	} `json:"scene"`
}

// Ref finds the first control whose line starts with a text such as `button "Save"`.
func (r Result) Ref(t testing.TB, control string) string {
	t.Helper()
	match := regexp.MustCompile(`(?m)^ *` + regexp.QuoteMeta(control) + ` \[ref=(e\d+)\]`).
		FindStringSubmatch(r.Scene.Text)
	if match == nil {
		t.Fatalf("the scene has no %s (notes: %q):\n%s", control, r.Notes, r.Scene.Text)
	}
	return match[1]
}

// Args is a tool's arguments.
type Args = map[string]any

// PlaceOrder fills in and submits the whole form, downloads the receipt, and checks what the site got.
// Call runs a tool by any route, and fails the test on an error. FileRef is a file for the upload.
// It returns the order, for a check of that file, and the last result, whose one file is the Receipt.
func (s *Site) PlaceOrder(
	t testing.TB, call func(toolID string, args Args) json.RawMessage, fileRef string,
) (Order, Result) {
	t.Helper()
	want := Order{Name: "Ada 李", Password: "marked-password-4417", Country: "fr", Card: "4242 4242", Gift: true}
	var r Result
	do := func(toolID string, args Args) {
		t.Helper()
		raw := call(toolID, args)
		r = Result{}
		if json.Unmarshal(raw, &r) != nil || strings.Contains(string(raw), want.Password) {
			t.Fatalf("the result of %s is malformed, or holds the password: %s", toolID, raw)
		}
	}
	before := len(s.Orders())
	do("browser_navigate", Args{"url": s.URL})
	do("browser_type", Args{"ref": r.Ref(t, `textbox "Full name"`), "text": want.Name})
	do("browser_type", Args{"ref": r.Ref(t, `textbox "Password"`), "text": want.Password})
	do("browser_select", Args{"ref": r.Ref(t, `combobox "Country"`), "value": "France"})
	do("browser_click", Args{"ref": r.Ref(t, `checkbox "Gift wrap"`)})
	do("browser_click", Args{"ref": r.Ref(t, `button "Next"`)})
	do("browser_wait", Args{"text": "Save card"})
	do("browser_type", Args{"ref": r.Ref(t, `textbox "Card number"`), "text": want.Card})
	do("browser_click", Args{"ref": r.Ref(t, `button "Save card"`)})
	do("browser_wait", Args{"text": "Card saved"})
	do("browser_upload", Args{"ref": r.Ref(t, `button "Voucher"`), "file_ref": fileRef})
	do("browser_click", Args{"ref": r.Ref(t, `button "Review"`)})
	do("browser_click", Args{"ref": r.Ref(t, `button "Pay now"`)})
	d := r.Scene.Dialog
	if d == nil || d.Type != "confirm" || d.Message != "Place the order?" || len(s.Orders()) != before {
		t.Fatalf("want a confirm dialog and no order yet, got %+v", r)
	}
	do("browser_dialog", Args{"accept": true})
	do("browser_click", Args{"ref": r.Ref(t, `link "Get the receipt"`)})
	if len(r.Files) == 0 {
		do("browser_wait", Args{"download": true})
	}
	orders := s.Orders()[before:]
	if len(orders) != 1 || len(r.Files) != 1 {
		t.Fatalf("want one order and one file, got %+v and %+v", orders, r)
	}
	want.FileName = orders[0].FileName
	want.FileContent = orders[0].FileContent
	if orders[0] != want {
		t.Fatalf("the site got %+v, want %+v", orders[0], want)
	}
	return orders[0], r
}
