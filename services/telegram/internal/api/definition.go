// Package api makes the Telegram connector out of its driver, its login flow and the chat layer.
package api

import (
	"errors"
	"io/fs"
	"time"

	"github.com/xagent-fleet/xagent/pkg/connector"
	"github.com/xagent-fleet/xagent/pkg/im"
	"github.com/xagent-fleet/xagent/services/telegram/internal/driver/botapi"
)

const (
	label       = "Telegram"
	description = "Chat with your agent through a Telegram bot."
)

// Settings is the section telegram_connector.
type Settings struct {
	im.Settings
	APIBaseURL         string `yaml:"api_base_url"`
	PollTimeoutSeconds int    `yaml:"poll_timeout_seconds"`
}

// Definition is the connector as a program.
func Definition(version string, skill fs.FS) connector.Definition[Settings] {
	return connector.Definition[Settings]{
		Info: connector.Info{CardID: "im.telegram", Name: label, Description: description, Version: version, Provider: "telegram",
			Files: true, DataClasses: []string{"messages", "files"}, Skill: skill, Translations: map[string]map[string]string{"zh-CN": chinese()}},
		Command: "telegram", ConfigRoot: "telegram_connector", Port: 19091,
		Defaults: Settings{Settings: im.DefaultSettings(), APIBaseURL: defaultBaseURL, PollTimeoutSeconds: 30},
		Check:    check,
		New: func(rt *connector.Runtime, s Settings) (connector.Service, error) {
			telegram := botapi.New(s.APIBaseURL, time.Duration(s.PollTimeoutSeconds)*time.Second)
			return im.New(rt, im.Config{Name: "telegram", Label: label, Driver: telegram, Settings: s.Settings,
				Chinese: chinese(),
				Flows: func(e *im.Engine) []connector.Flow {
					return []connector.Flow{{AuthFlow: bindingForm, Run: binder{rt, e, telegram}.run}}
				}})
		},
	}
}

const defaultBaseURL = "https://api.telegram.org"

func check(c *connector.Config[Settings]) error {
	s := &c.Settings
	if err := im.CheckBaseURL("api_base_url", &s.APIBaseURL, defaultBaseURL); err != nil {
		return err
	}
	if s.PollTimeoutSeconds < 1 || s.PollTimeoutSeconds > 50 {
		return errors.New("poll_timeout_seconds must be from 1 to 50")
	}
	return s.Check()
}
