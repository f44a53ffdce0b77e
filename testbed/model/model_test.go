package model_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/testbed/model"
)

func TestRefusesWhatTheServicesRefuse(t *testing.T) {
	const (
		user = `{"role":"user","content":[{"type":"text","text":"hi"}]}`
		tool = `{"type":"function","function":{"name":"t","parameters":{"type":"object","properties":{}}}}`
		call = `{"role":"assistant","reasoning_content":"","tool_calls":[{"id":"abcdefghi",` +
			`"type":"function","function":{"name":"t","arguments":"{}"}}]}`
		result = `{"role":"tool","tool_call_id":"abcdefghi","content":"rows"}`

		use    = `{"role":"assistant","content":[{"type":"tool_use","id":"abcdefghi","name":"t","input":{}}]}`
		answer = `{"role":"user","content":[{"type":"tool_result","tool_use_id":"abcdefghi"}]}`

		function = `{"type":"function","name":"t","strict":false,"parameters":{"type":"object","properties":{}}}`
		question = `{"role":"user","content":[{"type":"input_text","text":"hi"}]}`
		item     = `{"type":"function_call","call_id":"abcdefghi","name":"t","arguments":"{}"}`
		output   = `{"type":"function_call_output","call_id":"abcdefghi","output":"rows"}`
	)
	good := map[string]string{
		"/v1/chat/completions": `{"model":"m","stream":true,"tools":[` +
			tool + `],"messages":[` + user + "," + call + "," + result + `]}`,
		"/v1/messages": `{"model":"m","stream":true,"max_tokens":9,"messages":[` +
			user + "," + use + "," + answer + "," + user + `]}`,
		"/v1/responses": `{"model":"m","stream":true,"store":false,"tools":[` + function + `],"input":[` +
			question + "," + item + "," + output + `]}`,
	}
	fake := model.Start(t, model.Script(model.Say("fine")),
		model.AllowRefusals(), model.RequireReasoning(), model.ShortCallIDs())
	for _, c := range []struct{ path, old, new, want string }{
		{"/v1/chat/completions", "", "", "fine"},
		{"/v1/chat/completions", `"name":"t"`, `"name":"a.b"`, "does not match"},
		{"/v1/chat/completions", "," + result, "", "without results"},
		{"/v1/chat/completions", result, user + "," + result, "without results"},
		{"/v1/chat/completions", call + ",", "", "answers no call"},
		{"/v1/chat/completions", result, result + "," + call + "," + result, "unique"},
		{"/v1/chat/completions", `"{}"`, `"{"`, "not a JSON object"},
		{"/v1/chat/completions", `"reasoning_content":"",`, "", "must be passed back"},
		{"/v1/chat/completions", "abcdefghi", "call_0", "invalid call id"},
		{"/v1/chat/completions", `"m"`, `"` + model.Unknown + `"`, "model_not_found"},
		{"/v1/messages", "", "", "fine"},
		{"/v1/messages", `"max_tokens":9,`, "", "max_tokens"},
		{"/v1/messages", `"hi"`, `" "`, "non-whitespace"},
		{"/v1/messages", answer, user + "," + answer, "together"},
		{"/v1/messages", answer + ",", "", "without results"},
		{"/v1/messages", answer + "," + user, answer, "thinking block"},
		{"/v1/messages", `{"type":"tool_use"`,
			`{"type":"thinking","thinking":"x","signature":"y"},{"type":"tool_use"`, "signature"},
		{"/v1/responses", "", "", "fine"},
		{"/v1/responses", `"store":false,`, "", "would keep the conversation"},
		{"/v1/responses", `"strict":false,`, "", "becomes required"},
		{"/v1/responses", `"store"`, `"max_tokens":99,"store"`, "unknown field"},
		{"/v1/responses", `"store"`, `"max_output_tokens":15,"store"`, "below minimum"},
		{"/v1/responses", function, tool, "unknown field"},
		{"/v1/responses", "input_text", "text", "invalid value"},
		{"/v1/responses", `"user"`, `"assistant"`, "invalid value"},
		{"/v1/responses", "," + output, "", "without results"},
		{"/v1/responses", item + ",", "", "answers no call"},
		{"/v1/responses", `"function_call",`, `"function_call","id":"fc_1",`, "without its required reasoning"},
		{"/v1/responses", item, `{"type":"reasoning","id":"rs_1","summary":[]},` + item, "not persisted"},
		{"/v1/responses", item,
			`{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"incomplete"},` + item,
			"invalid_encrypted_content"},
	} {
		req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, fake.AnthropicURL()+c.path,
			strings.NewReader(strings.ReplaceAll(good[c.path], c.old, c.new)))
		req.Header = http.Header{
			"Authorization":     {"Bearer " + model.Key},
			"X-Api-Key":         {model.Key},
			"Anthropic-Version": {"2023-06-01"},
		}
		res, err := http.DefaultClient.Do(req)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(res.Body)
		res.Body.Close()
		if !strings.Contains(string(body), c.want) || (res.StatusCode == http.StatusOK) != (c.want == "fine") {
			t.Errorf("want %q: got %d %s", c.want, res.StatusCode, body)
		}
	}
	seen := fake.Requests()
	if len(seen) != 3 || seen[0].LastUser() != "hi" ||
		seen[0].Results()[0] != (model.Result{ID: "abcdefghi", Name: "t", Text: "rows"}) ||
		len(seen[1].Results()) != 0 {
		t.Errorf("seen: %+v", seen)
	}
}
