package tests

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/xagent-fleet/xagent/tests/harness"
)

func TestRESTCallsAreExactAndRepeatable(t *testing.T) {
	r := startAPIRig(t)
	tools, _ := apiToken(r.ann, "TOOLS")
	apiWant(tools, "GET", "/tools", nil, 200, `"tool_id":"db_query"`, `"effect":"read"`, `"input_schema":{`)
	apiWant(r.Admin, "GET", "/tools", nil, 200, `{"items":[]}`)

	// As curl -d sends a file that Notepad saved.
	answer := apiOpen(tools, "POST", "/api/v1/tools/db_query/call",
		"\ufeff"+`{"arguments":{"sql":"SELECT ?, '<数>'","params":[9007199254740993]}}`+"\r\n",
		"Content-Type", "application/x-www-form-urlencoded").text()
	apiHolds(t, answer, `"status":"ok"`, "9007199254740993", "<数>")
	var read harness.Call
	harness.Must(t, json.Unmarshal([]byte(answer), &read))
	apiEqual(t, "the result, read again", string(tools.AwaitCall(read.ID).Result), string(read.Result))
	apiWant(tools, "POST", "/tools/db_list/call", nil, 200, `"status":"ok"`)
	apiWant(tools, "POST", "/tools/db_query/call", `{"arguments":[1e999]}`, 200, `"code":"invalid_arguments"`)
	apiWant(tools, "POST", "/tools/nothing/call", "{}", 200, `"code":"tool_not_found"`)
	apiWant(tools, "POST", "/tools/db_query/call", `{"arguments":`, 422, "not valid JSON")
	apiWant(tools, "POST", "/tools/db_query/call", strings.Repeat(" ", 8<<20)+"{}", 413)

	call := r.raise(tools, "Idempotency-Key", "k")
	apiEqual(t, "a repeat while it waits", r.raise(tools, "Idempotency-Key", "k").ID, call.ID)
	apiWant(tools, "GET", "/calls/"+call.ID+"?wait=1", nil, 200, `"status":"waiting_approval"`)
	apiWant(r.ann, "POST", "/approvals/"+call.ApprovalID+"/decision",
		harness.Object{"decision": "maybe"}, 422, "approve or reject")
	r.ann.Decide(call.ApprovalID, "approve")
	apiWant(tools, "GET", "/calls/"+call.ID+"?wait=50", nil, 200, `"rows_affected":1`)
	apiEqual(t, "a repeat afterwards", r.raise(tools, "Idempotency-Key", "k").Status, "ok")
	apiEqual(t, "the key on another call",
		apiOpen(tools, "POST", "/api/v1/tools/db_list/call", "{}", "Idempotency-Key", "k").status, 409)
	r.wantCounter(1)
}

func TestRESTFiles(t *testing.T) {
	r := startAPIRig(t, "XAGENT_MAX_FILE_BYTES=4096")
	id := r.ann.Upload("页面.html", []byte("<script>1</script>"))
	got := apiOpen(r.ann, "GET", "/api/v1/files/"+id, "")
	apiEqual(t, "the content", got.text(), "<script>1</script>")
	apiHolds(t, got.header.Get("Content-Disposition"), "attachment", "%E9%A1%B5")
	apiWant(r.ann, "POST", "/files", "{}", 422, "multipart/form-data")
	large := "--b\r\nContent-Disposition: form-data; name=\"file\"\r\n\r\n" +
		strings.Repeat("a", 4097) + "\r\n--b--\r\n"
	apiEqual(t, "a large file",
		apiOpen(r.ann, "POST", "/api/v1/files", large, "Content-Type", "multipart/form-data; boundary=b").status, 413)

	session := r.ann.NewSession()
	r.ann.Ask(session, "look", id)
	apiEqual(t, "the message's file", r.ann.Messages(session)[0].Files[0].Filename, "页面.html")
	apiWant(r.ann, "GET", "/sessions/"+session+"/files", nil, 200, "页面.html")
	apiWant(r.Admin, "POST", "/sessions/"+r.Admin.NewSession()+"/messages",
		harness.Object{"text": "mine?", "files": []string{id}}, 404)

	call := r.ann.Call("db_export", json.RawMessage(readCounter))
	r.ann.Decide(call.ApprovalID, "approve")
	ref := regexp.MustCompile(`"file_ref":"(\w+)"`).FindSubmatch(r.ann.AwaitCall(call.ID).Result)
	apiEqual(t, "the export's ref", len(ref), 2)
	apiEqual(t, "the export",
		fmt.Sprint(strings.Fields(strings.TrimPrefix(apiWant(r.ann, "GET", "/files/"+string(ref[1]), nil, 200),
			"\ufeff"))), "[n 0]")
}

func TestRESTConnectorsAndLogins(t *testing.T) {
	r := startAPIRig(t)
	addGadget(t, r.Server)
	apiWant(r.Admin, "GET", "/connectors/resource.database", nil, 200, `"protocol":"4.3"`,
		`"health":"online"`, `"tool_id":"db_query"`, `"SKILL.md"`, `"probes":[{`)
	apiWant(r.Admin, "GET", "/connectors?limit=1", nil, 200, "resource.database", `"next":"1"`)
	apiEqual(t, "the second page",
		harness.List[struct{ ID string }](r.Admin, "/connectors?cursor=1")[0].ID, "device.gadget")
	apiWant(r.Admin, "PATCH", "/connectors/resource.database", harness.Object{"api_key": "wrong"}, 422)
	catalog := apiWant(r.ann, "GET", "/catalog", nil, 200,
		`"id":"database_login"`, `{"resource_key":"blue","label":"Blue"`)
	if strings.Contains(catalog, r.connector.Addr) {
		t.Error("the catalog shows the connector's address")
	}
	apiWant(r.ann, "GET", "/catalog/device.gadget/flows/pair/download", nil, 200, "the driver")

	login := r.ann.StartLogin("device.gadget", "pair", nil)
	path := "/connections/" + login.ID
	apiEqual(t, "the login", login.Status+" "+login.Fields[0].Name, "pending pin")
	apiWant(r.ann, "GET", path, nil, 200, `"status":"authenticating"`, `"auth":{`, "type the PIN")
	apiWant(r.ann, "POST", path+"/auth",
		harness.Object{"input": harness.Object{"pin": []int{7391}}}, 422, "a string or a number")
	apiWant(r.ann, "POST", path+"/auth", harness.Object{"input": harness.Object{"pin": 1}},
		200, `"status":"failed"`, "the PIN is wrong")
	r.ann.StartLogin("device.gadget", "pair", nil)
	r.ann.Must("POST", path+"/auth", `{"input":{"pin":`+gadgetPIN+`}}`, &login)
	r.ann.AwaitLogin(login)
	done := apiWant(r.ann, "GET", path, nil, 200, `"status":"connected"`, "My gadget")
	if strings.Contains(done, `"auth"`) || strings.Contains(done, "channel") {
		t.Errorf("the connection is %s", done)
	}

	path = "/connections/" + r.bind(r.ann, "blue")
	apiWant(r.ann, "DELETE", path+"?resource_key=", nil, 422, "is empty")
	r.ann.Must("DELETE", path+"?resource_key=red", nil, nil)
	apiEqual(t, "a call on red", r.read(r.ann).Error.Code, "resource_not_found")
	apiWant(r.ann, "GET", path, nil, 200, `"resources":[{"resource_key":"blue"`)
	apiWant(r.Admin, "PATCH", "/connectors/resource.database",
		harness.Object{"disabled": true}, 200, `"health":"offline"`)
	apiWant(r.ann, "GET", path, nil, 200, `"status":"offline"`)

	//nolint:bodyclose // the connection owns it
	peer, _, err := websocket.Dial(t.Context(), r.URL+"/relay/device.gadget/peer", nil)
	harness.Must(t, err)
	defer peer.CloseNow() //nolint:errcheck // the server has closed it
	_, greeting, err := peer.Read(t.Context())
	harness.Must(t, err)
	apiEqual(t, "what the connector got", string(greeting), "authorization: ")
	apiEqual(t, "a path that is not declared", apiOpen(r.ann, "GET", "/relay/device.gadget/ws",
		"", "Connection", "Upgrade", "Upgrade", "websocket").status, 404)
}

func TestRESTSessionEvents(t *testing.T) {
	r := startAPIRig(t)
	session := r.ann.NewSession()
	path, idle := "/api/v1/sessions/"+session+"/events", `{"state":"idle"}`
	messages := func(events []string) (ids string) {
		for _, e := range events {
			if fields := strings.Fields(e); fields[0] == "message" {
				ids += fields[1]
			}
		}
		return ids
	}
	reader, token := apiToken(r.ann, "full")
	live := apiOpen(reader, "GET", path, "")
	first, _ := live.body.ReadString('\n')
	apiEqual(t, "the first line", first, ": heartbeat\n")
	live.eventsUntil(t, idle)
	r.ann.Post(session, "two\n\nlines")
	events := slices.Concat(live.eventsUntil(t, `"role":"user"`),
		live.eventsUntil(t, `"role":"assistant"`), live.eventsUntil(t, idle))
	apiEqual(t, "the messages", messages(events), "12")
	apiHolds(t, strings.Join(events, "\n"), `"text":"echo: two\n\nlines"`)

	r.ann.Post(session, "stall")
	apiHolds(t, strings.Join(live.eventsUntil(t, "echo: stall"), "\n"), `delta  {"message_id":"`, `{"state":"running"}`)
	r.ann.Must("POST", "/sessions/"+session+"/stop", nil, nil)
	live.eventsUntil(t, idle)
	apiEqual(t, "a stream from the start", messages(apiOpen(r.ann, "GET", path, "").eventsUntil(t, idle)), "12345")
	resumed := apiOpen(r.ann, "GET", path+"?after=1", "", "Last-Event-ID", "2")
	apiEqual(t, "a resumed stream", messages(resumed.eventsUntil(t, idle)), "345")

	r.ann.Must("DELETE", "/tokens/"+token, nil, nil)
	live.eventsUntil(t, `"status":401`)
	apiEqual(t, "what follows the error", live.text(), "")

	changes := apiOpen(r.ann, "GET", "/api/v1/events", "")
	apiWant(r.ann, "PATCH", "/sessions/"+session, harness.Object{"title": " A\nname "}, 200, `"title":"A name"`)
	changes.eventsUntil(t, "changed")
	r.ann.Must("DELETE", "/sessions/"+session, nil, nil)
	resumed.eventsUntil(t, `"status":404`)
	r.Stop()
	apiEqual(t, "errors as the server stops", strings.Contains(changes.text(), "error"), false)
}

func TestRESTSetupAndAccount(t *testing.T) {
	t.Parallel()
	s := harness.StartServer(t, harness.ServerOptions{NoAdmin: true})
	nobody := &harness.Client{T: t, URL: s.URL}
	apiWant(nobody, "GET", "/setup", nil, 200, `"needed":true`)
	var link []string
	harness.Eventually(t, "the setup link", func() bool {
		link = regexp.MustCompile(`/setup\W+(?:token=)?(\w{20,})`).FindStringSubmatch(s.Log())
		return link != nil
	})
	first := harness.Object{"token": link[1], "username": "root", "password": harness.Password}
	apiWant(nobody, "POST", "/setup", first, 200, `"token":"xag_`)
	apiWant(nobody, "POST", "/setup", first, 403)

	root, elsewhere := s.Login("root"), s.Login("root")
	root.Must("PATCH", "/me/preferences", harness.Object{"language": "ZH-cn", "simple": true}, nil)
	root.Must("PATCH", "/me/preferences", harness.Object{"theme": "Dark"}, nil)
	apiWant(root, "GET", "/me", nil, 200, `"role":"admin"`,
		`{"language":"zh-CN","theme":"dark","simple":true}`, `"has_model":false`)
	root.Must("POST", "/me/password",
		harness.Object{"current_password": harness.Password, "password": "another password"}, nil)
	apiWant(elsewhere, "GET", "/me", nil, 401)
	root.Must("POST", "/logout", nil, nil)
	apiWant(root, "GET", "/me", nil, 401)
}
