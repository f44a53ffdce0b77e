package planner

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	pb "github.com/xagent-fleet/xagent/proto/xagent/v1"
	"github.com/xagent-fleet/xagent/testbed/model"
)

func checkFailure(t *testing.T, f *pb.Failure, want string, retryable bool) {
	t.Helper()
	if !strings.Contains(f.GetMessage(), want) || f.GetRetryable() != retryable ||
		f.GetContextOverflow() != (want == "too long") {
		t.Errorf("want %q, retryable %t: got %v", want, retryable, f)
	}
	if mentions(f.GetMessage(), model.Key, "wrong-key", "127.0.0.1", "10.1.2.3", "inner") {
		t.Errorf("leaks: %v", f)
	}
}

func TestFailures(t *testing.T) {
	formats(t, func(t *testing.T, format string) {
		hangUp := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
			panic(http.ErrAbortHandler)
		}))
		defer hangUp.Close()
		leaky := &model.Error{
			Status:  400,
			Message: "key " + model.Key + " at http://inner/v1, inner:8000 and 10.1.2.3: bad temperature",
		}
		for _, c := range []struct {
			want      string
			retryable bool
			reply     model.Reply
			change    func(*pb.Model)
		}{
			{want: "refused the API key", change: func(m *pb.Model) { m.ApiKey = "wrong-key" }},
			{want: "line break", change: func(m *pb.Model) { m.ApiKey = "wrong-key\nmore" }},
			{want: "does not know this model", change: func(m *pb.Model) { m.Name = model.Unknown }},
			{want: "no model API at the base URL", change: func(m *pb.Model) { m.BaseUrl += "/nope" }},
			{want: "not an http or https URL", change: func(m *pb.Model) { m.BaseUrl = "ftp://inner" }},
			{want: "provider must be", change: func(m *pb.Model) { m.Provider = "" }},
			{want: "cannot be reached", retryable: true, change: func(m *pb.Model) { m.BaseUrl = hangUp.URL }},
			{
				want:      "rate limit",
				retryable: true,
				reply:     model.Reply{Error: model.RateLimited(1500 * time.Millisecond)},
			},
			{want: "overloaded", retryable: true, reply: model.Reply{Error: model.Overloaded()}},
			{want: "too long", reply: model.Reply{Error: model.ContextOverflow()}},
			{want: "too long", reply: model.Reply{StreamError: model.ContextOverflow()}},
			{want: "declined", reply: model.Reply{Filtered: true, Calls: []model.Call{{Name: "db_list"}}}},
			{want: "bad temperature", reply: model.Reply{Error: leaky}},
		} {
			fake := model.Start(t, model.Script(c.reply))
			req := request(format, fake.URL(format))
			if c.change != nil {
				c.change(req.Model)
			}
			f := try(t, New(), req).failure
			checkFailure(t, f, c.want, c.retryable)
			equal(t, "retry after", f.GetRetryAfterMillis() == 1500, c.want == "rate limit")
			equal(t, "asked once at most", len(fake.Requests()) <= 1, true)
		}
	})
}

func TestErrorBodiesOfOtherServices(t *testing.T) {
	formats(t, func(t *testing.T, format string) {
		for _, c := range []struct {
			status     int
			body, want string
			retryable  bool
		}{
			{502, "<html>inner</html>", "HTTP 502", true},
			{200, "<!doctype html>", "no model API", false},
			{200, `{"choices":[]}`, "must support streaming", false},
			{200, `{"error":{"code":429,"message":"slow down"}}`, "rate limit", true},
			{308, "", "redirects", false},
			{400, `[{"error":{"code":400,"message":"Please pass a valid API key"}}]`, "refused the API key", false},
			{404, `{"error":"model 'x' not found, try pulling it first"}`, "does not know this model", false},
			{404, `{"detail":"Not Found"}`, "no model API", false},
			{413, "", "too long", false},
			{429, `{"error":{"code":"insufficient_quota"}}`, "out of credit", false},
			{200, "data: {\"type\":\"message_delta\",\"choices\":[{\n\nevent: message_delta\ndata: {\n\n",
				"cannot be read", true},
		} {
			url := canned(t, c.status, c.body)
			if format == model.Responses {
				url += "/responses"
			}
			checkFailure(t, try(t, New(), request(format, url)).failure, c.want, c.retryable)
		}
	})
}

func TestALimitThatPassesIsToldFromOneThatStays(t *testing.T) {
	const quota = `{"error":{"type":"insufficient_quota","code":"insufficient_quota","message":"%s"}}`
	const exceeded = "You exceeded your current quota, please check your plan and billing details."
	const link = " For details, see: https://help.aliyun.com/zh/model-studio/error-code#token-limit"
	const passes, stays = "rate limit", "out of credit"
	for _, c := range []struct {
		service    string
		status     int
		body, want string
	}{
		{"Alibaba", 429, fmt.Sprintf(quota, exceeded+link), passes},
		{"Alibaba, reworded", 429,
			fmt.Sprintf(quota, "Allocated quota exceeded, please increase your quota limit."), passes},
		{"Alibaba's free tier", 429, fmt.Sprintf(quota, "Free allocated quota exceeded."), stays},
		{"Alibaba, in arrears", 400, `{"error":{"code":"Arrearage","message":"Access denied."}}`, stays},
		{"OpenAI", 429, fmt.Sprintf(quota, exceeded), stays},
		{"Gemini", 429, `[{"error":{"code":429,"message":"` + exceeded + `"}}]`, passes},
		{"Anthropic's cap", 429, `{"type":"error","error":{"type":"rate_limit_error","message":"No.",
			"details":{"error_code":"enforced_spend_limit_reached"}}}`, stays},
		{"Anthropic, a limit of one's own", 400, `{"type":"error","error":{"type":"invalid_request_error",
			"message":"You have reached your specified workspace API usage limits."}}`, stays},
		{"Moonshot", 429, `{"error":{"type":"exceeded_current_quota_error","message":"Suspended."}}`, stays},
		{"Zhipu", 429, `{"error":{"code":"1113","message":"余额不足或无可用资源包,请充值。"}}`, stays},
	} {
		t.Run(c.service, func(t *testing.T) {
			failure := try(t, New(), request(model.OpenAI, canned(t, c.status, c.body))).failure
			checkFailure(t, failure, c.want, c.want == passes)
		})
	}
}

func TestAlibabasLimitIsKnownByItsHostToo(t *testing.T) {
	const exceeded = "You exceeded your current quota, please check your plan and billing details."
	for _, c := range []struct {
		url, message string
		passes       bool
	}{
		{"dashscope.aliyuncs.com/compatible-mode/v1", exceeded, true},
		{"dashscope.aliyuncs.com/compatible-mode/v1", "Free allocated quota exceeded.", false},
		{"api.openai.com/v1", exceeded, false},
	} {
		to, err := parseEndpoint(providerOpenAI, c.url, "")
		equal(t, "error", err, nil)
		body := fmt.Appendf(nil, `{"error":{"code":"insufficient_quota","message":%q}}`, c.message)
		equal(t, fmt.Sprint(c), apiFailure(429, nil, body).from(to).retryable, c.passes)
	}
}

func TestFailuresAreExplainedInTheUsersLanguage(t *testing.T) {
	for body, want := range map[string]string{
		`{"error":{"code":401}}`:                       "模型 API 拒绝了 API 密钥",
		`{"error":{"code":429,"message":"slow down"}}`: "速率限制。（slow down）",
		`{"error":{"code":503}}`:                       "过载",
		`data: {"choices":[]}`:                         "中断",
	} {
		req := request(model.OpenAI, canned(t, 200, body))
		req.Briefing = &pb.Briefing{Language: "zh-CN"}
		if got := try(t, New(), req).failure.GetMessage(); !strings.Contains(got, want) {
			t.Errorf("%s gave %q", body, got)
		}
	}
}

func TestPastedSettingsWork(t *testing.T) {
	formats(t, func(t *testing.T, format string) {
		fake := model.Start(t, model.Script(model.Say("ok")))
		root := fake.AnthropicURL()
		route := map[string]string{
			model.OpenAI: "/v1/chat/completions", model.Responses: "/v1/responses", model.Anthropic: "/v1/messages",
		}[format]
		for _, url := range []string{
			root, root + "/", root + "/v1//", root + route, " " + root + route + "/\r\n", root +
				"/v1?api-version=1", strings.TrimPrefix(root, "http://") + "/v1",
		} {
			req := request(format, url)
			req.Model.Provider = strings.ToUpper(req.Model.Provider)
			req.Model.ApiKey = "\ufeffBearer " + model.Key + "\n"
			req.Model.MaxOutputTokens = 99
			equal(t, url, plan(t, req).Text, "ok")
			equal(t, "max tokens", last(fake).MaxTokens, 99)
		}
	})
}

func TestOpenAIsOwnAPIGetsTheNewerTokenLimit(t *testing.T) {
	to, err := parseEndpoint(providerOpenAI, "", "")
	r := newChatRequest(to, question{model: &pb.Model{MaxOutputTokens: 5}})
	if err != nil || r.MaxCompletionTokens != 5 || r.MaxTokens != 0 {
		t.Errorf("got %+v, %v", r, err)
	}
}

func TestTheEnvironmentIsNotRead(t *testing.T) {
	fake := model.Start(t, model.Script(model.Say("ok")), model.WithKey(""))
	for _, name := range []string{
		"OPENAI_API_KEY", "OPENAI_ORG_ID", "ANTHROPIC_API_KEY",
		"ANTHROPIC_AUTH_TOKEN", "OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS",
	} {
		t.Setenv(name, "Marked: marked")
	}
	for _, format := range []string{model.OpenAI, model.Anthropic} {
		req := request(format, fake.URL(format))
		req.Model.ApiKey = ""
		plan(t, req)
		for name, values := range last(fake).Header {
			equal(t, name, strings.Contains(values[0], "marked"), false)
		}
	}
}
