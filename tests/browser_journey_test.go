package tests

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"image"
	_ "image/jpeg"
	"io"
	"maps"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/xagent-fleet/xagent/services/browser/browsertest"
	"github.com/xagent-fleet/xagent/testbed/model"
	"github.com/xagent-fleet/xagent/tests/harness"
)

type browserRig struct {
	*chatRig
	site      *browsertest.Site
	connector *harness.Process
}

func browserStart(t *testing.T, env ...string) *browserRig {
	t.Helper()
	r := &browserRig{chatRig: chatStart(t, harness.ServerOptions{Env: env}), site: browsertest.NewSite(t)}
	r.connector = r.chatRig.connector("browser", r.site.Config())
	t.Cleanup(r.connector.Stop) // its browsers end before their profiles are removed
	return r
}

func (r *browserRig) headless(c *harness.Client) {
	c.Connect("device.browser", "browser_headless", nil)
}

// extension loads the zip that the server offers, pairs it through the relay, and shares one tab.
func (r *browserRig) extension(c *harness.Client, title string) {
	r.t.Helper()
	chrome := browsertest.StartChrome(r.t,
		r.get("/catalog/device.browser/flows/browser_extension_pairing/download"), "")
	login := c.StartLogin("device.browser", "browser_extension_pairing", nil)
	chrome.Pair(r.URL, login.PairingCode)
	c.AwaitLogin(login)
	chrome.Open(r.site.URL + r.site.Page("<title>"+title+"</title><p>Text of "+title))
	chrome.Share(title)
	harness.Eventually(r.t, "the shared tab", func() bool {
		return strings.Contains(string(c.Call("browser_tabs", harness.Object{}).Result), title)
	})
}

// browserTry calls a tool over REST, and approves it if it asks.
func browserTry(c *harness.Client, tool string, args harness.Object) harness.Call {
	c.T.Helper()
	call := c.Call(tool, args)
	if call.Status == "waiting_approval" {
		c.Decide(call.ApprovalID, "approve")
	}
	if call.Status == "waiting_approval" || call.Status == "running" {
		return c.AwaitCall(call.ID)
	}
	return call
}

func browserDo(c *harness.Client, tool string, args harness.Object) (result browsertest.Result) {
	c.T.Helper()
	if call := browserTry(c, tool, args); call.Status != "ok" || json.Unmarshal(call.Result, &result) != nil {
		c.T.Fatalf("%s: %s %+v", tool, call.Status, call.Error)
	}
	return result
}

func TestBrowserPlacesAnOrderInATurn(t *testing.T) {
	t.Parallel()
	for _, driver := range []string{"headless", "extension"} {
		t.Run(driver, func(t *testing.T) {
			t.Parallel()
			r := browserStart(t)
			if driver == "headless" {
				r.headless(r.Admin)
			} else {
				r.extension(r.Admin, "Start")
			}
			// The test is the model's mind: it gets each request, and gives each answer.
			requests, replies := make(chan model.Request, 1), make(chan model.Reply, 1)
			r.on("Order a teapot", func(req model.Request) model.Reply {
				requests <- req
				select {
				case reply := <-replies:
					return reply
				case <-req.Context().Done():
					return model.Reply{Drop: true}
				}
			})
			var req model.Request
			var summaries []string
			nextRequest := func() {
				harness.Eventually(t, "the model's next request", func() bool {
					for _, a := range harness.List[harness.Approval](r.Admin, "/approvals") {
						summaries = append(summaries, a.Summary)
						r.Admin.Decide(a.ID, "approve")
					}
					return len(requests) > 0
				})
				req = <-requests
			}
			session, voucher := r.Admin.NewSession(), r.Admin.Upload("voucher.txt", []byte("ten off"))
			r.Admin.Post(session, "Order a teapot", voucher)
			nextRequest()
			order, last := r.site.PlaceOrder(t, func(tool string, args browsertest.Args) json.RawMessage {
				replies <- model.Use(tool, args)
				nextRequest()
				results := req.Results()
				for _, older := range results[:len(results)-1] {
					if strings.Contains(older.Text, "[ref=") || !strings.Contains(older.Text, `"url"`) {
						t.Fatalf("an older scene must keep its URL and lose its text: %s", older.Text)
					}
				}
				return json.RawMessage(chatLastResult(req))
			}, voucher)
			replies <- model.Say("Ordered")
			reply := r.Admin.AwaitState(session, "idle")
			if reply.Text != "Ordered" || order.FileName != "voucher.txt" || order.FileContent != "ten off" {
				t.Errorf("the site got %+v, and the turn ended with %+v", order, reply)
			}
			receipt := r.get("/files/" + last.Files[0].Ref)
			if string(receipt) != browsertest.Receipt || len(req.Images()) > 0 {
				t.Errorf("the receipt is %q, and the model without vision got %d images", receipt, len(req.Images()))
			}
			chatWant(t, "the session's files", string(r.get("/sessions/"+session+"/files")), "receipt.txt")
			chatWant(t, "the approvals", strings.Join(summaries, "\n"),
				"Pay now", "Gift wrap", "voucher.txt", "127.0.0.1")
		})
	}
}

func TestBrowserKeepsUsersApart(t *testing.T) {
	t.Parallel()
	r := browserStart(t)
	ann, bob, eve := r.AddUser("ann", "user"), r.AddUser("bob", "user"), r.Admin
	r.extension(ann, "Letters of Ann")
	r.headless(bob)
	if call := eve.Call("browser_tabs", harness.Object{}); call.Error.Code != "connection_not_authenticated" {
		t.Errorf("an admin with no browser got %+v", call)
	}
	r.headless(eve)
	account := r.site.URL + r.site.Handle(func(w http.ResponseWriter, req *http.Request) {
		if name := req.FormValue("name"); name != "" {
			http.SetCookie(w, &http.Cookie{Name: "user", Value: name, MaxAge: 3600})
		}
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprintf(w, "<title>Account</title><p>Cookies: (%s)", req.Header.Get("Cookie"))
	})
	browserDo(bob, "browser_navigate", harness.Object{"url": account + "?name=bob"})
	chatWant(t, "Bob's page",
		browserDo(bob, "browser_navigate", harness.Object{"url": account}).Scene.Text, "(user=bob)")
	chatWant(t, "the admin's page",
		browserDo(eve, "browser_navigate", harness.Object{"url": account}).Scene.Text, "Cookies: ()")

	for owner, marker := range map[*harness.Client]string{ann: "Letters of Ann", bob: "user=bob"} {
		own := owner.Call("browser_scene", harness.Object{})
		var seen browsertest.Result
		harness.Must(t, json.Unmarshal(own.Result, &seen))
		chatWant(t, "the owner's scene", seen.Scene.Text, marker)
		for tool, args := range map[string]harness.Object{
			"browser_tabs":  {},
			"browser_scene": {"tab": seen.Scene.Tab},
			"browser_tab":   {"action": "switch", "tab": seen.Scene.Tab},
		} {
			call := browserTry(eve, tool, args)
			if strings.Contains(string(call.Result), seen.Scene.Tab) ||
				(len(args) > 0) != strings.Contains(call.Error.Message, "there is no tab") {
				t.Errorf("%s %v gave another user %s %+v", tool, args, call.Result, call.Error)
			}
		}
		if status := eve.Status("GET", "/calls/"+own.ID, nil); status != http.StatusNotFound {
			t.Errorf("another user's call answers %d", status)
		}
	}
}

func TestBrowserApprovalIsVoidOnceThePageChanges(t *testing.T) {
	t.Parallel()
	r := browserStart(t)
	r.headless(r.Admin)
	var paid atomic.Int32
	raise := make(chan struct{})
	pay := r.site.Handle(func(http.ResponseWriter, *http.Request) { paid.Add(1) })
	price := r.site.Handle(func(_ http.ResponseWriter, req *http.Request) {
		select {
		case <-raise:
		case <-req.Context().Done():
		}
	})
	page := browserDo(r.Admin, "browser_navigate", harness.Object{
		"url": r.site.URL + r.site.Page(
			`<button id="b" onclick="fetch('`+pay+`')">Pay 5 euros</button><script>fetch('`+
				price+`').then(() => b.textContent = 'Pay 500 euros')</script>`),
	})

	call := r.Admin.Call("browser_click", harness.Object{"ref": page.Ref(t, `button "Pay 5 euros"`)})
	chatWant(t, "the approval", r.Admin.AwaitApproval().Summary, "Pay 5 euros", "127.0.0.1")
	chatWant(t, "the approvals page", r.page("/approvals"), "Pay 5 euros")
	close(raise)
	page = browserDo(r.Admin, "browser_wait", harness.Object{"text": "Pay 500 euros"})
	r.Admin.Decide(call.ApprovalID, "approve")
	call = r.Admin.AwaitCall(call.ID)
	if call.Status != "error" || !strings.Contains(call.Error.Message, "changed") {
		t.Errorf("the click on the changed page gave %s %+v", call.Status, call.Error)
	}
	browserDo(r.Admin, "browser_click", harness.Object{"ref": page.Ref(t, `button "Pay 500 euros"`)})
	harness.Eventually(t, "the payment", func() bool { return paid.Load() > 0 })
	if paid.Load() != 1 {
		t.Errorf("one valid approval paid %d times", paid.Load())
	}
}

func TestBrowserScreenshotReachesOneModelRequest(t *testing.T) {
	t.Parallel()
	r := browserStart(t, "XAGENT_MODEL_VISION=true", "XAGENT_LOG_LEVEL=debug")
	r.headless(r.Admin)
	browserDo(r.Admin, "browser_navigate", harness.Object{"url": r.site.URL})
	session := r.Admin.NewSession()
	r.on("Look at the page", chatUse("browser_scene", harness.Object{}),
		chatUse("file_read", harness.Object{"file_ref": "none"}), chatSay("A form"))
	r.Admin.Ask(session, "Look at the page")
	r.Admin.Ask(session, "Thanks")

	requests := r.model.Requests()
	if len(requests) != 4 || len(requests[1].Images()) != 1 {
		t.Fatalf("want 4 model requests, the second with a screenshot; got %d, and the messages %+v",
			len(requests), r.Admin.Messages(session))
	}
	shot := requests[1].Images()[0].Data
	if size, _, err := image.DecodeConfig(bytes.NewReader(shot)); err != nil || size.Width < 320 {
		t.Fatalf("the screenshot is %+v: %v", size, err)
	}

	places := map[string][]byte{
		"a REST call": r.Admin.Call("browser_scene", harness.Object{}).Result,
		"an MCP call": r.overMCP("browser_scene"),
	}
	for name, answer := range places {
		chatWant(t, name, string(answer), "Full name")
		if bytes.Contains(answer, []byte("screenshot")) || bytes.Contains(answer, []byte("image/")) {
			t.Errorf("%s names a screenshot: %s", name, answer)
		}
	}
	for _, path := range []string{
		"/sessions/" + session + "/messages", "/sessions/" + session + "/files", "/audit", "/audit/export",
	} {
		places["REST "+path] = r.get(path)
	}
	for _, path := range []string{"/sessions/" + session, "/audit"} {
		places["the page "+path] = []byte(r.page(path))
	}
	for i, req := range requests {
		places[fmt.Sprint("model request ", i)] = req.Body
		if i != 1 && len(req.Images()) > 0 {
			t.Errorf("model request %d has an image", i)
		}
	}
	// The files are every table with its write-ahead log, and the connector's state.
	maps.Copy(places, chatTraces(t, r.Process, r.connector))
	var found []string
	for name, data := range places {
		if browserHolds(data, shot) {
			found = append(found, name)
		}
	}
	if len(found) != 1 || found[0] != "model request 1" ||
		len(harness.List[any](r.Admin, "/sessions/"+session+"/files")) > 0 {
		t.Errorf("the screenshot is in %q, or among the session's files", found)
	}
}

// browserHolds looks for pieces of a picture: raw, in hex, and in base64 at each alignment.
func browserHolds(data, picture []byte) bool {
	for at := 700; at+50 < len(picture); at += len(picture) / 8 {
		piece := picture[at : at+50]
		distinct := map[byte]bool{}
		for _, b := range piece {
			distinct[b] = true
		}
		if len(distinct) < 20 {
			continue // a blank area could be any picture's
		}
		for _, form := range []string{
			string(piece),
			hex.EncodeToString(piece),
			base64.StdEncoding.EncodeToString(piece[:48]),
			base64.StdEncoding.EncodeToString(piece[1:49]),
			base64.StdEncoding.EncodeToString(piece[2:]),
		} {
			if bytes.Contains(data, []byte(form)) {
				return true
			}
		}
	}
	return false
}

func (r *browserRig) overMCP(tool string) []byte {
	r.t.Helper()
	req, err := http.NewRequest("POST", r.URL+"/mcp",
		strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"`+tool+`","arguments":{}}}`))
	harness.Must(r.t, err)
	req.Header = http.Header{
		"Authorization": {"Bearer " + r.Admin.Token},
		"Content-Type":  {"application/json"},
		"Accept":        {"application/json, text/event-stream"},
	}
	resp, err := http.DefaultClient.Do(req)
	harness.Must(r.t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	harness.Must(r.t, err)
	return body
}
