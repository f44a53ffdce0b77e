package console_test

import (
	"context"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/connector"
	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/tool"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/session"
	"github.com/xagent-fleet/xagent/testbed/model"
)

// jammed is a connector whose tools fail with the text that they are given, or report it as their status.
type jammed struct{}

func (jammed) Offer() connector.Offer {
	login := func(context.Context, *connector.Login) (connector.Grant, error) { return connector.Grant{}, nil }
	fail := func(_ context.Context, _ *tool.Call, in noteArgs) (struct{}, error) {
		return struct{}{}, tool.Failf("%s", in.Text)
	}
	report := func(_ context.Context, _ *tool.Call, in noteArgs) (map[string]string, error) {
		return map[string]string{"status": in.Text}, nil
	}
	return connector.Offer{
		Flows: []connector.Flow{{AuthFlow: protocol.AuthFlow{ID: "open", Type: protocol.FlowNone}, Run: login}},
		Tools: []tool.Tool{
			tool.New(tool.Spec{ID: "jam", Effect: protocol.EffectRead}, fail),
			tool.New(tool.Spec{ID: "report", Effect: protocol.EffectRead}, report),
		},
	}
}

func startWithJammed(t *testing.T) *site {
	s := start(t)
	s.AddConnector(connectortest.Start(t, connector.Definition[struct{}]{
		Info: connector.Info{CardID: "resource.jammed", Name: "Jammed", Version: "1.0.0",
			Translations: map[string]map[string]string{"zh-CN": {"the paper is jammed": "卡纸了"}}},
		Command: "jammed", ConfigRoot: "jammed_connector",
		New: func(*connector.Runtime, struct{}) (connector.Service, error) { return jammed{}, nil },
	}, "").URL, connectortest.APIKey)
	return s
}

func TestACallThatIsNotKnownToBeDoneIsNotGreen(t *testing.T) {
	s := startWithJammed(t)
	s.admin.post("/connect/resource.jammed", "flow", "open").leads()
	for status, badge := range map[string]string{
		"sent":             `good">Done`,
		"unconfirmed":      `warn">Unconfirmed`,
		"waiting_approval": `warn">Waits for approval there`,
	} {
		s.admin.get(s.admin.post("/tools/report", "arg.text", status).leads()).is(200, badge)
		session := s.admin.post("/sessions", "text", `/tool report {"text":"`+status+`"}`).leads()
		s.admin.await(session, "<dt>status").is(200, badge)
	}
}

func TestAnApprovalAloneIsNotGreen(t *testing.T) {
	s := start(t)
	s.admin.connect("red")
	session := s.admin.post("/sessions", "text", `/tool note_write {"text":"x"}`).leads()
	decision := s.admin.await(session, `value="approve"`).find(decisionForm)
	s.admin.post(decision, "decision", "approve").leads()
	s.admin.await("/audit", `info">Approved`).lacks(`good">Approved`)
}

func TestACanceledCommandKeepsNoSecret(t *testing.T) {
	s := startWithKeypad(t)
	s.admin.connect("red")
	s.addModel(model.Start(t, model.Script(model.Reply{Text: "Thinking", Stall: true})))
	// The first message has no text, so the session takes its title from the first command.
	file, err := s.Files.Save(t.Context(), s.Admin, "a.txt", "", strings.NewReader("a"))
	must(t, err)
	first, err := s.Sessions.Post(t.Context(), s.Admin, session.Posting{FileIDs: []core.FileID{file.ID}})
	must(t, err)
	session := "/sessions/" + string(first.SessionID)
	for _, command := range []string{
		`keypad_type {"name":"door","text":"` + keypadPIN + `"}`,
		`keypad_type {"text":"` + keypadPIN,
		`note_read {"text":"no secret"}`,
	} {
		s.admin.post(session+"/messages", "text", "/tool "+command).leads()
	}
	for _, seq := range []string{"2", "3", "4"} {
		s.admin.post(session+"/cancel", "seq", seq).leads()
	}
	s.admin.get(session).is(200, "/tool keypad_type", "[not kept]", "no secret").lacks(keypadPIN)
}

func TestCallErrorsAreInTheUsersLanguage(t *testing.T) {
	s := startWithJammed(t)
	s.admin.header.Set("Accept-Language", "zh-CN")
	session := s.admin.post("/sessions", "text", `/tool jam {"text":"x"}`).leads()
	s.admin.await(session, "connection_not_authenticated").is(200, "jam 需要连接到 resource.jammed")

	_, err := s.Connections.Connect(t.Context(), s.Admin, "resource.jammed", "open", nil)
	must(t, err)
	s.admin.connect("red")
	s.admin.post("/policy/rules/new", "tool", "note_read", "then", "deny").leads()
	for command, want := range map[string]string{
		`jam {"text":"the paper is jammed"}`:                                       "卡纸了",
		`jam {"text":"a login is needed, in My connections: the paper is jammed"}`: "需要在“我的连接”中登录：卡纸了",
		`jam {"text":"100%s of {{this}}"}`:                                         `"plain">100%s of {{this}}`,
		`jam {"text":7}`:                                                           "参数不符合工具的要求：",

		`nothing`:                             "没有工具 &#34;nothing&#34;",
		`note_read {"text":"x"}`:              "策略禁止此调用",
		`note_write {"resource_key":"green"}`: "尚未登录资源 &#34;green&#34;；已绑定的资源有：red",
	} {
		s.admin.await(s.admin.post("/sessions", "text", "/tool "+command).leads(), `class="failure`).is(200, want)
	}

	s.admin.post(session+"/messages", "text", `/tool note_write {"text":"x"}`).leads()
	s.admin.post(s.admin.await(session, `value="approve"`).find(decisionForm), "decision", "reject").leads()
	s.admin.await(session, "approval_rejected").is(200, "此调用已被人工拒绝")
	s.admin.get(s.admin.post("/tools/jam", "arg.text", "the paper is jammed").leads()).is(200, "卡纸了")
	s.admin.get(s.admin.post("/sessions", "text", "/status").leads()).is(200, "Jammed (在线, 已连接)")
}

func TestStatusDoesNotCallADisabledConnectorConnected(t *testing.T) {
	s := start(t)
	s.admin.connect("red")
	s.admin.post("/connectors/resource.notes/disable", "disabled", "true").leads()
	s.admin.get(s.admin.post("/sessions", "text", "/status").leads()).is(200, "(offline, offline)")
}

func TestAgentsConversationsStayApart(t *testing.T) {
	s := start(t)
	long := strings.Repeat("c", 600)
	conversations := []string{"a\xe9", "a\xe8", "a\x00", long + "1", long + "2"}
	for _, conversation := range append(conversations, conversations...) {
		_, err := s.Sessions.Ask(t.Context(), s.Admin, conversation, "hello", nil)
		must(t, err)
	}
	sessions, err := s.Sessions.List(t.Context(), s.Admin, core.Paging{})
	must(t, err)
	if len(sessions.Items) != len(conversations) {
		t.Fatalf("%d conversations have %d sessions", len(conversations), len(sessions.Items))
	}
}

func TestAnAbandonedQuestionNeverReachesTheModel(t *testing.T) {
	s := start(t)
	fake := model.Start(t, model.Script(model.Reply{Text: "Thinking", Stall: true}, model.Say("Done.")))
	s.addModel(fake)
	ask := func(text string) (abandon func()) {
		ctx, cancel := context.WithCancel(t.Context())
		ended := make(chan struct{})
		go func() {
			defer close(ended)
			_, _ = s.Sessions.Ask(ctx, s.Admin, "c", text, nil)
		}()
		return func() {
			cancel()
			<-ended
		}
	}
	abandonFirst := ask("first")
	session := s.admin.await("/sessions", `id="to-`).find(`href="(/sessions/ses[^"]+)`)
	connectortest.Eventually(t, "the model to be asked", func() bool { return len(fake.Requests()) == 1 })
	abandonSecond := ask("drop everything")
	s.admin.await(session, "drop everything")
	abandonSecond()
	abandonFirst()

	_, err := s.Sessions.Ask(t.Context(), s.Admin, "c", "third", nil)
	must(t, err)
	if body := string(fake.Requests()[1].Body); strings.Contains(body, "drop everything") {
		t.Fatalf("the model has read a question that its asker gave up: %s", body)
	}
}
