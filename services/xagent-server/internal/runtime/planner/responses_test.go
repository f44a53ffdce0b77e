package planner

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	pb "github.com/xagent-fleet/xagent/proto/xagent/v1"
	"github.com/xagent-fleet/xagent/testbed/model"
)

func TestARefusalOfToolsLeadsToTheResponsesAPI(t *testing.T) {
	reply := model.Reply{
		Reasoning: "hm",
		Text:      "Looking.",
		Calls:     []model.Call{{Name: "db_list", Arguments: `{"n":7}`}},
	}
	fake := model.Start(t, model.Script(reply), model.RefuseChatTools())
	for _, url := range []string{fake.OpenAIURL(), fake.AnthropicURL(), fake.OpenAIURL() + "/chat/completions?a=1"} {
		s, req, refused := New(), request(model.OpenAI, url), len(fake.Refusals())
		req.Model.MaxOutputTokens = 1
		for range 2 {
			o := try(t, s, req)
			if o.step == nil {
				t.Fatal(o.failure)
			}
			equal(t, "calls", runnable(o.step), `db_list{"n":7}`)
			equal(t, "the state holds arguments", bytes.Contains(o.step.ProviderState, []byte(`:7}`)), false)
			req.History = append(req.History, stored(o.step)...)
		}
		equal(t, "reasoning", last(fake).Messages[1].Reasoning, "hm")
		equal(t, "phase", last(fake).Messages[1].Phase, "commentary")

		res, err := s.Summarize(t.Context(), &pb.SummarizeRequest{Model: req.Model, History: req.History})
		equal(t, "error", err, nil)
		equal(t, "summary", res.GetSummary(), "Looking.")
		equal(t, "its format", last(fake).Format, model.Responses)
		equal(t, "refusals", len(fake.Refusals())-refused, 1)
	}
}

func TestReasoningMayBeSilentForLong(t *testing.T) {
	s := New()
	s.idle = 500 * time.Millisecond
	reply := model.Reply{Reasoning: "hm", Text: "done", WhileReasoning: func() { time.Sleep(2 * s.idle) }}
	fake := model.Start(t, model.Script(reply))
	o := try(t, s, request(model.Responses, fake.URL(model.Responses)))
	equal(t, "the answer began", strings.Join(o.deltas, ""), "done")
}

func TestResponsesThroughRelays(t *testing.T) {
	const (
		call      = `{"type":"function_call","call_id":"c","name":"db_query","arguments":"{\"n\":1}"}`
		begun     = `{"type":"function_call","call_id":"c","name":"db_query","arguments":""}`
		message   = `{"type":"message","content":[{"type":"output_text","text":"Hi."}]}`
		completed = `{"type":"response.completed","response":{"output":[]}}`
		whole     = `{"type":"response.completed","response":{"output":[` + message + "," + call + `]}}`
		added     = `{"type":"response.output_item.added","item":`
		done      = `{"type":"response.output_item.done","item":`
		delta     = `{"type":"response.output_text.delta","delta":"Hi."}`
		arguments = `{"type":"response.function_call_arguments.delta","delta":"{\"n\":1}"}`
	)
	for _, c := range []struct{ name, stream, text, calls string }{
		{"only the last event", events(whole), "Hi.", `db_query{"n":1}`},
		{"only whole items", events(done+message+"}", done+call+"}", whole), "Hi.", `db_query{"n":1}`},
		{"only deltas", events(delta, added+begun+"}", arguments, completed), "Hi.", `db_query{"n":1}`},
		{"two messages", events(added+message+"}", delta, done+message+"}", done+message+"}", completed),
			"Hi.\n\nHi.", ""},
		{"a message that is done after a call", events(added+message+"}", delta, added+begun+"}", arguments,
			done+call+"}", done+message+"}", whole), "Hi.", `db_query{"n":1}`},
		{"a call that is done without its arguments", events(added+begun+"}", arguments, done+begun+"}", completed),
			"", `db_query{"n":1}`},
		{"a refusal", events(`{"type":"response.refusal.delta","delta":"No."}`, completed), "No.", ""},
		{"a call that only began", events(added+begun+"}", completed), "", ""},
		{"a cut under the wrong event", events(done+call+"}",
			`{"type":"response.completed","response":{"status":"incomplete"}}`), "", ""},
	} {
		step := plan(t, request(model.Responses, canned(t, 200, c.stream)+"/responses"))
		equal(t, c.name, step.Text, c.text)
		equal(t, c.name, runnable(step), c.calls)
	}
	failed := events(delta, `{"type":"error","code":"rate_limit_exceeded","message":"Slow down."}`)
	checkFailure(t, try(t, New(), request(model.Responses, canned(t, 200, failed)+"/responses")).failure,
		"rate limit", true)
}

// refusal is the status and the message with which a server turns a request away.
type refusal struct {
	status  int
	message string
}

// serveOnly answers at one path, in the API that the path names. Other paths get their refusal, or a 404.
func serveOnly(t *testing.T, path string, refusals map[string]refusal) string {
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		refused, listed := refusals[r.URL.Path]
		switch {
		case listed:
			w.WriteHeader(refused.status)
			fmt.Fprintf(w, `{"error":{"message":%q}}`, refused.message)
		case r.URL.Path != path:
			http.NotFound(w, r)
		case strings.HasSuffix(path, "/responses"):
			_, _ = io.WriteString(w, events(`{"type":"response.output_text.delta","delta":"Hi."}`,
				`{"type":"response.completed"}`))
		default:
			_, _ = io.WriteString(w, events(`{"choices":[{"delta":{"content":"Hi."},"finish_reason":"stop"}]}`))
		}
	}))
	t.Cleanup(s.Close)
	return s.URL
}

const chatPath, responsesPath = "/v1/chat/completions", "/v1/responses"

func TestAServerOfOneAPIIsFound(t *testing.T) {
	for _, c := range []struct{ base, path string }{
		{"/v1", responsesPath},
		{"", responsesPath},
		{"", "/responses"},
		{"/relay/v1/chat/completions", "/relay/v1/responses"},
		{"/v1/responses", chatPath},
		{"/responses", chatPath},
	} {
		o := try(t, New(), request(model.OpenAI, serveOnly(t, c.path, nil)+c.base))
		equal(t, fmt.Sprint(c), o.step.GetText(), "Hi.")
	}
	for _, r := range []refusal{
		{405, "Method not allowed"},
		{501, "Not implemented"},
		{400, "Use /responses."},
		{400, "model gpt-6 is not accessible via the /chat/completions endpoint"},
		{400, "The chatCompletion operation does not work with the specified model."},
	} {
		url := serveOnly(t, responsesPath, map[string]refusal{chatPath: r})
		equal(t, r.message, try(t, New(), request(model.OpenAI, url+"/v1")).step.GetText(), "Hi.")
	}
}

func TestAKeyWithoutTheResponsesAPIGoesOnWithChat(t *testing.T) {
	url := serveOnly(t, chatPath, map[string]refusal{responsesPath: {401, "Missing scopes: api.responses.write."}})
	equal(t, "text", try(t, New(), request(model.OpenAI, url+responsesPath)).step.GetText(), "Hi.")
}

func TestADeadEndInTheOtherAPIDoesNotHideTheCause(t *testing.T) {
	useResponses := refusal{400, "To use function tools, use /v1/responses."}
	for _, c := range []struct {
		base, want string
		refusals   map[string]refusal
	}{
		{"", "no model API", nil},
		{"/v1", "no model API", nil},
		{"", "only through the Responses API", map[string]refusal{chatPath: useResponses}},
		{"/v1", "bad schema", map[string]refusal{chatPath: {400, "/chat/completions: bad schema"}}},
		{responsesPath, "bad schema",
			map[string]refusal{chatPath: useResponses, responsesPath: {400, "The Responses API got a bad schema."}}},
	} {
		url := serveOnly(t, "", c.refusals)
		checkFailure(t, try(t, New(), request(model.OpenAI, url+c.base)).failure, c.want, false)
	}
}

func TestARelaysOutageThatNamesItsUpstreamIsTriedAgain(t *testing.T) {
	url := serveOnly(t, "", map[string]refusal{chatPath: {502, "POST /v1/responses: connection reset"}})
	checkFailure(t, try(t, New(), request(model.OpenAI, url+"/v1")).failure, "overloaded", true)
}
