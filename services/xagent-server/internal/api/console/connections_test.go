package console_test

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/connector"
	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/tool"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/server"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/server/servertest"
)

// hosts is a connector whose logins a test can break, and which tells what the server asks of it.
type hosts struct {
	rt *connector.Runtime
	// status is what Status says, and found is what the next Check makes of it.
	status, found atomic.Pointer[connector.Status]
	suspended     atomic.Int32
	running       atomic.Int32
}

const (
	hostsID     = "resource.hosts"
	changedKey  = "the host's key has changed; an admin must trust the new one"
	noPlatform  = "the platform does not answer"
	greenBadge  = `class="badge good">Connected`
	greenOnline = `class="badge good">Online`
)

func (h *hosts) Offer() connector.Offer {
	form := protocol.AuthFlow{ID: "form", Type: protocol.FlowForm,
		Resources: []protocol.Resource{{Key: "web", Label: "Web"}},
		Fields: []protocol.Field{
			{Name: "name", Label: "Your name", InputType: protocol.InputText, Required: true},
			{Name: "password", Label: "Password", InputType: protocol.InputPassword, Secret: true}}}
	qr := protocol.AuthFlow{ID: "qr", Type: protocol.FlowQR,
		Resources: []protocol.Resource{{Key: "mail", Label: "Mail"}},
		Steps:     []string{"Scan this code"}}
	grant := func(context.Context, *connector.Login) (connector.Grant, error) { return connector.Grant{}, nil }
	showNoCode := func(ctx context.Context, l *connector.Login) (connector.Grant, error) {
		l.Show(connector.Prompt{Message: noPlatform})
		<-ctx.Done()
		return connector.Grant{}, ctx.Err()
	}
	loop := func(ctx context.Context, _ *tool.Call, _ struct{}) (struct{}, error) {
		h.running.Add(1)
		defer h.running.Add(-1)
		<-ctx.Done()
		return struct{}{}, ctx.Err()
	}
	return connector.Offer{
		Flows: []connector.Flow{{AuthFlow: form, Run: grant}, {AuthFlow: qr, Run: showNoCode}},
		Tools: []tool.Tool{
			tool.New(tool.Spec{ID: "host_watch", Effect: protocol.EffectRead}, loop),
			tool.New(tool.Spec{ID: "host_run", Effect: protocol.EffectExec}, loop)},
	}
}

func (h *hosts) Status(tool.Binding) connector.Status { return *h.status.Load() }
func (h *hosts) Check(context.Context, tool.Binding)  { h.status.Store(h.found.Load()) }
func (h *hosts) Suspend(tool.Binding)                 { h.suspended.Add(1) }

// fleetSite is a server whose admin is logged in to hosts, through a gate that a test can shut.
type fleetSite struct {
	*servertest.Server
	*hosts
	t          *testing.T
	admin      *browser
	gateURL    string
	connection string

	mu     sync.Mutex
	status int // answered in place of the connector, unless zero
	open   context.Context
	cut    context.CancelFunc
}

func startHosts(t *testing.T) *fleetSite {
	t.Helper()
	t.Parallel()
	s := &fleetSite{t: t, hosts: &hosts{}}
	s.hosts.status.Store(&connector.Status{})
	s.found.Store(&connector.Status{})
	backend := connectortest.Start(t, connector.Definition[struct{}]{
		Info: connector.Info{CardID: hostsID, Name: "Hosts", Version: "1.0.0", Multiple: true,
			Translations: map[string]map[string]string{"zh-CN": {changedKey: "主机密钥已更改", "Your name": "你的名字"}}},
		Command: "hosts", ConfigRoot: "hosts",
		New: func(rt *connector.Runtime, _ struct{}) (connector.Service, error) {
			s.rt = rt
			return s.hosts, nil
		},
	}, "")
	s.startGate(backend.URL)
	s.Server = servertest.Start(t, func(c *server.Config) { c.ProbeSeconds = 3600 })
	s.AddConnector(s.gateURL, connectortest.APIKey)
	s.admin = &browser{t: t, url: s.URL, token: s.AdminToken, header: http.Header{}}
	s.connection = s.logIn(s.admin)
	return s
}

func (s *fleetSite) startGate(backend string) {
	target, err := url.Parse(backend)
	must(s.t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	s.open, s.cut = context.WithCancel(s.t.Context())
	gate := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		status, open := s.status, s.open
		s.mu.Unlock()
		if status != 0 {
			w.WriteHeader(status)
			return
		}
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		defer context.AfterFunc(open, cancel)()
		proxy.ServeHTTP(w, r.WithContext(ctx))
	}))
	s.t.Cleanup(gate.Close)
	s.gateURL = gate.URL
}

// answerWith ends the links, and has every request answered with a status. Zero lets them through again.
func (s *fleetSite) answerWith(status int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cut()
	s.status = status
	s.open, s.cut = context.WithCancel(s.t.Context())
}

func (s *fleetSite) shutGate() {
	s.answerWith(http.StatusBadGateway)
	connectortest.Eventually(s.t, "the link to end", func() bool {
		return strings.Contains(s.rest(s.AdminToken, "GET", "/connectors/"+hostsID, "").body, `"linked":false`)
	})
}

func (s *fleetSite) logIn(b *browser) string {
	return b.post("/connect/"+hostsID, "flow", "form", "input.resource_key", "web", "input.name", "ann").leads()
}

func (s *fleetSite) rest(token, method, path, body string) response {
	b := &browser{t: s.t, url: s.URL, header: http.Header{"Authorization": {"Bearer " + token}}}
	resp := b.open(s.t.Context(), method, "/api/v1"+path, "application/json", strings.NewReader(body))
	defer resp.Body.Close()
	var answer json.RawMessage
	_ = json.NewDecoder(resp.Body).Decode(&answer) // a 204 has none
	return response{s.t, resp.StatusCode, resp.Header, string(answer)}
}

func (s *fleetSite) storedLogins() int {
	bindings, err := s.rt.Bindings("")
	must(s.t, err)
	return len(bindings)
}

func (s *fleetSite) chinese() *browser {
	s.admin.post("/account/preferences", "language", "zh-CN").leads()
	return s.admin
}

func TestARefusedKeyShowsWhereverHealthDoes(t *testing.T) {
	s := startHosts(t)
	s.answerWith(http.StatusUnauthorized)
	s.admin.await("/connectors", "Key refused").lacks(greenOnline)
	s.admin.get("/connectors/"+hostsID).is(200, "Key refused", "Enter the right key").lacks(greenOnline)
	s.admin.get("/connections").is(200, "Key refused", "must enter the right key").lacks(greenBadge)
	s.admin.get(s.connection).is(200, "Key refused", "must enter the right key").lacks(greenBadge, "You are logged in")
	s.admin.get("/connect/"+hostsID).is(200, "must enter the right key")
	s.rest(s.AdminToken, "GET", "/connectors", "").is(200, `"health":"offline"`, `"wrong_key":true`)
	s.rest(s.AdminToken, "GET", "/catalog", "").is(200, `"health":"offline"`, `"wrong_key":true`)
	s.rest(s.AdminToken, "GET", "/connections", "").is(200, "API key").lacks(`"connected"`, `"available"`)
	s.rest(s.AdminToken, "GET", "/tools", "").is(200).lacks("host_run")
	s.chinese().get("/connections").is(200, "密钥被拒").lacks("API key")
	s.admin.get("/connectors/"+hostsID).lacks("refused the API key", "no link")

	s.answerWith(0)
	s.admin.await("/connections", `class="badge good">已连接`)
}

func TestAConnectorThatTakesNoLinkIsNotGreen(t *testing.T) {
	s := startHosts(t)
	s.shutGate()
	s.admin.await(s.connection, "It does not answer.").lacks(greenBadge)
	s.admin.get("/connectors").lacks(greenOnline)
}

func TestAFaultShowsItsCauseAndCanBeCheckedNow(t *testing.T) {
	s := startHosts(t)
	for _, status := range []protocol.Status{protocol.StatusError, protocol.StatusOffline, protocol.StatusDegraded} {
		s.hosts.status.Store(&connector.Status{State: status, Reason: changedKey})
		s.admin.get(s.connection).is(200, "an admin must trust the new one", "Check now").
			lacks("Log in", "log in again", greenBadge)
		if green := strings.Count(s.admin.get(s.connection).body, "check-row good"); green != 1 {
			t.Errorf("%d checks are green beside the status %s, and not only the connector's", green, status)
		}
	}
	s.admin.post(s.connection + "/check").leads()
	s.admin.get(s.connection).is(200, greenBadge)

	s.found.Store(&connector.Status{State: protocol.StatusExpired, Reason: "login needed: " + changedKey})
	s.rest(s.AdminToken, "POST", s.connection+"/check?resource_key=mail", "").is(404)
	s.rest(s.AdminToken, "POST", s.connection+"/check", "").is(200, `"checked":true`, `"status":"expired"`)
	s.rest(s.AdminToken, "GET", "/audit?action=connection.check", "").is(200, "expired", "connected")
	s.admin.get("/connections").is(200, `href="/connect/`+hostsID+`?resource=web"`)
	s.chinese().get(s.connection).is(200, "主机密钥已更改").lacks("has changed")

	_, stranger := s.AddUser("bo", "user")
	s.rest(stranger, "POST", s.connection+"/check", "").is(404)
}

func TestAQRPageWithoutACodeSaysWhy(t *testing.T) {
	s := startHosts(t)
	s.admin.post("/connect/"+hostsID, "flow", "qr", "input.resource_key", "mail").
		is(200, noPlatform).lacks("Scan ", "data-keep")
	s.shutGate()
	s.admin.get(s.connection+"/login").is(200, "The login cannot go on", "does not answer").lacks("Scan ")
}

func TestOnlyTheWantedResourceIsPreselected(t *testing.T) {
	s := startHosts(t)
	s.admin.get("/connect/" + hostsID).lacks(" checked")
	s.admin.get("/connect/" + hostsID + "?resource=gone").lacks(" checked")
	s.admin.get("/connect/"+hostsID+"?resource=web").is(200, `value="web" required checked`, "flow=qr&amp;resource=web")
}

func TestARefusedFormAsksForItsSecretAgain(t *testing.T) {
	s := startHosts(t)
	const askedAgain = `name="retype" value="([^"]+)"`
	path := "/connectors/" + hostsID
	field := s.admin.post(path, "url", "ftp://wrong", "api_key", "a-new-key").
		is(422).
		lacks("a-new-key").
		find(askedAgain)
	s.admin.post(path, "url", s.gateURL, "api_key", "", "retype", field).is(422, "not entered again")
	s.admin.post("/connectors", "url", "ftp://wrong", "api_key", "a-new-key").is(422).find(askedAgain)

	path = "/connect/" + hostsID
	field = s.admin.post(path, "flow", "form", "input.resource_key", "web", "input.password", "pw").
		is(422).find(askedAgain)
	s.admin.post(path, "flow", "form", "input.resource_key", "web", "input.name", "ann", "retype", field).
		is(422, "not entered again")
}

func TestTheServersAndTheKitsReasonsAreChinese(t *testing.T) {
	s := startHosts(t)
	b := s.chinese()
	b.post("/connectors", "url", "ftp://wrong").is(422, "地址须以")
	b.post("/connectors", "url", s.gateURL, "api_key", "wrong").is(422, "连接器拒绝了该 API 密钥")
	b.post("/connect/"+hostsID, "flow", "form", "input.resource_key", "web").is(422, "必须填写你的名字（name）")
	s.hosts.status.Store(&connector.Status{State: protocol.StatusOffline, Reason: "no such column: Your: timed out"})
	b.get(s.connection).is(200, "no such column: Your: 已超时")
	s.shutGate()
	b.post("/connectors", "url", s.gateURL).is(422, "该地址上没有找到名片：连接器返回了 HTTP 502")
}

func TestRemovingADisabledConnectorErasesItsLogins(t *testing.T) {
	s := startHosts(t)
	s.rest(s.AdminToken, "PATCH", "/connectors/"+hostsID, `{"disabled":true}`).is(200)
	s.rest(s.AdminToken, "DELETE", "/connectors/"+hostsID, "").is(204)
	if left := s.storedLogins(); left != 0 {
		t.Fatalf("%d logins stay in the connector", left)
	}
}

func TestRemovingAnOfflineConnectorSaysThatLoginsStay(t *testing.T) {
	s := startHosts(t)
	s.shutGate()
	s.admin.await("/connectors/"+hostsID, "the logins would stay in it")
	s.admin.get(s.admin.post("/connectors/"+hostsID+"/remove").leads()).is(200, "The logins of 1 user are not erased.")

	s.answerWith(0)
	s.AddConnector(s.gateURL, connectortest.APIKey)
	s.logIn(s.admin)
	s.shutGate()
	s.rest(s.AdminToken, "DELETE", "/connectors/"+hostsID, "").is(200, `"logins_not_erased":1`)
	s.rest(s.AdminToken, "GET", "/audit?action=connector.remove", "").is(200, "logins not erased: 1")
}

func TestRemovingAConnectorWithdrawsItsApprovals(t *testing.T) {
	s := startHosts(t)
	waiting := s.rest(s.AdminToken, "POST", "/tools/host_run/call", `{"arguments":{}}`)
	call := waiting.find(`"id":"([^"]+)"`)
	s.rest(s.AdminToken, "GET", "/approvals", "").is(200, "host_run")
	s.rest(s.AdminToken, "DELETE", "/connectors/"+hostsID, "").is(204)
	s.rest(s.AdminToken, "GET", "/approvals", "").is(200).lacks("host_run")
	s.rest(s.AdminToken, "GET", "/calls/"+call, "").is(200, "canceled").lacks("waiting_approval")
}

func TestRemovingAConnectorEndsACallThatWaitsForIt(t *testing.T) {
	s := startHosts(t)
	waiting := s.rest(s.AdminToken, "POST", "/tools/host_run/call", `{"arguments":{}}`)
	s.shutGate()
	s.admin.post("/approvals/"+waiting.find(`"approval_id":"([^"]+)"`)+"/decision", "decision", "approve").leads()
	path := "/calls/" + waiting.find(`"id":"([^"]+)"`)
	s.rest(s.AdminToken, "GET", path, "").is(200, `"status":"running"`)
	s.rest(s.AdminToken, "DELETE", "/connectors/"+hostsID, "").is(200)
	connectortest.Eventually(t, "the call to end", func() bool {
		return !strings.Contains(s.rest(s.AdminToken, "GET", path, "").body, `"status":"running"`)
	})
	s.rest(s.AdminToken, "GET", path, "").is(200, `"error"`).lacks("outcome_unknown")
}

func TestDisablingAUserEndsTheirWork(t *testing.T) {
	s := startHosts(t)
	_, err := s.Rules.Add(t.Context(), s.Admin, core.Rule{Action: core.Allow}, false)
	must(t, err)
	user, token := s.AddUser("bo", "user")
	s.logIn(&browser{t: t, url: s.URL, token: token, header: http.Header{}})
	var calls sync.WaitGroup
	for _, toolID := range []string{"host_watch", "host_run"} {
		calls.Go(func() { s.rest(token, "POST", "/tools/"+toolID+"/call", `{"arguments":{}}`) })
	}
	connectortest.Eventually(t, "both calls to run", func() bool { return s.running.Load() == 2 })

	s.rest(s.AdminToken, "PATCH", "/users/"+string(user.ID), `{"disabled":true}`).is(200)
	connectortest.Eventually(t, "the work to end", func() bool {
		return s.running.Load() == 0 && s.suspended.Load() > 0
	})
	calls.Wait()
	if left := s.storedLogins(); left != 2 {
		t.Fatalf("the connector has %d logins, want both", left)
	}
}

func TestADisabledUsersWorkEndsWhenTheConnectorCanBeTold(t *testing.T) {
	for _, connectorDisabled := range []string{"false", "true"} {
		t.Run("connector disabled "+connectorDisabled, func(t *testing.T) {
			s := startHosts(t)
			user, token := s.AddUser("bo", "user")
			s.logIn(&browser{t: t, url: s.URL, token: token, header: http.Header{}})
			s.rest(s.AdminToken, "PATCH", "/connectors/"+hostsID, `{"disabled":`+connectorDisabled+`}`).is(200)
			s.shutGate()
			s.rest(s.AdminToken, "PATCH", "/users/"+string(user.ID), `{"disabled":true}`).is(200)
			s.Stop()
			s.answerWith(0)
			s.Restart()
			connectortest.Eventually(t, "the suspension", func() bool { return s.suspended.Load() > 0 })
		})
	}
}
