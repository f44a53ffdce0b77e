package lark

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/xagent-fleet/xagent/pkg/im/platform"
	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/services/feishu/internal/driver"
)

// addons asks for the minimal template, and only what the driver uses.
const addons = `{"preset":false,"scopes":{"tenant":["im:message.p2p_msg:readonly","im:message.group_at_msg:readonly",` +
	`"im:message:send_as_bot","im:message:readonly","im:resource","im:chat:read","cardkit:card:write"]},` +
	`"events":{"items":{"tenant":["` + messageEvent + `"]}},"callbacks":{"items":["` + pressEvent + `"]}}`

type registrationAnswer struct {
	Device   secret.Value `json:"device_code"`
	URI      string       `json:"verification_uri_complete"`
	Interval int          `json:"interval"`
	Seconds  int          `json:"expires_in"`
	AppID    string       `json:"client_id"`
	Secret   secret.Value `json:"client_secret"`
	User     struct {
		OpenID string `json:"open_id"`
		Brand  string `json:"tenant_brand"`
	} `json:"user_info"`
	Error string `json:"error"`
}

// Register implements driver.Driver.
func (d *Driver) Register(ctx context.Context, appName string) (driver.Registration, error) {
	out, err := d.registration(ctx, url.Values{
		"action":            {"begin"},
		"archetype":         {"PersonalAgent"},
		"auth_method":       {"client_secret"},
		"request_user_info": {"open_id"},
	})
	if err != nil {
		return driver.Registration{}, err
	}
	page, err := url.Parse(out.URI)
	if err != nil || out.URI == "" || out.Device == "" {
		cause := cmp.Or(fmt.Sprintf("%.80s", out.Error), driver.Texts.English("login.no_reason"))
		return driver.Registration{}, driver.Texts.Error("login.no_qr", cause)
	}
	var packed bytes.Buffer
	zip, _ := gzip.NewWriterLevel(&packed, gzip.BestCompression)
	_, _ = io.WriteString(zip, addons)
	_ = zip.Close()
	query := page.Query()
	query.Set("from", "sdk")
	query.Set("tp", "sdk")
	query.Set("source", "go-sdk/xagent")
	query.Set("name", appName)
	query.Set("createOnly", "true")
	query.Set("addons", base64.RawURLEncoding.EncodeToString(packed.Bytes()))
	page.RawQuery = query.Encode()
	return driver.Registration{
		QRText:   page.String(),
		Expires:  time.Now().Add(seconds(out.Seconds, time.Hour)),
		Interval: seconds(out.Interval, 5*time.Second),
		Device:   out.Device,
	}, nil
}

// Registered implements driver.Driver.
func (d *Driver) Registered(ctx context.Context, r *driver.Registration) (driver.Credentials, error) {
	out, err := d.registration(ctx, url.Values{"action": {"poll"}, "device_code": {r.Device.Reveal()}})
	switch {
	case err != nil:
		return driver.Credentials{}, err
	case strings.EqualFold(out.User.Brand, "lark"):
		return driver.Credentials{}, driver.ErrLark
	case out.AppID != "" && out.Secret != "":
		return driver.Credentials{AppID: out.AppID, Secret: out.Secret, Owner: out.User.OpenID}, nil
	}
	switch out.Error {
	case "", "authorization_pending":
	case "slow_down":
		r.Interval += 5 * time.Second
	case "access_denied":
		err = driver.ErrDenied
	case "expired_token":
		err = driver.ErrExpired
	default:
		err = driver.Fail(platform.Refused, "login.ended", fmt.Sprintf("%.80s", out.Error))
	}
	return driver.Credentials{}, err
}

func (d *Driver) registration(ctx context.Context, form url.Values) (out registrationAnswer, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	address := d.accountsURL + "/oauth/v1/app/registration"
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, address, strings.NewReader(form.Encode()))
	if err != nil {
		return out, err
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	resp, err := d.http.Do(req)
	if err != nil {
		return out, err
	}
	defer resp.Body.Close()
	// A pending registration comes with HTTP 400, so the body is what counts.
	err = json.NewDecoder(io.LimitReader(resp.Body, maxAnswerBytes)).Decode(&out)
	unexplained := resp.StatusCode != http.StatusOK && out == registrationAnswer{}
	if err != nil || unexplained || resp.StatusCode >= http.StatusInternalServerError {
		return out, refusal(resp, 0, "")
	}
	return out, nil
}

// seconds reads a period that Feishu may leave out, and caps it at a day.
func seconds(n int, otherwise time.Duration) time.Duration {
	if n <= 0 {
		return otherwise
	}
	return time.Duration(min(n, 86400)) * time.Second
}
