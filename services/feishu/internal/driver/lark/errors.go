package lark

import (
	"errors"
	"fmt"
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

const (
	secretRefused = "Feishu does not accept the App ID and secret; check that the app is enabled, and log in again"
	noBot         = "the Feishu app has no bot: add the bot feature, and publish a version"
	botMuted      = "the bot may not write in this Feishu chat; the chat's owner or an admin must allow it"
	quotaSpent    = "the company's monthly quota of Feishu API calls is spent; " +
		"wait for the next month, or have a Feishu admin raise it"
)

// mendable has, by Feishu's code, the refusals that someone must put right.
var mendable = map[int]platform.Error{
	10003:          {Kind: platform.LoginNeeded, Reason: secretRefused},
	10014:          {Kind: platform.LoginNeeded, Reason: secretRefused},
	10015:          {Kind: platform.LoginNeeded, Reason: secretRefused},
	1000040345:     {Kind: platform.LoginNeeded, Reason: secretRefused},
	codeQuotaSpent: {Kind: platform.Refused, Reason: quotaSpent},

	230002: unreachable("the bot is no longer in this Feishu chat; add it to the group again"),
	230006: unreachable(noBot),
	230013: unreachable("the Feishu app is not available to this user: an admin can widen its availability"),
	230018: unreachable(botMuted),
	230029: unreachable("the user has left the company; disconnect this chat"),
	230035: unreachable(botMuted),
	230053: unreachable("the user has stopped the bot's messages; " +
		"allow them again in the bot's chat settings in Feishu, and write to it"),
	232009: unreachable("the Feishu group was disbanded; add the bot to another group"),
}

func unreachable(reason string) platform.Error {
	return platform.Error{Kind: platform.Unreachable, Reason: reason}
}

// refusal judges an answer by its code, since most failures share HTTP 400.
func refusal(resp *http.Response, code int, msg string) error {
	f := platform.Error{Kind: platform.Refused, Reason: fmt.Sprintf("Feishu answered %d: %.200s", code, link.ReplaceAllString(msg, ""))}
	if known, ok := mendable[code]; ok {
		f = known
		f.Advises = true
	}
	switch code {
	case 99991400, 230020:
		f.Kind, f.Reason = platform.Throttled, "Feishu's rate limit was reached"
	case codeNoToken, codeBadToken, 1, 1000040343:
		f.Kind = platform.Transient
	case codeNoScope:
		f.Reason, f.Advises = missingScope(msg), true
	case codeNoAccess:
		if strings.Contains(msg, "need scope") {
			f.Reason, f.Advises = missingScope(msg), true
		}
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
	reason := "the Feishu app lacks a scope"
	if scopes := scopesIn(msg); len(scopes) > 0 {
		reason = fmt.Sprintf("the Feishu app lacks the scope %s", strings.Join(scopes, " or "))
	}
	if page := link.FindString(msg); page != "" {
		return fmt.Sprintf("%s; grant it at %.1000s", reason, page)
	}
	return reason + "; grant it in Feishu's developer console"
}

func scopesIn(text string) (scopes []string) {
	for _, s := range scopeName.FindAllString(link.ReplaceAllString(text, ""), 10) {
		if !slices.Contains(scopes, s) {
			scopes = append(scopes, s)
		}
	}
	return scopes
}
