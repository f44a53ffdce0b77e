package tests

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/xagent-fleet/xagent/testbed/model"
	"github.com/xagent-fleet/xagent/tests/harness"
)

const (
	firstDatabase = "resource.database"
	euDatabase    = "resource.database@eu"
)

// kindsRig is a server with one database connector, and another that is not registered yet. Both have "sales".
type kindsRig struct {
	*harness.Server
	t         *testing.T
	model     *model.Server
	first, eu *harness.Database
}

func startKindsRig(t *testing.T) *kindsRig {
	t.Parallel()
	const setup = "CREATE TABLE site (name text, n int); INSERT INTO site VALUES ('%s', 0)"
	r := &kindsRig{t: t, model: model.Start(t, obedientModel)}
	r.first = harness.StartDatabase(t, fmt.Sprintf(setup, "boston"))
	r.eu = harness.StartDatabase(t, fmt.Sprintf(setup, "lisbon"))
	r.Server = harness.StartServer(t, harness.ServerOptions{Model: r.model})
	r.first.Connect(r.Server)
	return r
}

func (r *kindsRig) euEntry(name string) harness.Object {
	return harness.Object{"url": r.eu.URL, "api_key": harness.ConnectorKey, "name": name}
}

// addEU registers the second connector, and returns the admin's connection to it.
func (r *kindsRig) addEU() string {
	apiEqual(r.t, "the second connector's id", apiCreate(r.Admin, "/connectors", r.euEntry("EU")), euDatabase)
	login := maps.Clone(r.eu.Login)
	login["resource_key"] = "sales@eu"
	return r.Admin.Connect(euDatabase, "database_login", login)
}

func (r *kindsRig) read(key string) harness.Call {
	return r.Admin.Call("db_query", harness.Object{"resource_key": key, "sql": "SELECT name FROM site"})
}

func (r *kindsRig) write(key string) harness.Call {
	return r.Admin.Call("db_execute_sql", harness.Object{"resource_key": key, "sql": "UPDATE site SET n = n + 1"})
}

func (r *kindsRig) wantWrites(first, eu string) {
	r.t.Helper()
	const query = "SELECT n::text FROM site"
	apiEqual(r.t, "the writes to the first", targetColumn(r.t, r.first.TargetURL, query)[0], first)
	apiEqual(r.t, "the writes to the second", targetColumn(r.t, r.eu.TargetURL, query)[0], eu)
}

// listed calls db_list, and returns its keys and then the connectors that it left out.
func (r *kindsRig) listed() string {
	var result struct {
		Resources []struct {
			Key string `json:"resource_key"`
		}
		Unavailable []struct{ Connector string }
	}
	call := r.Admin.Call("db_list", harness.Object{})
	apiEqual(r.t, "the listing's status", call.Status+call.Error.Message, "ok")
	harness.Must(r.t, json.Unmarshal(call.Result, &result))
	return fmt.Sprint(result.Resources, result.Unavailable)
}

func TestTwoDatabaseConnectorsShareOneSetOfTools(t *testing.T) {
	r := startKindsRig(t)
	toolsBefore := apiWant(r.Admin, "GET", "/tools", nil, http.StatusOK, "db_list")
	apiWant(r.Admin, "POST", "/connectors", r.euEntry(""), http.StatusConflict, "give this one a name")
	apiWant(r.Admin, "POST", "/connectors", r.euEntry("e/u"), http.StatusUnprocessableEntity)
	connection := r.addEU()
	apiWant(r.Admin, "POST", "/connectors", r.euEntry("again"), http.StatusConflict, "already registered")
	apiEqual(t, "the tools", apiWant(r.Admin, "GET", "/tools", nil, http.StatusOK), toolsBefore)

	apiHolds(t, string(r.read("sales").Result), "boston")
	apiHolds(t, string(r.read("sales@eu").Result), "lisbon")
	apiHolds(t, r.read("").Error.Message, "sales, sales@eu")
	apiEqual(t, "the listing", r.listed(), "[{sales} {sales@eu}] []")
	apiWant(r.Admin, "GET", "/catalog", nil, http.StatusOK, `"name":"EU"`, `"resource_key":"sales@eu"`)
	apiWant(r.Admin, "POST", "/connections/"+connection+"/check?resource_key=sales@eu", nil, 200, `"checked":true`)

	const order = `use db_query {"resource_key":"sales@eu","sql":"SELECT name FROM site"}`
	apiHolds(t, r.Admin.Ask(r.Admin.NewSession(), order).Text, "lisbon")
	system := r.model.Requests()[0].System
	apiHolds(t, system, "## Database (EU)", `resource_key "sales"`, `resource_key "sales@eu"`)
	apiEqual(t, "the copies of the Skill", strings.Count(system, "Call `db_getinfo`"), 1)

	// A call with a secret is stored as its connector describes it, which must not undo the key.
	for _, statement := range []string{"UPDATE site SET n = n + 1", "CREATE USER bo PASSWORD 'marked-password'"} {
		asked := r.Admin.Call("db_execute_sql", harness.Object{"resource_key": "sales@eu", "sql": statement})
		apiWant(r.Admin, "GET", "/approvals/"+asked.ApprovalID, nil, http.StatusOK,
			"Sales (EU)", `"connector":"`+euDatabase, `"arguments":{"resource_key":"sales@eu"`)
	}
	r.Crash()
	r.Admin.Decide(r.Admin.AwaitApproval().ID, "approve")
	harness.Eventually(t, "the write's audit row", func() bool {
		rows := apiWant(r.Admin, "GET", "/audit?action=tool.call&subject=db_execute_sql", nil, http.StatusOK)
		return strings.Contains(rows, `"connector":"`+euDatabase) && strings.Contains(rows, `"resource_key":"sales@eu"`)
	})
	r.wantWrites("0", "1")

	r.first.Stop()
	harness.Eventually(t, "a listing without the first", func() bool {
		return r.listed() == "[{sales@eu}] [{resource.database}]"
	})
	r.first.Start()
	r.Admin.Must("DELETE", "/connectors/"+firstDatabase, nil, nil)
	apiEqual(t, "the listing of the one that is left", r.listed(), "[{sales@eu}] []")
	apiEqual(t, "the removed connector's key", r.read("sales").Error.Code, "resource_not_found")
	apiHolds(t, string(r.read("").Result), "lisbon")
	r.Admin.Must("DELETE", "/connections/"+connection+"?resource_key=sales@eu", nil, nil)
	apiEqual(t, "a call after the logout", r.read("sales@eu").Error.Code, "connection_not_authenticated")
}

func TestPolicyOverTwoDatabaseConnectors(t *testing.T) {
	r := startKindsRig(t)
	apiCreate(r.Admin, "/rules", harness.Object{"resource": "sales", "effect": "write", "action": "allow"})
	broad := apiCreate(r.Admin, "/rules", harness.Object{"tool": "db_execute_sql", "action": "allow"})
	r.addEU()
	apiEqual(t, "a write on the first", r.write("sales").Status, "ok")
	apiEqual(t, "a write on the new one", r.write("sales@eu").Status, "waiting_approval")

	// All of it is in a backup.
	r.Stop()
	backupRuns(t, r.Process, "backup", "kinds.backup")
	backupRuns(t, r.Process, "restore", "--replace", "--resume", "kinds.backup")
	r.Start()
	edited := harness.Object{"tool": "db_*", "action": "allow"}
	apiWant(r.Admin, "PUT", "/rules/"+broad, edited, http.StatusOK, "does not allow calls to "+euDatabase)
	trial := harness.Object{"tool_id": "db_execute_sql", "resource_key": "sales@eu"}
	apiWant(r.Admin, "POST", "/rules/test", trial, http.StatusOK, `"action":"ask"`, `"connector":"`+euDatabase)

	edited["connector"] = "eu"
	apiWant(r.Admin, "PUT", "/rules/"+broad, edited, http.StatusOK, `"connector":"`+euDatabase, `"warnings":[]`)
	apiEqual(t, "a write that a rule names", r.write("sales@eu").Status, "ok")
	r.wantWrites("1", "1")
	apiWant(r.Admin, "GET", "/audit?action=rule.update", nil, http.StatusOK, `connector=\"`+euDatabase)

	for _, c := range []struct {
		rule              harness.Object
		first, eu, listed string
	}{
		{harness.Object{"resource": "sales", "action": "deny"}, "denied", "denied", "[{sales} {sales@eu}] []"},
		{harness.Object{"resource": "sales", "action": "ask"}, "waiting_approval", "waiting_approval", ""},
		{harness.Object{"resource": "sales@eu", "action": "deny"}, "ok", "denied", ""},
		{harness.Object{"connector": "EU", "action": "deny"}, "ok", "denied", "[{sales}] [{resource.database@eu}]"},
		{
			harness.Object{"connector": firstDatabase, "action": "deny"},
			"denied", "ok", "[{sales@eu}] [{resource.database}]",
		},
	} {
		c.rule["position"] = 1
		id := apiCreate(r.Admin, "/rules", c.rule)
		apiEqual(t, fmt.Sprint("the first under ", c.rule), r.read("sales").Status, c.first)
		apiEqual(t, fmt.Sprint("the second under ", c.rule), r.read("sales@eu").Status, c.eu)
		if c.listed != "" {
			apiEqual(t, fmt.Sprint("the listing under ", c.rule), r.listed(), c.listed)
		}
		r.Admin.Must("DELETE", "/rules/"+id, nil, nil)
	}

	apiCreate(r.Admin, "/rules", harness.Object{"connector": "eu", "action": "ask", "position": 1})
	asked := r.Admin.Call("db_list", harness.Object{})
	r.Admin.Decide(asked.ApprovalID, "approve")
	apiHolds(t, string(r.Admin.AwaitCall(asked.ID).Result), `"sales"`, `"sales@eu"`)
}

func TestTheConsoleWithTwoDatabaseConnectors(t *testing.T) {
	r := startKindsRig(t)
	rule := apiCreate(r.Admin, "/rules", harness.Object{"tool": "db_execute_sql", "action": "allow"})
	tab := openConsole(t, r.Server)
	look := func(name string) {
		t.Helper()
		for _, width := range []int64{390, 1280} {
			tab.do(chromedp.EmulateViewport(width, 800))
			tab.until("document.documentElement.scrollWidth <= innerWidth")
			tab.shoot(fmt.Sprintf("kinds-%s-%d", name, width), true)
		}
	}
	tab.logIn()
	tab.visit("/connectors")
	tab.enter("url", r.eu.URL, "api_key", harness.ConnectorKey)
	tab.sees(".refusal", "give this one a name")
	look("add")
	tab.enter("name", "EU", "api_key", harness.ConnectorKey)
	tab.sees("h1", "Database (EU)")
	look("connector")

	tab.visit("/connections")
	tab.click(`a[href^="/connect/"][href$=eu]`)
	tab.sees("h1", "Database (EU)")
	tab.enter("input.username", r.eu.Login["username"].(string), "input.password", r.eu.Login["password"].(string))
	tab.sees(".checks", "You are logged in.")
	tab.visit("/connections")
	look("connections")

	tab.visit("/tools/db_execute_sql")
	tab.fill("arg.resource_key", "sales@eu", "arg.sql", "UPDATE site SET n = n + 1")
	tab.click("#tool-form button.primary")
	tab.sees(".approval.pending", "Sales (EU)")
	look("tool")
	tab.click("button[value=approve]")
	tab.sees("#outcome", "Done")
	r.wantWrites("0", "1")

	tab.visit("/policy?tool=db_execute_sql&resource=sales@eu")
	tab.sees(".warnings", "does not allow calls to "+euDatabase)
	tab.sees("#tester", euDatabase)
	look("policy")
	tab.visit("/policy/rules/" + rule)
	look("rule")
	tab.enter("connector", "EU")
	tab.sees(".terms", euDatabase)
}
