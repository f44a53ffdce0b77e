package planner

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xagent-fleet/xagent/pkg/locale"
)

// maxRetryAfter bounds the wait that a provider can ask for.
const maxRetryAfter = time.Hour

// apiFailure reads an error body. The status is 200 for an error inside a stream.
func apiFailure(status int, header http.Header, body []byte) *failure {
	e := readError(body)
	code, _ := strconv.Atoi(e.code)
	if status == http.StatusOK && code >= 400 && code < 600 {
		status = code
	}
	f := &failure{
		detail: e.message,
		said:   strings.ToLower(e.kind + " " + e.code + " " + e.message + " " + e.cause),
	}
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
	case status == http.StatusTooManyRequests,
		status != http.StatusRequestEntityTooLarge && mentions(said, "rate_limit"):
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

// from corrects a failure whose meaning depends on who sent it. At Alibaba, insufficient_quota is a rate limit.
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
	return apiError{kind: text("type"), code: text("code"), message: message, cause: cause}
}

// retryAfter returns the wait that an answer's headers ask for, or 0.
func retryAfter(header http.Header) time.Duration {
	seconds := retryAfterSeconds(header)
	if seconds > 0 {
		return time.Duration(min(seconds, maxRetryAfter.Seconds()) * float64(time.Second))
	}
	return 0
}

func retryAfterSeconds(header http.Header) float64 {
	if millis, err := strconv.ParseFloat(header.Get("Retry-After-Ms"), 64); err == nil {
		return millis / 1000
	}
	if seconds, err := strconv.ParseFloat(header.Get("Retry-After"), 64); err == nil {
		return seconds
	}
	if at, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return time.Until(at).Seconds()
	}
	return 0
}
