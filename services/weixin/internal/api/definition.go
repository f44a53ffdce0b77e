// Package api makes the WeChat connector out of its driver, its login flow and the chat layer.
package api

import (
	"errors"
	"io/fs"
	"strings"
	"time"

	"github.com/xagent-fleet/xagent/pkg/connector"
	"github.com/xagent-fleet/xagent/pkg/im"
	"github.com/xagent-fleet/xagent/pkg/locale"
	"github.com/xagent-fleet/xagent/services/weixin/internal/driver"
	"github.com/xagent-fleet/xagent/services/weixin/internal/driver/ilink"
)

const (
	defaultAPIURL = "https://ilinkai.weixin.qq.com"
	defaultCDNURL = "https://novac2c.cdn.weixin.qq.com/c2c"
)

// Settings is the section wechat_connector.
type Settings struct {
	im.Settings
	APIBaseURL         string `yaml:"api_base_url"`
	CDNBaseURL         string `yaml:"cdn_base_url"`
	RouteTag           string `yaml:"route_tag"`
	ReplyWindowSeconds int    `yaml:"reply_window_seconds"`
	SendsPerMessage    int    `yaml:"sends_per_message"`
	TokenRetrySeconds  int    `yaml:"token_retry_seconds"`
}

// Definition is the connector as a program.
func Definition(version string, skill fs.FS) connector.Definition[Settings] {
	return connector.Definition[Settings]{
		Info: connector.Info{
			CardID:       "im.wechat",
			Name:         driver.Texts.English("card.name"),
			Description:  driver.Texts.English("card.description"),
			Version:      version,
			Provider:     "wechat",
			Files:        true,
			DataClasses:  []string{"messages", "files"},
			Skill:        skill,
			Translations: map[string]map[string]string{locale.Chinese: chinese()},
		},
		Command:    "weixin",
		ConfigRoot: "wechat_connector",
		Port:       19090,
		Defaults: Settings{
			Settings:           im.DefaultSettings(),
			ReplyWindowSeconds: 24 * 60 * 60,
			SendsPerMessage:    10,
			TokenRetrySeconds:  60 * 60, // as in Tencent's own plugin
		},
		Check: check,
		New: func(rt *connector.Runtime, s Settings) (connector.Service, error) {
			return newService(rt, s, version)
		},
	}
}

func newService(rt *connector.Runtime, s Settings, version string) (connector.Service, error) {
	wechat := ilink.New(ilink.Options{
		BaseURL:  s.APIBaseURL,
		CDNURL:   s.CDNBaseURL,
		RouteTag: s.RouteTag,
		Agent:    "xAgent/" + strings.TrimSpace(version),
		Window:   time.Duration(s.ReplyWindowSeconds) * time.Second,
		Quota:    s.SendsPerMessage,
		ProbeGap: time.Duration(s.TokenRetrySeconds) * time.Second,
		Log:      rt.Log,
	})
	return im.New(rt, im.Config{
		Name:     "wechat",
		Label:    driver.Texts.English("card.name"),
		Driver:   wechat,
		Settings: s.Settings,
		Chinese:  chinese(),
		Flows: func(e *im.Engine) []connector.Flow {
			b := binder{rt: rt, engine: e, wechat: wechat}
			return []connector.Flow{{AuthFlow: qrFlow(), Run: b.run, Timeout: loginTimeout}}
		},
	})
}

func chinese() map[string]string {
	name := driver.Texts.Text("card.name")
	return im.Translations(name.String(), name.In(locale.Chinese), driver.Texts)
}

func check(c *connector.Config[Settings]) error {
	s := &c.Settings
	switch {
	case s.ReplyWindowSeconds < 60 || s.ReplyWindowSeconds > 30*24*60*60:
		return errors.New("reply_window_seconds must be from 60 to 2592000")
	case s.SendsPerMessage < 2: // a file cannot carry the request to reply, which would then take the only send
		return errors.New("sends_per_message must be at least 2")
	case s.TokenRetrySeconds < 60 || s.TokenRetrySeconds > 24*60*60:
		return errors.New("token_retry_seconds must be from 60 to 86400")
	case strings.ContainsFunc(s.RouteTag, func(r rune) bool { return r < ' ' || r > '~' }):
		return errors.New("route_tag must be printable ASCII")
	}
	if err := im.CheckBaseURL("api_base_url", &s.APIBaseURL, defaultAPIURL); err != nil {
		return err
	}
	if err := im.CheckBaseURL("cdn_base_url", &s.CDNBaseURL, defaultCDNURL); err != nil {
		return err
	}
	return s.Check()
}
