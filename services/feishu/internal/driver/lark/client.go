package lark

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"time"

	"github.com/xagent-fleet/xagent/pkg/im/platform"
	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/services/feishu/internal/driver"
)

const (
	maxAnswerBytes = 8 << 20
	callTimeout    = 15 * time.Second
	// A token is replaced this long before it expires.
	tokenMargin = 10 * time.Minute
)

// client makes the authorized calls of one app. It is the SDK's HTTP client too, so that
// every failure, which the SDK would return as a success or with its URL, becomes one kind of error.
type client struct {
	driver.Credentials
	d *Driver

	// turn guards the token. It is a channel so that a wait for it can be canceled.
	turn    chan struct{}
	token   secret.Value
	expires time.Time
}

func newClient(d *Driver, c driver.Credentials) *client {
	return &client{Credentials: c, d: d, turn: make(chan struct{}, 1)}
}

// tenantToken returns a good token, which is not the one that was just refused unless Feishu insists.
func (c *client) tenantToken(ctx context.Context, refused secret.Value) (secret.Value, error) {
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	if c.token != refused && time.Now().Before(c.expires) {
		return c.token, nil
	}
	in := struct {
		ID     string `json:"app_id"`
		Secret string `json:"app_secret"`
	}{c.AppID, c.Secret.Reveal()}
	var out struct {
		Token   secret.Value `json:"tenant_access_token"`
		Seconds int          `json:"expire"`
	}
	if err := c.d.post(ctx, "/open-apis/auth/v3/tenant_access_token/internal", in, &out); err != nil {
		return "", err
	}
	c.token = out.Token
	// Without its monotonic part, the time also passes while the machine sleeps.
	c.expires = time.Now().Round(0).Add(time.Duration(out.Seconds)*time.Second - tokenMargin)
	return c.token, nil
}

// post makes a call that needs no token.
func (d *Driver) post(ctx context.Context, path string, in, out any) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, d.apiURL+path, bytes.NewReader([]byte(jsonText(in))))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json; charset=utf-8")
	resp, err := d.send(req, false)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	return json.NewDecoder(resp.Body).Decode(out)
}

// Do implements larkcore.HttpClient.
func (c *client) Do(req *http.Request) (*http.Response, error) { return c.authorized(req, false) }

// authorized sends req with a token, and once more with a new one if that is refused.
func (c *client) authorized(req *http.Request, file bool) (*http.Response, error) {
	var refused secret.Value
	for again := false; ; again = true {
		token, err := c.tenantToken(req.Context(), refused)
		if err != nil {
			return nil, err
		}
		attempt := req.Clone(req.Context())
		attempt.Header.Set("Authorization", "Bearer "+token.Reveal())
		if again && req.GetBody != nil {
			attempt.Body, err = req.GetBody()
			if err != nil {
				return nil, err
			}
		}
		resp, err := c.d.send(attempt, file)
		if again || !isCode(err, codeNoToken, codeBadToken) {
			return resp, err
		}
		refused = token
	}
}

func (c *client) get(ctx context.Context, path string, file bool) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, c.d.apiURL+"/open-apis"+path, nil)
	if err != nil {
		return nil, err
	}
	return c.authorized(req, file)
}

// send returns only a success: an answer with code 0, or the unread body of a file.
func (d *Driver) send(req *http.Request, file bool) (*http.Response, error) {
	resp, err := d.http.Do(req)
	if err != nil {
		return nil, platform.Classify(err)
	}
	if file && resp.StatusCode == http.StatusOK {
		return resp, nil
	}
	data, err := io.ReadAll(io.LimitReader(resp.Body, maxAnswerBytes))
	_ = resp.Body.Close()
	if err != nil {
		return nil, platform.Classify(err)
	}
	var status struct {
		Code int    `json:"code"`
		Msg  string `json:"msg"`
	}
	if err := json.Unmarshal(data, &status); err != nil || status.Code != 0 || resp.StatusCode != http.StatusOK {
		return nil, refusal(resp, status.Code, status.Msg)
	}
	resp.Body = io.NopCloser(bytes.NewReader(data))
	return resp, nil
}

// Bot implements driver.Driver.
func (d *Driver) Bot(ctx context.Context, c driver.Credentials) (driver.Bot, error) {
	return newClient(d, c).bot(ctx)
}

func (c *client) bot(ctx context.Context) (driver.Bot, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	resp, err := c.get(ctx, "/bot/v3/info", false)
	if err != nil {
		return driver.Bot{}, err
	}
	defer resp.Body.Close()
	var out struct {
		Bot struct {
			Name   string `json:"app_name"`
			OpenID string `json:"open_id"`
		} `json:"bot"`
	}
	if json.NewDecoder(resp.Body).Decode(&out) != nil || out.Bot.OpenID == "" {
		return driver.Bot{}, driver.Advise(platform.Refused, "app.no_bot")
	}
	return driver.Bot(out.Bot), nil
}

// jsonText is for values that always marshal. It escapes no HTML, since size limits count the escapes.
func jsonText(v any) string {
	var b bytes.Buffer
	e := json.NewEncoder(&b)
	e.SetEscapeHTML(false)
	_ = e.Encode(v)
	return string(bytes.TrimSpace(b.Bytes()))
}

func value[T any](p *T) (v T) {
	if p != nil {
		v = *p
	}
	return v
}
