package lark

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xagent-fleet/xagent/pkg/im/platform"
)

const (
	codeNoToken    = 99991661
	codeBadToken   = 99991663
	codeNoScope    = 99991672
	codeNoAccess   = 230027
	codeQuotaSpent = 99991403
	codeRecalled   = 230011
	codeNoThread   = 230019
	codeNoMessage  = 231003
	codeAudit      = 230028
)

// apiError is a refusal with Feishu's code.
type apiError struct {
	failure platform.Error
	code    int
}

func (e *apiError) Error() string { return e.failure.Reason }
func (e *apiError) Unwrap() error { return &e.failure }

func isCode(err error, codes ...int) bool {
	e, ok := errors.AsType[*apiError](err)
	return ok && slices.Contains(codes, e.code)
}

var (
	scopeName = regexp.MustCompile(`\b[a-z]+(:[a-z0-9_.]*[a-z0-9])+`)
	link      = regexp.MustCompile(`https?://[!-~]+`)
)

// refusal judges an answer by its code, since most failures share HTTP 400.
func refusal(resp *http.Response, code int, msg string) error {
	f := platform.Error{Kind: platform.Refused, Reason: fmt.Sprintf("Feishu answered %d: %.200s", code, link.ReplaceAllString(msg, ""))}
	switch code {
	case 10003, 10014, 10015, 1000040345:
		f.Kind, f.Reason = platform.LoginNeeded, "Feishu does not accept the App ID and secret"
	case 99991400, 230020:
		f.Kind, f.Reason = platform.Throttled, "Feishu's rate limit was reached"
	case 230002:
		f.Kind, f.Reason = platform.Unreachable, "the bot is no longer in this Feishu chat"
	case 230013:
		f.Kind, f.Reason = platform.Unreachable, "the Feishu app is not available to this user: an admin can widen its availability"
	case codeNoToken, codeBadToken, 1, 1000040343:
		f.Kind = platform.Transient
	case codeNoScope:
		f.Reason = missingScope(msg)
	case codeNoAccess:
		if strings.Contains(msg, "need scope") {
			f.Reason = missingScope(msg)
		}
	case codeQuotaSpent:
		f.Reason = "the company's monthly quota of Feishu API calls is spent"
	case codeAudit:
		f.Reason = "Feishu's content audit refused the message, as it may for an email address or a phone number"
	case 234006:
		f.Reason = "the file is too big for Feishu"
	case 234037:
		f.Reason = "Feishu lets a bot fetch files of up to 100 MB"
	case 0:
		f.Kind, f.Reason = platform.Transient, fmt.Sprintf("Feishu answered HTTP %d without a result", resp.StatusCode)
	}
	switch {
	case resp.StatusCode == http.StatusTooManyRequests && code != codeQuotaSpent:
		f.Kind = platform.Throttled
	case resp.StatusCode >= http.StatusInternalServerError:
		f.Kind = platform.Transient
	}
	if seconds, err := strconv.Atoi(resp.Header.Get("x-ogw-ratelimit-reset")); err == nil && f.Kind == platform.Throttled {
		f.RetryAfter = time.Duration(min(seconds, 3600)) * time.Second
	}
	return &apiError{f, code}
}

// missingScope names the scopes, any one of which would do, and the page that grants them.
func missingScope(msg string) string {
	var scopes []string
	for _, s := range scopeName.FindAllString(link.ReplaceAllString(msg, ""), 10) {
		if !slices.Contains(scopes, s) {
			scopes = append(scopes, s)
		}
	}
	reason := "the Feishu app lacks a scope"
	if len(scopes) > 0 {
		reason = "the Feishu app lacks the scope " + strings.Join(scopes, " or ")
	}
	if page := link.FindString(msg); page != "" {
		return fmt.Sprintf("%s; grant it at %.1000s", reason, page)
	}
	return reason + "; grant it in Feishu's developer console"
}

// note shows the login as degraded from a failure that needs an admin until that kind of call next works. It returns err.
func (a *app) note(call string, err error) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	switch {
	case isCode(err, codeNoScope, codeQuotaSpent):
		a.problems[call] = platform.Classify(err).Reason
	case err == nil && len(a.problems) > 0:
		// The same cause may have stopped other kinds of call.
		solved := a.problems[call]
		maps.DeleteFunc(a.problems, func(_, reason string) bool { return reason == solved })
	default:
		return err
	}
	a.env.Warn(strings.Join(slices.Compact(slices.Sorted(maps.Values(a.problems))), " ; "))
	return err
}
