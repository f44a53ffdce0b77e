package ilink

import (
	"context"
	"net/url"
	"strings"

	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/services/weixin/internal/driver"
)

const redirected = "scaned_but_redirect"

// statuses has WeChat's spelling. Any other means waiting.
var statuses = map[string]driver.Status{
	"scaned":              driver.Scanned,
	"need_verifycode":     driver.NeedsCode,
	"verify_code_blocked": driver.CodeBlocked,
	"expired":             driver.Expired,
	"binded_redirect":     driver.AlreadyBound,
	"confirmed":           driver.Confirmed,
}

type qr struct {
	d               *Driver
	text, key, base string
}

// NewQR implements driver.Driver.
func (d *Driver) NewQR(ctx context.Context, held secret.Value) (driver.QR, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	in := struct {
		Tokens []string `json:"local_token_list"`
	}{[]string{}}
	if held != "" {
		in.Tokens = append(in.Tokens, held.Reveal())
	}
	var out struct {
		Key  string `json:"qrcode"`
		Text string `json:"qrcode_img_content"`
	}
	if err := d.call(ctx, d.BaseURL, "get_bot_qrcode?bot_type=3", "", in, &out); err != nil {
		return nil, err
	}
	if out.Key == "" || out.Text == "" {
		return nil, driver.Texts.Error("login.no_qr")
	}
	return &qr{d: d, text: out.Text, key: out.Key, base: d.BaseURL}, nil
}

func (q *qr) Text() string { return q.text }

func (q *qr) Poll(ctx context.Context, digits string) (status driver.Status, c driver.Credentials, err error) {
	ctx, cancel := context.WithTimeout(ctx, defaultPollTimeout)
	defer cancel()
	query := url.Values{"qrcode": {q.key}}
	if digits != "" {
		query.Set("verify_code", digits)
	}
	var out struct {
		Status   string       `json:"status"`
		Redirect string       `json:"redirect_host"`
		Token    secret.Value `json:"bot_token"`
		BotID    string       `json:"ilink_bot_id"`
		UserID   string       `json:"ilink_user_id"`
		BaseURL  string       `json:"baseurl"`
	}
	if err := q.d.call(ctx, q.base, "get_qrcode_status?"+query.Encode(), "", nil, &out); err != nil {
		return driver.Waiting, c, err
	}
	if base, ok := follow(q.d.BaseURL, out.Redirect); ok && out.Status == redirected {
		q.base = base
	}
	status = statuses[out.Status]
	if status != driver.Confirmed {
		return status, c, nil
	}
	base, ok := follow(q.d.BaseURL, out.BaseURL)
	if out.Token == "" || out.BotID == "" || out.UserID == "" || (!ok && out.BaseURL != "") {
		return status, c, driver.ErrBadLogin
	}
	base = strings.TrimRight(base, "/")
	if base == q.d.BaseURL {
		base = "" // so that the bot goes on following the setting
	}
	return status, driver.Credentials{
		Token:   out.Token,
		BotID:   out.BotID,
		UserID:  out.UserID,
		BaseURL: secret.Value(base),
	}, nil
}

// follow checks an address that WeChat has named. A bare host gets the scheme of the
// configured URL, and plain HTTP is followed only if that is plain too.
func follow(configured, named string) (string, bool) {
	scheme, _, _ := strings.Cut(configured, "://")
	named = strings.TrimSpace(named)
	if !strings.Contains(named, "://") {
		named = scheme + "://" + named
	}
	u, err := url.Parse(named)
	if err != nil || u.Host == "" || u.User != nil || (u.Scheme != "https" && u.Scheme != scheme) {
		return "", false
	}
	return named, true
}
