// Package ilink is the driver for WeChat's iLink bot API and its CDN.
package ilink

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/xagent-fleet/xagent/pkg/im/platform"
	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/services/weixin/internal/driver"
)

const (
	// The release of Tencent's plugin whose protocol this driver speaks, as text and as a number.
	channelVersion = "2.4.9"
	clientVersion  = 2<<16 | 4<<8 | 9

	maxAnswerBytes = 16 << 20
	callTimeout    = 15 * time.Second

	codeSystemError    = -1
	codeRefused        = -2
	codeSessionTimeout = -14
)

// apiError is a refusal, which comes with HTTP 200.
type apiError struct {
	code    int
	message string
}

func (e *apiError) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("%s: %.100s", driver.Texts.English("api.answered", e.code), e.message), ": ")
}

func codeOf(err error) int {
	if e, ok := errors.AsType[*apiError](err); ok {
		return e.code
	}
	return 0
}

func newHTTPClient() *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	// A poll that times out counts as empty, so only pings can show that a connection is dead.
	transport.HTTP2 = &http.HTTP2Config{SendPingTimeout: 45 * time.Second}
	return &http.Client{Transport: transport}
}

// baseInfo is part of every authenticated request.
type baseInfo struct {
	ChannelVersion string `json:"channel_version"`
	BotAgent       string `json:"bot_agent"`
}

// call posts body, or makes a GET if that is nil, and reads the answer into out.
func (d *Driver) call(ctx context.Context, base, path string, token secret.Value, body, out any) error {
	method := http.MethodGet
	var data []byte
	if body != nil {
		var err error
		data, err = json.Marshal(body)
		if err != nil {
			return err
		}
		method = http.MethodPost
	}
	req, err := http.NewRequestWithContext(ctx, method, base+"/ilink/bot/"+path, bytes.NewReader(data))
	if err != nil {
		return err
	}
	req.Header.Set("iLink-App-Id", "bot")
	req.Header.Set("iLink-App-ClientVersion", strconv.Itoa(clientVersion))
	if d.RouteTag != "" {
		req.Header.Set("SKRouteTag", d.RouteTag)
	}
	if body != nil {
		req.Header.Set("Content-Type", "application/json")
		req.Header.Set("AuthorizationType", "ilink_bot_token")
		uin := strconv.FormatUint(uint64(rand.Uint32()), 10)
		req.Header.Set("X-WECHAT-UIN", base64.StdEncoding.EncodeToString([]byte(uin)))
	}
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token.Reveal())
	}
	resp, err := d.http.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return driver.Fail(platform.Transient, "api.http_status", resp.StatusCode)
	}
	data, err = io.ReadAll(io.LimitReader(resp.Body, maxAnswerBytes))
	if err != nil {
		return err
	}
	var status struct {
		Ret     int    `json:"ret"`
		Code    int    `json:"errcode"`
		Message string `json:"errmsg"`
	}
	if json.Unmarshal(data, &status) != nil {
		return driver.Fail(platform.Transient, "api.not_json")
	}
	if status.Code == codeSessionTimeout {
		status.Ret = status.Code
	}
	if code := cmp.Or(status.Ret, status.Code); code != 0 {
		if token != "" {
			status.Message = strings.ReplaceAll(status.Message, token.Reveal(), "")
		}
		return &apiError{code, status.Message}
	}
	if out != nil {
		// The text is valid JSON. A field of an unforeseen type is left empty, and costs no other.
		_ = json.Unmarshal(data, out)
	}
	return nil
}

// id is a uint64 that comes as a number or a string. It is kept as text, because a float64 would round it.
type id string

func (i *id) UnmarshalJSON(data []byte) error {
	if text := strings.Trim(string(data), `"`); text != "null" && text != "0" {
		*i = id(text)
	}
	return nil
}
