package planner

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/xagent-fleet/xagent/pkg/locale"
	"github.com/xagent-fleet/xagent/pkg/secret"
	pb "github.com/xagent-fleet/xagent/proto/xagent/v1"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/texts"
)

const (
	maxDetail     = 300
	maxRetryAfter = time.Hour
)

// failure is an error in words for the user. Its detail is a stranger's text, which explain scrubs.
type failure struct {
	why    locale.Code
	args   []any
	detail string
	// said is all that the API said, in lower case. It is never shown.
	said string

	retryable, overflow bool
	after               time.Duration
	// read is the number of tokens that a server read of a request which it cut.
	read int64
}

func (f *failure) Error() string { return texts.In(core.English, f.why, f.args...) }

func permanent(why locale.Code) *failure { return &failure{why: why} }
func transient(why locale.Code) *failure { return &failure{why: why, retryable: true} }

var (
	errCutOff  = transient("planner.cut_off")
	errGarbled = transient("planner.garbled")
)

// broken explains why a stream ended with no finish.
func broken(err error) error {
	if f, ok := errors.AsType[*failure](err); ok {
		return f
	}
	if errors.Is(err, bufio.ErrTooLong) {
		return errTooLong
	}
	return errCutOff
}

// message is our explanation, followed by the cause. A provider's own words are not translated.
func (f *failure) message(language string, m *pb.Model) string {
	explanation := texts.In(language, f.why, f.args...)
	detail := scrub(f.detail, m)
	if detail == "" {
		return explanation
	}
	if f.why == "planner.unreachable" {
		detail = texts.Finished(detail).In(language)
	}
	return texts.In(language, "planner.with_detail", explanation, detail)
}

// explain turns any error into a Failure that is safe to show.
func explain(err error, m *pb.Model, language string) *pb.Failure {
	f, ok := errors.AsType[*failure](err)
	if !ok {
		reason := secret.Reason(err)
		f = &failure{why: "planner.unreachable", detail: reason, retryable: !mentions(reason, "TLS", "HTTPS client")}
	}
	return &pb.Failure{
		Message:          f.message(language, m),
		Retryable:        f.retryable,
		RetryAfterMillis: f.after.Milliseconds(),
		ContextOverflow:  f.overflow,
		RateLimited:      f.why == "planner.rate_limit",
		Silent:           f.why == "planner.silent",
		TokensRead:       f.read,
	}
}

// apiFailure reads an error body. The status is 200 for an error inside a stream.
func apiFailure(status int, header http.Header, body []byte) *failure {
	e := readError(body)
	code, _ := strconv.Atoi(e.code)
	if status == http.StatusOK && code >= 400 && code < 600 {
		status = code
	}
	f := &failure{detail: e.message, said: strings.ToLower(e.kind + " " + e.code + " " + e.message + " " + e.cause)}
	if status == http.StatusOK && bytes.HasPrefix(body, []byte("<")) {
		status = http.StatusNotFound // a web page stands where the API should
	}
	if f.detail == "" && status != http.StatusOK {
		f.detail = fmt.Sprint("HTTP ", status)
	}
	f.why = classify(status, f.said)
	switch f.why {
	case "planner.key_refused", "planner.redirects", "planner.no_such_url":
		f.detail = "" // it would quote the key or the address
	case "planner.rate_limit", "planner.overloaded":
		f.retryable = true
		f.after = retryAfter(header)
	case "planner.overflow":
		f.overflow = true
	}
	return f
}

// classify picks our explanation of an API's error. The order matters: services give one status to many causes.
func classify(status int, said string) locale.Code {
	inStream := status == http.StatusOK
	switch {
	case status >= 300 && status < 400:
		return "planner.redirects"
	case status == http.StatusUnauthorized,
		mentions(said, "authentication_error", "invalid_api_key", "api key not valid", "valid api key"):
		return "planner.key_refused"
	case throttledAsQuota(said):
		return "planner.rate_limit"
	case status == http.StatusPaymentRequired, mentions(said, creditPhrases...):
		return "planner.no_credit"
	case status == http.StatusTooManyRequests, status != http.StatusRequestEntityTooLarge && mentions(said, "rate_limit"):
		return "planner.rate_limit"
	case status == http.StatusRequestEntityTooLarge, mentions(said, overflowPhrases...):
		return "planner.overflow"
	case mentions(said, "image input is not supported"): // llama.cpp says so under status 500
		return "planner.no_vision"
	case mentions(said, unknownModelPhrases...), mentions(said, "model") && mentions(said, "not exist", "not found"):
		return "planner.unknown_model"
	case status == http.StatusNotFound, status == http.StatusMethodNotAllowed, status == http.StatusNotImplemented:
		return "planner.no_such_url"
	case status == http.StatusForbidden, mentions(said, "permission_error"):
		return "planner.denied"
	case inStream && strings.TrimSpace(said) == "":
		return "planner.no_stream"
	case status >= 500, status == http.StatusRequestTimeout, status == http.StatusConflict,
		inStream && !mentions(said, "invalid_", "image_", "_policy"):
		return "planner.overloaded"
	}
	return "planner.refused"
}

// spentAllowances are those of Alibaba's quotas that do not come back within a minute.
var spentAllowances = []string{
	"free allocated quota", "free tier", "hour allocated", "week allocated", "month allocated",
}

// from reads a failure anew where only the host tells what it means.
func (f *failure) from(to endpoint) *failure {
	throttled := to.hostIn("aliyuncs.com") && mentions(f.said, "insufficient_quota") &&
		!mentions(f.said, spentAllowances...)
	if f.why != "planner.no_credit" || !throttled {
		return f
	}
	return &failure{why: "planner.rate_limit", detail: f.detail, said: f.said, retryable: true}
}

// throttledAsQuota recognizes Alibaba's limit of tokens a minute, which has OpenAI's code for an empty account.
func throttledAsQuota(said string) bool {
	if mentions(said, spentAllowances...) {
		return false
	}
	return mentions(said, "#token-limit", "allocated quota exceeded", "throttling.allocationquota") ||
		mentions(said, "insufficient_quota") && mentions(said, "aliyun.com", "alibabacloud.com")
}

var creditPhrases = []string{
	"insufficient_quota", "credit balance", "insufficient balance", "billing_error", "spend limit", "spend_limit",
	"api usage limits", "exceeded_current_quota", "arrearage", "余额不足",
}

var unknownModelPhrases = []string{
	"model_not_found", "not_found_error  model:", "invalid model", "unknown model", "not a valid model",
	"deploymentnotfound",
}

var overflowPhrases = []string{
	"context_length", "context length", "context window", "context size", "prompt is too long", "input is too long",
	"request_too_large", "exceeds the maximum number of tokens", "exceeded model token limit", "range of input length",
	"maximum prompt length", "reduce the length of the messages", "exceed context limit",
}

func mentions(text string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(p string) bool { return strings.Contains(text, p) })
}

type apiError struct{ kind, code, message, cause string }

// readError finds the error in the shapes that services use: under "error" as an
// object or a string, at the top level, or either of those inside a list.
func readError(body []byte) apiError {
	var v any
	if json.Unmarshal(body, &v) != nil {
		return apiError{}
	}
	if list, ok := v.([]any); ok && len(list) > 0 {
		v = list[0]
	}
	fields, _ := v.(map[string]any)
	if inner, ok := fields["error"].(map[string]any); ok {
		fields = inner
	}
	text := func(name string) string {
		switch value := fields[name].(type) {
		case string:
			return value
		case float64:
			return strconv.Itoa(int(value))
		}
		return ""
	}
	details, _ := fields["details"].(map[string]any)
	cause, _ := details["error_code"].(string) // Anthropic's
	message := cmp.Or(text("message"), text("error"), text("detail"), text("msg"))
	return apiError{text("type"), text("code"), message, cause}
}

func retryAfter(h http.Header) time.Duration {
	var seconds float64
	if ms, err := strconv.ParseFloat(h.Get("Retry-After-Ms"), 64); err == nil {
		seconds = ms / 1000
	} else if s, err := strconv.ParseFloat(h.Get("Retry-After"), 64); err == nil {
		seconds = s
	} else if at, err := http.ParseTime(h.Get("Retry-After")); err == nil {
		seconds = time.Until(at).Seconds()
	}
	if seconds > 0 {
		return time.Duration(min(seconds, maxRetryAfter.Seconds()) * float64(time.Second))
	}
	return 0
}

// private matches URLs, IP addresses, hosts with a port, and keys, whole or partly masked.
var private = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)[a-z][a-z0-9+]*://[^\s"']+|\b\d{1,3}(\.\d{1,3}){3}(:\d+)?|\[[0-9a-f]*:[0-9a-f:.]+\](:\d+)?|\b[a-z][\w.-]*:\d{2,5}\b|\b(sk|org|ak)-[\w*.-]{4,}|\S*\*{3,}\S*`)
})

func scrub(text string, m *pb.Model) string {
	const mask = "[redacted]"
	to, err := parseEndpoint(providerOf(m), m.GetBaseUrl(), m.GetApiKey())
	if text == "" || err != nil {
		return ""
	}
	secrets := []string{to.key}
	for _, values := range to.query {
		secrets = append(secrets, values...)
	}
	for _, s := range secrets {
		if len(s) >= 4 { // a shorter one is a placeholder, and a part of many words
			text = strings.ReplaceAll(text, s, mask)
		}
	}
	text = private().ReplaceAllLiteralString(text, mask)
	if host, err := regexp.Compile(`(?i)` + regexp.QuoteMeta(to.base.Hostname())); err == nil {
		text = host.ReplaceAllLiteralString(text, mask)
	}
	return clip(strings.Join(strings.Fields(text), " "), maxDetail)
}

// clip cuts text to about limit bytes, between characters.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}
