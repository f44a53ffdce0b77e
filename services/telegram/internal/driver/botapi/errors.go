package botapi

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/go-telegram/bot"
	"github.com/xagent-fleet/xagent/pkg/im/platform"
	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/services/telegram/internal/driver"
)

// maxAnswerBytes is far above 100 updates of the largest size.
const maxAnswerBytes = 32 << 20

// answer is the envelope of every answer.
type answer struct {
	OK          bool            `json:"ok"`
	Result      json.RawMessage `json:"result"`
	Code        int             `json:"error_code"`
	Description string          `json:"description"`
	Parameters  struct {
		RetryAfter int   `json:"retry_after"`
		MigrateTo  int64 `json:"migrate_to_chat_id"`
	} `json:"parameters"`
}

// refusal is an answer that is not ok.
type refusal struct{ answer }

func (r *refusal) Error() string { return fmt.Sprintf("error %d", r.Code) }

// read takes an answer's body. A body that is not the Bot API's is never quoted:
// a proxy's error page may repeat the URL.
func read(resp *http.Response) (body []byte, ans answer, err error) {
	defer resp.Body.Close()
	body, err = io.ReadAll(io.LimitReader(resp.Body, maxAnswerBytes))
	if err != nil {
		return nil, ans, err
	}
	if json.Unmarshal(body, &ans) != nil || (!ans.OK && ans.Code == 0) {
		kind := platform.Transient
		if resp.StatusCode == http.StatusRequestEntityTooLarge {
			kind = platform.Refused
		}
		return nil, ans, driver.Fail(kind, "api.foreign_answer", resp.StatusCode)
	}
	switch {
	case ans.Parameters.MigrateTo != 0:
		return nil, ans, &bot.MigrateError{MigrateToChatID: int(ans.Parameters.MigrateTo)}
	case !ans.OK:
		return nil, ans, &refusal{ans}
	}
	return body, ans, nil
}

// boundedClient lets the library see only good answers of a bounded size. Its own errors
// drop the code of some failures, and quote the body of others.
type boundedClient struct{ http *http.Client }

func (c boundedClient) Do(req *http.Request) (*http.Response, error) {
	resp, err := c.http.Do(req) //nolint:bodyclose // read closes it
	if err != nil {
		return nil, err
	}
	body, _, err := read(resp)
	if err != nil {
		return nil, err
	}
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return resp, nil
}

// says reports whether Telegram refused with one of these phrases.
func says(err error, phrases ...string) bool {
	r, ok := errors.AsType[*refusal](err)
	for _, phrase := range phrases {
		if ok && strings.Contains(strings.ToLower(r.Description), phrase) {
			return true
		}
	}
	return false
}

// failure turns any error of a call into a *platform.Error without the token.
func (a *account) failure(err error) error {
	if err == nil {
		return nil
	}
	if known, ok := errors.AsType[*platform.Error](err); ok {
		return known
	}
	_, key, _ := strings.Cut(a.token.Reveal(), ":")
	clean := func(text string) string {
		return fmt.Sprintf("%.300s", strings.ReplaceAll(text, key, "[redacted]"))
	}
	r, ok := errors.AsType[*refusal](err)
	if !ok {
		return platform.Errorf(platform.Transient, "%s", clean(secret.Reason(err)))
	}
	e := &platform.Error{Kind: platform.Refused, Reason: driver.Texts.English("api.answered", clean(r.Description))}
	switch {
	case r.Code == http.StatusUnauthorized:
		return driver.Advise(platform.LoginNeeded, "bot.token_refused")
	case r.Code == http.StatusTooManyRequests:
		e.Kind = platform.Throttled
		e.RetryAfter = time.Duration(r.Parameters.RetryAfter) * time.Second
	case r.Code == http.StatusConflict && says(err, "webhook"):
		return driver.Advise(platform.Transient, "bot.webhook_set")
	case r.Code == http.StatusConflict:
		return driver.Advise(platform.Transient, "bot.other_poller")
	case says(err, "blocked by the user"):
		return driver.Advise(platform.Unreachable, "chat.blocked")
	case says(err, "bot was kicked", "bot is not a member"):
		return driver.Advise(platform.Unreachable, "chat.removed")
	case says(err, "chat_write_forbidden", "rights to send text"):
		return driver.Advise(platform.Unreachable, "chat.muted")
	case says(err, "user is deactivated", "chat was deleted"):
		return driver.Advise(platform.Unreachable, "chat.deleted")
	case r.Code == http.StatusForbidden || says(err, "chat not found", "peer_id_invalid"):
		return platform.Advise(platform.Unreachable, e.Reason+"; "+driver.Texts.English("chat.write_first"))
	case r.Code >= http.StatusInternalServerError:
		e.Kind = platform.Transient
	case says(err, "entit", "wrong url", "wrong http url"):
		e.Kind = platform.BadMarkup
	}
	return e
}
