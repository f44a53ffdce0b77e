package tests

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/xagent-fleet/xagent/testbed/model"
	"github.com/xagent-fleet/xagent/tests/harness"
)

// shopkeeper reads and changes the sample database, and reasons before each step.
func shopkeeper(r model.Request) model.Reply {
	var reply model.Reply
	switch {
	case len(r.Results()) > 0:
		reply = model.Say("Result: " + r.Results()[0].Text)
	case strings.Contains(r.LastUser(), "Restock"):
		reply = model.Use("db_execute_sql", harness.Object{"sql": "UPDATE products SET stock = stock + 5 WHERE id = 1"})
		reply.Calls[0].ID = "call_restock"
		reply.Calls = append(reply.Calls, reply.Calls[0]) // some servers stream a call twice
	default:
		reply = model.Use("db_query", harness.Object{"sql": "SELECT count(*) FROM customers"})
	}
	reply.Reasoning = "Let me see."
	return reply
}

func TestTheSampleIsReadAndChangedThroughEveryModelAPI(t *testing.T) {
	t.Parallel()
	for _, format := range []string{model.Responses, model.OpenAI, model.Anthropic} {
		t.Run(format, func(t *testing.T) {
			t.Parallel()
			options := []model.Option{model.RequireReasoning()}
			if format == model.Responses {
				options = append(options, model.RefuseChatTools())
			}
			fake := model.Start(t, shopkeeper, options...)
			env := fake.Env()
			if format == model.Anthropic {
				env = []string{
					"XAGENT_MODEL=claude-fake",
					"ANTHROPIC_API_KEY=" + model.Key,
					"ANTHROPIC_BASE_URL=" + fake.URL(format),
				}
			}
			s := harness.StartServer(t, harness.ServerOptions{Up: []string{"database"}, Env: env})
			number := func(sql string) int {
				var result struct{ Rows [][]int }
				harness.Must(t, json.Unmarshal(s.Admin.Call("db_query", harness.Object{"sql": sql}).Result, &result))
				return result.Rows[0][0]
			}
			const stock = "SELECT stock FROM products WHERE id = 1"
			before := number(stock)

			session := s.Admin.NewSession()
			if answer := s.Admin.Ask(session, "How many customers?"); !strings.Contains(answer.Text, `"rows":[[8]]`) {
				t.Fatalf("the answer was %q", answer.Text)
			}
			s.Admin.Post(session, "Restock the first product.")
			approval := s.Admin.AwaitState(session, "waiting_approval").ApprovalID
			if number(stock) != before {
				t.Fatal("the UPDATE ran before its approval")
			}
			s.Admin.Decide(approval, "approve")
			answer := s.Admin.AwaitState(session, "idle")
			if !strings.Contains(answer.Text, `"rows_affected":1`) || number(stock) != before+5 {
				t.Fatalf("the stock went from %d to %d, and the answer was %q", before, number(stock), answer.Text)
			}

			requests := fake.Requests()
			final := requests[len(requests)-1]
			if final.Format != format || final.Messages[len(final.Messages)-2].Reasoning != "Let me see." {
				t.Errorf("the last request was in the format %s, or lacked its reasoning:\n%s",
					final.Format, final.Body)
			}
			usage := harness.List[struct {
				InputTokens int `json:"input_tokens"`
			}](s.Admin, "/usage")
			if len(usage) != 1 || usage[0].InputTokens == 0 {
				t.Errorf("the usage is %+v", usage)
			}
		})
	}
}

func TestModelSettingsOverREST(t *testing.T) {
	t.Parallel()
	fake := model.Start(t, model.Script(model.Say("Hello.")))
	admin := harness.StartServer(t, harness.ServerOptions{Model: fake}).Admin
	path := "/models/" + harness.List[struct{ ID string }](admin, "/models")[0].ID
	bare := strings.TrimPrefix(fake.OpenAIURL(), "http://")
	for _, url := range []string{
		bare,
		fake.OpenAIURL() + "?api-version=1",
		" " + bare + "/chat/completions?a=1&b=2#top",
	} {
		apiWant(admin, "PATCH", path, harness.Object{"base_url": url, "api_key": model.Key}, 200)
		apiWant(admin, "POST", path+"/test", nil, 200, `"ok":true`)
	}
	apiWant(admin, "PATCH", path, harness.Object{"vision": true}, 200, `"has_api_key":true`)
	apiWant(admin, "PATCH", path, harness.Object{"api_key": ""}, 200, `"has_api_key":false`)
}

func TestAChatLearnsOfALongWaitForTheModel(t *testing.T) {
	t.Parallel()
	r := chatStart(t, harness.ServerOptions{})
	_, _, chat := r.telegram()
	r.on("busy", model.Script(model.Reply{Error: model.RateLimited(time.Minute)}))
	chat.Say("are you busy?")
	chatAwait(t, chat, "The model is taking long")
	chat.Say("/stop")
	chatAwait(t, chat, "Stopped.")
}
