package console_test

import (
	"context"
	"regexp"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/connector"
	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/tool"
)

func TestAToolFormNeverPreselectsAnotherResource(t *testing.T) {
	const nothingChosen = `<option value="" selected>Choose…`
	s := start(t)
	connection := s.admin.connect("red")
	s.admin.get("/tools/note_write").is(200, `<option value="red" selected>`)
	s.admin.connect("blue")
	s.admin.get("/tools/note_write").is(200, nothingChosen)

	call := s.admin.post("/tools/note_read", "arg.resource_key", "blue", "arg.text", "x").leads()
	s.admin.get(call).is(200, `<option value="blue" selected>`).lacks(nothingChosen)
	s.admin.post(connection+"/unbind", "resource", "blue").leads()
	s.admin.get(call).is(200, nothingChosen, `<select name="arg.resource_key" required>`).lacks(`"red" selected`)

	// A form that was open all the while still names the one that has gone.
	stale := s.admin.post("/tools/note_write", "arg.resource_key", "blue", "arg.text", "x").leads()
	s.admin.get(stale).is(200, nothingChosen).lacks(`"red" selected`)
	s.admin.post("/tools/note_write", "arg.resource_key", "", "arg.text", "typed").
		is(422, "Choose the resource", nothingChosen, "typed</textarea>").lacks(`"red" selected`)
	s.admin.get("/approvals").lacks(`value="approve"`)
}

func TestARefusedToolFormKeepsItsUpload(t *testing.T) {
	s := start(t)
	s.admin.connect("red")
	file := s.admin.upload("/tools/note_read", "upload.file_ref", "a.txt", "x", "arg.file_ref", "").
		is(422).find(`name="arg.file_ref" value="([^"]+)"`)
	call := s.admin.post("/tools/note_read", "arg.resource_key", "red", "arg.file_ref", file).leads()
	s.admin.get(call).is(200, "<dd>true</dd>")
}

// keypad is a connector with a tool whose text may be or hold a PIN.
type keypad struct{}

type keypadArgs struct {
	Name  string `json:"name"`
	Text  string `json:"text" jsonschema:"What to type."`
	Times int    `json:"times,omitempty"`
}

const keypadPIN = "marked-pin-4821"

func (keypad) Offer() connector.Offer {
	spec := tool.Spec{ID: "keypad_type", Title: "Type", Description: "Types a text.", Effect: protocol.EffectRead}
	run := func(_ context.Context, _ *tool.Call, in keypadArgs) (map[string]int, error) {
		return map[string]int{"typed": len(in.Name + in.Text)}, nil
	}
	describe := func(_ context.Context, call *tool.Call, in keypadArgs) (protocol.Description, error) {
		text := strings.ReplaceAll(in.Text, keypadPIN, protocol.Hidden)
		hidden, err := call.ArgumentsWith(map[string]any{"text": text})
		return protocol.Description{Summary: "Type a text", Arguments: hidden}, err
	}
	logIn := func(context.Context, *connector.Login) (connector.Grant, error) { return connector.Grant{}, nil }
	return connector.Offer{
		Tools: []tool.Tool{tool.Describable(tool.New(spec, run), describe)},
		Flows: []connector.Flow{{AuthFlow: protocol.AuthFlow{ID: "open", Type: protocol.FlowNone}, Run: logIn}},
	}
}

func startKeypad(t *testing.T) *connectortest.Connector {
	chinese := map[string]string{"Type": "输入", "Types a text.": "输入一段文字。", "What to type.": "要输入的内容。"}
	return connectortest.Start(t, connector.Definition[struct{}]{
		Info: connector.Info{CardID: "device.keypad", Name: "Keypad", Version: "1.0.0",
			Translations: map[string]map[string]string{"zh-CN": chinese}},
		Command: "keypad", ConfigRoot: "keypad_connector",
		New: func(*connector.Runtime, struct{}) (connector.Service, error) { return keypad{}, nil },
	}, "")
}

func startWithKeypad(t *testing.T) *site {
	s := start(t)
	s.AddConnector(startKeypad(t).URL, connectortest.APIKey)
	s.admin.post("/connect/device.keypad", "flow", "open").leads()
	return s
}

// requiredArgument matches a field that a browser does not send empty.
var requiredArgument = regexp.MustCompile(`name="arg\.[^>]* required`)

func TestAToolFormSendsAnEmptyTextAndSpeaksChinese(t *testing.T) {
	s := startWithKeypad(t)
	if field := requiredArgument.FindString(s.admin.get("/tools/keypad_type").is(200).body); field != "" {
		t.Errorf("this field cannot be sent empty: %s", field)
	}
	s.admin.get(s.admin.post("/tools/keypad_type", "arg.name", "", "arg.text", "").leads()).is(200, "<dd>0</dd>")
	s.admin.post("/account/preferences", "language", "zh-CN").leads()
	s.admin.get("/tools/keypad_type").is(200, "输入 · keypad_type", "输入一段文字。", "要输入的内容。")
}

func TestAToolFormAsksAgainForAHiddenSecret(t *testing.T) {
	const path = "/tools/keypad_type"
	s := startWithKeypad(t)
	call := s.admin.post(path, "arg.text", "pin "+keypadPIN).leads()
	s.admin.get(call).is(200, "Enter it again in the place of", "pin "+protocol.Hidden).lacks(keypadPIN)

	call = s.admin.post(path, "arg.text", keypadPIN).leads()
	if strings.Contains(call, keypadPIN) {
		t.Errorf("the address is %s", call)
	}
	const asksAgain = `name="retype" value="arg.text"`
	form := s.admin.get(call).is(200, asksAgain).lacks(keypadPIN, protocol.Hidden+"</textarea>")
	form.find(`(name="arg.text"[^>]* required)`)
	s.admin.post(path, "retype", "arg.text", "arg.text", "").is(422, "was not entered again", asksAgain)
	s.admin.post(path, "retype", "arg.text", "arg.text", keypadPIN, "arg.times", "two").
		is(422, "must be a number", asksAgain).lacks(keypadPIN)
	s.admin.get(s.admin.post(path, "retype", "arg.text", "arg.text", keypadPIN).leads()).is(200, "<dd>15</dd>")
}

func TestARefusedFormAsksAgainForItsSecret(t *testing.T) {
	const asksAgain = `name="retype" value="api_key"`
	s := start(t)
	address := startKeypad(t).URL
	s.admin.post("/connectors", "url", "ftp://x", "api_key", "").is(422).lacks(asksAgain)
	s.admin.post("/connectors", "url", "ftp://x", "api_key", "marked-key").
		is(422, asksAgain).lacks("marked-key").find(`(name="api_key"[^>]* required)`)
	s.admin.post("/connectors", "url", address, "retype", "api_key").is(422, "was not entered again", asksAgain)
	s.admin.post("/connectors", "url", address, "retype", "api_key", "api_key", connectortest.APIKey).leads()
}

func TestAToolFormWithAnUploadThatIsSentTwiceMakesOneCall(t *testing.T) {
	s := start(t)
	s.admin.connect("red")
	send := func(content string) string {
		form := []string{"nonce", "n1", "arg.resource_key", "red", "arg.text", "once"}
		return s.admin.upload("/tools/note_write", "upload.file_ref", "a.txt", content, form...).leads()
	}
	first := send("x")
	if again := send("x"); again != first {
		t.Errorf("a form sent twice made the calls %s and %s", first, again)
	}
	if other := send("y"); other == first {
		t.Error("a form with another file was taken for the first")
	}
}
