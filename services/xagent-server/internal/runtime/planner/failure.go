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

	"github.com/xagent-fleet/xagent/pkg/secret"
	pb "github.com/xagent-fleet/xagent/proto/xagent/v1"
)

const (
	maxDetail     = 300
	maxRetryAfter = time.Hour
)

// failure is an error in words for the user. Its detail is a stranger's text, which explain scrubs.
type failure struct {
	message, detail     string
	retryable, overflow bool
	after               time.Duration
}

func (f *failure) Error() string { return f.message }

func permanent(message string) *failure { return &failure{message: message} }
func transient(message string) *failure { return &failure{message: message, retryable: true} }

var (
	errNoSuchURL = permanent("There is no model API at the base URL. Check the URL and the provider; an OpenAI-compatible URL usually ends in /v1.")
	errCutOff    = transient("The model's answer broke off before its end.")
	errGarbled   = transient("The model API sent an event that cannot be read.")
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

// explain turns any error into a Failure that is safe to show.
func explain(err error, m *pb.Model) *pb.Failure {
	f, ok := errors.AsType[*failure](err)
	if !ok {
		reason := secret.Reason(err)
		f = &failure{message: "The model API cannot be reached.", detail: reason, retryable: !mentions(reason, "TLS", "HTTPS client")}
	}
	message := f.message
	if detail := scrub(f.detail, m); detail != "" {
		message += " (" + detail + ")"
	}
	return &pb.Failure{Message: message, Retryable: f.retryable, RetryAfterMillis: f.after.Milliseconds(), ContextOverflow: f.overflow}
}

// apiFailure reads an error body. The status is 200 for an error inside a stream.
func apiFailure(status int, header http.Header, body []byte) *failure {
	e := readError(body)
	if code, _ := strconv.Atoi(e.code); status == http.StatusOK && code >= 400 && code < 600 {
		status = code
	}
	all := strings.ToLower(e.kind + " " + e.code + " " + e.message)
	f := &failure{detail: e.message}
	switch {
	case status >= 300 && status < 400:
		return permanent("The model's base URL redirects elsewhere. Enter the final URL; it may need https.")
	case status == http.StatusUnauthorized, mentions(all, "authentication_error", "invalid_api_key", "api key not valid", "valid api key"):
		return permanent("The model API refused the API key. Check the key.") // the detail would quote it
	case status == http.StatusPaymentRequired, mentions(all, "insufficient_quota", "credit balance", "insufficient balance", "billing_error", "spend limit"):
		f.message = "The account at the model API is out of credit or quota."
	case status == http.StatusTooManyRequests, status != http.StatusRequestEntityTooLarge && mentions(all, "rate_limit"):
		f.message, f.retryable, f.after = "The model API's rate limit was reached.", true, retryAfter(header)
	case status == http.StatusRequestEntityTooLarge, mentions(all, overflowPhrases...):
		f.message, f.overflow = "The conversation is too long for the model's context.", true
	case mentions(all, "image input is not supported"): // llama.cpp says so under status 500
		f.message = "The model cannot read images. Turn off Vision in its settings."
	case mentions(all, "model_not_found", "not_found_error  model:", "invalid model", "unknown model", "not a valid model"),
		mentions(all, "model") && mentions(all, "not exist", "not found"):
		f.message = "The model API does not know this model. Check the model's name."
	case status == http.StatusNotFound, status == http.StatusMethodNotAllowed, status == http.StatusOK && bytes.HasPrefix(body, []byte("<")):
		return errNoSuchURL
	case status == http.StatusForbidden, mentions(all, "permission_error"):
		f.message = "The model API denied access. Check what the API key may use."
	case status == http.StatusOK && strings.TrimSpace(all) == "":
		return permanent("The model API did not answer with a stream. It must support streaming.")
	case status >= 500, status == http.StatusRequestTimeout, status == http.StatusConflict, status == http.StatusOK && !mentions(all, "invalid_request"):
		f.message, f.retryable, f.after = "The model API is overloaded or failing.", true, retryAfter(header)
	default:
		f.message = "The model API refused the request."
	}
	if f.detail == "" && status != http.StatusOK {
		f.detail = fmt.Sprint("HTTP ", status)
	}
	return f
}

var overflowPhrases = []string{
	"context_length", "context length", "context window", "context size", "prompt is too long", "input is too long",
	"request_too_large", "exceeds the maximum number of tokens", "exceeded model token limit", "range of input length",
	"maximum prompt length", "reduce the length of the messages", "exceed context limit",
}

func mentions(text string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(p string) bool { return strings.Contains(text, p) })
}

type apiError struct{ kind, code, message string }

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
	return apiError{text("type"), text("code"), cmp.Or(text("message"), text("error"), text("detail"), text("msg"))}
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
